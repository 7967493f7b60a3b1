//! The scheduler's state: the open jobs, and a count of the threads that could take them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Role;
use super::job::Job;
use crate::sync::Signal;
use crate::threads::{Pool, cores};

/// How many jobs a thread looks at before it gives up, so that a long list costs it no more.
const SEARCH_DEPTH: usize = 64;

pub(super) struct Board {
    /// Jobs stay here, oldest first, until their last thread leaves.
    pub jobs: VecDeque<Entry>,
    pub pool: Option<Pool>,
    /// Threads of the pool that are awake, or have been told to wake.
    pub workers: usize,
    /// The application's threads that are awake in a wait.
    pub helpers: usize,
    /// What each of the application's threads that is asleep in a wait is waiting for.
    pub sleepers: Vec<Arc<Signal>>,
    /// The workers and helpers that have a job.
    pub running: usize,
}

pub(super) struct Entry {
    pub job: Arc<Job>,
    pub threads: usize,
}

impl Entry {
    /// How many more threads could find work here.
    fn vacancies(&self) -> usize {
        ((self.job.width - self.threads) as u64).min(self.job.unclaimed()) as usize
    }
}

impl Board {
    pub const fn new() -> Board {
        Board {
            jobs: VecDeque::new(),
            pool: None,
            workers: 0,
            helpers: 0,
            sleepers: Vec::new(),
            running: 0,
        }
    }

    pub fn add(&mut self, jobs: impl IntoIterator<Item = Job>) {
        self.jobs.extend(jobs.into_iter().map(|job| Entry { job: Arc::new(job), threads: 0 }));
    }

    /// Gives the calling thread a job, if there is one for it and a core to run it on.
    pub fn join(&mut self, role: Role<'_>) -> Option<Arc<Job>> {
        let has_core = self.running < cores();
        let mut open =
            self.jobs.iter_mut().filter(|entry| entry.vacancies() > 0).take(SEARCH_DEPTH);
        let entry = match role {
            Role::Worker => open.next().filter(|_| has_core),
            // A wait must not starve because other queues keep all the cores busy.
            Role::Helper(interest) => {
                open.find(|entry| (has_core || entry.threads == 0) && interest.covers(&entry.job))
            }
        }?;
        entry.threads += 1;
        self.running += 1;
        Some(entry.job.clone())
    }

    /// Takes the calling thread off a job. The last to leave a finished job gets it.
    pub fn leave(&mut self, job: Arc<Job>) -> Option<Job> {
        let index = self.jobs.iter().position(|entry| Arc::ptr_eq(&entry.job, &job))?;
        self.jobs[index].threads -= 1;
        if self.jobs[index].threads > 0 || job.unclaimed() > 0 {
            return None;
        }
        self.jobs.remove(index);
        Arc::into_inner(job)
    }

    pub fn awake(&self) -> usize {
        self.workers + self.helpers
    }

    /// How many threads could find work, counted no further than there are cores.
    pub fn demand(&self) -> usize {
        let mut demand = 0;
        for entry in &self.jobs {
            demand += entry.vacancies();
            if demand >= cores() {
                break;
            }
        }
        demand
    }

    /// How many sleeping workers would find both work and a core.
    pub fn shortage(&self) -> usize {
        let unserved = self.demand().saturating_sub(self.awake() - self.running);
        unserved.min(cores().saturating_sub(self.awake()))
    }

    /// Whether the application is at work outside the driver, or is just waking to be so.
    pub fn host_is_away(&self) -> bool {
        let is_waking = || self.sleepers.iter().any(|signal| signal.is_raised());
        self.helpers == 0 && (self.sleepers.is_empty() || is_waking())
    }

    /// Whether an idle thread can spin without taking a core from one that has work.
    pub fn has_core_to_spare(&self) -> bool {
        self.awake() + usize::from(self.host_is_away()) <= cores()
    }

    /// Removes the jobs that `is_lost` picks.
    pub fn remove_jobs(&mut self, is_lost: impl Fn(&Entry) -> bool) -> Vec<Arc<Job>> {
        let (lost, kept): (VecDeque<_>, _) = self.jobs.drain(..).partition(is_lost);
        self.jobs = kept;
        lost.into_iter().map(|entry| entry.job).collect()
    }
}
