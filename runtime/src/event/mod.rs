//! Events: the nodes of the graph of commands.
//!
//! An event counts what blocks it and lists its successors, so edges point only forwards and vanish
//! when their source settles. A predecessor that fails never unblocks its successors, which is why
//! a command can be either run or failed, but not both.
//!
//! A kernel that has enqueued others is their *parent*. When its own work ends it is blocked again,
//! as their successor. It waits for them all even if one fails, as they share its memory.

mod clock;
mod settle;

use std::sync::Arc;

use smallvec::SmallVec;

use self::clock::Clock;
pub use self::clock::Times;
pub(crate) use self::settle::{Ready, Task, prolong, settle};
use crate::scheduler::{self, Interest, disorder};
use crate::sync::{Lock, Signal};
use crate::threads::atomic::{AtomicBool, AtomicUsize, Ordering};
use crate::{Command, Context, Error, Identity, Queue, Result, callbacks, ensure};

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

pub(crate) type Outcome = std::result::Result<(), Failure>;

/// The state of a command, or a flag that the application sets.
pub struct Event {
    /// Its handle.
    pub identity: Identity,
    origin: Origin,
    blockers: AtomicUsize,
    is_parent: AtomicBool,
    /// Whether it is a parent that will fail once its children have ended.
    is_spoilt: AtomicBool,
    state: Lock<State>,
}

enum Origin {
    User(Arc<Context>),
    Queue {
        queue: Arc<Queue>,
        place: u64,
        label: u32,
    },
    /// The `number`th command that kernels have enqueued under the command at `place`.
    Child {
        queue: Arc<Queue>,
        place: u64,
        number: u64,
    },
}

struct State {
    status: Status,
    /// The work, until nothing blocks it.
    command: Option<Command>,
    clock: Option<Box<Clock>>,
    successors: SmallVec<[Arc<Event>; 2]>,
    waiters: Vec<Arc<Signal>>,
    callbacks: Vec<Watcher>,
    /// Whether a wait should linger for the callback thread.
    has_called_back: bool,
}

struct Watcher {
    status: Status,
    callback: StatusCallback,
}

type StatusCallback = Box<dyn FnOnce(&Arc<Event>, Status) + Send>;

impl Event {
    /// An event that settles when [`Event::set`] is called.
    pub fn user(context: Arc<Context>) -> Arc<Event> {
        Event::new(Origin::User(context), Status::Submitted, None, None)
    }

    /// The event of a command. It starts with one blocker, which its maker removes when all its
    /// edges are in place.
    pub(crate) fn of_command(
        queue: Arc<Queue>,
        place: u64,
        label: u32,
        command: Command,
        is_profiled: bool,
    ) -> Arc<Event> {
        let clock = is_profiled.then(Clock::new);
        Event::new(Origin::Queue { queue, place, label }, Status::Submitted, Some(command), clock)
    }

    /// The event of a command that has just run. If it is profiled, it started at `start`.
    pub(crate) fn of_ended(
        queue: Arc<Queue>,
        place: u64,
        label: u32,
        start: Option<u64>,
    ) -> Arc<Event> {
        let origin = Origin::Queue { queue, place, label };
        Event::new(origin, Status::Complete, None, start.map(Clock::since))
    }

    /// The event of a command that a kernel enqueues. It too starts with one blocker, which stays
    /// until that kernel has ended.
    pub(crate) fn of_child(command: Command, number: u64, home: (&Arc<Queue>, u64)) -> Arc<Event> {
        let origin = Origin::Child { queue: home.0.clone(), place: home.1, number };
        Event::new(origin, Status::Submitted, Some(command), Some(Clock::new()))
    }

