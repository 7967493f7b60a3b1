//! The few synchronisation tools that the runtime is built from.

use std::sync::PoisonError;
use std::time::Duration;

use crate::threads::atomic::{AtomicBool, Ordering};
use crate::threads::{Condvar, Mutex, MutexGuard};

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

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A flag that is raised once, and that a thread can poll or sleep on. Raising it makes a system
/// call only if a thread sleeps.
#[derive(Default)]
pub(crate) struct Signal {
    raised: AtomicBool,
    has_sleeper: Lock<bool>,
    wake: Condvar,
}

impl Signal {
    pub fn raise(&self) {
        self.raised.store(true, Ordering::Release);
        if *self.has_sleeper.lock() {
            self.wake.notify_all();
        }
    }

    pub fn is_raised(&self) -> bool {
        self.raised.load(Ordering::Acquire)
    }

    pub fn sleep(&self) {
        drop(self.wake.wait_while(self.announce_sleep(), |_| !self.is_raised()));
    }

    pub fn sleep_at_most(&self, limit: Duration) {
        drop(self.wake.wait_timeout_while(self.announce_sleep(), limit, |_| !self.is_raised()));
    }

    fn announce_sleep(&self) -> Guard<'_, bool> {
        let mut has_sleeper = self.has_sleeper.lock();
        *has_sleeper = true;
        has_sleeper
    }
}
