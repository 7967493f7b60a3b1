//! Counts the compilations in progress. They hold locks, so a fork waits until there is none.

use std::sync::atomic::{AtomicUsize, Ordering};

static COUNT: AtomicUsize = AtomicUsize::new(0);

/// How many builds and variants are being compiled, in the background too.
pub fn compilations_in_progress() -> usize {
    COUNT.load(Ordering::SeqCst)
}

/// Counts as one until it is dropped.
pub(crate) struct Compilation(());

impl Compilation {
    pub(crate) fn begin() -> Compilation {
        COUNT.fetch_add(1, Ordering::SeqCst);
        Compilation(())
    }
}

impl Drop for Compilation {
    fn drop(&mut self) {
        COUNT.fetch_sub(1, Ordering::SeqCst);
    }
}
