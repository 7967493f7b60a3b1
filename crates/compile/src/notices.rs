//! What the application has yet to be told of a program's compilations.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::Kernel;

/// They wait here because kernels are compiled in the background, and under the caller's locks.
#[derive(Default)]
pub(crate) struct Notices {
    texts: Mutex<Vec<String>>,
    /// Spares each launch the lock.
    was_used: AtomicBool,
}

impl Notices {
    pub(crate) fn add(&self, text: String) {
        self.texts.lock().unwrap_or_else(PoisonError::into_inner).push(text);
        self.was_used.store(true, Ordering::Release);
    }
}

impl Kernel {
    /// Whether its program has ever had a notice.
    #[inline]
    pub fn may_have_notices(&self) -> bool {
        self.program.notices.was_used.load(Ordering::Acquire)
    }

    /// Takes the notices of its program: each says that a kernel could not be optimised, and why.
    pub fn take_notices(&self) -> Vec<String> {
        let texts = &self.program.notices.texts;
        std::mem::take(&mut texts.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
