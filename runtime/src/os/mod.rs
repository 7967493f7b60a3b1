//! All that depends on the operating system. Each system's file has the same items.

#[cfg_attr(unix, path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

use std::sync::LazyLock;

pub use self::native::now;
pub(crate) use self::native::{Pages, address_space, at_fork, memory_size, print, user_caches};

/// The size and alignment of a huge page.
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// What the system says about the CPU.
pub struct Processor {
    /// The model's name.
    pub name: String,
    /// The highest clock frequency, or 0 if it is not known.
    pub megahertz: u32,
    /// Bytes in the last level of cache.
    pub cache_size: u64,
}

impl Processor {
    /// Asks the system, the first time.
    pub fn get() -> &'static Processor {
        static PROCESSOR: LazyLock<Processor> = LazyLock::new(Processor::read);
        &PROCESSOR
    }
}
