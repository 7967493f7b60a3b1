//! Threads that the model checker schedules.

use std::io;
use std::time::Duration;

pub(crate) use shuttle::sync::{Mutex, MutexGuard, RwLock, atomic};
pub(crate) use shuttle::thread;

pub(crate) fn spawn(_: &str, _: usize, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::spawn(work);
    Ok(())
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
