//! The commands, run as a user runs them.

use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ferrocl_compile::{Binary, BinaryKind};

const FERROCL: &str = env!("CARGO_BIN_EXE_ferrocl");

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// The standard output of a command that succeeds, or the standard error of one that fails.
fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn demo_runs_on_the_library_beside_it() {
    let folder = empty_folder("demo");
    let program = folder.join(Path::new(FERROCL).file_name().unwrap());
    fs::hard_link(FERROCL, &program).unwrap();
    assert!(run(Command::new(&program).arg("demo")).unwrap_err().contains("cannot load"));

    let library = format!("{}ferrocl_icd{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    let built = env::current_exe().unwrap().with_file_name(&library);
    fs::hard_link(built, folder.join(library)).unwrap();
    let report = run(Command::new(&program).arg("demo")).unwrap();
    assert!(["OpenCL 3.0", "correct", "steps/s"].iter().all(|p| report.contains(p)), "{report}");
}

#[test]
fn compile_gives_diagnostics_ir_and_binaries() {
    let folder = empty_folder("compile");
    fs::write(folder.join("fill.cl"), "kernel void fill(global int *p) {\n    *p = N;\n}").unwrap();
    let compile =
        |args: &[&str]| run(Command::new(FERROCL).current_dir(&folder).arg("compile").args(args));
    assert!(compile(&["absent.cl"]).unwrap_err().contains("absent.cl"));
    assert!(compile(&["fill.cl"]).unwrap_err().contains("fill.cl:2:10"));
    assert_eq!(compile(&["fill.cl", "--options", "-DN=77"]).as_deref(), Ok(""));
    let ir = compile(&["fill.cl", "--options", "-DN=77", "--emit", "ir"]).unwrap();
    assert!(ir.contains("@fill") && ir.contains("77:i32"), "{ir}");
    compile(&["fill.cl", "--options", "-DN=77", "-o", "fill.bin"]).unwrap();
    let binary = Binary::from_bytes(&fs::read(folder.join("fill.bin")).unwrap()).unwrap();
    assert_eq!(binary.kind(), BinaryKind::Executable);
}
