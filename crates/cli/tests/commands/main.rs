//! The commands, run as a user runs them.

#[cfg(target_os = "linux")]
mod doctor;
#[cfg(target_os = "linux")]
mod install;
#[cfg(target_os = "linux")]
mod profile;
#[cfg(target_os = "linux")]
mod run;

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

/// The command, in a world of its own whose vendor files are those of `vendors`.
fn ferrocl(vendors: &Path) -> Command {
    let mut command = Command::new(FERROCL);
    for name in ["OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "CONDA_PREFIX", "FERROCL_REPORT"] {
        command.env_remove(name);
    }
    command.env("OCL_ICD_VENDORS", vendors).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

/// Values of `LD_LIBRARY_PATH` that choose each loader: the system's, and the one in the folder that
/// `KHRONOS_LOADER` names.
fn loaders() -> impl Iterator<Item = String> {
    [String::new()].into_iter().chain(env::var("KHRONOS_LOADER"))
}

/// Registers a second vendor in a folder.
fn add_pocl(vendors: &Path) {
    let pocl = env::var("POCL_ICD_FILE").unwrap_or("/etc/OpenCL/vendors/pocl.icd".to_owned());
    fs::create_dir_all(vendors).unwrap();
    fs::copy(pocl, vendors.join("pocl.icd")).unwrap();
}

/// The standard output of a command that succeeds, or the standard error of one that fails.
fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn demo_runs_on_the_library_beside_it_or_on_its_own() {
    let folder = empty_folder("demo");
    let program = folder.join(Path::new(FERROCL).file_name().unwrap());
    fs::hard_link(FERROCL, &program).unwrap();
    let alone = run(Command::new(&program).arg("demo").env("XDG_CACHE_HOME", &folder)).unwrap();
    assert!(alone.contains("unpacked") && alone.contains("correct"), "{alone}");

    let library = format!("{}ferrocl_icd{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    let built = env::current_exe().unwrap().with_file_name(&library);
    fs::hard_link(built, folder.join(library)).unwrap();
    let report = run(Command::new(&program).arg("demo")).unwrap();
    assert!(["OpenCL 3.", "correct", "steps/s"].iter().all(|p| report.contains(p)), "{report}");
    assert!(!report.contains("unpacked"), "{report}");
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
    let triple = "kernel void triple(global float *p) { p[get_global_id(0)] *= 3; }";
    fs::write(folder.join("triple.cl"), triple).unwrap();
    let for_target = |target, emit| compile(&["triple.cl", "--target", target, "--emit", emit]);
    assert!(for_target("avx512", "asm").unwrap().contains("zmm"));
    assert!(!for_target("avx2", "asm").unwrap().contains("zmm"));
    assert!(for_target("neon", "report").unwrap().contains("Cranelift"));
    assert!(for_target("avx", "asm").unwrap_err().contains("the targets are sse2"));
    // Plain code is Cranelift's.
    for options in ["-DN=77", "-DN=77 -cl-opt-disable"] {
        let assembly = compile(&["fill.cl", "--options", options, "--emit", "asm"]).unwrap();
        assert!(assembly.contains("; line 2") || !cfg!(target_arch = "x86_64"), "{assembly}");
    }
    compile(&["fill.cl", "--options", "-DN=77", "-o", "fill.bin"]).unwrap();
    let binary = Binary::from_bytes(&fs::read(folder.join("fill.bin")).unwrap()).unwrap();
    assert_eq!(binary.kind(), BinaryKind::Executable);

    fs::hard_link(folder.join("fill.cl"), folder.join("link.cl")).unwrap();
    for output in ["fill.cl", "./fill.cl", "link.cl"] {
        let refusal = compile(&["fill.cl", "--options", "-DN=77", "-o", output]).unwrap_err();
        assert!(refusal.contains("would replace the source"), "{refusal}");
    }
    assert!(fs::read_to_string(folder.join("fill.cl")).unwrap().starts_with("kernel"));
}

#[test]
fn completions_and_manual_pages_cover_the_public_commands() {
    let folder = empty_folder("manual");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = run(ferrocl(&folder).args(["completions", shell])).unwrap();
        assert!(
            script.contains("doctor") && script.contains("prefix") && !script.contains("probe")
        );
    }
    let page = run(ferrocl(&folder).arg("man")).unwrap();
    assert!(page.contains(".TH ferrocl 1") && page.contains("uninstall"), "{page}");
    run(ferrocl(&folder).args(["man", "--output"]).arg(&folder)).unwrap();
    assert!(fs::read_to_string(folder.join("ferrocl-run.1")).unwrap().contains(r"\-\-only"));
}
