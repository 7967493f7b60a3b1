//! All that differs between systems: where loaders look for vendors, and how programs are started.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

use std::path::PathBuf;

pub use self::native::{
    LIBRARY, LOADER, LOADER_ADVICE, RIGHTS_ADVICE, Registration, hand_over, let_all_read,
    library_folder, loader_path, private_folder, reveal, supervise, vendor_source, vendors,
};

/// A driver that loaders are told of.
pub struct Vendor {
    /// The `.icd` file, or whatever else names it.
    pub source: String,
    /// The library as it is named there, or why that cannot be read.
    pub library: Result<PathBuf, String>,
}

/// The libraries that a variable adds to the registered ones. Older loaders ignore it.
pub fn extra_vendors() -> impl Iterator<Item = Vendor> {
    let list = std::env::var_os(FILENAMES).unwrap_or_default();
    let paths: Vec<_> = std::env::split_paths(&list).collect();
    let named = paths.into_iter().filter(|path| !path.as_os_str().is_empty());
    named.map(|path| Vendor { source: FILENAMES.to_owned(), library: Ok(path) })
}

const FILENAMES: &str = "OCL_ICD_FILENAMES";

/// The extra libraries, but for copies of FerroCL.
fn foreign_extras() -> impl Iterator<Item = PathBuf> {
    let libraries = extra_vendors().filter_map(|vendor| vendor.library.ok());
    libraries.filter(|library| !crate::library::is_ours(library))
}
