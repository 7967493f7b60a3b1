//! The few synchronisation tools that the runtime is built from.

use std::sync::{OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::threads::atomic::{AtomicBool, Ordering};
use super::threads::thread::{self, Thread};
use super::threads::{Mutex, MutexGuard};

pub(crate) type Guard<'a, T> = MutexGuard<'a, T>;

/// A mutex that is never poisoned: one call that panics must not make every later call fail.
#[derive(Default)]
pub(crate) struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Lock(Mutex::new(value))
    }

    pub fn lock(&self) -> Guard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn try_lock(&self) -> Option<Guard<'_, T>> {
        self.0.try_lock().ok()
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A flag that is raised once, and that one thread can poll or sleep on. Raising it makes a system
/// call only if that thread sleeps, and takes no lock that a thread lost in a fork could hold.
#[derive(Default)]
pub(crate) struct Signal {
    raised: AtomicBool,
    has_sleeper: AtomicBool,
    sleeper: OnceLock<Thread>,
}

impl Signal {
    pub fn raise(&self) {
        self.raised.store(true, Ordering::SeqCst);
        if self.has_sleeper.load(Ordering::SeqCst) {
            self.sleeper.get().inspect(|sleeper| sleeper.unpark());
        }
    }

    pub fn is_raised(&self) -> bool {
        self.raised.load(Ordering::SeqCst)
    }

    pub fn sleep(&self) {
        self.announce_sleep();
        while !self.is_raised() {
            thread::park();
        }
    }

    pub fn sleep_at_most(&self, limit: Duration) {
        let start = Instant::now();
        self.announce_sleep();
        while let Some(left) = limit.checked_sub(start.elapsed()).filter(|_| !self.is_raised()) {
            thread::park_timeout(left);
        }
    }

    fn announce_sleep(&self) {
        _ = self.sleeper.set(thread::current());
        self.has_sleeper.store(true, Ordering::SeqCst);
    }
}
