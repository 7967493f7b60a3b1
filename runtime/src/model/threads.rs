//! Threads that the model checker schedules.

use std::cell::Cell;
use std::time::Duration;

pub(crate) use shuttle::sync::{Mutex, MutexGuard, atomic};
pub(crate) use shuttle::thread;

use crate::settings::SETTINGS;

/// Declares state that starts afresh with each schedule.
macro_rules! global {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;)*) => {
        shuttle::lazy_static! { $($(#[$doc])* static ref $name: $type = $value;)* }
    };
}

pub(crate) use global;

// All the threads of a schedule take turns on one real thread, and so share these.
thread_local! {
    pub(crate) static CORES: Cell<usize> = Cell::new(SETTINGS.threads);
    pub(crate) static SEED: Cell<Option<u64>> = Cell::new(SETTINGS.seed);
}

pub(crate) fn cores() -> usize {
    CORES.get()
}

pub(crate) fn seed() -> Option<u64> {
    SEED.get()
}

/// The checker tries every delay by itself.
pub(crate) fn after(_: Duration, work: fn()) -> bool {
    thread::spawn(work);
    true
}

#[derive(Clone, Copy)]
pub(crate) struct Pool;

impl Pool {
    pub fn start() -> Option<Pool> {
        Some(Pool)
    }

    pub fn spawn(self, work: fn()) {
        thread::spawn(work);
    }
}

/// Counts polls instead of time, so that a schedule can be replayed.
pub(crate) struct Spin(u32);

impl Spin {
    pub fn new(_: Duration) -> Spin {
        Spin(2)
    }

    pub fn is_over(&self) -> bool {
        self.0 == 0
    }

    pub fn until(&mut self, done: impl Fn() -> bool) {
        while !self.is_over() {
            self.0 -= 1;
            if done() {
                return;
            }
        }
    }
}