    #[inline]
    fn new(
        origin: Origin,
        status: Status,
        command: Option<Command>,
        clock: Option<Box<Clock>>,
    ) -> Arc<Event> {
        let state = State {
            status,
            command,
            clock,
            successors: SmallVec::new(),
            waiters: Vec::new(),
            callbacks: Vec::new(),
            has_called_back: false,
        };
        let (identity, blockers) = (Identity::default(), AtomicUsize::new(1));
        let (is_parent, is_spoilt) = (AtomicBool::new(false), AtomicBool::new(false));
        Arc::new(Event {
            identity,
            origin,
            blockers,
            is_parent,
            is_spoilt,
            state: Lock::new(state),
        })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<Context> {
        match &self.origin {
            Origin::User(context) => context,
            Origin::Queue { queue, .. } | Origin::Child { queue, .. } => queue.context(),
        }
    }

    /// Its command's queue. A user event has none.
    pub fn queue(&self) -> Option<&Arc<Queue>> {
        self.home().map(|(queue, _)| queue)
    }

    /// The [`crate::Request::label`] of its command.
    pub fn label(&self) -> Option<u32> {
        match self.origin {
            Origin::User(_) | Origin::Child { .. } => None,
            Origin::Queue { label, .. } => Some(label),
        }
    }

    /// Its queue, and how many commands came before it there.
    pub(crate) fn place(&self) -> Option<(&Arc<Queue>, u64)> {
        self.home().filter(|_| self.number() == 0)
    }

    /// The place of the host's command that it is, or is part of.
    pub(crate) fn home(&self) -> Option<(&Arc<Queue>, u64)> {
        match &self.origin {
            Origin::User(_) => None,
            Origin::Queue { queue, place, .. } | Origin::Child { queue, place, .. } => {
                Some((queue, *place))
            }
        }
    }

    /// Tells apart the events of one home. The host's command is 0.
    pub(crate) fn number(&self) -> u64 {
        match self.origin {
            Origin::User(_) | Origin::Queue { .. } => 0,
            Origin::Child { number, .. } => number,
        }
    }

    /// How far it has got.
    pub fn status(&self) -> Status {
        scheduler::resume_after_fork();
        let status = self.state.lock().status;
        self.urge();
        self.show(status)
    }

    /// Has a command that is held back start, since the application is looking at it.
    fn urge(&self) {
        if let Some((queue, place)) = self.place().filter(|_| disorder::is_on()) {
            disorder::want(queue, place..place + 1);
        }
    }

    /// Notes that the application learns of this status.
    fn show(&self, status: Status) -> Status {
        if let (Status::Failed(_), Some(queue)) = (status, self.queue()) {
            queue.set_unseen_failure(false);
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
        let is_unset = self.queue().is_none() && self.blockers.swap(0, Ordering::AcqRel) > 0;
        ensure!(is_unset, Error::InvalidOperation, "the status of `event` has been set before");
        let outcome = failure.map_or(Ok(()), |code| Err(Failure::User(code)));
        scheduler::submit(settle(self, outcome));
        Ok(())
    }

    /// Has `callback` called once the event has reached `status`. It gets that status, or the
    /// failure.
    pub fn on_status(
        self: &Arc<Self>,
        status: Status,
        callback: impl FnOnce(&Arc<Event>, Status) + Send + 'static,
    ) {
        scheduler::resume_after_fork();
        self.queue().inspect(|queue| queue.flush());
        let mut state = self.state.lock();
        state.callbacks.push(Watcher { status, callback: Box::new(callback) });
        let (now, due) = (state.status, state.take_due());
        drop(state);
        self.call_back(due, now);
    }

    /// Waits until the event has settled, working on what it waits for meanwhile.
    pub fn wait(&self) -> std::result::Result<(), Failure> {
        self.urge();
        self.queue().inspect(|queue| queue.flush());
        let mut state = self.state.lock();
        if state.status < Status::Complete {
            let signal = Arc::new(Signal::default());
            state.waiters.push(signal.clone());
            drop(state);
            scheduler::help(&signal, Interest::in_event(self));
            state = self.state.lock();
        }
        let (status, has_called_back) = (state.status, std::mem::take(&mut state.has_called_back));
        drop(state);
        if has_called_back {
            callbacks::linger();
        }
        match self.show(status) {
            Status::Failed(failure) => Err(failure),
            _ => Ok(()),
        }
    }

    /// Makes `successor`, which must still have a blocker, wait for this event, unless this one
    /// has settled. A failure is the caller's to pass on.
    pub(crate) fn precede(&self, successor: &Arc<Event>) -> Outcome {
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

    pub(crate) fn block(&self) {
        self.blockers.fetch_add(1, Ordering::Relaxed);
    }

    /// Removes a blocker, and gives the command to whoever removes the last.
    pub(crate) fn unblock(&self) -> Option<Command> {
        let is_last = self.blockers.fetch_sub(1, Ordering::AcqRel) == 1;
        is_last.then(|| self.state.lock().command.take()).flatten()
    }

    /// Notes that the command's first unit is about to run.
    pub(crate) fn start(self: &Arc<Self>) {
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

    fn call_back(self: &Arc<Self>, due: Vec<Watcher>, now: Status) {
        for Watcher { status, callback } in due {
            let status = if matches!(now, Status::Failed(_)) { now } else { status };
            let event = self.clone();
            callbacks::post(Box::new(move || callback(&event, event.show(status))));
            if let Some(queue) = self.queue() {
                queue.note_callback();
            }
        }
    }
}

impl State {
    /// Removes the callbacks whose status has been reached, earliest status first.
    fn take_due(&mut self) -> Vec<Watcher> {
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
            scheduler::submit(settle(&successor, Err(Failure::Dependency)));
        }
    }
}
