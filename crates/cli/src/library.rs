//! The driver library that this program carries, and the folder where it is unpacked when it is not
//! installed.
//!
//! What lies there is named by a hash of its contents, so that several versions and runs can share
//! the folder. It cannot be temporary: `run` hands its process over to the program.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use twox_hash::XxHash3_128;

use crate::{Error, files, system};

pub static CONTENTS: &[u8] = ferrocl_embed::driver_library!();

/// An entry that has not been used for this long is removed.
const LIFETIME: Duration = Duration::from_secs(14 * 24 * 60 * 60);
/// The file in each entry whose time is that of the last use.
const STAMP: &str = "used";

/// Whether a vendor's library is some copy of FerroCL.
pub fn is_ours(library: &Path) -> bool {
    library.file_name().is_some_and(|name| name == system::LIBRARY)
}

/// The path of a copy of the library.
pub fn unpack() -> Result<PathBuf, Error> {
    Ok(store(&[(system::LIBRARY.to_owned(), CONTENTS)])?.join(system::LIBRARY))
}

/// A folder that only this user can change, with files of these names and contents.
pub fn store(entries: &[(String, &[u8])]) -> Result<PathBuf, Error> {
    let mut hasher = XxHash3_128::new();
    for part in entries.iter().flat_map(|(name, contents)| [name.as_bytes(), contents]) {
        hasher.write(&part.len().to_le_bytes());
        hasher.write(part);
    }
    let store = system::private_folder()?.join("unpacked");
    let folder = store.join(format!("{:032x}", hasher.finish_128()));
    for (name, contents) in entries {
        files::put(&folder.join(name), contents)?;
    }
    let stamp = folder.join(STAMP);
    File::create(&stamp)
        .and_then(|file| file.set_modified(SystemTime::now()))
        .map_err(|error| Error::File(stamp, error))?;
    remove_unused(&store);
    Ok(folder)
}

/// This only saves room, so failures do not matter.
fn remove_unused(store: &Path) {
    for entry in fs::read_dir(store).into_iter().flatten().flatten() {
        let used = fs::metadata(entry.path().join(STAMP)).and_then(|data| data.modified());
        if used.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LIFETIME)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
