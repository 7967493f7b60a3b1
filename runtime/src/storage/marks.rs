//! Which bytes of a fresh buffer have been written, for checked mode.

#![expect(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};

use super::Allocation;

/// A byte for each of the buffer's, as [`ferrocl_check::Region::marks`] says.
pub(crate) struct Marks {
    allocation: Allocation,
    size: usize,
    /// So many of the first are known to be set.
    known: AtomicUsize,
}

impl Marks {
    pub fn new(size: usize) -> Option<Marks> {
        Some(Marks { allocation: Allocation::new(size)?, size, known: AtomicUsize::new(0) })
    }

    fn bytes(&self) -> &[AtomicU8] {
        let start = std::ptr::with_exposed_provenance(self.allocation.address());
        // SAFETY: the allocation has so many bytes, which start as zeros.
        unsafe { std::slice::from_raw_parts(start, self.size) }
    }

    pub fn set(&self, offsets: Range<usize>) {
        let start = offsets.start.max(self.known.load(Ordering::Relaxed)).min(offsets.end);
        self.bytes()[start..offsets.end].iter().for_each(|it| it.store(u8::MAX, Ordering::Relaxed));
    }

    /// Their address, unless all are set.
    pub fn address(&self) -> Option<usize> {
        let known = self.known.load(Ordering::Relaxed);
        let set = self.bytes()[known..].iter().take_while(|it| it.load(Ordering::Relaxed) != 0);
        let known = known + set.count();
        self.known.fetch_max(known, Ordering::Relaxed);
        (known < self.size).then(|| self.allocation.address())
    }
}
