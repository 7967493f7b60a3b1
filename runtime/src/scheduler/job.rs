//! A ready command, and how threads share out its units.

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use super::disorder;
use super::shuffle::Shuffle;
use crate::event::{Ready, Task, settle};
use crate::threads::atomic::{AtomicBool, AtomicU64, Ordering};
use crate::{Event, Failure};

pub(super) struct Job {
    task: Task,
    units: u64,
    /// The most threads that may work on it at once.
    pub width: usize,
    /// The order of its units, under a seed.
    shuffle: Option<Shuffle>,
    /// The first unit that no thread has claimed.
    next: AtomicU64,
    has_failed: AtomicBool,
}

impl Job {
    pub fn new(task: Task) -> Job {
        task.command.begin(&task.event);
        let units = task.command.units();
        let shuffle = disorder::lot(&task.event).map(|lot| Shuffle::new(lot, units));
        // Threads that raced for shuffled units would not run them in the same order twice.
        let is_shared = units > 1 && shuffle.is_none() && !task.command.is_brief();
        let queue = task.event.queue().filter(|_| is_shared);
        let width = queue.map_or(1, |queue| queue.device().compute_units());
        let (next, has_failed) = (AtomicU64::new(0), AtomicBool::new(false));
        Job { task, units, width, shuffle, next, has_failed }
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    pub fn event(&self) -> &Event {
        &self.task.event
    }

    pub fn unclaimed(&self) -> u64 {
        self.units - self.next.load(Ordering::Relaxed)
    }

    /// Runs units until none is left, or `must_stop` says so.
    pub fn run(&self, must_stop: impl Fn() -> bool) {
        let claim = || if must_stop() { None } else { self.claim() };
        match panic::catch_unwind(AssertUnwindSafe(|| self.task.command.run(claim))) {
            Ok(Ok(())) => {}
            Ok(Err(_)) => self.fail("no memory for a kernel's private and local variables"),
            Err(_) => self.fail("internal error while running a command"),
        }
    }

    /// Takes the next run of neighbouring units. Runs grow to an eighth of a thread's share, so that
    /// work that is all at the start is shared too, and shrink again, so that the threads end together.
    fn claim(&self) -> Option<Range<u64>> {
        let width = self.width as u64;
        let share = self.units / width;
        let length = |start: u64| match (self.units - start, width) {
            _ if self.shuffle.is_some() => 1,
            (left, 1) => left.min((share / 8).max(1 << 10)),
            (left, _) => {
                (left.min(start) / (2 * width)).clamp(share / 256, share / 8).clamp(1, left)
            }
        };
        let advance = |start| (start < self.units).then(|| start + length(start));
        let start = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        if start == 0 {
            self.task.event.start();
        }
        let first = self.shuffle.as_ref().map_or(start, |shuffle| shuffle.at(start));
        Some(first..first + length(start))
    }

    /// Gives up on the units that are left. The caller must hold no lock.
    pub fn fail(&self, reason: &str) {
        self.next.store(self.units, Ordering::Relaxed);
        if !self.has_failed.swap(true, Ordering::Relaxed) {
            self.task.event.context().report(reason);
        }
    }

    /// Ends the command, once no thread runs the job any more, and gives those to post next.
    pub fn end(self) -> Ready {
        let Task { event, command } = self.task;
        let outcome = if self.has_failed.into_inner() { Err(Failure::Resources) } else { Ok(()) };
        disorder::succeed(command.end(&event, outcome))
    }

    /// Fails a job that other threads may still seem to hold.
    pub fn abandon(&self, reason: &str) -> Ready {
        self.fail(reason);
        disorder::succeed(settle(&self.task.event, Err(Failure::Resources)))
    }
}
