//! The host's call stacks.

use std::ffi::{CStr, c_void};
use std::{mem, ptr};

use ferrocl_check::Call;

/// So many frames are looked at, the driver's own among them.
const DEPTH: usize = 32;
/// So many of the host's are named.
const SHOWN: usize = 8;

/// Where the calls that this thread is in will return to, the innermost first.
pub(crate) fn return_addresses() -> Vec<usize> {
    let mut addresses = Vec::with_capacity(DEPTH);
    let note = |frame: &backtrace::Frame| {
        addresses.push(frame.ip().expose_provenance());
        addresses.len() < DEPTH
    };
    // SAFETY: this system's unwinder needs no lock of ours, which a fork could leave taken.
    unsafe { backtrace::trace_unsynchronized(note) };
    addresses
}

/// Those of the calls that are neither the driver's nor the loader's, up to `main`.
pub(crate) fn calls_of_host(addresses: &[usize]) -> Vec<Call> {
    let own = module_at(calls_of_host as *const c_void).map(|(start, _)| start);
    let mut calls = Vec::new();
    for &address in addresses {
        let place = ptr::with_exposed_provenance_mut(address);
        let Some((start, module)) = module_at(place) else { continue };
        if Some(start) == own || module.contains("/libOpenCL") {
            continue;
        }
        let file = format!("{module}+{:#x}", address - start);
        let (bare, before) = (Call { function: None, file, line: 0, column: 0 }, calls.len());
        // A function that was inlined has a call of its own.
        backtrace::resolve(place, |symbol| {
            let name = symbol.name().map(|name| format!("{name:#}"));
            let file = symbol.filename().map(|path| path.display().to_string());
            calls.push(Call {
                function: name.map(|name| ferrocl_abi::name::readable(&name).into_owned()),
                file: file.unwrap_or_else(|| bare.file.clone()),
                line: symbol.lineno().unwrap_or(0),
                column: symbol.colno().unwrap_or(0),
            });
        });
        calls.extend((calls.len() == before).then_some(bare));
        if calls.len() >= SHOWN || calls[calls.len() - 1].function.as_deref() == Some("main") {
            break;
        }
    }
    calls
}

/// Where the program or library that holds an address starts, and its path.
fn module_at(address: *const c_void) -> Option<(usize, String)> {
    // SAFETY: the record may be all zeros, and its path is a C string if it is not null.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        let is_known = libc::dladdr(address, &mut found) != 0 && !found.dli_fname.is_null();
        let path = || CStr::from_ptr(found.dli_fname).to_string_lossy().into_owned();
        is_known.then(|| (found.dli_fbase.addr(), path()))
    }
}
