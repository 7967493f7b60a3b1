//! `ferrocl install` and `ferrocl uninstall`
//!
//! The library comes before its registration and goes after it, so a loader never finds a
//! registration that leads nowhere.

use std::io::Write;
use std::path::{self, Component, Path, PathBuf};

use crate::files::{self, Draft};
use crate::system::{self, Registration};
use crate::{Error, library};

#[derive(clap::Args)]
pub struct Arguments {
    /// Use DIR/lib and DIR/etc/OpenCL/vendors, and not the system's folders
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
    /// Work on the files below DIR, as if it were the root of the system
    #[arg(long, value_name = "DIR", hide = cfg!(windows))]
    root: Option<PathBuf>,
}

pub fn install(arguments: &Arguments, out: &mut impl Write) -> Result<(), Error> {
    let (path, registration) = arguments.places()?;
    // All that may fail for want of rights is tried before anything changes.
    let entry = registration.prepare()?;
    let draft = Draft::new(&path, library::CONTENTS)?;
    let verb = if entry.is_none() && draft.is_none() { "Unchanged" } else { "Installed" };
    draft.map(Draft::commit).transpose()?;
    entry.map(|entry| entry.commit()).transpose()?;

    writeln!(out, "{verb} {}\n{verb} {registration}", path.display())?;
    if let Some(advice) = registration.advice() {
        writeln!(out, "{advice}")?;
    }
    Ok(())
}

pub fn uninstall(arguments: &Arguments, out: &mut impl Write) -> Result<(), Error> {
    let (path, registration) = arguments.places()?;
    let (was_registered, was_there) = (registration.remove()?, files::remove(&path)?);
    if was_registered {
        writeln!(out, "Removed {registration}")?;
    }
    if was_there {
        writeln!(out, "Removed {}", path.display())?;
    }
    if !was_registered && !was_there {
        writeln!(out, "Nothing to remove: {registration} does not exist")?;
    }
    Ok(())
}

impl Arguments {
    /// Where the library is written, and how it is made known.
    fn places(&self) -> Result<(PathBuf, Registration), Error> {
        let absolute =
            |path: &PathBuf| path::absolute(path).map_err(|e| Error::File(path.clone(), e));
        let prefix = self.prefix.as_ref().map(absolute).transpose()?;
        let root = self.root.as_ref().map(absolute).transpose()?;
        let rooted = |path: &Path| match &root {
            Some(root) => {
                let is_top = |part: &_| matches!(part, Component::Prefix(_) | Component::RootDir);
                root.components().chain(path.components().skip_while(is_top)).collect()
            }
            None => path.to_owned(),
        };
        let folder =
            prefix.as_ref().map_or_else(system::library_folder, |prefix| prefix.join("lib"));
        let library = folder.join(system::LIBRARY);
        Ok((rooted(&library), Registration::new(library, prefix.as_deref(), rooted)?))
    }
}
