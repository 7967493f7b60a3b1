//! Changes files so that a program which starts meanwhile finds the old or the new, and never a part.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, system};

/// New contents that lie beside their file, and vanish unless they are committed.
pub struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    /// Makes the folders that are missing. There is no draft if the file has these contents already.
    pub fn new(path: &Path, contents: &[u8]) -> Result<Option<Draft>, Error> {
        if fs::read(path).is_ok_and(|present| present == contents) {
            return Ok(None);
        }
        let folder = path.parent().unwrap_or(path);
        let write = || {
            make_folder(folder)?;
            // Its name does not end in `.icd`, so loaders pass it over.
            let mut file = NamedTempFile::with_prefix_in(".ferrocl-", folder)?;
            file.write_all(contents)?;
            system::let_all_read(file.path())?;
            file.as_file().sync_all().map(|()| file)
        };
        let file = write().map_err(|error| failed(path, error))?;
        Ok(Some(Draft { file, path: path.to_owned() }))
    }

    /// Programs that have the old file loaded keep it.
    pub fn commit(self) -> Result<(), Error> {
        self.file.persist(&self.path).map(drop).map_err(|error| failed(&self.path, error.error))
    }
}

/// Gives a file these contents.
pub fn put(path: &Path, contents: &[u8]) -> Result<(), Error> {
    Draft::new(path, contents)?.map_or(Ok(()), Draft::commit)
}

/// Removes a file, and says whether there was one.
pub fn remove(path: &Path) -> Result<bool, Error> {
    match fs::remove_file(path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(failed(path, error)),
    }
}

/// The error for a change that could not be made.
pub fn failed(path: &Path, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::PermissionDenied => Error::Rights(path.to_owned()),
        _ => Error::File(path.to_owned(), error),
    }
}

/// Whatever the umask is, all users can enter the folders that this makes.
fn make_folder(folder: &Path) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    fs::create_dir_all(folder)?;
    missing.into_iter().try_for_each(system::let_all_read)
}
