//! Keeps the host's signals away from the driver's threads.

#![cfg_attr(unix, expect(unsafe_code))]

/// Calls `spawn` so that the threads it starts never take a signal that was meant for the host.
/// Faults stay deliverable, so that the host's handlers see a kernel's wild access.
#[cfg(unix)]
pub fn with_signals_blocked<T>(spawn: impl FnOnce() -> T) -> T {
    use std::{mem, ptr};

    struct Restore(libc::sigset_t);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the set is one that `pthread_sigmask` gave.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
        }
    }
    let faults =
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS];
    // SAFETY: a signal set is plain bits, and each call gets pointers to whole sets.
    let _restore = unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut blocked);
        for signal in faults.into_iter().chain([libc::SIGPROF]) {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        Restore(before)
    };
    spawn()
}

/// Threads take no signals here.
#[cfg(not(unix))]
pub fn with_signals_blocked<T>(spawn: impl FnOnce() -> T) -> T {
    spawn()
}
