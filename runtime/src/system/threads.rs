//! Threads, and what they synchronise with. The model checker puts `model/threads.rs` in this
//! module's place.

pub(crate) use std::sync::{Mutex, MutexGuard, RwLock, atomic};
pub(crate) use std::thread;
use std::time::{Duration, Instant};

pub(crate) use super::native::spawn;

/// An allowance of time for busy waiting.
pub(crate) struct Spin(Instant);

impl Spin {
    pub fn new(allowance: Duration) -> Spin {
        Spin(Instant::now() + allowance)
    }

    pub fn is_over(&self) -> bool {
        Instant::now() >= self.0
    }

    /// Polls `done` until it is true or the time is up.
    pub fn until(&mut self, done: impl Fn() -> bool) {
        while !self.is_over() {
            for _ in 0..16 {
                if done() {
                    return;
                }
                std::hint::spin_loop();
            }
        }
    }
}
