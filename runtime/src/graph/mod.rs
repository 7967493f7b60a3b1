//! The graph of events, and the streams that put them in order.
//!
//! It knows a command only as [`Work`], and a queue or a context only as an [`Owner`].

mod callbacks;
mod clock;
mod event;
mod settle;
mod stream;
mod task;
mod users;

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use self::callbacks::Mailbox;
pub use self::clock::Times;
pub use self::event::{Event, Failure, Status};
pub use self::stream::{Mode, Order, Request};
pub(crate) use self::stream::{Skipped, Stream};
use self::task::Task;
pub(crate) use self::task::{Ending, Work};
pub(crate) use self::users::{Reach, Users};
use crate::scheduler::{self, Scheduler};
use crate::system::sync::Guard;

/// What all events share.
pub(crate) struct Graph {
    scheduler: Arc<Scheduler<Task>>,
    mailbox: Mailbox,
    /// How many streams have been made.
    streams: AtomicU64,
}

/// What an event belongs to, and keeps alive.
pub(crate) trait Owner: Any + Send + Sync {
    fn graph(&self) -> &Graph;

    /// The stream of its commands. The owner of a user event has none.
    fn stream(&self) -> Option<&Stream>;

    /// Tells the application why a command could not run.
    fn complain(&self, reason: &str);
}

/// Holds the graph's locks while the process forks, so that no other thread does.
pub(crate) struct Pause<'a> {
    scheduler: scheduler::Pause<'a, Task>,
    mailbox: Guard<'a, callbacks::Way>,
}

impl Graph {
    /// `seed` is that of legal disorder.
    pub fn new(cores: usize, seed: Option<u64>) -> Graph {
        let (mailbox, streams) = Default::default();
        Graph { scheduler: Scheduler::new(cores, seed), mailbox, streams }
    }

    pub fn pause(&self) -> Pause<'_> {
        Pause { scheduler: self.scheduler.pause(), mailbox: self.mailbox.lock() }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        self.scheduler.close();
    }
}

impl Pause<'_> {
    /// Whether no thread is at work on a command.
    pub fn is_quiet(&self) -> bool {
        self.scheduler.is_quiet()
    }

    pub fn end_in_parent(self) {
        drop(self.mailbox);
        self.scheduler.end_in_parent();
    }

    pub fn end_in_child(mut self) {
        // The channel expects a thread that is gone, so it is not even dropped.
        std::mem::forget(self.mailbox.take());
        self.scheduler.end_in_child();
    }
}
