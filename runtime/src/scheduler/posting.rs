//! A job that is open to threads. They join and leave it without the board's lock.

use std::iter;
use std::panic::{self, AssertUnwindSafe};
use std::sync::PoisonError;

use super::lanes::Lanes;
use super::shuffle::Shuffle;
use super::{Claims, Job, Plan, Ready};
use crate::system::threads::RwLock;
use crate::system::threads::atomic::{AtomicBool, AtomicUsize, Ordering};

pub(super) struct Posting<J> {
    /// Its width is the number of threads that can find work here.
    pub plan: Plan,
    /// Whoever ends the job takes it out.
    job: RwLock<Option<J>>,
    lanes: Lanes,
    /// The order of its units, under a seed.
    shuffle: Option<Shuffle>,
    threads: AtomicUsize,
    has_started: AtomicBool,
    has_failed: AtomicBool,
}

impl<J: Job> Posting<J> {
    /// `lot` is the job's random number, under a seed.
    pub fn new(job: J, cores: usize, lot: impl FnOnce(&Plan) -> Option<u64>) -> Posting<J> {
        let mut plan = job.plan();
        let (needs, lot) = (plan.needs, lot(&plan));
        // Threads that raced for shuffled units would not run them in the same order twice.
        let is_shared = lot.is_none() && needs.brief_time.is_none();
        let most = if is_shared { plan.width.min(cores) } else { 1 };
        plan.width = needs.units.min(most as u64) as usize;
        Posting {
            plan,
            job: RwLock::new(Some(job)),
            lanes: Lanes::new(needs.units, plan.width, needs.is_ordered),
            shuffle: lot.map(|lot| Shuffle::new(lot, needs.units)),
            threads: AtomicUsize::new(0),
            has_started: AtomicBool::new(false),
            has_failed: AtomicBool::new(false),
        }
    }

    pub fn threads(&self) -> usize {
        self.threads.load(Ordering::SeqCst)
    }

    pub fn has_units(&self) -> bool {
        !self.lanes.are_empty()
    }

    /// How many more threads could find work here.
    pub fn vacancies(&self) -> usize {
        if self.has_units() { self.plan.width - self.threads() } else { 0 }
    }

    /// Adds the calling thread, if there is a vacancy.
    pub fn join(&self) -> bool {
        let add = |threads| (threads < self.plan.width).then_some(threads + 1);
        self.has_units()
            && self.threads.fetch_update(Ordering::SeqCst, Ordering::SeqCst, add).is_ok()
    }

    /// Runs units until none is left or `must_stop` says so, and leaves. The last thread to leave a
    /// finished job ends it, and gets the jobs that this makes ready.
    pub fn work(&self, seat: usize, must_stop: impl Fn() -> bool) -> Option<Ready<J>> {
        if let Some(job) = &*self.job.read().unwrap_or_else(PoisonError::into_inner) {
            if !self.has_started.load(Ordering::Relaxed) {
                job.start();
                self.has_started.store(true, Ordering::Relaxed);
            }
            let mut runs = self.lanes.claims(self.lanes.take(seat));
            let claims = iter::from_fn(|| if must_stop() { None } else { runs.next() });
            let outcome = match &self.shuffle {
                Some(shuffle) => {
                    run(job, &mut claims.flatten().map(|it| shuffle.at(it)).map(|it| it..it + 1))
                }
                None => run(job, &mut { claims }),
            };
            if let Err(reason) = outcome {
                self.fail(job, reason);
            }
        }
        if self.threads.fetch_sub(1, Ordering::SeqCst) > 1 || self.has_units() {
            return None;
        }
        let job = self.job.write().unwrap_or_else(PoisonError::into_inner).take()?;
        Some(job.end(self.has_failed.load(Ordering::Relaxed)))
    }

    /// Fails a job that no thread will ever end.
    pub fn abandon(&self, reason: &str) -> Ready<J> {
        let Ok(job) = self.job.try_read() else { return Ready::new() };
        job.as_ref().map_or_else(Ready::new, |job| {
            self.fail(job, reason);
            job.abandon()
        })
    }

    fn fail(&self, job: &J, reason: &str) {
        self.lanes.close();
        if !self.has_failed.swap(true, Ordering::Relaxed) {
            job.complain(reason);
        }
    }
}

/// Runs and ends a job that no other thread gets to see.
pub(super) fn run_alone<J: Job>(job: J, units: u64) -> Ready<J> {
    job.start();
    let outcome = run(&job, &mut iter::once(0..units)).inspect_err(|reason| job.complain(reason));
    job.end(outcome.is_err())
}

fn run<J: Job>(job: &J, claims: Claims<'_>) -> Result<(), &'static str> {
    panic::catch_unwind(AssertUnwindSafe(|| job.run(claims)))
        .unwrap_or(Err("internal error while running a command"))
}
