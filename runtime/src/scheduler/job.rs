//! All that the scheduler knows of the work that it runs.

use std::ops::Range;
use std::time::Duration;

use smallvec::SmallVec;

/// Work that is ready, cut into units. No method is called under a lock of the scheduler's, but
/// for [`Job::plan`].
pub(crate) trait Job: Sized + Send + Sync + 'static {
    fn plan(&self) -> Plan;

    /// Notes that the first unit is about to run.
    fn start(&self);

    /// Runs the ranges of units that `claims` gives, or says why it cannot. Several threads may be
    /// in here at once.
    fn run(&self, claims: Claims<'_>) -> Result<(), &'static str>;

    /// Hears why some of its units will never run.
    fn complain(&self, reason: &str);

    /// Ends it, once no thread runs it, and gives the jobs that this makes ready.
    fn end(self, has_failed: bool) -> Ready<Self>;

    /// Fails it, though threads that are gone may still seem to run it.
    fn abandon(&self) -> Ready<Self>;
}

/// The ranges of units that fall to one thread.
pub(crate) type Claims<'a> = &'a mut dyn Iterator<Item = Range<u64>>;

pub(crate) type Ready<J> = SmallVec<[J; 1]>;

/// What a job needs.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub needs: Needs,
    /// The most threads that may work on it at once.
    pub width: usize,
    pub place: Place,
}

/// What some work needs, wherever it stands.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    pub units: u64,
    /// The most time that it takes one thread, if that is known to be within [`super::BRIEF`].
    pub brief_time: Option<Duration>,
    /// Whether a thread of the application's, whose stack may be small, can run it.
    pub suits_host: bool,
    /// Whether a unit may wait for an earlier one, so that they must start in order.
    pub is_ordered: bool,
}

impl Needs {
    /// Those of no work at all.
    pub const NONE: Needs =
        Needs { units: 0, brief_time: Some(Duration::ZERO), suits_host: true, is_ordered: false };
}

/// Names a job in a way that is the same in every run of a program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub stream: u64,
    /// How many came before it in its stream. A job's offspring share this with it.
    pub index: u64,
    /// Tells offspring apart. The job itself has 0.
    pub number: u64,
}

/// The jobs that a wait certainly depends on. A helper runs no others, since one of those could
/// keep it long after its own wait is over.
#[derive(Default)]
pub(crate) struct Interest {
    pub stream: u64,
    pub indices: Range<u64>,
}

impl Interest {
    pub(super) fn covers(&self, plan: &Plan) -> bool {
        plan.needs.suits_host
            && plan.place.stream == self.stream
            && self.indices.contains(&plan.place.index)
    }
}
