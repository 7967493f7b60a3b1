//! On Windows a vendor is a value in the registry, whose name is the path of its library.

#![expect(unsafe_code, reason = "it asks for a library's path")]

use std::ffi::{OsString, c_void};
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitCode};
use std::{env, fmt, io, ptr};

use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleFileNameW, GetModuleHandleExW,
};
use winreg::RegKey;
use winreg::enums::{HKEY_LOCAL_MACHINE, KEY_SET_VALUE};

use super::{FILENAMES, Vendor, foreign_extras};
use crate::{Error, files, library};

pub const LIBRARY: &str = "ferrocl_icd.dll";
pub const LOADER: &str = "OpenCL.dll";
pub const LOADER_ADVICE: &str = "It comes with graphics drivers, and with Khronos' OpenCL SDK.";
pub const RIGHTS_ADVICE: &str = "Run this as an administrator, when no program is using the driver.\n\
    `ferrocl run -- PROGRAM` needs no such rights.";

const KEY: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";
/// The data of a vendor that is switched on.
const ENABLED: u32 = 0;

/// Where the library goes without a prefix.
pub fn library_folder() -> PathBuf {
    Path::new(&env::var_os("ProgramFiles").unwrap_or(r"C:\Program Files".into())).join("FerroCL")
}

/// Our value in the registry. Loaders read only the machine's, so a prefix does not move it.
pub struct Registration {
    library: PathBuf,
}

/// The right to write our value.
pub struct Entry<'a>(RegKey, &'a Path);

impl Registration {
    pub fn new(
        library: PathBuf,
        _prefix: Option<&Path>,
        _rooted: impl Fn(&Path) -> PathBuf,
    ) -> Result<Registration, Error> {
        // Khronos' loader reads the name into a buffer of this size.
        if library.as_os_str().len() >= 1024 {
            return Err(Error::UnreadablePath(library));
        }
        Ok(Registration { library })
    }

    /// The change that registers the library, unless it is registered.
    pub fn prepare(&self) -> Result<Option<Entry<'_>>, Error> {
        if self.data() == Some(ENABLED) {
            return Ok(None);
        }
        let (key, _) = machine().create_subkey(KEY).map_err(failed)?;
        Ok(Some(Entry(key, &self.library)))
    }

    /// Says whether there was anything to remove.
    pub fn remove(&self) -> Result<bool, Error> {
        if self.data().is_none() {
            return Ok(false);
        }
        let key = machine().open_subkey_with_flags(KEY, KEY_SET_VALUE).map_err(failed)?;
        key.delete_value(&self.library).map(|()| true).map_err(failed)
    }

    /// What is left for the user to do.
    pub fn advice(&self) -> Option<String> {
        None
    }

    fn data(&self) -> Option<u32> {
        machine().open_subkey(KEY).ok()?.get_value(&self.library).ok()
    }
}

impl Entry<'_> {
    pub fn commit(self) -> Result<(), Error> {
        self.0.set_value(self.1, &ENABLED).map_err(failed)
    }
}

impl fmt::Display for Registration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "its value in {}", vendor_source().display())
    }
}

fn machine() -> RegKey {
    RegKey::predef(HKEY_LOCAL_MACHINE)
}

fn failed(error: io::Error) -> Error {
    files::failed(&vendor_source(), error)
}

pub fn vendor_source() -> PathBuf {
    format!(r"HKLM\{KEY}").into()
}

/// Graphics drivers are named under their adapters, and are not among these.
pub fn vendors() -> Vec<Vendor> {
    let Ok(key) = machine().open_subkey(KEY) else { return Vec::new() };
    let vendor = |(name, _): (String, _)| Vendor {
        source: vendor_source().display().to_string(),
        library: match key.get_value(&name) {
            Ok(ENABLED) => Ok(name.into()),
            _ => Err(format!("{name} is switched off: its data is not the DWORD 0")),
        },
    };
    key.enum_values().flatten().map(vendor).collect()
}

/// Makes the command's loader see this library. A registered copy cannot be hidden, so it is used.
pub fn reveal(ours: &Path, only: bool, command: &mut Command) -> Result<(), Error> {
    if only {
        return Err(Error::CannotHide);
    }
    let mut registered = vendors().into_iter().filter_map(|vendor| vendor.library.ok());
    if !registered.any(|path| library::is_ours(&path) && path.exists()) {
        let list = env::join_paths(foreign_extras().chain([ours.to_owned()]));
        command.env(FILENAMES, list.map_err(|_| Error::UnreadablePath(ours.to_owned()))?);
    }
    Ok(())
}

/// The folder of the kernel cache, which Windows keeps from other users.
pub fn private_folder() -> Result<PathBuf, Error> {
    let folder =
        env::var_os("LOCALAPPDATA").map_or_else(env::temp_dir, PathBuf::from).join("ferrocl");
    std::fs::create_dir_all(&folder).map_err(|error| Error::File(folder.clone(), error))?;
    Ok(folder)
}

/// Files inherit the rights of their folder.
pub fn let_all_read(_: &Path) -> io::Result<()> {
    Ok(())
}

/// The file of the loader that has this function.
pub fn loader_path(function: *const c_void) -> Option<PathBuf> {
    let (mut module, mut name) = (ptr::null_mut(), [0; 1024]);
    // SAFETY: the address is only looked up, and the results go to variables of the given size.
    let length = unsafe {
        (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, function.cast(), &mut module)
            != 0)
            .then(|| GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32))?
    };
    Some(OsString::from_wide(&name[..length as usize]).into())
}

/// Runs the command, and ends with its status.
#[expect(clippy::exit, reason = "an `ExitCode` holds only 8 of the status's 32 bits")]
pub fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    process::exit(command.status()?.code().unwrap_or(1))
}

/// Runs the command to its end. A status that needs more than 8 bits becomes 255.
pub fn supervise(command: &mut Command) -> io::Result<u8> {
    Ok(command.status()?.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX))
}
