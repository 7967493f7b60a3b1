//! The words that go with an error code: which argument broke which rule.
//!
//! An [`Error`] stays one byte. Whoever makes one leaves its reason with the thread, and the entry
//! point picks that up if the error gets so far. Unless somebody asked for reasons, none is even
//! formatted.

use std::cell::Cell;
use std::fmt::Arguments;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Error;

static IS_WANTED: AtomicBool = AtomicBool::new(false);

thread_local!(static LATEST: Cell<Option<(Error, String)>> = const { Cell::new(None) });

/// An error with its reason: `refusal!(Error::InvalidValue, "`size` is {size}, which is odd")`.
/// The reason names arguments as the specification does, and has no full stop.
#[macro_export]
macro_rules! refusal {
    ($error:expr, $($reason:tt)+) => {
        $error.because(format_args!($($reason)+))
    };
}

/// Returns a [`refusal!`] unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $error:expr, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::refusal!($error, $($reason)+));
        }
    };
}

/// Has errors keep their reasons from now on.
pub(crate) fn want_reasons() {
    IS_WANTED.store(true, Ordering::Relaxed);
}

/// Whether errors keep their reasons.
#[inline]
pub fn are_reasons_wanted() -> bool {
    IS_WANTED.load(Ordering::Relaxed)
}

/// The latest error that this thread gave a reason for, with that reason.
pub fn take_reason() -> Option<(Error, String)> {
    LATEST.try_with(Cell::take).ok().flatten()
}

impl Error {
    /// Gives the reason for this error. See [`refusal!`].
    #[cold]
    #[must_use]
    pub fn because(self, reason: Arguments<'_>) -> Error {
        if are_reasons_wanted() {
            _ = LATEST.try_with(|latest| latest.set(Some((self, reason.to_string()))));
        }
        self
    }
}
