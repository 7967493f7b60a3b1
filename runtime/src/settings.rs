//! The environment's settings, read once. `docs/settings.md` lists them.

use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

use ferrocl_compile::Backend;

/// More threads than this would only exhaust the system.
const THREAD_LIMIT: usize = 1024;

pub(crate) struct Settings {
    /// How many threads may run commands at once.
    pub threads: usize,
    /// The seed of legal disorder, if commands and work-groups are to be shuffled.
    pub seed: Option<u64>,
    pub compiler: ferrocl_compile::Settings,
}

pub(crate) static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    threads: variable("FERROCL_THREADS").map_or_else(usable_cores, NonZero::get).min(THREAD_LIMIT),
    seed: variable("FERROCL_SEED"),
    compiler: ferrocl_compile::Settings {
        backend: variable::<String>("FERROCL_BACKEND").and_then(|name| match name.as_str() {
            "cranelift" => Some(Backend::Cranelift),
            "wide" => Some(Backend::Wide),
            _ => None,
        }),
        cache: CACHE.as_deref(),
        ..ferrocl_compile::Settings::default()
    },
});

fn usable_cores() -> usize {
    /// A thread's stack and its arena of `malloc` take a quarter of this.
    const ADDRESSES_PER_THREAD: u64 = 512 << 20;
    let affordable = (crate::os::address_space() / ADDRESSES_PER_THREAD).max(1);
    // The standard library's count respects both the affinity mask and the cgroup's quota.
    std::thread::available_parallelism().map_or(1, NonZero::get).min(affordable as usize)
}

/// The folder of the kernel cache.
static CACHE: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let caches = crate::os::user_caches()?;
    (variable("FERROCL_CACHE") != Some(0)).then(|| caches.join("ferrocl"))
});

/// The list of profiles. It is apart from [`SETTINGS`], whose reading is too slow for every program
/// that only lists platforms.
pub(crate) fn profiles() -> String {
    std::env::var_os("FERROCL_PROFILE").unwrap_or_default().to_string_lossy().into_owned()
}

/// A value that cannot be read counts as none: we have nowhere to complain.
fn variable<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok()?.trim().parse().ok()
}
