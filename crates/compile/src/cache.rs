//! The disk cache: files of bytes by a 128-bit name. Any failure only means that nothing is cached.
//!
//! A file is a checksum of its name and contents, then the contents. It is written under another name
//! and renamed, so that processes can share the folder with no lock. Files lie in [`BUCKETS`]
//! sub-folders, each of which sheds its oldest files when it outgrows its share of [`CAPACITY`].

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use twox_hash::XxHash3_128;

/// Bytes that the cache may hold, roughly.
const CAPACITY: u64 = 256 << 20;
const BUCKETS: u64 = 16;
/// What a file takes on disk, at least.
const BLOCK: u64 = 4096;

pub(crate) fn hash(bytes: &[u8]) -> u128 {
    XxHash3_128::oneshot(bytes)
}

/// The contents that were stored under this name, if they are there and whole.
pub(crate) fn read(folder: &Path, name: u128) -> Option<Vec<u8>> {
    let mut bytes = is_private(folder).then(|| fs::read(path(folder, name)).ok())??;
    let contents = bytes.split_off(size_of::<u128>().min(bytes.len()));
    (bytes == checksum(name, &contents)).then_some(contents)
}

/// Makes the sub-folder for this name, and gives its path.
pub(crate) fn make_bucket(folder: &Path, name: u128) -> io::Result<PathBuf> {
    let mut bucket = path(folder, name);
    bucket.pop();
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&bucket).map(|()| bucket)
}

pub(crate) fn write(folder: &Path, name: u128, contents: &[u8]) -> io::Result<()> {
    let (bucket, size) = (&make_bucket(folder, name)?, contents.len() as u64);
    if !is_private(folder) || size > CAPACITY / BUCKETS {
        return Ok(());
    }

    let mut draft = NamedTempFile::new_in(bucket)?;
    draft.write_all(&[&checksum(name, contents), contents].concat())?;
    draft.persist(path(folder, name))?;
    // Listing a bucket takes long, so it is done about once for each sixteenth of it that is written.
    let is_due = (hash(contents) as u64) % (CAPACITY / BUCKETS / 16) < size.max(BLOCK);
    if is_due { trim(bucket, CAPACITY / BUCKETS) } else { Ok(()) }
}

fn path(folder: &Path, name: u128) -> PathBuf {
    folder.join(format!("{:x}/{name:032x}", name % u128::from(BUCKETS)))
}

fn checksum(name: u128, contents: &[u8]) -> [u8; 16] {
    (hash(contents) ^ name).to_le_bytes()
}

/// Removes the oldest files until the rest fit in `room` bytes.
fn trim(bucket: &Path, mut room: u64) -> io::Result<()> {
    let described = fs::read_dir(bucket)?.filter_map(|entry| {
        let (path, data) = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?))).ok()?;
        Some((data.modified().ok()?, data.len().next_multiple_of(BLOCK), path))
    });
    let mut files: Vec<_> = described.collect();
    files.sort_unstable();
    for (_, size, path) in files.into_iter().rev() {
        if size > room {
            // Another process may have been quicker.
            let _ = fs::remove_file(path);
        }
        room = room.saturating_sub(size);
    }
    Ok(())
}

/// The files are code that we will run, so nobody else may have a say in them.
#[cfg(unix)]
fn is_private(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    #[expect(unsafe_code)]
    // SAFETY: the call has no arguments and cannot fail.
    let user = unsafe { libc::geteuid() };
    fs::metadata(folder).is_ok_and(|data| data.uid() == user && data.mode() & 0o077 == 0)
}

#[cfg(not(unix))]
fn is_private(_: &Path) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn damaged_and_misplaced_files_are_not_read() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("cache");
        write(&folder, 7, b"machine code").unwrap();
        assert_eq!(read(&folder, 7).unwrap(), b"machine code");
        let whole = fs::read(path(&folder, 7)).unwrap();
        fs::write(path(&folder, 7 + u128::from(BUCKETS)), &whole).unwrap();
        assert_eq!(read(&folder, 7 + u128::from(BUCKETS)), None);
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&whole[..at], &flipped] {
                fs::write(path(&folder, 7), damaged).unwrap();
                assert_eq!(read(&folder, 7), None);
            }
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_that_others_can_reach_is_not_used() {
        use std::os::unix::fs::PermissionsExt;
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("cache");
        write(&folder, 1, b"one").unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
        write(&folder, 2, b"two").unwrap();
        assert_eq!(read(&folder, 1), None);
        assert!(!path(&folder, 2).exists());
    }

    #[test]
    fn trimming_keeps_the_newest() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("cache");
        let names = [0, 1, 2, 3].map(|n| n * u128::from(BUCKETS));
        for (age, name) in (0..).zip(names) {
            write(&folder, name, b"small").unwrap();
            let file = fs::File::options().write(true).open(path(&folder, name)).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(60 * age)).unwrap();
        }
        trim(&folder.join("0"), 2 * BLOCK).unwrap();
        assert_eq!(names.map(|name| read(&folder, name).is_some()), [true, true, false, false]);
    }
}
