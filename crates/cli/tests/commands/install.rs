//! `install` and `uninstall`

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{FERROCL, add_pocl, empty_folder, ferrocl, loaders, run};

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

#[test]
fn a_prefix_is_found_by_loaders_and_left_as_it_was() {
    let prefix = empty_folder("a prefix");
    let (vendors, library) =
        (prefix.join("etc/OpenCL/vendors"), prefix.join("lib/libferrocl_icd.so"));
    add_pocl(&vendors);
    let change =
        |verb| run(ferrocl(&vendors).current_dir(&prefix).args([verb, "--prefix", "."])).unwrap();

    assert!(change("install").starts_with("Installed"));
    let line = fs::read_to_string(vendors.join("ferrocl.icd")).unwrap();
    assert_eq!(line, format!("{}\n", library.display()));
    for loader in loaders() {
        let mut clinfo = Command::new("clinfo");
        clinfo.arg("-l").env("OCL_ICD_VENDORS", &vendors).env("LD_LIBRARY_PATH", loader);
        let listing = run(&mut clinfo).unwrap();
        assert!(listing.contains(": FerroCL\n") && listing.contains("Portable"), "{listing}");
    }

    let inode = || fs::metadata(&library).unwrap().ino();
    let first = inode();
    assert!(change("install").starts_with("Unchanged") && inode() == first);
    // A program that has the old library loaded must keep it.
    fs::write(&library, "an older version").unwrap();
    let in_use = fs::File::open(&library).unwrap();
    assert!(change("install").starts_with("Installed") && inode() != first);
    assert_eq!(in_use.metadata().unwrap().len(), 16);

    assert_eq!(change("uninstall").matches("Removed").count(), 2);
    assert!(change("uninstall").starts_with("Nothing to remove"));
    assert_eq!(files_below(&prefix), [vendors.join("pocl.icd")]);
}

#[test]
fn the_system_gets_files_that_all_can_read() {
    let root = empty_folder("root");
    let strict = ["-c", r#"umask 077 && "$0" install --root "$1""#, FERROCL];
    run(Command::new("sh").args(strict).arg(&root)).unwrap();
    let file = root.join("etc/OpenCL/vendors/ferrocl.icd");
    assert_eq!(fs::read_to_string(&file).unwrap(), "/usr/local/lib/libferrocl_icd.so\n");
    let mode = |path| fs::metadata(root.join(path)).unwrap().mode() & 0o777;
    let paths = ["etc", "etc/OpenCL/vendors/ferrocl.icd", "usr/local/lib/libferrocl_icd.so"];
    assert_eq!(paths.map(mode), [0o755, 0o644, 0o644]);

    fs::write(&file, "/usr/lib/x86_64-linux-gnu/libferrocl_icd.so\n").unwrap();
    for verb in ["install", "uninstall"] {
        let refusal = run(ferrocl(&root).args([verb, "--root"]).arg(&root)).unwrap_err();
        assert!(refusal.contains("package manager") && file.exists(), "{refusal}");
    }
}

#[test]
fn without_rights_nothing_changes() {
    const NOBODY: u32 = 65534;
    // Root may do anything, so it has another user run a copy that lies within that user's reach.
    let place = tempfile::tempdir().unwrap();
    let [program, lib, vendors] =
        ["ferrocl", "lib", "etc/OpenCL/vendors"].map(|name| place.path().join(name));
    run(Command::new("cp").arg(FERROCL).arg(&program)).unwrap();
    for (folder, mode) in [(place.path(), 0o755), (&vendors, 0o777), (&lib, 0o555)] {
        fs::create_dir_all(folder).unwrap();
        fs::set_permissions(folder, Permissions::from_mode(mode)).unwrap();
    }
    let mut command = Command::new(&program);
    if fs::metadata(&program).unwrap().uid() == 0 {
        command.uid(NOBODY);
    }
    let refusal = run(command.args(["install", "--prefix"]).arg(place.path())).unwrap_err();
    assert!(refusal.contains("no right to change") && refusal.contains("sudo"), "{refusal}");
    assert_eq!(files_below(place.path()), [program]);
}
