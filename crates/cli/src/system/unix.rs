//! On Linux a vendor is a file `NAME.icd`, whose one line names its library.

#![expect(unsafe_code, reason = "it asks for the user and a library's path, and passes on signals")]

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicI32, Ordering};
use std::{env, fmt, io, mem};

use super::{FILENAMES, Vendor, foreign_extras};
use crate::files::{self, Draft};
use crate::{Error, library};

pub const LIBRARY: &str = "libferrocl_icd.so";
pub const LOADER: &str = "libOpenCL.so.1";
pub const LOADER_ADVICE: &str =
    "Install one: ocl-icd-libopencl1 on Debian and Ubuntu, ocl-icd on Fedora and Arch.";
pub const RIGHTS_ADVICE: &str = "Run this as root (sudo \"$(command -v ferrocl)\" ...), or choose a \
    folder with --prefix DIR.\n`ferrocl run -- PROGRAM` needs neither.";

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const VENDORS: &str = "OCL_ICD_VENDORS";
const OUR_FILE: &str = "ferrocl.icd";

/// Where the library goes without a prefix.
pub fn library_folder() -> PathBuf {
    "/usr/local/lib".into()
}

/// Our vendor file.
pub struct Registration {
    path: PathBuf,
    line: Vec<u8>,
    is_seen_by_all: bool,
}

impl Registration {
    pub fn new(
        library: PathBuf,
        prefix: Option<&Path>,
        rooted: impl Fn(&Path) -> PathBuf,
    ) -> Result<Registration, Error> {
        let folder = prefix.unwrap_or(Path::new("/")).join(&SYSTEM_VENDORS[1..]);
        let path = rooted(&folder.join(OUR_FILE));
        if read_vendor(&path).is_ok_and(|named| named != library && named.starts_with("/usr/lib")) {
            return Err(Error::Packaged(path));
        }
        let is_seen_by_all = folder == Path::new(SYSTEM_VENDORS);
        Ok(Registration { path, line: line_of(&library)?, is_seen_by_all })
    }

    /// The change that registers the library, unless it is registered.
    pub fn prepare(&self) -> Result<Option<Draft>, Error> {
        Draft::new(&self.path, &self.line)
    }

    /// Says whether there was anything to remove.
    pub fn remove(&self) -> Result<bool, Error> {
        files::remove(&self.path)
    }

    /// What is left for the user to do.
    pub fn advice(&self) -> Option<String> {
        let folder = self.path.parent().filter(|_| !self.is_seen_by_all)?;
        Some(format!("Programs find it there with {VENDORS}={}", folder.display()))
    }
}

impl fmt::Display for Registration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(formatter)
    }
}

fn line_of(library: &Path) -> Result<Vec<u8>, Error> {
    match library.as_os_str().as_bytes() {
        bytes if bytes.contains(&b'\n') => Err(Error::UnreadablePath(library.to_owned())),
        bytes => Ok([bytes, b"\n"].concat()),
    }
}

