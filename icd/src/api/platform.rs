//! Platforms.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::Arc;

use ferrocl_abi::features::Feature;
use ferrocl_runtime::{Driver, Kind, Platform};

use crate::args::{Out, put_list};
use crate::handle::Handle;
use crate::info::{Info, answer, info, pack_version, unknown_query};
use crate::status::{Result, ensure, silence_panics, status};
use crate::{cl, dispatch, leaks};

pub const NAME: &str = "FerroCL";
pub const VENDOR: &str = "The FerroCL Project";
pub const PROFILE: &str = "FULL_PROFILE";

pub unsafe extern "system" fn get_ids(
    capacity: u32,
    platforms: *mut Handle<Platform>,
    count: Out<u32>,
) -> i32 {
    // Every other call needs a handle that stems from this one.
    silence_panics();
    status(|| {
        let all = Driver::get().platforms();
        let checks = Driver::get().runtime().checks();
        if checks.has(Kind::Leak) || checks.has(Kind::Race) {
            leaks::watch();
        }
        check_listing(capacity, platforms.is_null(), &count)?;
        // SAFETY: the list's room is as specified.
        unsafe { put_list(platforms, capacity, all.iter().map(Handle::lend)) };
        count.put(all.len() as u32);
        if all.is_empty() { Err(cl::PLATFORM_NOT_FOUND_KHR) } else { Ok(()) }
    })
}

/// Refuses a request for a list that has no room, or asks for nothing.
pub fn check_listing(capacity: u32, has_no_list: bool, count: &Out<u32>) -> Result {
    ensure!(
        has_no_list || capacity > 0,
        cl::INVALID_VALUE,
        "`num_entries` is 0, but there is a list"
    );
    ensure!(
        !has_no_list || count.is_wanted(),
        cl::INVALID_VALUE,
        "the list and its count are both NULL"
    );
    Ok(())
}

/// The specification lets us choose what NULL means.
pub fn or_first(platform: Handle<Platform>) -> Result<Arc<Platform>> {
    Driver::get()
        .platforms()
        .first()
        .filter(|_| platform.is_null())
        .cloned()
        .map_or_else(|| platform.get(), Ok)
}

pub unsafe extern "system" fn get_info(
    platform: Handle<Platform>,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &|| query(&*or_first(platform)?, name)) }
}

fn query(platform: &Platform, name: u32) -> Result<Info> {
    let profiles = || platform.devices().iter().map(|device| device.profile());
    let version = profiles().map(|profile| profile.features.version()).max().unwrap_or_default();
    let first = platform.devices()[0].profile();
    if let Some(dictated) = first.answers.get(name).filter(|_| name < cl::DEVICE_TYPE) {
        return info::<[u8]>(dictated);
    }
    let is_shared = |own: &Feature| profiles().all(|it| it.extensions().any(|other| other == *own));
    let extensions = first.extensions().filter(is_shared);
    match name {
        cl::PLATFORM_PROFILE => info::<str>(PROFILE),
        cl::PLATFORM_VERSION => info::<str>(version_text(version)),
        cl::PLATFORM_NUMERIC_VERSION => info::<u32>(pack_version(version_parts(version))),
        cl::PLATFORM_NAME if platform.index() == 0 => info::<str>(NAME),
        cl::PLATFORM_NAME => info::<str>(format!("{NAME} {}", platform.index() + 1)),
        cl::PLATFORM_VENDOR => info::<str>(VENDOR),
        cl::PLATFORM_EXTENSIONS => info::<str>(names(extensions)),
        cl::PLATFORM_EXTENSIONS_WITH_VERSION => info::<[Feature]>(extensions),
        cl::PLATFORM_HOST_TIMER_RESOLUTION => info::<u64>(1),
        cl::PLATFORM_ICD_SUFFIX_KHR => info::<str>("FERROCL"),
        _ => unknown_query(name),
    }
}

/// Splits a version such as 310.
pub fn version_parts(version: u32) -> (u32, u32, u32) {
    (version / 100, version / 10 % 10, 0)
}

pub fn version_text(version: u32) -> String {
    let (major, minor, _) = version_parts(version);
    format!("OpenCL {major}.{minor} {NAME} {}", env!("CARGO_PKG_VERSION"))
}

pub fn names(extensions: impl Iterator<Item = Feature>) -> String {
    extensions.map(|extension| extension.name).collect::<Vec<_>>().join(" ")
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
