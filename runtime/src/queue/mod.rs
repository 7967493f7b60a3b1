//! Command queues.
//!
//! A queue numbers its commands and retires them in that order, whatever order they end in. A
//! *follower* is a command that waits for all before it: any command of an in-order queue, and a
//! marker or barrier that has no wait list. It is blocked until it is the oldest one left.

mod on_device;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use self::on_device::OnDevice;
pub(crate) use self::on_device::{DeviceQueues, Room};
use crate::event::{Task, settle};
use crate::scheduler::{self, Interest, disorder};
use crate::sync::{Lock, Signal};
use crate::threads::global;
use crate::{Command, Context, Device, Error, Event, Identity, Result, callbacks, os};

global! {
    /// How many queues have been made.
    static COUNT: AtomicU64 = AtomicU64::new(0);
}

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

/// A stream of commands for one device.
pub struct Queue {
    /// Its handle.
    pub identity: Identity,
    serial: u64,
    context: Arc<Context>,
    device: Arc<Device>,
    properties: Vec<u64>,
    on_device: Option<OnDevice>,
    /// Whether [`Queue::finish`] should linger for the callback thread.
    has_called_back: AtomicBool,
    /// Whether a command has failed for lack of resources, and the application has not been told.
    has_unseen_failure: AtomicBool,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    mode: Mode,
    /// How many commands have retired, which is the place of the first in `window`.
    retired: u64,
    window: VecDeque<Progress>,
    /// The followers that are still blocked by the queue, with their places, oldest first.
    followers: VecDeque<(u64, Arc<Event>)>,
    /// The barriers that have not ended, by place. If the last fails, the one before it counts again.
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

impl Queue {
    /// Makes a queue. `properties` are only kept for queries.
    pub fn new(
        context: Arc<Context>,
        device: Arc<Device>,
        mode: Mode,
        properties: Vec<u64>,
    ) -> Result<Arc<Queue>> {
        Queue::unshared(context, device, mode, properties).map(Arc::new)
    }

