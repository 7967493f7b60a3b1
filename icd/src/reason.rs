//! The words that go with an error code, kept as the runtime keeps those of its errors.

use std::cell::Cell;
use std::fmt::Arguments;

use ferrocl_runtime::{Error, are_reasons_wanted, take_reason};

use crate::status::{Code, Result};

thread_local!(static LATEST: Cell<Option<(Code, String)>> = const { Cell::new(None) });

impl Code {
    /// Gives the reason for this code. See [`ferrocl_runtime::refusal!`].
    #[cold]
    #[must_use]
    pub fn because(self, reason: Arguments<'_>) -> Code {
        if are_reasons_wanted() {
            _ = LATEST.try_with(|latest| latest.set(Some((self, reason.to_string()))));
        }
        self
    }

    /// Another code for the same fault.
    #[cold]
    #[must_use]
    pub fn into_code(self, other: Code) -> Code {
        self.take_reason().map_or(other, |reason| other.because(format_args!("{reason}")))
    }

    /// The code of a runtime error, with its reason or else its general description.
    #[cold]
    pub fn for_error(self, error: Error) -> Code {
        match take_reason() {
            Some((explained, reason)) if explained == error => {
                self.because(format_args!("{reason}"))
            }
            _ => self.because(format_args!("{error}")),
        }
    }

    /// The reason that was last given for it, unless another code has had one since.
    pub fn take_reason(self) -> Option<String> {
        let (code, reason) = LATEST.try_with(Cell::take).ok()??;
        (code == self).then_some(reason)
    }
}

/// Says which arguments a failed check was about, where the check cannot know.
pub trait About<T> {
    /// `names` goes before the reason: "src_offset, size".
    fn about(self, names: &str) -> Result<T>;
}

impl<T, E: Into<Code>> About<T> for std::result::Result<T, E> {
    #[inline]
    fn about(self, names: &str) -> Result<T> {
        self.map_err(|error| name_arguments(error.into(), names))
    }
}

#[cold]
fn name_arguments(code: Code, names: &str) -> Code {
    if !are_reasons_wanted() {
        return code;
    }
    let names = names.replace(", ", "`, `");
    match code.take_reason() {
        Some(reason) => code.because(format_args!("`{names}`: {reason}")),
        None => code.because(format_args!("see `{names}`")),
    }
}
