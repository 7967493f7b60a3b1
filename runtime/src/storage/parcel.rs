//! Bytes that a read has fetched, and that checked mode holds back from the host.

#![expect(unsafe_code)]

use std::ops::Range;
use std::ptr;

use super::Allocation;

pub(crate) struct Parcel {
    contents: Allocation,
    target: Range<usize>,
}

impl Parcel {
    /// Gives nothing if there is no room for it. `target` must be that of a [`super::Transfer`].
    pub fn new(target: Range<usize>) -> Option<Parcel> {
        Some(Parcel { contents: Allocation::new(target.len())?, target })
    }

    /// Where that transfer is to write instead.
    pub fn address(&self) -> usize {
        self.contents.address()
    }

    /// The transfer must have ended, and the host must not have been told so.
    pub fn deliver(self) {
        let from = ptr::with_exposed_provenance::<u8>(self.address());
        let to = ptr::with_exposed_provenance_mut(self.target.start);
        // SAFETY: the application vouches for a read's memory until it knows that the read has ended.
        unsafe { ptr::copy_nonoverlapping(from, to, self.target.len()) };
    }
}