/// As for the loaders, only one final line feed is not a part of the name.
fn read_vendor(file: &Path) -> io::Result<PathBuf> {
    let bytes = fs::read(file)?;
    Ok(OsStr::from_bytes(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into())
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder of vendor files. For ocl-icd it may also be one such file, or a library.
pub fn vendor_source() -> PathBuf {
    let folder = path_in("OPENCL_VENDOR_PATH").unwrap_or_else(|| SYSTEM_VENDORS.into());
    let Some(chosen) = path_in(VENDORS) else { return folder };
    let in_folder = folder.join(&chosen);
    if is_vendor_file(&chosen) && in_folder.exists() { in_folder } else { chosen }
}

pub fn vendors() -> Vec<Vendor> {
    vendors_at(&vendor_source())
}

fn is_vendor_file(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "icd")
}

fn vendors_at(source: &Path) -> Vec<Vendor> {
    let vendor = |file: &Path| Vendor {
        source: file.display().to_string(),
        library: read_vendor(file).map_err(|error| error.to_string()),
    };
    let is_library = source.file_name().is_some_and(|name| name.to_string_lossy().contains(".so"));
    match fs::read_dir(source) {
        Ok(entries) => {
            let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
            files.sort();
            files.iter().filter(|file| is_vendor_file(file)).map(|file| vendor(file)).collect()
        }
        Err(_) if is_vendor_file(source) => vec![vendor(source)],
        Err(_) if is_library => {
            vec![Vendor { source: VENDORS.to_owned(), library: Ok(source.to_owned()) }]
        }
        Err(_) => Vec::new(),
    }
}

/// Makes the command's loader see this library in place of any other copy of FerroCL. A folder of
/// vendor files is the one means that all loaders have, so the others' files are copied into one.
pub fn reveal(ours: &Path, only: bool, command: &mut Command) -> Result<(), Error> {
    let (mut found, mut extras) = (Vec::new(), Vec::new());
    if !only {
        (found, extras) = (vendors(), foreign_extras().collect());
        // The loader of a conda environment has a folder of its own.
        if let (None, Some(conda)) = (path_in(VENDORS), path_in("CONDA_PREFIX")) {
            found.extend(vendors_at(&conda.join(&SYSTEM_VENDORS[1..])));
        }
    }
    let mut lines = vec![line_of(ours)?];
    for other in found.into_iter().filter_map(|vendor| vendor.library.ok()) {
        let line = [other.as_os_str().as_bytes(), b"\n"].concat();
        if !library::is_ours(&other) && !lines.contains(&line) {
            lines.push(line);
        }
    }
    let name = |n| if n == 0 { OUR_FILE.to_owned() } else { format!("vendor-{n}.icd") };
    let entries: Vec<_> = lines.iter().enumerate().map(|(n, line)| (name(n), &line[..])).collect();
    command.env(VENDORS, library::store(&entries)?);
    match env::join_paths(extras) {
        Ok(list) if !list.is_empty() => command.env(FILENAMES, list),
        _ => command.env_remove(FILENAMES),
    };
    Ok(())
}

/// The folder of the kernel cache or, for a user who has none, a temporary one. It holds code that
/// will run, so nobody else may have a say in it.
pub fn private_folder() -> Result<PathBuf, Error> {
    // SAFETY: the call has no arguments and cannot fail.
    let user = unsafe { libc::geteuid() };
    let claim = |folder: PathBuf| {
        let made = DirBuilder::new().mode(0o700).recursive(true).create(&folder);
        let is_private = |data: fs::Metadata| data.uid() == user && data.mode() & 0o022 == 0;
        let is_own = |data: fs::Metadata| data.uid() == user;
        let tried = made.and_then(|()| {
            if !(is_own(fs::symlink_metadata(&folder)?) && is_private(fs::metadata(&folder)?)) {
                return Err(io::Error::other("other users can change this folder"));
            }
            // It may be on a file system that is read-only.
            tempfile::tempfile_in(&folder)
        });
        tried.map(|_| folder.clone()).map_err(|error| Error::File(folder, error))
    };
    let absolute = |variable| path_in(variable).filter(|path| path.is_absolute());
    let caches = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    match caches.map(|caches| claim(caches.join("ferrocl"))) {
        Some(Ok(folder)) => Ok(folder),
        _ => claim(std::path::absolute(env::temp_dir())?.join(format!("ferrocl-{user}"))),
    }
}

pub fn let_all_read(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(if path.is_dir() { 0o755 } else { 0o644 }))
}

/// The file of the loader that has this function.
pub fn loader_path(function: *const c_void) -> Option<PathBuf> {
    // SAFETY: zeroes are a valid `Dl_info`, and after a success its name is a C string.
    let name = unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        (libc::dladdr(function, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))?
    };
    Some(OsStr::from_bytes(name.to_bytes()).into())
}

/// Lets the command take the place of this process.
pub fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    Err(command.exec())
}

/// Runs the command to its end, and gives its status as a shell would. A signal that asks this
/// process to stop is passed on.
pub fn supervise(command: &mut Command) -> io::Result<u8> {
    static CHILD: AtomicI32 = AtomicI32::new(0);
    extern "C" fn pass_on(signal: c_int) {
        // SAFETY: `kill` may be called in a handler, and has no other preconditions.
        unsafe { libc::kill(CHILD.load(Ordering::Relaxed), signal) };
    }

    let mut child = command.spawn()?;
    CHILD.store(child.id().cast_signed(), Ordering::Relaxed);
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        // A terminal sends its two to the child as well.
        let is_shared = matches!(signal, libc::SIGINT | libc::SIGQUIT) && in_foreground();
        let handler = if is_shared { libc::SIG_IGN } else { pass_on as *const () as usize };
        // SAFETY: the handler does only what a handler may.
        unsafe { libc::signal(signal, handler) };
    }
    let status = child.wait()?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

fn in_foreground() -> bool {
    // SAFETY: these calls only ask, and a descriptor that is no terminal gives -1.
    (0..3).any(|stream| unsafe { libc::tcgetpgrp(stream) == libc::getpgrp() })
}
