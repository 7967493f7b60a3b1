//! Programs that use other languages' bindings, and the examples, each run with `ferrocl run`.

#![cfg(target_os = "linux")]

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bindings");
const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{command:?}: {}\n{out}{errors}", output.status);
    out
}

fn ferrocl_run(options: &[&str], program: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ferrocl"));
    command.env("XDG_CACHE_HOME", SCRATCH).arg("run").args(options).arg(program);
    command
}

fn built_with(compiler: &str, folder: &str, file: &str) -> PathBuf {
    let (source, program) = (Path::new(folder).join(file), Path::new(SCRATCH).join(file));
    let program = program.with_extension("");
    output_of(Command::new(compiler).arg(source).arg("-o").arg(&program).arg("-lOpenCL"));
    program
}

#[test]
fn cpp() {
    let program = built_with("c++", HERE, "opencl_hpp.cpp");
    assert_eq!(output_of(&mut ferrocl_run(&["--only"], &program)), "FerroCL\nlog 1\nsum 524800\n");
}

#[test]
fn a_host_of_opencl_1_0_parses_the_versions() {
    let program = built_with("cc", HERE, "old_host.c");
    assert_eq!(output_of(&mut ferrocl_run(&["--only"], &program)), "3.1 3.1 1.2 310\n");
}

#[test]
fn free_pascal() {
    output_of(Command::new("fpc").arg(format!("-FE{SCRATCH}")).arg(format!("{HERE}/traps.pas")));
    let output = output_of(&mut ferrocl_run(&["--only"], &Path::new(SCRATCH).join("traps")));
    assert_eq!(output, "TRUE 32 TRUE TRUE\nthe host still traps\n");
}

#[test]
fn rust() {
    let target = Path::new(SCRATCH).join("uses-opencl3");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(format!("{HERE}/rust")).args(["build", "--locked", "--target-dir"]);
    output_of(cargo.arg(&target));
    let output = output_of(&mut ferrocl_run(&["--only"], &target.join("debug/uses-opencl3")));
    assert_eq!(output, "749250\n");
}

#[test]
fn the_example_of_two_platforms_agrees_with_pocl() {
    let program = built_with("cc", EXAMPLES, "two_platforms.c");
    let pocl = env::var("POCL_ICD_FILE").unwrap_or("/etc/OpenCL/vendors/pocl.icd".to_owned());
    let output = output_of(ferrocl_run(&[], &program).env("OCL_ICD_VENDORS", pocl));
    assert!(output.contains("* FerroCL") && output.contains("* Portable"), "{output}");
    assert_eq!(output.matches(": 0 of 1048576 cells differ").count(), 2, "{output}");
}
