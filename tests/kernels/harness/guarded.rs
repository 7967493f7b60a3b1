//! Memory that shows when code strays from it.

#![expect(unsafe_code, reason = "it maps pages")]

use std::ptr;

/// No smaller than a page anywhere.
const GUARD: usize = 64 << 10;

const CANARY: u8 = 0xc3;

/// Bytes that end where an inaccessible page starts. Before them are a canary and another such page.
pub(super) struct Guarded {
    mapping: *mut u8,
    /// The accessible bytes: the canary and the contents.
    inner: usize,
    size: usize,
}

impl Guarded {
    pub fn new(contents: &[u8]) -> Guarded {
        let (size, inner) = (contents.len(), contents.len().next_multiple_of(GUARD));
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is new, and only the part that is made writable is written.
        unsafe {
            let mapping =
                libc::mmap(ptr::null_mut(), inner + 2 * GUARD, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            let start = mapping.add(GUARD);
            assert_eq!(libc::mprotect(start, inner, libc::PROT_READ | libc::PROT_WRITE), 0);
            start.write_bytes(CANARY, inner - size);
            let guarded = Guarded { mapping: mapping.cast(), inner, size };
            guarded.start().copy_from(contents.as_ptr(), size);
            guarded
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.mapping.wrapping_add(GUARD + self.inner - self.size)
    }

    pub fn size(&self) -> u64 {
        self.size as u64
    }

    /// The contents, unless the bytes before them were overwritten.
    pub fn read(&self) -> Result<Vec<u8>, String> {
        // SAFETY: these bytes are mapped, and launches have ended before anything is read.
        let inner = unsafe { std::slice::from_raw_parts(self.mapping.add(GUARD), self.inner) };
        let (canary, contents) = inner.split_at(self.inner - self.size);
        let intact = canary == vec![CANARY; canary.len()];
        if intact { Ok(contents.to_vec()) } else { Err("a store went before a buffer".to_owned()) }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing uses it any more.
        unsafe { libc::munmap(self.mapping.cast(), self.inner + 2 * GUARD) };
    }
}
