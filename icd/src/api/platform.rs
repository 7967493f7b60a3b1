//! The platform.

use std::ffi::{c_char, c_void};
use std::ptr;

use ferrocl_abi::features::EXTENSIONS;
use ferrocl_runtime::Platform;

use crate::args::{Out, put_list};
use crate::handle::Handle;
use crate::info::{Info, answer, info, pack_version};
use crate::status::{Result, require, silence_panics, status};
use crate::{cl, dispatch};

pub const NAME: &str = "FerroCL";
pub const VENDOR: &str = "The FerroCL Project";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.0 FerroCL ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: (u32, u32, u32) = (3, 0, 0);

pub unsafe extern "system" fn get_ids(
    capacity: u32,
    platforms: *mut Handle<Platform>,
    count: Out<u32>,
) -> i32 {
    // Every other call needs a handle that stems from this one.
    silence_panics();
    status(|| {
        check_listing(capacity, platforms.is_null(), &count)?;
        // SAFETY: the list's room is as specified.
        unsafe { put_list(platforms, capacity, [Handle::lend(Platform::get())]) };
        count.put(1);
        Ok(())
    })
}

/// Refuses a request for a list that has no room, or asks for nothing.
pub fn check_listing(capacity: u32, has_no_list: bool, count: &Out<u32>) -> Result {
    require(if has_no_list { count.is_wanted() } else { capacity > 0 }, cl::INVALID_VALUE)
}

/// Refuses any platform but ours. The specification lets us take NULL to mean that.
pub fn check(platform: Handle<Platform>) -> Result {
    if platform.is_null() { Ok(()) } else { platform.get().map(drop) }
}

pub unsafe extern "system" fn get_info(
    platform: Handle<Platform>,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &|| check(platform).and_then(|()| query(name))) }
}

fn query(name: u32) -> Result<Info> {
    match name {
        cl::PLATFORM_PROFILE => info(PROFILE),
        cl::PLATFORM_VERSION => info(VERSION),
        cl::PLATFORM_NUMERIC_VERSION => info(pack_version(NUMERIC_VERSION)),
        cl::PLATFORM_NAME => info(NAME),
        cl::PLATFORM_VENDOR => info(VENDOR),
        cl::PLATFORM_EXTENSIONS => info(extension_names()),
        cl::PLATFORM_EXTENSIONS_WITH_VERSION => info(EXTENSIONS),
        cl::PLATFORM_HOST_TIMER_RESOLUTION => info(1u64),
        cl::PLATFORM_ICD_SUFFIX_KHR => info("FERROCL"),
        _ => Err(cl::INVALID_VALUE),
    }
}

pub fn extension_names() -> String {
    EXTENSIONS.iter().map(|extension| extension.name).collect::<Vec<_>>().join(" ")
}

pub unsafe extern "system" fn function_address(
    platform: Handle<Platform>,
    name: *const c_char,
) -> *const c_void {
    // SAFETY: the name is as specified.
    platform.get().map_or(ptr::null(), |_| unsafe { dispatch::function_address(name) })
}

/// The compiler holds nothing between builds, so there is nothing to unload.
pub extern "system" fn unload_compiler() -> i32 {
    0
}

pub extern "system" fn unload_platform_compiler(platform: Handle<Platform>) -> i32 {
    status(|| platform.get().map(drop))
}
