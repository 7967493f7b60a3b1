//! Files of the disk cache, with a checksum that matches. Their code is loaded, and never run.
//!
//! The input is a list of edits to a genuine file, so this needs no seeds: two bytes of a position,
//! and a new byte. A position past the end cuts the file short.

#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, process};

use ferrocl_compile::{Arg, Backend, Binary, NdRange, Settings};
use twox_hash::XxHash3_128;

/// The call gives the code a fix-up.
const SOURCE: &[u8] = b"__attribute__((noinline)) int f(int x) { return x * x; }
    kernel void k(local int *cells) { cells[get_local_id(0)] = f(cells[0]); }";

struct Genuine {
    binary: Binary,
    folder: &'static Path,
    file: PathBuf,
    name: u128,
    contents: Vec<u8>,
}

static GENUINE: LazyLock<Genuine> = LazyLock::new(|| {
    let binary = ferrocl_compile::build(SOURCE, "").unwrap().binary;
    let folder = Box::leak(env::temp_dir().join(format!("ferrocl-fuzz-{}", process::id())).into());
    prepare(&binary, folder);
    let first = |folder: &Path| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    let file = first(&first(folder));
    let name = u128::from_str_radix(file.file_name().unwrap().to_str().unwrap(), 16).unwrap();
    let contents = fs::read(&file).unwrap().split_off(size_of::<u128>());
    Genuine { binary, folder, file, name, contents }
});

/// Looks in the cache as a new process would.
fn prepare(binary: &Binary, folder: &'static Path) {
    let settings =
        Settings { cache: Some(folder), backend: Some(Backend::Cranelift), ..Settings::default() };
    let range = NdRange { dims: 1, offset: [0; 3], global: [64, 1, 1], local: Some([64, 1, 1]) };
    binary.executable(settings).unwrap().kernels()[0]
        .prepare(&range, &[Arg::Local(256)], 1)
        .unwrap();
}

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let Genuine { binary, folder, file, name, contents } = &*GENUINE;
    let mut contents = contents.clone();
    for &[low, high, byte] in edits.as_chunks().0 {
        let (at, length) = (usize::from(u16::from_le_bytes([low, high])), contents.len());
        match contents.get_mut(at % (length + 16)) {
            Some(old) => *old = byte,
            None => contents.truncate(length.saturating_sub(byte.into())),
        }
    }
    let checksum = (XxHash3_128::oneshot(&contents) ^ name).to_le_bytes();
    fs::write(file, [&checksum[..], &contents].concat()).unwrap();
    prepare(binary, folder);
});
