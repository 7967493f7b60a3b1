//! Memory that shows when code strays from it.

#![expect(unsafe_code, reason = "it maps pages")]

/// No smaller than a page anywhere.
const GUARD: usize = 64 << 10;

const CANARY: u8 = 0xc3;

/// Bytes that end where an inaccessible page starts. Before them are a canary and another such page.
pub(super) struct Guarded {
    mapping: *mut u8,
    /// The accessible bytes: the canary and the contents.
    inner: usize,
    canary: usize,
    size: usize,
}

impl Guarded {
    pub fn new(contents: &[u8]) -> Guarded {
        Guarded::aligned(contents, 1)
    }

    /// It ends as close to the page as its alignment allows.
    pub fn aligned(contents: &[u8], alignment: usize) -> Guarded {
        let (size, inner) = (contents.len(), contents.len().next_multiple_of(GUARD));
        let canary = inner - size.next_multiple_of(alignment);
        let mapping = pages::map(inner);
        // SAFETY: the mapping is new, and only the part that is made writable is written.
        unsafe {
            let start = mapping.add(GUARD);
            start.write_bytes(CANARY, canary);
            let guarded = Guarded { mapping, inner, canary, size };
            guarded.start().copy_from(contents.as_ptr(), size);
            guarded
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.mapping.wrapping_add(GUARD + self.canary)
    }

    pub fn size(&self) -> u64 {
        self.size as u64
    }

    /// The contents, unless the bytes before them were overwritten.
    pub fn read(&self) -> Result<Vec<u8>, String> {
        // SAFETY: these bytes are mapped, and launches have ended before anything is read.
        let inner = unsafe { std::slice::from_raw_parts(self.mapping.add(GUARD), self.inner) };
        let (canary, contents) = inner[..self.canary + self.size].split_at(self.canary);
        let intact = canary == vec![CANARY; canary.len()];
        if intact { Ok(contents.to_vec()) } else { Err("a store went before a buffer".to_owned()) }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing uses it any more.
        unsafe { pages::unmap(self.mapping, self.inner) };
    }
}

/// Mappings of `inner` writable bytes between two guards.
#[cfg(unix)]
mod pages {
    use super::GUARD;

    pub fn map(inner: usize) -> *mut u8 {
        let (size, flags) = (inner + 2 * GUARD, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the mapping is new, and the range lies in it.
        unsafe {
            let mapping = libc::mmap(std::ptr::null_mut(), size, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            let access = libc::PROT_READ | libc::PROT_WRITE;
            assert_eq!(libc::mprotect(mapping.add(GUARD), inner, access), 0);
            mapping.cast()
        }
    }

    pub unsafe fn unmap(mapping: *mut u8, inner: usize) {
        // SAFETY: the caller gives up a mapping from `map`.
        unsafe { libc::munmap(mapping.cast(), inner + 2 * GUARD) };
    }
}

#[cfg(windows)]
mod pages {
    use super::GUARD;

    const COMMIT: u32 = 0x1000;
    const RESERVE: u32 = 0x2000;
    const RELEASE: u32 = 0x8000;
    const READ_AND_WRITE: u32 = 4;

    unsafe extern "system" {
        fn VirtualAlloc(address: *mut u8, size: usize, kind: u32, access: u32) -> *mut u8;
        fn VirtualFree(address: *mut u8, size: usize, kind: u32) -> i32;
    }

    pub fn map(inner: usize) -> *mut u8 {
        // SAFETY: the mapping is new, and the range lies in it.
        unsafe {
            let mapping =
                VirtualAlloc(std::ptr::null_mut(), inner + 2 * GUARD, RESERVE, READ_AND_WRITE);
            assert!(!mapping.is_null());
            let start = mapping.add(GUARD);
            assert!(inner == 0 || VirtualAlloc(start, inner, COMMIT, READ_AND_WRITE) == start);
            mapping
        }
    }

    pub unsafe fn unmap(mapping: *mut u8, _: usize) {
        // SAFETY: the caller gives up a mapping from `map`.
        unsafe { VirtualFree(mapping, 0, RELEASE) };
    }
}
