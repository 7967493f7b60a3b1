//! `ferrocl compile`

use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, fs};

use ferrocl_abi::bytes_as_text::to_text;
use ferrocl_abi::target::{Isa, Target};
use ferrocl_compile::{Backend, Built, Input, Settings, View};
use ferrocl_runtime::Profile;
use same_file::is_same_file;

use crate::Error;

#[derive(clap::Args)]
pub struct Arguments {
    /// The OpenCL C source, or a SPIR-V module
    file: PathBuf,
    /// Build options, as for clBuildProgram
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    options: String,
    /// Build as this device would: `gpu`, `nvidia`, `minimal`, or a TOML file [default: FERROCL_PROFILE]
    #[arg(long)]
    profile: Option<String>,
    /// What to write [default: a binary if there is an output file, else nothing]
    #[arg(long, value_enum)]
    emit: Option<Emit>,
    /// The local size that machine code is made for
    #[arg(long, value_name = "X,Y,Z", default_value = "64", value_delimiter = ',', value_parser = clap::value_parser!(u64).range(1..=4096))]
    local_size: Vec<u64>,
    /// The CPU that machine code is made for: sse2, sse4, avx2, avx512-256, avx512 or neon [default: this one]
    #[arg(long)]
    target: Option<Target>,
    /// Make Cranelift's machine code even if this CPU has a better back end
    #[arg(long)]
    cranelift: bool,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// A program binary for clCreateProgramWithBinary
    Binary,
    /// The linked IR, before optimisation; its form may change
    Ir,
    /// Each kernel's IR after each stage of the compiler; its form may change
    Stages,
    /// Each kernel's Cranelift IR
    Clif,
    /// Each kernel's assembly
    Asm,
    /// The time that each stage takes for each kernel
    Times,
    /// Each kernel's width, and its gathers, divergent loops and spills by source line
    Report,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<(), Error> {
    let Arguments { file, options, profile, emit, local_size, target, cranelift, output } =
        arguments;
    let source = fs::read(file).map_err(|error| Error::File(file.clone(), error))?;
    // Opening a pipe to compare it would wait for a writer.
    let is_source =
        |it: &&PathBuf| it.is_file() && file.is_file() && is_same_file(it, file).unwrap_or(false);
    if let Some(path) = output.as_ref().filter(is_source) {
        return Err(Error::File(
            path.clone(),
            io::Error::other("the output would replace the source"),
        ));
    }
    let list = profile.clone().or_else(|| env::var("FERROCL_PROFILE").ok()).unwrap_or_default();
    // It must build for each device of the list, and the product is for the first.
    let mut devices = Profile::read_list(&list)?.into_iter().flatten();
    let first = devices.next().unwrap_or(Profile::CPU);
    let name = to_text(file.as_os_str().as_encoded_bytes());
    let build = |device: &Profile| Input::of_file(&name, &source).build(options, device.features);
    let Built { binary, log } = build(&first)?;
    devices.try_for_each(|other| build(&other).map(drop))?;
    io::stderr().write_all(log.as_bytes())?;
    // The device's limits are checked here.
    let backend = (*cranelift || matches!(emit, Some(Emit::Clif))).then_some(Backend::Cranelift);
    let cpu = target.unwrap_or_else(Target::host);
    // Cranelift is built in for one architecture.
    let is_foreign = (cpu.isa == Isa::Neon) != (Target::host().isa == Isa::Neon);
    if is_foreign && matches!(emit, Some(Emit::Asm)) && (*cranelift || !cpu.is_wide()) {
        return Err(Error::ForeignTarget);
    }
    let settings = Settings { backend, target: *target, ..Settings::default() };
    let executable = binary.executable(first.compiling(settings))?;
    let local = [0, 1, 2].map(|dim| local_size.get(dim).copied().unwrap_or(1));
    let inspect = |view| {
        let texts = executable.kernels().iter().map(|kernel| {
            Ok(format!("kernel {}\n{}", kernel.name(), kernel.inspect(local, view)?))
        });
        texts.collect::<Result<String, Error>>().map(String::into_bytes)
    };

    let product = match (emit, output) {
        (None, None) => return Ok(()),
        (None | Some(Emit::Binary), _) => binary.to_bytes().to_vec(),
        (Some(Emit::Ir), _) => binary.module().map(ToString::to_string).unwrap_or_default().into(),
        (Some(Emit::Stages), _) => inspect(View::Stages)?,
        (Some(Emit::Clif), _) => inspect(View::Clif)?,
        (Some(Emit::Asm), _) => inspect(View::Assembly)?,
        (Some(Emit::Times), _) => inspect(View::Times)?,
        (Some(Emit::Report), _) => inspect(View::Report)?,
    };
    match output {
        Some(path) => fs::write(path, product).map_err(|error| Error::File(path.clone(), error)),
        None => Ok(out.write_all(&product)?),
    }
}
