//! Coarse-grained shared memory, as the host sees it without a map where the device's memory is apart.
//!
//! It has one address, so the device's bytes are moved away while neither a map nor a command may use
//! them, and a pattern takes their place. Reads without a map then give that, and writes are lost.

#![expect(unsafe_code)]

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr;

/// Each command moves all hidden bytes twice, so only the first of each allocation are hidden, and
/// only while there are not too many.
const EACH: usize = 64 << 10;
const IN_ALL: usize = 4 << 20;

/// What a veil counts for, however small.
const LEAST: usize = 1 << 10;

/// The veils of a context, by the addresses of their allocations.
#[derive(Default)]
pub(super) struct Veils {
    all: BTreeMap<usize, Veil>,
    bytes: usize,
}

struct Veil {
    start: usize,
    /// The device's bytes, while they are hidden.
    kept: Box<[u8]>,
    pattern: u8,
    is_mapped: bool,
    is_drawn: bool,
}

impl Veils {
    /// Hides some bytes unless commands are `under_way`, and says whether there was room for that.
    ///
    /// # Safety
    /// They stay valid until [`Veils::remove`].
    pub unsafe fn add(&mut self, bytes: Range<usize>, pattern: u8, under_way: bool) -> bool {
        let size = bytes.len().min(EACH);
        if self.bytes + size.max(LEAST) > IN_ALL {
            return false;
        }
        self.bytes += size.max(LEAST);
        let (start, kept) = (bytes.start, vec![0; size].into());
        let mut veil = Veil { start, kept, pattern, is_mapped: false, is_drawn: false };
        veil.update(under_way);
        self.all.insert(start, veil);
        true
    }

    /// Shows an allocation's bytes for good.
    pub fn remove(&mut self, start: usize) {
        if let Some(mut veil) = self.all.remove(&start) {
            self.bytes -= veil.kept.len().max(LEAST);
            veil.update(true);
        }
    }

    pub fn set_mapped(&mut self, start: usize, is_mapped: bool, under_way: bool) {
        if let Some(veil) = self.all.get_mut(&start) {
            veil.is_mapped = is_mapped;
            veil.update(under_way);
        }
    }

    pub fn update(&mut self, under_way: bool) {
        self.all.values_mut().for_each(|veil| veil.update(under_way));
    }
}

impl Veil {
    fn update(&mut self, under_way: bool) {
        let is_drawn = !under_way && !self.is_mapped;
        let (place, size) = (ptr::with_exposed_provenance_mut::<u8>(self.start), self.kept.len());
        // SAFETY: the bytes are valid, as the caller of `Veils::add` has promised.
        unsafe {
            match (self.is_drawn, is_drawn) {
                (false, true) => {
                    self.kept.as_mut_ptr().copy_from_nonoverlapping(place, size);
                    place.write_bytes(self.pattern, size);
                }
                (true, false) => place.copy_from_nonoverlapping(self.kept.as_ptr(), size),
                _ => {}
            }
        }
        self.is_drawn = is_drawn;
    }
}
