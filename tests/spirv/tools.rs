//! SPIR-V from outside tools: Clang with Khronos' translator, and Khronos' assembler.

use std::io::Write;
use std::process::{Command, Stdio};

/// Those that the driver reads and this version of the translator can write.
const EXTENSIONS: &str = "--spirv-ext=+SPV_EXT_shader_atomic_float_add,\
    +SPV_EXT_shader_atomic_float_min_max,+SPV_KHR_bit_instructions,+SPV_KHR_expect_assume,\
    +SPV_KHR_linkonce_odr,+SPV_KHR_no_integer_wrap_decoration,+SPV_KHR_uniform_group_instructions";

/// Compiles OpenCL C with these options of Clang's. `FERROCL_TEST_CLANG` names a Clang that writes
/// SPIR-V itself, to be used instead.
pub fn compile(source: &[u8], options: &[&str]) -> Result<Vec<u8>, String> {
    if let Some(clang) = std::env::var_os("FERROCL_TEST_CLANG") {
        let mut clang = Command::new(clang);
        clang.args(["-c", "--target=spirv64", "-w"]).args(options);
        return filter(clang.args(["-x", "cl", "-", "-o", "-"]), source);
    }
    let mut clang = Command::new("clang-15");
    clang.args(["-c", "-emit-llvm", "-target", "spir64", "-Xclang", "-no-opaque-pointers", "-w"]);
    let bitcode = filter(clang.args(options).args(["-x", "cl", "-", "-o", "-"]), source)?;
    let keep_types = "--preserve-ocl-kernel-arg-type-metadata-through-string";
    filter(Command::new("llvm-spirv-15").args([EXTENSIONS, keep_types, "-", "-o", "-"]), &bitcode)
}

/// Assembles SPIR-V 1.4.
pub fn assemble(text: &[u8]) -> Result<Vec<u8>, String> {
    filter(Command::new("spirv-as").args(["--target-env", "spv1.4", "-", "-o", "-"]), text)
}

/// Each of the tools reads all its input before it writes anything.
fn filter(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, String> {
    let tool = command.get_program().to_string_lossy().into_owned();
    let run = |command: &mut Command| {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        child.stdin.take().expect("a pipe").write_all(input)?;
        child.wait_with_output()
    };
    match run(command) {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => {
            Err(format!("{tool} failed: {:.2000}", String::from_utf8_lossy(&output.stderr)))
        }
        Err(error) => Err(format!("cannot run {tool}, which `scripts/test` installs: {error}")),
    }
}
