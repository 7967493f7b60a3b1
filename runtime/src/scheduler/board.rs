//! The scheduler's shared state: the open jobs, and the threads that could take them.

use std::collections::VecDeque;
use std::sync::Arc;

use crossbeam::utils::CachePadded;

use super::posting::Posting;
use super::{Interest, Job};
use crate::system::sync::{Lock, Signal};

/// How many jobs a thread looks at before it gives up, so that a long list costs it no more.
const SEARCH_DEPTH: usize = 64;

pub(super) struct Board<J> {
    cores: usize,
    /// Jobs stay here, oldest first, until they have ended.
    pub postings: VecDeque<Arc<Posting<J>>>,
    /// The workers that have been started. The first are the first to be woken.
    pub workers: Vec<Worker<J>>,
    /// How many of them are awake, or have been told to wake.
    pub awake_workers: usize,
    /// The application's threads that are awake in a wait.
    pub helpers: usize,
    /// What each of the application's threads that is asleep in a wait is waiting for.
    pub sleepers: Vec<Arc<Signal>>,
    /// Whether workers are to end in place of sleeping.
    pub is_closed: bool,
}

pub(super) struct Worker<J> {
    pub inbox: Arc<Inbox<J>>,
    /// What wakes it, while it sleeps.
    pub alarm: Option<Arc<Signal>>,
}

/// Where a worker finds the only open job, with the edition of the board for which that is so.
pub(super) type Inbox<J> = CachePadded<Lock<Option<(Arc<Posting<J>>, u64)>>>;

impl<J: Job> Board<J> {
    pub fn new(cores: usize) -> Board<J> {
        let (postings, workers, sleepers) = Default::default();
        Board { cores, postings, workers, awake_workers: 0, helpers: 0, sleepers, is_closed: false }
    }

    /// Adds the calling thread to the oldest job that suits it.
    pub fn join(&self, interest: Option<&Interest>, has_core: bool) -> Option<Arc<Posting<J>>> {
        let suits = |posting: &Posting<J>| match interest {
            None => has_core,
            // A wait must not starve because other queues keep all the cores busy.
            Some(interest) => {
                (has_core || posting.threads() == 0) && interest.covers(&posting.plan)
            }
        };
        let open = self.postings.iter().filter(|posting| posting.vacancies() > 0);
        open.take(SEARCH_DEPTH).find(|posting| suits(posting) && posting.join()).cloned()
    }

    /// The one job with units left, if there are no others and its threads have cores to spin on.
    /// Until the board changes, a thread that has been there need not look at it again.
    pub fn only_job(&self) -> Option<&Arc<Posting<J>>> {
        let mut open = self.postings.iter().filter(|posting| posting.has_units());
        open.next().filter(|_| open.next().is_none() && self.awake() <= self.cores)
    }

    pub fn remove(&mut self, posting: &Arc<Posting<J>>) {
        if let Some(index) = self.postings.iter().position(|other| Arc::ptr_eq(other, posting)) {
            self.postings.remove(index);
        }
    }

    /// Removes the jobs that `is_lost` picks.
    pub fn remove_all(&mut self, is_lost: impl Fn(&Posting<J>) -> bool) -> Vec<Arc<Posting<J>>> {
        let (lost, kept): (Vec<_>, _) = self.postings.drain(..).partition(|it| is_lost(it));
        self.postings = kept.into();
        lost
    }

    pub fn awake(&self) -> usize {
        self.awake_workers + self.helpers
    }

    /// How many sleeping workers would find both work and a core, while `running` threads have a job.
    pub fn shortage(&self, running: usize) -> usize {
        let room = self.cores.saturating_sub(self.awake());
        let idle = self.awake().saturating_sub(running);
        let mut demand = 0;
        for posting in &self.postings {
            if demand >= room + idle {
                break;
            }
            demand += posting.vacancies();
        }
        demand.saturating_sub(idle).min(room)
    }

    /// Whether the application is at work outside the driver, or is just waking to be so.
    pub fn host_is_away(&self) -> bool {
        let is_waking = || self.sleepers.iter().any(|signal| signal.is_raised());
        self.helpers == 0 && (self.sleepers.is_empty() || is_waking())
    }

    /// Whether an idle thread can spin without taking a core from one that has work.
    pub fn has_core_to_spare(&self) -> bool {
        self.awake() + usize::from(self.host_is_away()) <= self.cores
    }
}
