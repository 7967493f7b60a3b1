//! The two files from which perf learns of generated code: a map of names, and a *jitdump* that also
//! has the code and its source lines.

#![expect(unsafe_code)]

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Mutex, PoisonError};
use std::{mem, process};

use super::Sources;
use super::elf::{MACHINE, put};
use crate::Object;

const CODE_LOAD: u64 = 0;
const DEBUG_INFO: u64 = 2;

struct Files {
    process: u32,
    map: File,
    dump: File,
    routines: u64,
}

/// Those of a forked child are its own.
static FILES: Mutex<Option<Files>> = Mutex::new(None);

pub(super) fn record(object: &Object, code: &[u8], sources: Sources<'_>) -> io::Result<()> {
    let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
    let own = files.take().filter(|files| files.process == process::id());
    let files = files.insert(own.map_or_else(Files::open, Ok)?);
    for routine in &object.routines {
        let Some(bytes) = code.get(routine.bytes.start as usize..routine.bytes.end as usize) else {
            continue;
        };
        let (start, size, name) =
            (bytes.as_ptr().addr() as u64, bytes.len() as u64, routine.readable_name());
        files.map.write_all(format!("{start:x} {size:x} {name}\n").as_bytes())?;

        let mut body = Vec::new();
        put(&mut body, &[(start, 8), (routine.lines.len() as u64, 8)]);
        for &(offset, loc) in &routine.lines {
            let address = code.as_ptr().addr() as u64 + u64::from(offset);
            put(&mut body, &[(address, 8), (loc.line.into(), 4), (0, 4)]);
            let file = sources.files.get(usize::from(loc.file)).map_or("", |it| it);
            body.extend(file.bytes().chain([0]));
        }
        files.write(DEBUG_INFO, &mem::take(&mut body))?;

        let id = (u64::from(files.process), 4);
        put(&mut body, &[id, id, (start, 8), (start, 8), (size, 8), (files.routines, 8)]);
        body.extend(name.bytes().chain([0]).chain(bytes.iter().copied()));
        files.routines += 1;
        files.write(CODE_LOAD, &body)?;
    }
    Ok(())
}

impl Files {
    fn open() -> io::Result<Files> {
        const MAGIC: u64 = 0x4a69_5444;
        let process = process::id();
        let mut options = File::options();
        options.read(true).append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW);
        let map = options.open(format!("/tmp/perf-{process}.map"))?;
        let mut dump = options.create_new(true).open(format!("/tmp/jit-{process}.dump"))?;
        let mut header = Vec::new();
        put(&mut header, &[(MAGIC, 4), (1, 4), (40, 4), (MACHINE.into(), 8)]);
        put(&mut header, &[(process.into(), 4), (now(), 8), (0, 8)]);
        dump.write_all(&header)?;
        // SAFETY: nothing reads the mapping, which only shows perf where the file is.
        mem::forget(unsafe { memmap2::MmapOptions::new().map_exec(&dump) });
        Ok(Files { process, map, dump, routines: 0 })
    }

    fn write(&mut self, kind: u64, body: &[u8]) -> io::Result<()> {
        let mut record = Vec::new();
        put(&mut record, &[(kind, 4), (16 + body.len() as u64, 4), (now(), 8)]);
        record.extend(body);
        self.dump.write_all(&record)
    }
}

/// Nanoseconds on the clock of `perf record -k mono`.
fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the time is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
