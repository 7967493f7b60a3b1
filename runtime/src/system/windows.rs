//! Windows.

#![expect(unsafe_code)]

use std::ffi::CStr;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::{env, ptr, thread};

use windows_sys::Win32::System::Diagnostics::Debug::{DebugBreak, ReadProcessMemory};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEMORY_BASIC_INFORMATION, PAGE_NOACCESS, PAGE_READWRITE, VirtualProtect,
    VirtualQuery,
};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_ANY, RegGetValueA};
use windows_sys::Win32::System::SystemInformation::{
    GetLogicalProcessorInformation, GlobalMemoryStatusEx, MEMORYSTATUSEX, RelationCache,
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::{Processor, Unmapped};

/// Nanoseconds on the clock that both the host and the device use.
pub fn now() -> u64 {
    let (mut ticks, mut rate) = (0, 1);
    // SAFETY: both results go to variables.
    unsafe {
        QueryPerformanceCounter(&mut ticks);
        QueryPerformanceFrequency(&mut rate);
    }
    (ticks as u128 * 1_000_000_000 / rate as u128) as u64
}

impl Processor {
    pub(crate) fn read() -> Processor {
        let name = processor_value::<256>(c"ProcessorNameString")
            .map(|bytes| String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ']).to_owned());
        Processor {
            name: name.unwrap_or_else(|| env::consts::ARCH.to_owned()),
            megahertz: processor_value(c"~MHz").map_or(0, u32::from_ne_bytes),
            cache_size: largest_cache().unwrap_or(1 << 20).into(),
        }
    }
}

/// What the registry says of the first core.
fn processor_value<const N: usize>(name: &CStr) -> Option<[u8; N]> {
    let key = cr"HARDWARE\DESCRIPTION\System\CentralProcessor\0".as_ptr().cast();
    let (mut value, mut size) = ([0u8; N], N as u32);
    // SAFETY: both names are C strings, and `value` has the size that is given.
    let code = unsafe {
        let (name, room) = (name.as_ptr().cast(), value.as_mut_ptr().cast());
        RegGetValueA(HKEY_LOCAL_MACHINE, key, name, RRF_RT_ANY, ptr::null_mut(), room, &mut size)
    };
    (code == 0).then_some(value)
}

fn largest_cache() -> Option<u32> {
    let mut list = vec![SYSTEM_LOGICAL_PROCESSOR_INFORMATION::default(); 1024];
    let mut size = size_of_val(&list[..]) as u32;
    // SAFETY: the list has the size that is given. If that is too small, it stays all zeroes.
    unsafe { GetLogicalProcessorInformation(list.as_mut_ptr(), &mut size) };
    let caches = list.iter().filter(|entry| entry.Relationship == RelationCache);
    // SAFETY: the entry of a cache holds its description.
    caches.map(|entry| unsafe { entry.Anonymous.Cache.Size }).max()
}

/// Bytes of memory that the machine has.
pub(crate) fn memory_size() -> u64 {
    let length = size_of::<MEMORYSTATUSEX>() as u32;
    let mut status = MEMORYSTATUSEX { dwLength: length, ..Default::default() };
    // SAFETY: `status` is writable, and states its length.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.ullTotalPhys
}

/// How many cores the process may keep busy.
pub(crate) fn usable_cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// The folder for the user's caches.
pub(crate) fn user_caches() -> Option<PathBuf> {
    env::var_os("LOCALAPPDATA").map(PathBuf::from).filter(|path| path.is_absolute())
}

/// Huge pages would need a privilege.
pub(crate) fn prefer_huge_pages(_: usize, _: usize) {}

/// A mapping's pages count against the system's limit here for as long as it has its addresses.
pub(crate) unsafe fn discard(_: usize, _: usize) -> bool {
    false
}

/// Makes whole pages readable and writable, or neither.
///
/// # Safety
/// They are the caller's, and nothing uses them while they are inaccessible.
pub(crate) unsafe fn set_access(start: usize, size: usize, is_open: bool) {
    let (access, mut old) = (if is_open { PAGE_READWRITE } else { PAGE_NOACCESS }, 0);
    // SAFETY: as the caller promises.
    unsafe { VirtualProtect(ptr::with_exposed_provenance(start), size, access, &mut old) };
}

/// Writes to standard output. The host's C runtime, with what it has buffered, may not be ours.
pub(crate) fn print(text: &[u8]) {
    let mut out = io::stdout().lock();
    // A program with windows has no standard output.
    let _ = out.write_all(text).and_then(|()| out.flush());
}

/// A process has no limit on its address space here.
pub(crate) fn address_space() -> u64 {
    u64::MAX
}

/// Processes do not fork here.
pub(crate) fn at_fork(_: extern "C" fn(), _: extern "C" fn(), _: extern "C" fn()) {}

/// Starts a thread. It gets the process's cores, not those of the thread that starts it.
pub(crate) fn spawn(
    name: &str,
    stack_size: usize,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    thread::Builder::new().name(name.to_owned()).stack_size(stack_size).spawn(work).map(drop)
}

/// A stack keeps its pages here.
pub(crate) fn release_stack() {}

/// Threads take no signals here.
#[derive(Clone, Copy)]
pub(crate) struct Signals;

impl Signals {
    pub fn of_caller() -> Signals {
        Signals
    }

    pub fn call<T>(&self, code: impl FnOnce() -> T) -> T {
        code()
    }
}

/// Our threads outlive a `FreeLibrary`, so their code has to as well. The C runtime calls this when
/// the library is loaded.
#[used]
#[unsafe(link_section = ".CRT$XCU")]
static STAY_LOADED: extern "C" fn() = {
    extern "C" fn pin() {
        let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        // SAFETY: the address lies in this library, and the result goes to a variable.
        unsafe { GetModuleHandleExW(flags, pin as *const u16, &mut ptr::null_mut()) };
    }
    pin
};

/// Copies the bytes at an address. Gives nothing if the system forbids that.
pub(crate) fn read_memory(start: usize, copy: &mut [u8]) -> Option<Result<(), Unmapped>> {
    // A read that fails does not say why, and under Wine one of freed pages succeeds.
    let is_gone = |address: usize| {
        let mut pages = MEMORY_BASIC_INFORMATION::default();
        let size = size_of_val(&pages);
        // SAFETY: the answer goes to a variable of the size that is given.
        let count = unsafe { VirtualQuery(ptr::without_provenance(address), &mut pages, size) };
        count != 0 && pages.State != MEM_COMMIT
    };
    if is_gone(start) || is_gone(start + copy.len().saturating_sub(1)) {
        return Some(Err(Unmapped));
    }
    let (from, to) = (ptr::with_exposed_provenance(start), copy.as_mut_ptr().cast());
    // SAFETY: the copy has room for what is read, and the system checks the source.
    let is_read =
        unsafe { ReadProcessMemory(GetCurrentProcess(), from, to, copy.len(), ptr::null_mut()) };
    (is_read != 0).then_some(Ok(()))
}

/// Call stacks are not taken here.
pub(crate) fn return_addresses() -> Vec<usize> {
    Vec::new()
}

pub(crate) fn calls_of_host(_: &[usize]) -> Vec<ferrocl_check::Call> {
    Vec::new()
}

/// Stops in the debugger, or else ends the process.
pub(crate) fn trap() {
    // SAFETY: it has no preconditions.
    unsafe { DebugBreak() };
}
