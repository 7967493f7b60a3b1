//! Commands as the graph sees them, and as it hands them to the scheduler.

use std::sync::Arc;

use super::settle::{prolong, settle};
use super::{Event, Failure};
use crate::scheduler::{Claims, Job, Needs, Plan, Ready};

/// What an event stands for.
pub(crate) trait Work: Send + Sync {
    fn needs(&self) -> Needs;

    /// Runs the ranges of units that `claims` gives, or says why it cannot. Several threads may be
    /// in here at once.
    fn run(&self, event: &Event, claims: Claims<'_>) -> Result<(), &'static str>;

    /// Lets go of all that it holds, once no thread runs it. No lock is held.
    fn end(self: Box<Self>, has_failed: bool) -> Ending;
}

/// What is left of a command whose own work has ended.
pub(crate) struct Ending {
    /// The commands that it has enqueued, which start now and which its event waits for.
    pub children: Vec<Arc<Event>>,
    /// The work that follows those under the same event.
    pub next: Result<Option<Box<dyn Work>>, Failure>,
}

impl Ending {
    /// For work that leaves nothing behind.
    pub fn plain(has_failed: bool) -> Ending {
        let next = if has_failed { Err(Failure::Resources) } else { Ok(None) };
        Ending { children: Vec::new(), next }
    }
}

/// The work of a parent that only waits for its children.
pub(super) struct Rest;

impl Work for Rest {
    fn needs(&self) -> Needs {
        Needs::NONE
    }

    fn run(&self, _: &Event, _: Claims<'_>) -> Result<(), &'static str> {
        Ok(())
    }

    fn end(self: Box<Self>, has_failed: bool) -> Ending {
        Ending::plain(has_failed)
    }
}

/// Work that nothing blocks.
pub(super) struct Task {
    event: Arc<Event>,
    work: Box<dyn Work>,
    plan: Plan,
}

impl Task {
    /// Gives none if there is nothing to run.
    pub fn new(event: &Arc<Event>, work: Box<dyn Work>) -> Option<Task> {
        let (needs, (stream, place)) = (work.needs(), event.home()?);
        let plan = Plan { needs, width: stream.width(), place };
        (needs.units > 0).then(|| Task { event: event.clone(), work, plan })
    }
}

impl Job for Task {
    fn plan(&self) -> Plan {
        self.plan
    }

    fn start(&self) {
        self.event.start();
    }

    fn run(&self, claims: Claims<'_>) -> Result<(), &'static str> {
        self.work.run(&self.event, claims)
    }

    fn complain(&self, reason: &str) {
        self.event.owner().complain(reason);
    }

    fn end(self, has_failed: bool) -> Ready<Task> {
        match self.work.end(has_failed) {
            Ending { children, next: Ok(None) } if children.is_empty() => {
                settle(&self.event, Ok(()))
            }
            ending => prolong(&self.event, ending),
        }
    }

    fn abandon(&self) -> Ready<Task> {
        settle(&self.event, Err(Failure::Resources))
    }
}
