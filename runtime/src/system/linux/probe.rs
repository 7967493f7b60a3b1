//! Looks at memory of the host's that may have been freed.

use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::ops::Range;

use super::super::Unmapped;

/// A hash of some bytes. There is none if the system forbids such a look.
pub(crate) fn hash_memory(bytes: Range<u64>) -> Option<Result<u64, Unmapped>> {
    const CHUNK: u64 = 64 << 10;
    let (mut hasher, mut copy) = (DefaultHasher::new(), Vec::new());
    for start in bytes.clone().step_by(CHUNK as usize) {
        copy.resize(CHUNK.min(bytes.end - start) as usize, 0u8);
        let [to, from] = [copy.as_mut_ptr().cast(), start as _]
            .map(|iov_base| libc::iovec { iov_base, iov_len: copy.len() });
        // SAFETY: the copy has room for what is read, and the system checks the source.
        let count = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
        if count != copy.len() as isize {
            let is_fault = io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT);
            return (count >= 0 || is_fault).then_some(Err(Unmapped));
        }
        hasher.write(&copy);
    }
    Some(Ok(hasher.finish()))
}

/// Stops in the debugger, or else ends the process.
pub(crate) fn trap() {
    // SAFETY: it has no preconditions.
    unsafe { libc::raise(libc::SIGTRAP) };
}
