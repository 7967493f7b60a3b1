//! Linux.

#![expect(unsafe_code)]

use std::path::PathBuf;
use std::{env, fs, io, ptr};

use super::{HUGE_PAGE, Processor};

/// Nanoseconds on the clock that both the host and the device use.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

impl Processor {
    pub(super) fn read() -> Processor {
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
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let group = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or("/");
    std::path::Path::new(group)
        .ancestors()
        .map(|group| format!("/sys/fs/cgroup{}/memory.max", group.display()))
        .chain(["/sys/fs/cgroup/memory/memory.limit_in_bytes".to_owned()])
        .filter_map(|path| read_number(&path))
        .fold((pages as u64).saturating_mul(page as u64), u64::min)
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

/// Zeroed memory straight from the system, on huge pages where it grants them.
pub(crate) struct Pages {
    address: usize,
    size: usize,
}

impl Pages {
    pub fn new(size: usize) -> Option<Pages> {
        let size = size.checked_add(HUGE_PAGE)?;
        let (access, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
        // SAFETY: a new anonymous mapping, at an address of the system's choice, disturbs nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), size, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return None;
        }
        let pages = Pages { address: start.expose_provenance(), size };
        let aligned = ptr::with_exposed_provenance_mut(pages.start());
        // SAFETY: the range lies in the mapping, and the advice does not change its contents.
        unsafe { libc::madvise(aligned, size - HUGE_PAGE, libc::MADV_HUGEPAGE) };
        Some(pages)
    }

    /// The first usable address, which starts a huge page.
    pub fn start(&self) -> usize {
        self.address.next_multiple_of(HUGE_PAGE)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping that `self` owns.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(self.address), self.size) };
    }
}

/// Writes to standard output, after whatever the host has printed so far.
pub(crate) fn print(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: C's `stdout` is a stream for the whole life of the process, and locks itself.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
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
