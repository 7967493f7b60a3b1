//! The bytes behind buffers, images and scratch memory.

#![expect(unsafe_code)]

use std::alloc::{self, Layout};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ferrocl_abi::limits::table_alignment;
use memmap2::{MmapMut, MmapRaw};

use crate::system::{self, HUGE_PAGE};

const ALIGNMENT: usize = ferrocl_abi::limits::ALIGNMENT as usize;

const PAGE: usize = 4096;

/// Zeroed memory that never moves, aligned and padded to the device's alignment.
pub(crate) struct Allocation {
    address: usize,
    size: usize,
    source: Source,
}

enum Source {
    Heap { _block: Block },
    System { pages: MmapRaw, is_dense: AtomicBool },
}

impl Allocation {
    pub fn new(size: usize) -> Option<Allocation> {
        let size = size.max(1).checked_next_multiple_of(ALIGNMENT)?;
        let (address, source) = if size >= HUGE_PAGE {
            let offset = stagger(PAGE + 3 * ALIGNMENT);
            let pages =
                MmapRaw::from(MmapMut::map_anon(size.checked_add(offset + HUGE_PAGE)?).ok()?);
            let start = pages.as_mut_ptr().expose_provenance().next_multiple_of(HUGE_PAGE);
            (start + offset, Source::System { pages, is_dense: AtomicBool::new(false) })
        } else {
            let offset = if size >= 16 * PAGE { stagger(3 * ALIGNMENT) % PAGE } else { 0 };
            let alignment = ALIGNMENT.max(table_alignment(size as u64) as usize);
            let block = Block::new(size + offset + alignment)?;
            (block.address.next_multiple_of(alignment) + offset, Source::Heap { _block: block })
        };
        Some(Allocation { address, size, source })
    }

    /// Memory that holds `byte` in place of zeros.
    pub fn filled(size: usize, byte: u8) -> Option<Allocation> {
        let allocation = Allocation::new(size)?;
        if byte != 0 {
            allocation.expect_use(size as u64);
            let start = std::ptr::with_exposed_provenance_mut::<u8>(allocation.address);
            // SAFETY: these are the allocation's own bytes, which nobody else knows yet.
            unsafe { start.write_bytes(byte, allocation.size) };
        }
        Some(allocation)
    }

    /// Hears that about so many of its bytes are going to be touched.
    ///
    /// Huge pages make dense use faster, but a single byte makes one resident whole. So it gets them
    /// from the first use that is not a small part of it.
    #[inline]
    pub fn expect_use(&self, bytes: u64) {
        if let Source::System { pages, is_dense } = &self.source
            && bytes >= (self.size / 16).min(HUGE_PAGE / 2) as u64
            && !is_dense.load(Ordering::Relaxed)
        {
            is_dense.store(true, Ordering::Relaxed);
            let start = pages.as_ptr().addr().next_multiple_of(HUGE_PAGE);
            system::prefer_huge_pages(start, self.address + self.size - start);
        }
    }

    /// Gives its pages back to the system and keeps its addresses, if it is large enough for that.
    pub fn discard(&mut self) -> bool {
        let Source::System { pages, .. } = &self.source else { return false };
        // SAFETY: the pages are its own, and their contents are not wanted.
        unsafe { system::discard(pages.as_ptr().expose_provenance(), pages.len()) }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

/// An offset that differs from one allocation to the next. Large blocks all start at the same place
/// in a page, so without it `a[i]`, `b[i]` and `c[i]` would fight over one set of each cache.
fn stagger(step: usize) -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed) % 16 * step
}

/// A block of the heap. It asks for no alignment, as only then can fresh pages go untouched.
struct Block {
    address: usize,
    layout: Layout,
}

impl Block {
    fn new(size: usize) -> Option<Block> {
        let layout = Layout::array::<u8>(size.max(1)).ok()?;
        // SAFETY: the layout is not empty.
        let start = unsafe { alloc::alloc_zeroed(layout) };
        (!start.is_null()).then(|| Block { address: start.expose_provenance(), layout })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `Block::new` allocated this address with this layout.
        unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(self.address), self.layout) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_table_lies_in_one_page() {
        let sizes = [16, 200, 256, 384, 512].into_iter().cycle().take(1000);
        let tables: Vec<_> = sizes.filter_map(Allocation::new).collect();
        assert_eq!(tables.len(), 1000);
        assert!(tables.iter().all(|it| it.address() % PAGE + it.size() <= PAGE));
    }
}
