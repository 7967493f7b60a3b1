//! Counts the threads that are inside the driver, so that a fork can wait until they have left.
//!
//! A thread counts itself and then looks for a fork, and a fork announces itself and then looks at
//! the counts. So one of them sees the other. A fork is the whole process's, and so is this state.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{ptr, thread};

use crossbeam::utils::CachePadded;

/// How often the threads on both sides of a fork's pause look whether they can go on.
pub(crate) const POLL: Duration = Duration::from_micros(100);

/// How many threads are forking.
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// Several counts, so that threads seldom share one's cache line.
static COUNTS: [CachePadded<AtomicUsize>; 32] =
    [const { CachePadded::new(AtomicUsize::new(0)) }; 32];

thread_local! {
    static STANDING: Cell<Standing> = const { Cell::new(Standing::Outside) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Outside,
    Counted,
    /// See [`Exemption`].
    Exempt,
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
    pub(crate) fn enter() -> Call {
        let count = STANDING.with(|own| (own.get() == Standing::Outside).then(|| arrive(own)));
        Call { count, _stays_on_its_thread: PhantomData }
    }
}

impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        if let Some(count) = self.count {
            STANDING.set(Standing::Outside);
            count.fetch_sub(1, Ordering::Release);
        }
    }
}

/// A part of a call that a fork need not wait for, as the thread holds no lock and only waits.
pub(crate) struct Absence {
    was_counted: bool,
}

impl Absence {
    #[must_use]
    pub fn begin() -> Absence {
        let was_counted = STANDING.get() == Standing::Counted;
        if was_counted {
            STANDING.set(Standing::Outside);
            STANDING.with(count_of).fetch_sub(1, Ordering::Release);
        }
        Absence { was_counted }
    }
}

impl Drop for Absence {
    fn drop(&mut self) {
        if self.was_counted {
            STANDING.with(arrive);
        }
    }
}

#[inline]
fn count_of(own: &Cell<Standing>) -> &'static AtomicUsize {
    // Threads' variables lie whole pages apart, so the address is hashed to its top bits.
    let hash = (ptr::from_ref(own).addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    &COUNTS[(hash >> (u64::BITS - COUNTS.len().ilog2())) as usize]
}

#[inline]
fn arrive(own: &Cell<Standing>) -> &'static AtomicUsize {
    own.set(Standing::Counted);
    let count = count_of(own);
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

/// Lets a thread call the driver during a fork's pause, until it is dropped. The forking thread's
/// other fork handlers need that, and so do the callbacks of a job that the fork is waiting for.
pub(crate) struct Exemption {
    was_outside: bool,
}

impl Exemption {
    pub fn new() -> Exemption {
        let was_outside = STANDING.get() == Standing::Outside;
        if was_outside {
            STANDING.set(Standing::Exempt);
        }
        Exemption { was_outside }
    }
}

impl Drop for Exemption {
    fn drop(&mut self) {
        if self.was_outside {
            STANDING.set(Standing::Outside);
        }
    }
}

/// How many other threads are inside the driver.
pub(crate) fn by_others() -> usize {
    let all: usize = COUNTS.iter().map(|count| count.load(Ordering::SeqCst)).sum();
    all - own_count()
}

/// Whether a fork is waiting for threads to stop.
#[inline]
pub(crate) fn is_pausing() -> bool {
    FORKING.load(Ordering::SeqCst) > 0
}

/// Keeps threads out of the driver.
pub(crate) fn begin_pause() {
    FORKING.fetch_add(1, Ordering::SeqCst);
}

pub(crate) fn end_pause_in_parent() {
    FORKING.fetch_sub(1, Ordering::SeqCst);
}

/// Leaves only this thread counted, as no other lives on in a forked child.
pub(crate) fn end_pause_in_child() {
    COUNTS.iter().for_each(|count| count.store(0, Ordering::Relaxed));
    STANDING.with(count_of).store(own_count(), Ordering::Relaxed);
    FORKING.store(0, Ordering::SeqCst);
}

fn own_count() -> usize {
    usize::from(STANDING.get() == Standing::Counted)
}
