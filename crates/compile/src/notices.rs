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
    /// Takes the notices of its program: each says that a kernel could not be optimised, and why.
    #[inline]
    pub fn take_notices(&self) -> Vec<String> {
        let Notices { texts, was_used } = &*self.program.notices;
        match was_used.load(Ordering::Acquire) {
            true => std::mem::take(&mut texts.lock().unwrap_or_else(PoisonError::into_inner)),
            false => Vec::new(),
        }
    }
}
