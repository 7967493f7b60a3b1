//! Windows.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, ptr};

use super::{HUGE_PAGE, Processor};

/// `MEMORYSTATUSEX`
#[repr(C)]
#[derive(Default)]
struct MemoryStatus {
    length: u32,
    load: u32,
    physical: u64,
    others: [u64; 6],
}

/// `SYSTEM_LOGICAL_PROCESSOR_INFORMATION`, as it is for a cache.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Relation {
    processors: usize,
    kind: u64,
    geometry: u32,
    cache_size: u32,
    rest: u64,
}

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn QueryPerformanceCounter(ticks: &mut u64) -> i32;
    safe fn QueryPerformanceFrequency(ticks_per_second: &mut u64) -> i32;
    fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut usize) -> i32;
    fn GlobalMemoryStatusEx(status: *mut MemoryStatus) -> i32;
    fn GetLogicalProcessorInformation(list: *mut Relation, size: *mut u32) -> i32;
    fn VirtualAlloc(address: *mut c_void, size: usize, kind: u32, access: u32) -> *mut c_void;
    fn VirtualFree(address: *mut c_void, size: usize, kind: u32) -> i32;
}

#[link(name = "advapi32")]
unsafe extern "system" {
    fn RegGetValueA(
        root: isize,
        key: *const u8,
        name: *const u8,
        types: u32,
        found_type: *mut u32,
        value: *mut u8,
        size: *mut u32,
    ) -> i32;
}

/// Nanoseconds on the clock that both the host and the device use.
pub fn now() -> u64 {
    let (mut ticks, mut rate) = (0, 1);
    QueryPerformanceCounter(&mut ticks);
    QueryPerformanceFrequency(&mut rate);
    (u128::from(ticks) * 1_000_000_000 / u128::from(rate)) as u64
}

impl Processor {
    pub(super) fn read() -> Processor {
        let name = processor_value::<256>("ProcessorNameString\0")
            .map(|bytes| String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ']).to_owned());
        Processor {
            name: name.unwrap_or_else(|| env::consts::ARCH.to_owned()),
            megahertz: processor_value("~MHz\0").map_or(0, u32::from_ne_bytes),
            cache_size: largest_cache().unwrap_or(1 << 20).into(),
        }
    }
}

/// What the registry says of the first core. `name` ends in NUL.
fn processor_value<const N: usize>(name: &str) -> Option<[u8; N]> {
    const LOCAL_MACHINE: isize = 0x8000_0002_u32 as i32 as isize;
    const ANY_TYPE: u32 = 0xffff;
    let key = "HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0\0".as_ptr();
    let (mut value, mut size) = ([0; N], N as u32);
    // SAFETY: both names are C strings, and `value` has the size that is given.
    let code = unsafe {
        let (name, found_type) = (name.as_ptr(), ptr::null_mut());
        RegGetValueA(LOCAL_MACHINE, key, name, ANY_TYPE, found_type, value.as_mut_ptr(), &mut size)
    };
    (code == 0).then_some(value)
}

fn largest_cache() -> Option<u32> {
    const CACHE: u32 = 2;
    let mut list = vec![Relation::default(); 1024];
    let mut size = size_of_val(&list[..]) as u32;
    // SAFETY: the list has the size that is given. If that is too small, it stays all zeroes.
    unsafe { GetLogicalProcessorInformation(list.as_mut_ptr(), &mut size) };
    list.iter().filter(|entry| entry.kind as u32 == CACHE).map(|entry| entry.cache_size).max()
}

/// Bytes of memory that the machine has.
pub(crate) fn memory_size() -> u64 {
    let mut status =
        MemoryStatus { length: size_of::<MemoryStatus>() as u32, ..Default::default() };
    // SAFETY: `status` is writable, and states its length.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.physical
}

/// The folder for the user's caches.
pub(crate) fn user_caches() -> Option<PathBuf> {
    env::var_os("LOCALAPPDATA").map(PathBuf::from).filter(|path| path.is_absolute())
}

/// Zeroed memory straight from the system. Huge pages would need a privilege.
pub(crate) struct Pages {
    address: usize,
}

impl Pages {
    pub fn new(size: usize) -> Option<Pages> {
        const COMMIT_AND_RESERVE: u32 = 0x3000;
        const READ_AND_WRITE: u32 = 4;
        let size = size.checked_add(HUGE_PAGE)?;
        // SAFETY: new pages, at an address of the system's choice, disturb nothing.
        let start =
            unsafe { VirtualAlloc(ptr::null_mut(), size, COMMIT_AND_RESERVE, READ_AND_WRITE) };
        (!start.is_null()).then(|| Pages { address: start.expose_provenance() })
    }

    /// The first usable address, which is aligned like a huge page.
    pub fn start(&self) -> usize {
        self.address.next_multiple_of(HUGE_PAGE)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        const RELEASE: u32 = 0x8000;
        // SAFETY: this is the start of an allocation that `self` owns.
        unsafe { VirtualFree(ptr::with_exposed_provenance_mut(self.address), 0, RELEASE) };
    }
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

/// Our threads outlive a `FreeLibrary`, so their code has to as well. The C runtime calls this when
/// the library is loaded.
#[used]
#[unsafe(link_section = ".CRT$XCU")]
static STAY_LOADED: extern "C" fn() = {
    extern "C" fn pin() {
        const PIN_AND_FROM_ADDRESS: u32 = 5;
        // SAFETY: the address lies in this library, and the result goes to a variable.
        unsafe { GetModuleHandleExW(PIN_AND_FROM_ADDRESS, pin as *const c_void, &mut 0) };
    }
    pin
};
