//! Linux.

#![expect(unsafe_code)]

mod cgroup;
mod cores;
mod probe;
mod signals;
mod stack;
mod thread;

use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::path::{Path, PathBuf};
use std::{env, fs, io, ptr};

use self::cgroup::Groups;
use self::cores::Cores;
pub(crate) use self::probe::{read_memory, trap};
pub(crate) use self::signals::Signals;
pub(crate) use self::stack::{calls_of_host, return_addresses};
pub(crate) use self::thread::release_stack;
#[cfg_attr(all(test, feature = "model"), expect(unused_imports))]
pub(crate) use self::thread::spawn;
use super::Processor;

/// Nanoseconds on the clock that both the host and the device use.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

impl Processor {
    pub(crate) fn read() -> Processor {
        // The first core's paragraph is enough, and the whole file is slow to make on many cores.
        let lines =
            fs::File::open("/proc/cpuinfo").map(|f| io::BufRead::lines(io::BufReader::new(f)));
        let lines = lines.into_iter().flatten().map_while(Result::ok);
        let paragraph: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let field = |name: &str| {
            let line = paragraph.iter().find(|line| line.starts_with(name))?;
            Some(line.split_once(':')?.1.trim())
        };
        let cpu = "/sys/devices/system/cpu/cpu0";
        let megahertz = read_number(&format!("{cpu}/cpufreq/cpuinfo_max_freq"))
            .map(|kilohertz| kilohertz / 1000)
            .or_else(|| leading_number(field("cpu MHz")?));
        let cache_kib = (0..5)
            .filter_map(|level| read_number(&format!("{cpu}/cache/index{level}/size")))
            .max()
            .or_else(|| leading_number(field("cache size")?));
        Processor {
            name: field("model name").unwrap_or(env::consts::ARCH).to_owned(),
            megahertz: megahertz.unwrap_or(0) as u32,
            cache_size: cache_kib.unwrap_or(1024) << 10,
        }
    }
}

/// Bytes of memory that the process may use: the machine's, or its cgroup's if that is less.
pub(crate) fn memory_size() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let [pages, page] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|n| unsafe { libc::sysconf(n) });
    let limit = Groups::read(Path::new("/")).memory_limit();
    (pages as u64).saturating_mul(page as u64).min(limit.unwrap_or(u64::MAX))
}

/// How many cores the process may keep busy.
pub(crate) fn usable_cores() -> usize {
    let quota = Groups::read(Path::new("/")).core_limit();
    Cores::of_process().count().min(quota.map_or(usize::MAX, |quota| quota as usize)).max(1)
}

/// Bytes that the process may map: what `ulimit -v` sets.
pub(crate) fn address_space() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur
}

/// The folder for the user's caches, by the XDG Base Directory specification.
pub(crate) fn user_caches() -> Option<PathBuf> {
    let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")))
}

fn read_number(path: &str) -> Option<u64> {
    leading_number(&fs::read_to_string(path).ok()?)
}

fn leading_number(text: &str) -> Option<u64> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Asks for huge pages wherever a part of one of our mappings is touched from now on.
pub(crate) fn prefer_huge_pages(start: usize, size: usize) {
    // SAFETY: the advice changes the contents of no memory.
    unsafe { libc::madvise(ptr::with_exposed_provenance_mut(start), size, libc::MADV_HUGEPAGE) };
}

/// Frees whole pages and keeps their addresses, and says whether it could.
///
/// # Safety
/// They are the caller's, and their contents are not wanted.
pub(crate) unsafe fn discard(start: usize, size: usize) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        libc::madvise(ptr::with_exposed_provenance_mut(start), size, libc::MADV_DONTNEED) == 0
    }
}

/// Makes whole pages readable and writable, or neither.
///
/// # Safety
/// They are the caller's, and nothing uses them while they are inaccessible.
pub(crate) unsafe fn set_access(start: usize, size: usize, is_open: bool) {
    let access = if is_open { libc::PROT_READ | libc::PROT_WRITE } else { libc::PROT_NONE };
    // SAFETY: as the caller promises.
    unsafe { libc::mprotect(ptr::with_exposed_provenance_mut(start), size, access) };
}

/// Writes to standard output, after whatever the host has printed so far.
pub(crate) fn print(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
        fn fwide(stream: *mut libc::FILE, mode: libc::c_int) -> libc::c_int;
        fn flockfile(stream: *mut libc::FILE);
        fn funlockfile(stream: *mut libc::FILE);
    }
    // SAFETY: C's `stdout` is a stream for the whole life of the process, and its descriptor is only
    // borrowed while the stream is locked.
    unsafe {
        flockfile(stdout);
        let descriptor = libc::fileno(stdout);
        // A stream takes only bytes or only wide characters, and the first use decides which.
        if fwide(stdout, 0) < 0 || descriptor < 0 {
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
            libc::fflush(stdout);
        } else {
            libc::fflush(stdout);
            _ = ManuallyDrop::new(fs::File::from_raw_fd(descriptor)).write_all(text);
        }
        funlockfile(stdout);
    }
}

/// Has the forking thread call `before`, and then `in_parent` or `in_child`.
pub(crate) fn at_fork(
    before: extern "C" fn(),
    in_parent: extern "C" fn(),
    in_child: extern "C" fn(),
) {
    // SAFETY: the handlers are safe functions, and the library is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}