    fn unshared(
        context: Arc<Context>,
        device: Arc<Device>,
        mode: Mode,
        properties: Vec<u64>,
    ) -> Result<Queue> {
        device.position_in(context.devices())?;
        let state = Lock::new(State { mode, ..State::default() });
        let (identity, has_called_back, has_unseen_failure) = Default::default();
        Ok(Queue {
            identity,
            serial: COUNT.fetch_add(1, Ordering::Relaxed),
            context,
            device,
            properties,
            on_device: None,
            has_called_back,
            has_unseen_failure,
            state,
        })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// The device that runs its commands.
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// The properties that it was made with.
    pub fn properties(&self) -> &[u64] {
        &self.properties
    }

    /// How many queues were made before it. Unlike its address, that is the same in every run.
    pub(crate) fn serial(&self) -> u64 {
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

    /// Runs a command that waits for no event and needs none, if it is brief and the queue is
    /// empty, and says whether it did. That spares a small launch most of its cost.
    #[inline]
    pub fn run_at_once(&self, command: &Command) -> bool {
        self.skip_window(command, |_| ()).is_some()
    }

    /// Does the work of [`Queue::run_at_once`]. Gives the command's place, and what `before` made
    /// of the queue's mode just before it ran.
    fn skip_window<T>(
        &self,
        command: &Command,
        before: impl FnOnce(Mode) -> T,
    ) -> Option<(u64, T)> {
        scheduler::resume_after_fork();
        let is_simple = command.stands_alone() && command.is_brief() && command.suits_host();
        if !is_simple || disorder::is_on() {
            return None;
        }
        // The lock keeps other threads' commands behind this one.
        let mut state = self.state.lock();
        if !state.window.is_empty() {
            return None;
        }
        let (place, made, mut units) =
            (state.retired, before(state.mode), Some(0..command.units()));
        command.run(|| units.take()).ok()?;
        state.retired += 1;
        drop(state);
        command.finish();
        Some((place, made))
    }

    /// Adds a command. If it is ready and brief, it has run by the time this returns.
    pub fn enqueue(self: &Arc<Self>, command: Command, request: Request<'_>) -> Arc<Event> {
        if request.waits.is_empty()
            && let Some((place, start)) =
                self.skip_window(&command, |it| it.profiling.then(os::now))
        {
            return Event::of_ended(self.clone(), place, request.label, start);
        }
        scheduler::resume_after_fork();
        let mut state = self.state.lock();
        let place = state.end();
        let Mode { out_of_order, profiling } = state.mode;
        let event = Event::of_command(self.clone(), place, request.label, command, profiling);
        let follows = !out_of_order || request.order != Order::Free && request.waits.is_empty();
        if follows && !state.window.is_empty() {
            event.block();
            state.followers.push_back((place, event.clone()));
        }
        state.window.push_back(Progress::Pending);
        let barrier = state.barriers.last_key_value().map(|(_, barrier)| barrier.clone());
        if request.order == Order::Barrier && out_of_order {
            state.barriers.insert(place, event.clone());
        }
        let mut waits = request.waits.iter().chain(barrier.as_ref());
        if disorder::is_on() {
            // Under the lock, as another thread may wait for the queue as soon as that is free.
            disorder::hold(self, place, follows, waits.clone());
        }
        drop(state);

        if let Err(failure) = waits.try_for_each(|wait| wait.precede(&event)) {
            scheduler::submit(settle(&event, Err(failure)));
        } else if let Some(command) = event.unblock() {
            scheduler::start(Task { event: event.clone(), command }, request.blocking);
        }
        event
    }

    /// Makes sure that the commands so far will run. They always do, except under a seed, and in
    /// a forked child, which starts its threads only once it shows an interest in OpenCL.
    pub fn flush(&self) {
        scheduler::resume_after_fork();
        if disorder::is_on() {
            let end = self.state.lock().end();
            disorder::flush(self, end);
        }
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
            if disorder::is_on() {
                disorder::want(self, 0..end);
            }
            scheduler::help(&signal, Interest::in_places(self, 0..end));
        }
        if self.has_called_back.load(Ordering::Relaxed) {
            self.has_called_back.store(false, Ordering::Relaxed);
            callbacks::linger();
        }
    }

    /// Reports, once, a command that failed for lack of resources if no event has shown a failure
    /// since. Otherwise an application that ignores events would read results that were never made.
    pub fn check_unseen_failure(&self) -> Result<()> {
        let flag = &self.has_unseen_failure;
        let has_failed = flag.load(Ordering::Relaxed) && flag.swap(false, Ordering::Relaxed);
        if has_failed { Err(Error::OutOfResources) } else { Ok(()) }
    }

    pub(crate) fn set_unseen_failure(&self, is_unseen: bool) {
        self.has_unseen_failure.store(is_unseen, Ordering::Relaxed);
    }

    pub(crate) fn note_callback(&self) {
        self.has_called_back.store(true, Ordering::Relaxed);
    }

    /// Gives the followers that fail because the command at `place` does. Commands that are
    /// enqueued from now on are not affected, so the queue stays usable.
    pub(crate) fn doom_after(&self, place: u64) -> Vec<Arc<Event>> {
        let mut state = self.state.lock();
        let mut doomed = Vec::new();
        if state.doom(place) {
            while let Some((later, event)) = state.followers.pop_back_if(|(at, _)| *at > place) {
                state.doom(later);
                doomed.push(event);
            }
        }
        doomed
    }

    /// Notes that the command at `place` has ended, and gives the follower whose turn has come.
    pub(crate) fn retire(&self, place: u64) -> Option<Arc<Event>> {
        let mut guard = self.state.lock();
        let state = &mut *guard;
        state.window[(place - state.retired) as usize] = Progress::Ended;
        while state.window.pop_front_if(|progress| *progress == Progress::Ended).is_some() {
            state.retired += 1;
        }
        state.barriers.remove(&place);
        let oldest = state.retired;
        while let Some((_, signal)) = state.finishers.pop_front_if(|(end, _)| *end <= oldest) {
            signal.raise();
        }
        // These have ended, so dropping them under the lock runs none of the application's code.
        while state.followers.pop_front_if(|(at, _)| *at < oldest).is_some() {}
        state.followers.pop_front_if(|(at, _)| *at == oldest).map(|(_, event)| event)
    }
}

impl State {
    /// The place of the next command.
    fn end(&self) -> u64 {
        self.retired + self.window.len() as u64
    }

    /// Marks a command as about to fail, and says whether that is news.
    fn doom(&mut self, place: u64) -> bool {
        self.barriers.remove(&place);
        let index = place.checked_sub(self.retired);
        match index.map(|index| &mut self.window[index as usize]) {
            Some(progress @ Progress::Pending) => {
                *progress = Progress::Doomed;
                true
            }
            _ => false,
        }
    }
}
