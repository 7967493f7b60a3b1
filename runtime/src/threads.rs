//! Threads, and what they synchronise with. The model checker puts `model/threads.rs` in this
//! module's place.

pub(crate) use std::sync::{Mutex, MutexGuard, atomic};
pub(crate) use std::thread;
use std::time::{Duration, Instant};

use ferrocl_compile::with_signals_blocked;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::scheduler::KERNEL_STACK;
use crate::settings::SETTINGS;

/// Declares state that all threads share.
macro_rules! global {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = $value:expr;)*) => {
        $($(#[$doc])* static $name: $type = $value;)*
    };
}

pub(crate) use global;

/// How many threads may run commands at once.
pub(crate) fn cores() -> usize {
    SETTINGS.threads
}

/// What the order of commands follows from, if it is to be shuffled.
#[inline]
pub(crate) fn seed() -> Option<u64> {
    SETTINGS.seed
}

/// Has a new thread do `work` after a delay, and says whether there was one.
pub(crate) fn after(delay: Duration, work: fn()) -> bool {
    let builder = thread::Builder::new().name("ferrocl-timer".into());
    let sleep_and_work = move || {
        thread::sleep(delay);
        work();
    };
    with_signals_blocked(|| builder.spawn(sleep_and_work)).is_ok()
}

/// The workers. They live as long as the process.
#[derive(Clone, Copy)]
pub(crate) struct Pool(&'static ThreadPool);

impl Pool {
    pub fn start() -> Option<Pool> {
        let builder = ThreadPoolBuilder::new()
            .num_threads(cores())
            .thread_name(|index| format!("ferrocl-{index}"))
            .stack_size(KERNEL_STACK + (1 << 20))
            // Without a handler, rayon aborts the process.
            .panic_handler(drop);
        let pool = with_signals_blocked(|| builder.build()).ok()?;
        Some(Pool(Box::leak(Box::new(pool))))
    }

    pub fn spawn(self, work: fn()) {
        self.0.spawn(work);
    }
}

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
