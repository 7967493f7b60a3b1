//! The operating system and the process that we are a guest in. Each system's module has the same
//! items.

pub(crate) mod calls;
pub(crate) mod compilers;
mod destructors;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;
mod probe;
pub(crate) mod sync;
#[cfg_attr(all(test, feature = "model"), path = "../model/threads.rs")]
pub(crate) mod threads;

pub(crate) use self::destructors::Destructors;
pub use self::native::now;
pub(crate) use self::native::{
    Signals, address_space, at_fork, calls_of_host, discard, memory_size, prefer_huge_pages, print,
    return_addresses, set_access, trap, usable_cores, user_caches,
};
pub(crate) use self::probe::{hash_memory, is_gone};

#[cfg(not(any(target_os = "linux", windows)))]
compile_error!("FerroCL runs on Linux and Windows");

/// The size and alignment of a huge page.
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// A multiple of the size of an ordinary page, whichever the system has chosen.
pub(crate) const LARGEST_PAGE: usize =
    if cfg!(target_arch = "x86_64") { 4 << 10 } else { 64 << 10 };

/// The stack that a program's main thread usually has. Only the pages in use cost memory.
pub(crate) const USUAL_STACK: usize = 8 << 20;

/// Addresses at which the process has no memory.
#[derive(PartialEq, Eq)]
pub(crate) struct Unmapped;

/// What the system says about the CPU.
pub struct Processor {
    /// The model's name.
    pub name: String,
    /// The highest clock frequency, or 0 if it is not known.
    pub megahertz: u32,
    /// Bytes in the last level of cache.
    pub cache_size: u64,
}

/// No fewer bytes than all the last-level caches of the process's cores hold. Eight cores or more
/// share one.
pub(crate) fn all_caches() -> u64 {
    static BYTES: std::sync::OnceLock<u64> = std::sync::OnceLock::new();
    *BYTES.get_or_init(|| Processor::read().cache_size * usable_cores().div_ceil(8) as u64)
}
