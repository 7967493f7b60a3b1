//! The order of a queue's commands.
//!
//! A stream numbers its commands and retires them in that order, whatever order they end in. A
//! *follower* is a command that waits for all before it: any command of an in-order queue, and a
//! marker or barrier that has no wait list. It is blocked until it is the oldest one left.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::clock::Clock;
use super::event::Origin;
use super::{Event, Graph, Owner, Status, Task, Work};
use crate::scheduler::{Interest, Place};
use crate::system;
use crate::system::sync::{Lock, Signal};

/// How a queue treats its commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    /// Whether only events and barriers order them.
    pub out_of_order: bool,
    /// Whether their events record times.
    pub profiling: bool,
}

/// How a command is ordered in an out-of-order queue, besides by its wait list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Only after the last barrier.
    Free,
    /// Without a wait list, after all earlier commands.
    Marker,
    /// Like a marker, and before all later commands.
    Barrier,
}

/// How to enqueue a command.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// What the API calls this kind of command. It is only kept for queries.
    pub label: u32,
    /// The events that it waits for, which belong to the queue's context.
    pub waits: &'a [Arc<Event>],
    /// Its place among the queue's other commands.
    pub order: Order,
    /// Whether the caller will wait for it at once, and so may as well run it.
    pub blocking: bool,
}

