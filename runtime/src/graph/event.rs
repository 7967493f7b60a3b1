//! Events: the nodes of the graph of commands.
//!
//! An event counts what blocks it and lists its successors, so edges point only forwards and vanish
//! when their source settles. A predecessor that fails never unblocks its successors, which is why
//! a command can be either run or failed, but not both.
//!
//! A kernel that has enqueued others is their *parent*. When its own work ends it is blocked again,
//! as their successor. It waits for them all even if one fails, as they share its memory.

use std::sync::Arc;

use smallvec::SmallVec;

use super::clock::{Clock, Times};
use super::settle::settle;
use super::{Graph, Owner, Stream, Work};
use crate::scheduler::Place;
use crate::system::Signals;
use crate::system::sync::{Lock, Signal};
use crate::system::threads::atomic::{AtomicBool, AtomicUsize, Ordering};
use crate::{Error, Identity, Result, ensure};

/// How far a command has got. Commands are submitted as soon as they are enqueued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It waits for other events, or for a thread.
    Submitted,
    /// It has started.
    Running,
    /// It has finished.
    Complete,
    /// It will never finish.
    Failed(Failure),
}

/// Why an event failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// The application failed a user event with this code.
    User(i32),
    /// Something that it waited for failed.
    Dependency,
    /// There was no memory or thread to run the command with.
    Resources,
}

pub(super) type Outcome = std::result::Result<(), Failure>;

/// The state of a command, or a flag that the application sets.
pub struct Event {
    /// Its handle.
    pub identity: Identity,
    owner: Arc<dyn Owner>,
    origin: Origin,
    blockers: AtomicUsize,
    pub(super) is_parent: AtomicBool,
    /// Whether it is a parent that will fail once its children have ended.
    pub(super) is_spoilt: AtomicBool,
    pub(super) state: Lock<State>,
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    User,
    /// The command of the host's that comes after `index` others in its stream.
    Host {
        index: u64,
        label: u32,
    },
    /// The `number`th command that kernels have enqueued under the command at `index`.
    Child {
        index: u64,
        number: u64,
    },
}

pub(super) struct State {
    pub status: Status,
    /// The work, until nothing blocks it.
    pub work: Option<Box<dyn Work>>,
    pub clock: Option<Box<Clock>>,
    pub successors: SmallVec<[Arc<Event>; 2]>,
    pub waiters: Vec<Arc<Signal>>,
    callbacks: Vec<Watcher>,
    /// Whether a wait should linger for the callback thread.
    has_called_back: bool,
}

pub(super) struct Watcher {
    status: Status,
    callback: StatusCallback,
}

type StatusCallback = Box<dyn FnOnce(&Arc<Event>, Status) + Send>;

impl Event {
    /// An event that settles when [`Event::set`] is called.
    pub(crate) fn settable(owner: Arc<dyn Owner>) -> Arc<Event> {
        Event::new(owner, Origin::User, Status::Submitted, None, None)
    }

    /// The event of a command that a kernel enqueues under the host's command at `index`. It stays
    /// blocked until that kernel has ended.
    pub(crate) fn of_child(
        owner: Arc<dyn Owner>,
        (index, number): (u64, u64),
        work: Box<dyn Work>,
    ) -> Arc<Event> {
        let origin = Origin::Child { index, number };
        Event::new(owner, origin, Status::Submitted, Some(work), Some(Clock::new()))
    }

    /// It starts with one blocker, which its maker removes when all its edges are in place.
    #[inline]
    pub(super) fn new(
        owner: Arc<dyn Owner>,
        origin: Origin,
        status: Status,
        work: Option<Box<dyn Work>>,
        clock: Option<Box<Clock>>,
    ) -> Arc<Event> {
        let state = State {
            status,
            work,
            clock,
            successors: SmallVec::new(),
            waiters: Vec::new(),
            callbacks: Vec::new(),
            has_called_back: false,
        };
        let (identity, blockers, state) =
            (Identity::default(), AtomicUsize::new(1), Lock::new(state));
        let (is_parent, is_spoilt) = (AtomicBool::new(false), AtomicBool::new(false));
        Arc::new(Event { identity, owner, origin, blockers, is_parent, is_spoilt, state })
    }

