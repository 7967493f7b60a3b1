//! Puts machine code into executable memory.

#![expect(unsafe_code)]

#[cfg_attr(windows, path = "windows.rs")]
mod observers;
mod stand_ins;

use std::{io, mem};

use ferrocl_abi::launch::Entry;
use ferrocl_ir::{Global, GlobalId, Table};
use memmap2::{Mmap, MmapMut};
use wasmtime_internal_jit_icache_coherence::{clear_cache, pipeline_flush_mt};

pub use self::observers::{is_debugged, is_profiled};
use crate::{Error, Fixup, Object, Symbol};

/// What an object's source lines and records refer to.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// The files' names, by their numbers.
    pub files: &'a [String],
    /// Where a debugger should look for them first.
    pub folder: &'a str,
    /// The module's variables.
    pub globals: &'a Table<GlobalId, Global>,
}

/// Loaded code. Its pages are never writable and executable at once, and are freed with it.
pub struct Code {
    // It must go before the pages do.
    _registration: Option<observers::Registration>,
    pages: Mmap,
}

impl Code {
    /// Loads an object that a back end made for this CPU.
    pub fn load(object: &Object, sources: Sources<'_>) -> Result<Code, Error> {
        let mut bytes = object.bytes.clone();
        object.fixups.iter().try_for_each(|fixup| fill_in(fixup, object, &mut bytes))?;
        #[cfg(windows)]
        observers::append(object, &mut bytes);
        let pages = map(&bytes).map_err(|error| Error::Load(error.to_string()))?;
        let described = Some(object).filter(|object| !object.routines.is_empty());
        let _registration = described.and_then(|object| observers::tell(object, &pages, sources));
        Ok(Code { _registration, pages })
    }

    /// The function that runs the kernel. It is valid as long as `self` lives.
    pub fn entry(&self) -> Entry {
        // SAFETY: back ends start an object with a function of this type.
        unsafe { mem::transmute::<*const u8, Entry>(self.pages.as_ptr()) }
    }
}

/// No reference depends on where the code will be.
fn fill_in(fixup: &Fixup, object: &Object, bytes: &mut [u8]) -> Result<(), Error> {
    let refusal = |reason: &str| Error::Load(reason.to_owned());
    if !fixup.lies_within(object) {
        return Err(refusal("a reference lies outside the code"));
    }
    let place = &mut bytes[fixup.at as usize..];
    match &fixup.symbol {
        Symbol::Own(target) => {
            let distance = i64::from(*target) + fixup.addend - i64::from(fixup.at);
            let old = u32::from_le_bytes([place[0], place[1], place[2], place[3]]);
            // On AArch64 the place is a whole `bl`, whose low 26 bits count instructions.
            let (bits, field) = match cfg!(target_arch = "aarch64") {
                true => (26, distance >> 2),
                false => (32, distance),
            };
            if !matches!(field >> (bits - 1), -1 | 0) {
                return Err(refusal("a call is too far"));
            }
            let mask = u32::MAX >> (32 - bits);
            place[..4].copy_from_slice(&(old & !mask | field as u32 & mask).to_le_bytes());
        }
        Symbol::Library(name) => {
            let function = stand_ins::find(name);
            let function = function.ok_or_else(|| refusal(&format!("`{name}` is not known")))?;
            let address = function.expose_provenance() as i64 + fixup.addend;
            place[..8].copy_from_slice(&address.to_le_bytes());
        }
    }
    Ok(())
}

/// Anonymous memory comes first, as `perf` names code only there.
fn map(bytes: &[u8]) -> io::Result<Mmap> {
    let mut pages = MmapMut::map_anon(bytes.len())?;
    pages.copy_from_slice(bytes);
    let pages = pages.make_exec();
    #[cfg(target_os = "linux")]
    let pages = pages.or_else(|_| map_through_file(bytes));
    let pages = pages?;
    // SAFETY: the range is that of the pages.
    unsafe { clear_cache(pages.as_ptr().cast(), pages.len()) }
        .and_then(|()| pipeline_flush_mt())
        .map_err(io::Error::other)?;
    Ok(pages)
}

/// Under systemd's `MemoryDenyWriteExecute`, memory that has been writable cannot become executable.
/// A file in memory can still be mapped as code.
#[cfg(target_os = "linux")]
fn map_through_file(bytes: &[u8]) -> io::Result<Mmap> {
    use std::fs;
    use std::io::Write;
    use std::os::fd::FromRawFd;
    // SAFETY: the name is a C string, the descriptor is new, and nobody else can change its file.
    unsafe {
        let mut file = match libc::memfd_create(c"ferrocl-code".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => return Err(io::Error::last_os_error()),
            descriptor => fs::File::from_raw_fd(descriptor),
        };
        file.write_all(bytes)?;
        memmap2::MmapOptions::new().map_exec(&file)
    }
}