pub(crate) struct Stream {
    graph: Arc<Graph>,
    serial: u64,
    width: usize,
    /// Whether [`Stream::finish`] should linger for the callback thread.
    has_called_back: AtomicBool,
    /// Whether a command has failed for lack of resources, and the application has not been told.
    has_unseen_failure: AtomicBool,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    mode: Mode,
    /// How many commands have retired, which is the index of the first in `window`.
    retired: u64,
    window: VecDeque<Progress>,
    /// The followers that are still blocked by the stream, with their indices, oldest first.
    followers: VecDeque<(u64, Arc<Event>)>,
    /// The barriers that have not ended, by index. If the last fails, the one before it counts again.
    barriers: BTreeMap<u64, Arc<Event>>,
    /// Threads that wait until this many commands have retired.
    finishers: VecDeque<(u64, Arc<Signal>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Pending,
    /// It is about to fail, and the followers that it takes with it have been chosen.
    Doomed,
    Ended,
}

/// A command that has run without an event.
pub(crate) struct Skipped {
    index: u64,
    /// When it started, if it is profiled.
    start: Option<u64>,
}

impl Stream {
    /// At most `width` threads work on one of its commands.
    pub fn new(graph: Arc<Graph>, width: usize, mode: Mode) -> Stream {
        let serial = graph.streams.fetch_add(1, Ordering::Relaxed);
        let state = Lock::new(State { mode, ..State::default() });
        let (has_called_back, has_unseen_failure) = Default::default();
        Stream { graph, serial, width, has_called_back, has_unseen_failure, state }
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    /// How many streams were made before it. Unlike its address, that is the same in every run.
    pub(super) fn serial(&self) -> u64 {
        self.serial
    }

    /// How it treats new commands.
    pub fn mode(&self) -> Mode {
        self.state.lock().mode
    }

    /// Changes how it treats new commands, after finishing the old ones if their order changes.
    pub fn set_mode(&self, mode: Mode) {
        if mode.out_of_order != self.mode().out_of_order {
            self.finish();
        }
        self.state.lock().mode = mode;
    }

    /// Has `run` do a brief command that waits for no event, if the stream is empty. That spares it
    /// most of its cost. `run` holds the stream's lock, and says whether it did the work.
    #[inline]
    pub fn skip(&self, wants_times: bool, run: impl FnOnce() -> bool) -> Option<Skipped> {
        let scheduler = &self.graph.scheduler;
        scheduler.resume_after_fork();
        // The lock keeps other threads' commands behind this one.
        let mut state = self.state.lock();
        if !state.window.is_empty() || scheduler.is_disordered() {
            return None;
        }
        let (index, start) =
            (state.retired, (wants_times && state.mode.profiling).then(system::now));
        run().then(|| state.retired += 1)?;
        Some(Skipped { index, start })
    }

    /// Adds a command of `owner`, whose stream this is. If it is ready and brief, it has run by the
    /// time this returns.
    pub fn enqueue(
        &self,
        owner: Arc<dyn Owner>,
        work: Box<dyn Work>,
        request: Request<'_>,
    ) -> Arc<Event> {
        let scheduler = &self.graph.scheduler;
        scheduler.resume_after_fork();
        let mut state = self.state.lock();
        let (index, Mode { out_of_order, profiling }) = (state.end(), state.mode);
        let (origin, clock) =
            (Origin::Host { index, label: request.label }, profiling.then(Clock::new));
        let event = Event::new(owner, origin, Status::Submitted, Some(work), clock);
        let follows = !out_of_order || request.order != Order::Free && request.waits.is_empty();
        if follows && !state.window.is_empty() {
            event.block();
            state.followers.push_back((index, event.clone()));
        }
        state.window.push_back(Progress::Pending);
        let barrier = state.barriers.last_key_value().map(|(_, barrier)| barrier.clone());
        if request.order == Order::Barrier && out_of_order {
            state.barriers.insert(index, event.clone());
        }
        let waits = request.waits.iter().chain(barrier.as_ref());
        if scheduler.is_disordered() {
            // Under the lock, as another thread may wait for the stream as soon as that is free.
            let waits = waits.clone().filter_map(|wait| Some(wait.place()?.1));
            scheduler.hold(Place { stream: self.serial, index, number: 0 }, follows, waits);
        }
        drop(state);

        if event.follow(waits).is_ok()
            && let Some(work) = event.unblock()
        {
            match Task::new(&event, work) {
                Some(task) => scheduler.start(task, request.blocking),
                None => event.end(Ok(())),
            }
        }
        event
    }

    /// Makes sure that the commands so far will run. They always do, except under a seed, and in
    /// a forked child, which starts its threads only once it shows an interest in OpenCL.
    pub fn flush(&self) {
        let scheduler = &self.graph.scheduler;
        scheduler.resume_after_fork();
        if scheduler.is_disordered() {
            let end = self.state.lock().end();
            scheduler.flush(self.serial, end);
        }
    }

    /// The commands that a wait for the one at `index` depends on.
    pub(super) fn interest_in(&self, index: u64) -> Interest {
        let first = if self.mode().out_of_order { index } else { 0 };
        Interest { stream: self.serial, indices: first..index + 1 }
    }

    /// Waits until the commands so far have ended, working on them meanwhile.
    pub fn finish(&self) {
        let mut state = self.state.lock();
        if state.window.is_empty() {
            drop(state);
        } else {
            let (end, signal) = (state.end(), Arc::new(Signal::default()));
            state.finishers.push_back((end, signal.clone()));
            drop(state);
            self.graph.scheduler.want(self.serial, 0..end);
            self.graph.scheduler.help(&signal, &Interest { stream: self.serial, indices: 0..end });
        }
        if self.has_called_back.load(Ordering::Relaxed) {
            self.has_called_back.store(false, Ordering::Relaxed);
            self.graph.mailbox.linger();
        }
    }

    /// Says, once, that a command failed for lack of resources and no event has shown a failure since.
    pub fn take_unseen_failure(&self) -> bool {
        let flag = &self.has_unseen_failure;
        flag.load(Ordering::Relaxed) && flag.swap(false, Ordering::Relaxed)
    }

    pub(super) fn set_unseen_failure(&self, is_unseen: bool) {
        self.has_unseen_failure.store(is_unseen, Ordering::Relaxed);
    }

    pub(super) fn note_callback(&self) {
        self.has_called_back.store(true, Ordering::Relaxed);
    }

    /// Gives the followers that fail because the command at `index` does. Commands that are
    /// enqueued from now on are not affected, so the queue stays usable.
    pub(super) fn doom_after(&self, index: u64) -> Vec<Arc<Event>> {
        let mut state = self.state.lock();
        let mut doomed = Vec::new();
        if state.doom(index) {
            while let Some((later, event)) = state.followers.pop_back_if(|(at, _)| *at > index) {
                state.doom(later);
                doomed.push(event);
            }
        }
        doomed
    }

    /// Notes that the command at `index` has ended, and gives the follower whose turn has come.
    pub(super) fn retire(&self, index: u64) -> Option<Arc<Event>> {
        let mut guard = self.state.lock();
        let state = &mut *guard;
        state.window[(index - state.retired) as usize] = Progress::Ended;
        while state.window.pop_front_if(|progress| *progress == Progress::Ended).is_some() {
            state.retired += 1;
        }
        state.barriers.remove(&index);
        let oldest = state.retired;
        while let Some((_, signal)) = state.finishers.pop_front_if(|(end, _)| *end <= oldest) {
            signal.raise();
        }
        // These have ended, so dropping them under the lock runs none of the application's code.
        while state.followers.pop_front_if(|(at, _)| *at < oldest).is_some() {}
        state.followers.pop_front_if(|(at, _)| *at == oldest).map(|(_, event)| event)
    }
}

impl Skipped {
    /// Its event, which is complete.
    #[inline]
    pub fn into_event(self, owner: Arc<dyn Owner>, label: u32) -> Arc<Event> {
        let origin = Origin::Host { index: self.index, label };
        Event::new(owner, origin, Status::Complete, None, self.start.map(Clock::since))
    }
}

impl State {
    /// The index of the next command.
    fn end(&self) -> u64 {
        self.retired + self.window.len() as u64
    }

    /// Marks a command as about to fail, and says whether that is news.
    fn doom(&mut self, index: u64) -> bool {
        self.barriers.remove(&index);
        match index.checked_sub(self.retired).map(|offset| &mut self.window[offset as usize]) {
            Some(progress @ Progress::Pending) => {
                *progress = Progress::Doomed;
                true
            }
            _ => false,
        }
    }
}
