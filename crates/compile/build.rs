//! Computes the fingerprint that tells whether the IR in a stored binary is this driver's IR.
//!
//! It covers every file that decides what IR a source compiles to, or what that IR means, so that
//! nobody has to remember to change it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

const COVERED: &[&str] = &["../abi", "../builtins", "../ir", "../../clc-frontend"];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for folder in COVERED {
        println!("cargo::rerun-if-changed={folder}");
        hash_folder(Path::new(folder), &mut hasher)?;
    }
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("fingerprint"), hasher.finish().to_le_bytes())
}

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name();
        if name == "tests" || name == "__pycache__" || name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        name.hash(hasher);
        if entry.path().is_dir() {
            hash_folder(&entry.path(), hasher)?;
        } else {
            fs::read(entry.path())?.hash(hasher);
        }
    }
    Ok(())
}