    pub(crate) fn owner(&self) -> &Arc<dyn Owner> {
        &self.owner
    }

    pub(super) fn graph(&self) -> &Graph {
        self.owner.graph()
    }

    pub(super) fn stream(&self) -> Option<&Stream> {
        self.owner.stream()
    }

    /// Whether the application sets it.
    pub fn is_user(&self) -> bool {
        matches!(self.origin, Origin::User)
    }

    /// The [`crate::Request::label`] of its command.
    pub fn label(&self) -> Option<u32> {
        match self.origin {
            Origin::User | Origin::Child { .. } => None,
            Origin::Host { label, .. } => Some(label),
        }
    }

    /// Its stream and its place there, if it is of a command of the host's.
    pub(super) fn place(&self) -> Option<(&Stream, Place)> {
        self.home().filter(|(_, place)| place.number == 0)
    }

    /// Its stream and its place there, unless it is a user event.
    pub(crate) fn home(&self) -> Option<(&Stream, Place)> {
        let (index, number) = match self.origin {
            Origin::User => return None,
            Origin::Host { index, .. } => (index, 0),
            Origin::Child { index, number } => (index, number),
        };
        self.stream().map(|stream| (stream, Place { stream: stream.serial(), index, number }))
    }

    /// How far it has got.
    pub fn status(&self) -> Status {
        self.graph().scheduler.resume_after_fork();
        let status = self.state.lock().status;
        self.urge();
        self.show(status)
    }

    /// Has a command that is held back start, since the application is looking at it.
    fn urge(&self) {
        if let Some((_, Place { stream, index, .. })) = self.place() {
            self.graph().scheduler.want(stream, index..index + 1);
        }
    }

    /// Notes that the application learns of this status.
    fn show(&self, status: Status) -> Status {
        if let (Status::Failed(_), Some(stream)) = (status, self.stream()) {
            stream.set_unseen_failure(false);
        }
        status
    }

    /// Its times, if it is complete and its queue was profiling.
    pub fn times(&self) -> Option<Times> {
        self.read_clock(|clock| clock.times)
    }

    /// When it and all that it enqueued had ended, if it has [`Event::times`].
    pub fn completion_time(&self) -> Option<u64> {
        self.read_clock(|clock| clock.completed)
    }

    fn read_clock<T>(&self, read: impl FnOnce(&Clock) -> T) -> Option<T> {
        let state = self.state.lock();
        state.clock.as_deref().filter(|_| state.status == Status::Complete).map(read)
    }

    /// Gives `record` the nanoseconds from the command's start to its end and to its completion,
    /// before anything that waits for it starts. `record` runs under a lock.
    pub(crate) fn capture_times(&self, record: impl Fn([u64; 2]) + Send + 'static) {
        if let Some(clock) = &mut self.state.lock().clock {
            clock.capture(Box::new(record));
        }
    }

    /// Completes a user event, or fails it with a code. That can be done once.
    pub fn set(self: &Arc<Self>, failure: Option<i32>) -> Result<()> {
        // Nothing else blocks a user event, so taking its one blocker elects a single setter.
        let is_unset = self.is_user() && self.blockers.swap(0, Ordering::AcqRel) > 0;
        ensure!(is_unset, Error::InvalidOperation, "the status of `event` has been set before");
        self.end(failure.map_or(Ok(()), |code| Err(Failure::User(code))));
        Ok(())
    }

    /// Settles it, and starts what that makes ready. The caller must hold no lock.
    pub(super) fn end(self: &Arc<Self>, outcome: Outcome) {
        self.graph().scheduler.submit(settle(self, outcome));
    }

