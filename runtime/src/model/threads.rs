//! Threads that the model checker schedules. What they share also tells the [`machine`] of its use.

use std::any::type_name;
use std::io;
use std::sync::{LockResult, TryLockResult};
use std::time::Duration;

pub(crate) use shuttle::sync::MutexGuard;
use shuttle::sync::{RwLockReadGuard, RwLockWriteGuard};

#[path = "machine.rs"]
pub(crate) mod machine;

use self::machine::Line;

pub(crate) fn spawn(_: &str, _: usize, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    shuttle::thread::spawn(work);
    Ok(())
}

pub(crate) mod thread {
    pub(crate) use shuttle::thread::{Thread, current, park_timeout, sleep};

    pub(crate) fn park() {
        shuttle::thread::park();
        super::machine::spend(super::machine::WAKING);
    }
}

#[derive(Default)]
pub(crate) struct Mutex<T>(shuttle::sync::Mutex<T>, Line);

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Mutex(shuttle::sync::Mutex::new(value), Line::new())
    }

    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        machine::count_lock(type_name::<T>());
        self.1.written(self.0.lock())
    }

    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        self.1.written(self.0.try_lock())
    }

    pub fn get_mut(&mut self) -> LockResult<&mut T> {
        self.0.get_mut()
    }
}

pub(crate) struct RwLock<T>(shuttle::sync::RwLock<T>, Line);

impl<T> RwLock<T> {
    pub fn new(value: T) -> Self {
        RwLock(shuttle::sync::RwLock::new(value), Line::new())
    }

    /// The second write stands for the reader's leaving.
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        let guard = self.1.written(self.0.read());
        self.1.evict();
        self.1.written(guard)
    }

    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        self.0.try_read()
    }

    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        self.1.written(self.0.write())
    }
}

pub(crate) mod atomic {
    pub(crate) use shuttle::sync::atomic::Ordering;

    use super::Line;

    macro_rules! atomics {
        ($($name:ident($type:ty): $($update:ident)*;)*) => {$(
            #[derive(Default)]
            pub(crate) struct $name(shuttle::sync::atomic::$name, Line);

            #[allow(dead_code, reason = "not every type is used in every way")]
            impl $name {
                pub fn new(value: $type) -> Self {
                    $name(shuttle::sync::atomic::$name::new(value), Line::new())
                }

                pub fn load(&self, order: Ordering) -> $type {
                    self.1.read(self.0.load(order))
                }

                pub fn store(&self, value: $type, order: Ordering) {
                    self.0.store(value, order);
                    self.1.written(());
                }

                pub fn fetch_update(
                    &self,
                    set: Ordering,
                    get: Ordering,
                    change: impl FnMut($type) -> Option<$type>,
                ) -> Result<$type, $type> {
                    let outcome = self.0.fetch_update(set, get, change);
                    if outcome.is_ok() { self.1.written(outcome) } else { self.1.read(outcome) }
                }

                $(pub fn $update(&self, value: $type, order: Ordering) -> $type {
                    self.1.written(self.0.$update(value, order))
                })*
            }
        )*};
    }

    atomics! {
        AtomicBool(bool): swap;
        AtomicU64(u64): fetch_add fetch_and;
        AtomicUsize(usize): swap fetch_add fetch_sub;
    }
}

/// Counts polls instead of time, so that a schedule can be replayed.
pub(crate) struct Spin(u64);

impl Spin {
    pub fn new(allowance: Duration) -> Spin {
        Spin(if machine::is_on() { allowance.as_nanos() as u64 / machine::POLL } else { 2 })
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
            machine::spend(machine::POLL);
        }
    }
}
