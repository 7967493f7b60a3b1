//! Computes two fingerprints, so that nobody has to remember to change a version number. One tells
//! whether the IR in a stored binary is this driver's IR: it covers every file that decides what IR a
//! source compiles to, or what that IR means. The other names this build in the disk cache, and covers
//! the rest of the compiler too.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

const FRONT: &[&str] = &["../abi", "../builtins", "../ir", "../spirv", "../../clc-frontend"];
const BACK: &[&str] = &["../codegen", "../opt", "../spmd", "../wide", "src"];
const LOCK_FILE: &str = "../../Cargo.lock";

fn main() -> io::Result<()> {
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    let mut hasher = DefaultHasher::new();
    for (name, folders) in [("fingerprint", FRONT), ("build", BACK)] {
        for folder in folders {
            println!("cargo::rerun-if-changed={folder}");
            hash_folder(Path::new(folder), &mut hasher)?;
        }
        fs::write(Path::new(&out).join(name), hasher.finish().to_le_bytes())?;
        // It fixes the version of Cranelift.
        fs::read(LOCK_FILE).ok().hash(&mut hasher);
    }
    println!("cargo::rerun-if-changed={LOCK_FILE}");
    Ok(())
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
