//! FerroCL's installable client driver: the only C ABI.
//!
//! An entry point turns raw arguments into typed values, calls the runtime, and maps the result to
//! an error code. No panic crosses the boundary, and no handle is trusted. Other pointers cannot be
//! checked beyond NULL: the contract of each `unsafe extern` function is that of the OpenCL
//! specification, and *as specified* in a safety note refers to it.
//!
//! Only this crate knows C's types and OpenCL's numbers. It knows nothing of how commands run.

#![expect(unsafe_code)]

mod api;
mod args;
mod cl;
mod dispatch;
mod flags;
mod handle;
mod info;
mod leaks;
mod misuse;
mod reason;
mod status;

use std::ffi::{c_char, c_void};

// The three exports are shells. The table and the look-up by name hold the private functions, since
// a reference to an exported name may be bound to the loader's function of that name.

/// Finds a function by its name.
///
/// # Safety
/// `name` is NULL or a C string.
#[unsafe(export_name = "clGetExtensionFunctionAddress")]
unsafe extern "system" fn get_extension_function_address(name: *const c_char) -> *const c_void {
    // SAFETY: the contract is the same.
    unsafe { dispatch::function_address(name) }
}

/// Lists our platforms.
///
/// # Safety
/// As for `clGetPlatformIDs`.
#[unsafe(export_name = "clIcdGetPlatformIDsKHR")]
unsafe extern "system" fn icd_get_platform_ids(
    capacity: u32,
    platforms: *mut handle::Handle<ferrocl_runtime::Platform>,
    count: args::Out<u32>,
) -> i32 {
    // SAFETY: the contract is the same.
    unsafe { api::platform::get_ids(capacity, platforms, count) }
}

/// Answers a query about a platform.
///
/// # Safety
/// As for `clGetPlatformInfo`.
#[unsafe(export_name = "clGetPlatformInfo")]
unsafe extern "system" fn get_platform_info(
    platform: handle::Handle<ferrocl_runtime::Platform>,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: args::Out<usize>,
) -> i32 {
    // SAFETY: the contract is the same.
    unsafe { api::platform::get_info(platform, name, capacity, value, size) }
}
