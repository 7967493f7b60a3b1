//! Looks at memory of the host's that may have been freed.

use std::io;

use super::super::Unmapped;

/// Copies the bytes at an address. Gives nothing if the system forbids that.
pub(crate) fn read_memory(start: usize, copy: &mut [u8]) -> Option<Result<(), Unmapped>> {
    let [to, from] = [copy.as_mut_ptr().cast(), start as _]
        .map(|iov_base| libc::iovec { iov_base, iov_len: copy.len() });
    // SAFETY: the copy has room for what is read, and the system checks the source.
    let count = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
    if count == copy.len() as isize {
        return Some(Ok(()));
    }
    let is_fault = io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT);
    (count >= 0 || is_fault).then_some(Err(Unmapped))
}

/// Stops in the debugger, or else ends the process.
pub(crate) fn trap() {
    // SAFETY: it has no preconditions.
    unsafe { libc::raise(libc::SIGTRAP) };
}
