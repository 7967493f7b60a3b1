//! Tells debuggers and profilers what loaded code is.

mod dwarf;
mod elf;
mod gdb;
mod perf;
mod variables;

use std::sync::LazyLock;
use std::{env, fs};

pub(super) use self::gdb::Registration;
use super::Sources;
use crate::Object;

/// Whether the process had a debugger when this was first asked.
pub fn is_debugged() -> bool {
    static IS_TRACED: LazyLock<bool> = LazyLock::new(|| {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        status.lines().filter_map(|line| line.strip_prefix("TracerPid:")).any(|id| id.trim() != "0")
    });
    *IS_TRACED
}

/// Whether it runs under `perf record`, which sets this variable.
pub fn is_profiled() -> bool {
    static IS_SET: LazyLock<bool> = LazyLock::new(|| env::var_os("PERF_BUILDID_DIR").is_some());
    *IS_SET
}

/// Describes `code`, which is the object as it was loaded. A failure only leaves it without names.
pub(super) fn tell(object: &Object, code: &[u8], sources: Sources<'_>) -> Option<Registration> {
    if is_profiled() {
        _ = perf::record(object, code, sources);
    }
    let address = code.as_ptr().addr() as u64;
    let sections = dwarf::sections(object, address, sources).ok()?;
    Some(Registration::new(elf::image(object, address, sections)))
}
