//! Makes the loader find the driver that was just built.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The driver, which Cargo builds beside the test programs.
pub fn driver() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libferrocl_icd.so")
}

/// A vendors folder that names the driver, and holds copies of the `.icd` files in `others`.
pub fn folder(others: &[PathBuf]) -> PathBuf {
    let name = format!("vendors-{}", 1 + others.len());
    let folder = driver().with_file_name(name);
    fs::create_dir_all(&folder).unwrap();
    replace(&folder.join("ferrocl.icd"), format!("{}\n", driver().display()).as_bytes());
    for other in others {
        let line = fs::read(other).unwrap_or_else(|error| panic!("{}: {error}", other.display()));
        replace(&folder.join(other.file_name().unwrap()), &line);
    }
    folder
}

/// Writes a file that other threads and processes may be reading or writing too.
fn replace(path: &Path, contents: &[u8]) {
    let draft =
        path.with_extension(format!("{}-{:?}", std::process::id(), std::thread::current().id()));
    fs::write(&draft, contents).unwrap();
    fs::rename(draft, path).unwrap();
}
