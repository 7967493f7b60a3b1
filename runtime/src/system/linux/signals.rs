//! Keeps the host's signals away from the driver's threads, and the driver's mask from the host's
//! code.

use std::cell::Cell;
use std::{mem, ptr};

thread_local!(static IS_DRIVERS: Cell<bool> = const { Cell::new(false) });

/// The signals that a thread blocks.
#[derive(Clone, Copy)]
pub(crate) struct Signals(libc::sigset_t);

impl Signals {
    /// Those of the thread that is handing us a function to call.
    pub fn of_caller() -> Signals {
        // SAFETY: a signal set is plain bits, and with no new set the call only fills in the old.
        unsafe {
            let mut set = mem::zeroed();
            libc::pthread_sigmask(libc::SIG_SETMASK, ptr::null(), &mut set);
            Signals(set)
        }
    }

    /// Runs the host's code. On a thread of the driver's it runs with these signals blocked and no
    /// others, since every process and thread that it starts inherits the mask.
    pub fn call<T>(&self, code: impl FnOnce() -> T) -> T {
        if IS_DRIVERS.get() { self.blocked_for(code) } else { code() }
    }

    /// All but faults, which the host's handlers must see, and the profiler's.
    pub(super) fn of_driver() -> Signals {
        use libc::{SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};
        // SAFETY: a signal set is plain bits, and each call gets a pointer to a whole set.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigfillset(&mut set);
            for signal in [SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF] {
                libc::sigdelset(&mut set, signal);
            }
            Signals(set)
        }
    }

    pub(super) fn is_on_drivers_thread() -> bool {
        IS_DRIVERS.get()
    }

    pub(super) fn mark_thread_as_drivers() {
        IS_DRIVERS.set(true);
    }

    pub(super) fn blocked_for<T>(&self, code: impl FnOnce() -> T) -> T {
        struct Restore(libc::sigset_t);
        impl Drop for Restore {
            fn drop(&mut self) {
                // SAFETY: the set is one that `pthread_sigmask` gave.
                unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
            }
        }
        let mut restore = Restore(self.0);
        // SAFETY: both sets are whole.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, &mut restore.0) };
        code()
    }
}
