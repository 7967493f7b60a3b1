//! Large zeroed memory, of which only the pages that are touched cost anything.

#![expect(unsafe_code)]

use std::alloc::{self, Layout};

/// Words that only generated code reads and writes.
pub(super) struct Zeroed {
    address: usize,
    layout: Layout,
}

impl Zeroed {
    /// Gives nothing if there is not that much memory.
    pub(super) fn new(words: u64) -> Option<Zeroed> {
        let layout = Layout::array::<u64>(usize::try_from(words.max(1)).ok()?).ok()?;
        // SAFETY: the size is not zero.
        let address = unsafe { alloc::alloc_zeroed(layout) }.expose_provenance();
        (address != 0).then(|| Zeroed { address, layout })
    }

    /// No code may be running on them.
    pub(super) fn words(&self) -> &[u64] {
        let start = std::ptr::with_exposed_provenance(self.address);
        // SAFETY: they were allocated as so many words of zeros.
        unsafe { std::slice::from_raw_parts(start, self.layout.size() / size_of::<u64>()) }
    }

    pub(super) fn address(&self) -> u64 {
        self.address as u64
    }
}

impl Drop for Zeroed {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(self.address), self.layout) };
    }
}
