//! Which bytes of a fresh buffer have been written, for checked mode.

#![expect(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};

use super::{Allocation, Region};

/// A byte for each of the buffer's, as [`ferrocl_check::Region::marks`] says. One that is set stays so.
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
        let known = self.known.load(Ordering::Relaxed);
        let marks = &self.bytes()[offsets.start.max(known).min(offsets.end)..offsets.end];
        // SAFETY: atomic bytes may be written through a shared reference.
        unsafe { marks.as_ptr().cast_mut().write_bytes(u8::MAX, marks.len()) };
        if offsets.start <= known {
            self.known.fetch_max(offsets.end, Ordering::Relaxed);
        }
    }

    pub fn first_unset(&self, mut offsets: Range<usize>) -> Option<usize> {
        offsets.find(|&offset| self.bytes()[offset].load(Ordering::Relaxed) == 0)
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

/// Where the marks of a copy's source and target lie.
#[derive(Clone, Copy)]
pub(crate) struct Carriage(pub [Region; 2]);

impl Carriage {
    /// Sets each of the target's marks whose source's is set.
    ///
    /// # Safety
    /// The [`Marks`] of both are still alive.
    pub unsafe fn run(self) {
        let [sources, targets] = self.0.map(|region| {
            region.rows().map(|row| {
                let start = std::ptr::with_exposed_provenance::<AtomicU8>(row.start);
                // SAFETY: the row lies within some marks.
                unsafe { std::slice::from_raw_parts(start, row.len()) }
            })
        });
        for (source, target) in sources.zip(targets).flat_map(|(from, to)| from.iter().zip(to)) {
            if source.load(Ordering::Relaxed) != 0 {
                target.store(u8::MAX, Ordering::Relaxed);
            }
        }
    }
}
