//! Looks at memory of the host's that may have been freed.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use super::Unmapped;
use super::native::read_memory;

/// A hash of some bytes. There is none if the system forbids such a look.
pub(crate) fn hash_memory(bytes: Range<u64>) -> Option<Result<u64, Unmapped>> {
    const CHUNK: u64 = 64 << 10;
    let (mut hasher, mut copy) = (DefaultHasher::new(), Vec::new());
    for start in bytes.clone().step_by(CHUNK as usize) {
        copy.resize(CHUNK.min(bytes.end - start) as usize, 0u8);
        if let Err(Unmapped) = read_memory(start as usize, &mut copy)? {
            return Some(Err(Unmapped));
        }
        hasher.write(&copy);
    }
    Some(Ok(hasher.finish()))
}

/// Whether the first or the last of some bytes has gone back to the system.
pub(crate) fn is_gone(bytes: &Range<u64>) -> bool {
    let is_unmapped = |at: u64| read_memory(at as usize, &mut [0]) == Some(Err(Unmapped));
    !bytes.is_empty() && (is_unmapped(bytes.start) || is_unmapped(bytes.end - 1))
}
