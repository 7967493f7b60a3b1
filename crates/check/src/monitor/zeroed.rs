//! Large zeroed memory, of which only the pages that are touched cost anything.

#![expect(unsafe_code)]

use memmap2::{MmapMut, MmapRaw};

const HUGE_PAGE: usize = 2 << 20;

/// Words that only generated code reads and writes.
pub(super) enum Zeroed {
    Small(*mut [u64]),
    Large(MmapRaw),
}

// SAFETY: it owns its words, and only `words` makes a reference to them.
unsafe impl Send for Zeroed {}
// SAFETY: as above.
unsafe impl Sync for Zeroed {}

impl Zeroed {
    /// Gives nothing if there is not that much memory. If it `is_dense`, much of it will be touched.
    pub(super) fn new(words: u64, is_dense: bool) -> Option<Zeroed> {
        let size = usize::try_from(words).ok()?.checked_mul(size_of::<u64>())?;
        if size < HUGE_PAGE {
            return Some(Zeroed::Small(Box::into_raw(vec![0; words as usize].into())));
        }
        let pages = MmapMut::map_anon(size.checked_next_multiple_of(HUGE_PAGE)?).ok()?;
        if is_dense {
            #[cfg(target_os = "linux")]
            let _ = pages.advise(memmap2::Advice::HugePage);
        }
        Some(Zeroed::Large(pages.into()))
    }

    /// No code may be running on them.
    pub(super) fn words(&self) -> &[u64] {
        // SAFETY: they were allocated as zeros, and are aligned.
        unsafe { &*self.place() }
    }

    pub(super) fn address(&self) -> u64 {
        self.place().expose_provenance() as u64
    }

    fn place(&self) -> *mut [u64] {
        match self {
            Zeroed::Small(words) => *words,
            Zeroed::Large(pages) => {
                let count = pages.len() / size_of::<u64>();
                std::ptr::slice_from_raw_parts_mut(pages.as_mut_ptr().cast(), count)
            }
        }
    }
}

impl Drop for Zeroed {
    fn drop(&mut self) {
        if let Zeroed::Small(words) = *self {
            // SAFETY: they are from a box.
            drop(unsafe { Box::from_raw(words) });
        }
    }
}