    /// Makes it wait for other events, while it still has its first blocker. If one of them has
    /// failed it fails too, and this says so. The caller must hold no lock.
    pub(crate) fn follow<'a>(
        self: &Arc<Self>,
        mut waits: impl Iterator<Item = &'a Arc<Event>>,
    ) -> Outcome {
        waits.try_for_each(|wait| wait.precede(self)).inspect_err(|&failure| self.end(Err(failure)))
    }

    /// Has `callback` called once the event has reached `status`. It gets that status, or the
    /// failure.
    pub fn on_status(
        self: &Arc<Self>,
        status: Status,
        callback: impl FnOnce(&Arc<Event>, Status) + Send + 'static,
    ) {
        self.graph().scheduler.resume_after_fork();
        self.stream().inspect(|stream| stream.flush());
        let signals = Signals::of_caller();
        let callback = move |event: &Arc<Event>, status| signals.call(|| callback(event, status));
        let watcher = Watcher { status, callback: Box::new(callback) };
        let mut state = self.state.lock();
        let now = state.status;
        if status > now {
            return state.callbacks.push(watcher);
        }
        state.has_called_back = true;
        drop(state);
        self.call_back(vec![watcher], now);
    }

    /// Waits until the event has settled, working on what it waits for meanwhile.
    pub fn wait(&self) -> std::result::Result<(), Failure> {
        self.urge();
        self.stream().inspect(|stream| stream.flush());
        let mut state = self.state.lock();
        if state.status < Status::Complete {
            let signal = Arc::new(Signal::default());
            state.waiters.push(signal.clone());
            drop(state);
            let interest = self.place().map(|(stream, place)| stream.interest_in(place.index));
            self.graph().scheduler.help(&signal, &interest.unwrap_or_default());
            state = self.state.lock();
        }
        let (status, has_called_back) = (state.status, std::mem::take(&mut state.has_called_back));
        drop(state);
        if has_called_back {
            self.graph().mailbox.linger();
        }
        match self.show(status) {
            Status::Failed(failure) => Err(failure),
            _ => Ok(()),
        }
    }

    /// Makes `successor`, which must still have a blocker, wait for this event, unless this one
    /// has settled. A failure is the caller's to pass on.
    pub(super) fn precede(&self, successor: &Arc<Event>) -> Outcome {
        let mut state = self.state.lock();
        match state.status {
            Status::Failed(_) => return Err(Failure::Dependency),
            Status::Complete => {}
            Status::Submitted | Status::Running => {
                successor.block();
                state.successors.push(successor.clone());
            }
        }
        Ok(())
    }

    pub(super) fn block(&self) {
        self.blockers.fetch_add(1, Ordering::Relaxed);
    }

    /// Removes a blocker, and gives the work to whoever removes the last.
    pub(super) fn unblock(&self) -> Option<Box<dyn Work>> {
        let is_last = self.blockers.fetch_sub(1, Ordering::AcqRel) == 1;
        is_last.then(|| self.state.lock().work.take()).flatten()
    }

    /// Notes that the command's first unit is about to run.
    pub(super) fn start(self: &Arc<Self>) {
        let mut state = self.state.lock();
        // A command buffer starts once for each of its commands.
        if state.status != Status::Submitted {
            return;
        }
        state.status = Status::Running;
        if let Some(clock) = &mut state.clock {
            clock.start();
        }
        let due = state.take_due();
        drop(state);
        self.call_back(due, Status::Running);
    }

    pub(super) fn call_back(self: &Arc<Self>, due: Vec<Watcher>, now: Status) {
        for Watcher { status, callback } in due {
            let status = if matches!(now, Status::Failed(_)) { now } else { status };
            let event = self.clone();
            self.graph().mailbox.post(Box::new(move || callback(&event, event.show(status))));
            if let Some(stream) = self.stream() {
                stream.note_callback();
            }
        }
    }
}

impl State {
    /// Removes the callbacks whose status has been reached, earliest status first.
    pub fn take_due(&mut self) -> Vec<Watcher> {
        if self.callbacks.is_empty() {
            return Vec::new();
        }
        let now = self.status;
        let mut due: Vec<_> =
            self.callbacks.extract_if(.., |watcher| watcher.status <= now).collect();
        due.sort_by_key(|watcher| watcher.status);
        self.has_called_back |= !due.is_empty();
        due
    }
}

impl Drop for Event {
    /// Only a user event that was never set still has successors. Nothing can start them now, so
    /// they fail, which frees them and their queue.
    fn drop(&mut self) {
        for successor in self.state.get_mut().successors.drain(..) {
            successor.end(Err(Failure::Dependency));
        }
    }
}
