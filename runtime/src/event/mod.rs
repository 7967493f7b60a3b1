//! Events: the nodes of the graph of commands.
//!
//! An event counts what blocks it and lists its successors, so edges point only forwards and vanish
//! when their source settles. A predecessor that fails never unblocks its successors, which is why
//! a command can be either run or failed, but not both.

mod settle;

use std::sync::Arc;

use smallvec::SmallVec;

pub(crate) use settle::{Ready, Task, settle};

use crate::scheduler::{self, Interest};
use crate::sync::{Lock, Signal};
use crate::threads::atomic::{AtomicUsize, Ordering};
use crate::{Command, Context, Error, Identity, Queue, Result, callbacks, os};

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

/// When a command was enqueued, started and ended, by [`crate::now`].
#[derive(Clone, Copy, Debug)]
pub struct Times {
    /// When it was enqueued.
    pub queued: u64,
    /// When it started.
    pub start: u64,
    /// When it ended.
    pub end: u64,
}

/// The state of a command, or a flag that the application sets.
pub struct Event {
    /// Its handle.
    pub identity: Identity,
    origin: Origin,
    blockers: AtomicUsize,
    state: Lock<State>,
}

enum Origin {
    User(Arc<Context>),
    Queue { queue: Arc<Queue>, place: u64, label: u32 },
}

struct State {
    status: Status,
    /// The work, until nothing blocks it.
    command: Option<Command>,
    times: Option<Times>,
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
        Event::new(Origin::User(context), None, None)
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
        let times = is_profiled.then(|| Times { queued: os::now(), start: 0, end: 0 });
        Event::new(Origin::Queue { queue, place, label }, Some(command), times)
    }

    fn new(origin: Origin, command: Option<Command>, times: Option<Times>) -> Arc<Event> {
        let state = State {
            status: Status::Submitted,
            command,
            times,
            successors: SmallVec::new(),
            waiters: Vec::new(),
            callbacks: Vec::new(),
            has_called_back: false,
        };
        let (identity, blockers) = (Identity::default(), AtomicUsize::new(1));
        Arc::new(Event { identity, origin, blockers, state: Lock::new(state) })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<Context> {
        match &self.origin {
            Origin::User(context) => context,
            Origin::Queue { queue, .. } => queue.context(),
        }
    }

    /// Its command's queue. A user event has none.
    pub fn queue(&self) -> Option<&Arc<Queue>> {
        self.place().map(|(queue, _)| queue)
    }

    /// The [`crate::Request::label`] of its command.
    pub fn label(&self) -> Option<u32> {
        match self.origin {
            Origin::User(_) => None,
            Origin::Queue { label, .. } => Some(label),
        }
    }

    /// Its queue, and how many commands came before it there.
    pub(crate) fn place(&self) -> Option<(&Arc<Queue>, u64)> {
        match &self.origin {
            Origin::User(_) => None,
            Origin::Queue { queue, place, .. } => Some((queue, *place)),
        }
    }

    /// How far it has got.
    pub fn status(&self) -> Status {
        scheduler::resume_after_fork();
        let status = self.state.lock().status;
        self.show(status)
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
        let state = self.state.lock();
        state.times.filter(|_| state.status == Status::Complete)
    }

    /// Completes a user event, or fails it with a code. That can be done once.
    pub fn set(self: &Arc<Self>, failure: Option<i32>) -> Result<()> {
        // Nothing else blocks a user event, so taking its one blocker elects a single setter.
        if self.queue().is_some() || self.blockers.swap(0, Ordering::AcqRel) == 0 {
            return Err(Error::InvalidOperation);
        }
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
        let mut state = self.state.lock();
        state.callbacks.push(Watcher { status, callback: Box::new(callback) });
        let (now, due) = (state.status, state.take_due());
        drop(state);
        self.call_back(due, now);
    }

    /// Waits until the event has settled, working on what it waits for meanwhile.
    pub fn wait(&self) -> std::result::Result<(), Failure> {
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
        state.status = Status::Running;
        if let Some(times) = &mut state.times {
            times.start = os::now();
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
