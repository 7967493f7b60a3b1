//! Source that came as a string, written out for a debugger to show.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use crate::Binary;
use crate::build::{UNNAMED, file_name_in};

/// A private folder with each such source, under the name that its lines have.
pub(crate) fn write(binary: &Binary) -> Option<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(fs::Permissions::from_mode(0o700));
    let folder = builder.prefix("ferrocl-").tempdir().ok()?;
    for (index, unit) in binary.units().iter().enumerate() {
        if let Some((_, Some(written))) = unit.texts()
            && written.name == UNNAMED
        {
            fs::write(folder.path().join(&*file_name_in(index, UNNAMED)), &written.text).ok()?;
        }
    }
    Some(folder)
}
