//! Stands for `observers` on a system whose debuggers and profilers are told nothing.

use super::Sources;
use crate::Object;

pub(super) enum Registration {}

/// Whether the process has a debugger that is told of code.
pub fn is_debugged() -> bool {
    false
}

/// Whether it has such a profiler.
pub fn is_profiled() -> bool {
    false
}

pub(super) fn tell(_: &Object, _: &[u8], _: Sources<'_>) -> Option<Registration> {
    None
}
