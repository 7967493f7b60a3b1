//! Counts the threads that are inside the driver, so that a fork can wait until they have left.
//!
//! A thread counts itself and then looks for a fork, and a fork announces itself and then looks at
//! the counts. So one of them sees the other.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, thread};

use crossbeam::utils::CachePadded;

use super::fork::{POLL, is_pausing, watch_for_forks};
use super::mix;

/// Several counts, so that threads seldom share one's cache line.
static COUNTS: [CachePadded<AtomicUsize>; 32] =
    [const { CachePadded::new(AtomicUsize::new(0)) }; 32];

thread_local! {
    /// Whether this thread is counted.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// A thread's stay in the driver. Every entry point holds one while it touches objects.
pub struct Call {
    /// There is none in a call that a callback makes from within another.
    count: Option<&'static AtomicUsize>,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl Call {
    /// Enters the driver, after waiting for any fork that is under way.
    #[inline]
    #[must_use]
    pub fn enter() -> Call {
        let count = IS_INSIDE.with(|flag| (!flag.replace(true)).then(|| arrive(flag)));
        Call { count, _stays_on_its_thread: PhantomData }
    }
}

impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        if let Some(count) = self.count {
            IS_INSIDE.set(false);
            count.fetch_sub(1, Ordering::Release);
        }
    }
}

/// A part of a call that a fork need not wait for, as the thread holds no lock and only waits.
pub(crate) struct Absence {
    was_inside: bool,
}

impl Absence {
    #[must_use]
    pub fn begin() -> Absence {
        let was_inside = IS_INSIDE.replace(false);
        if was_inside {
            IS_INSIDE.with(count_of).fetch_sub(1, Ordering::Release);
        }
        Absence { was_inside }
    }
}

impl Drop for Absence {
    fn drop(&mut self) {
        if self.was_inside {
            IS_INSIDE.set(true);
            IS_INSIDE.with(arrive);
        }
    }
}

#[inline]
fn count_of(flag: &Cell<bool>) -> &'static AtomicUsize {
    &COUNTS[mix(ptr::from_ref(flag).addr() as u64) as usize % COUNTS.len()]
}

#[inline]
fn arrive(flag: &Cell<bool>) -> &'static AtomicUsize {
    watch_for_forks();
    let count = count_of(flag);
    count.fetch_add(1, Ordering::SeqCst);
    while is_pausing() {
        count.fetch_sub(1, Ordering::Release);
        wait_for_fork();
        count.fetch_add(1, Ordering::SeqCst);
    }
    count
}

#[cold]
fn wait_for_fork() {
    while is_pausing() {
        thread::sleep(POLL);
    }
}

/// Lets the forking thread's other fork handlers call the driver, until it is dropped.
pub(super) struct Exemption {
    was_inside: bool,
}

impl Exemption {
    pub fn new() -> Exemption {
        Exemption { was_inside: IS_INSIDE.replace(true) }
    }
}

impl Drop for Exemption {
    fn drop(&mut self) {
        IS_INSIDE.set(self.was_inside);
    }
}

/// How many other threads are inside the driver.
pub(super) fn by_others() -> usize {
    let all: usize = COUNTS.iter().map(|count| count.load(Ordering::SeqCst)).sum();
    all - usize::from(IS_INSIDE.get())
}

/// Leaves only this thread counted, as no other lives on in a forked child.
pub(super) fn forget_others() {
    COUNTS.iter().for_each(|count| count.store(0, Ordering::Relaxed));
    IS_INSIDE.with(|flag| count_of(flag).store(flag.get().into(), Ordering::Relaxed));
}
