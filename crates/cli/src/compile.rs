//! `ferrocl compile`

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use ferrocl_compile::{Built, Settings};

use crate::Error;

#[derive(clap::Args)]
pub struct Arguments {
    /// The OpenCL C source
    file: PathBuf,
    /// Build options, as for clBuildProgram
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    options: String,
    /// What to write [default: a binary if there is an output file, else nothing]
    #[arg(long, value_enum)]
    emit: Option<Emit>,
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
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<(), Error> {
    let Arguments { file, options, emit, output } = arguments;
    let source = fs::read(file).map_err(|error| Error::File(file.clone(), error))?;
    let Built { binary, log } =
        ferrocl_compile::build_named(&file.to_string_lossy(), &source, options)?;
    io::stderr().write_all(log.as_bytes())?;
    // The device's limits are checked here.
    binary.executable(Settings::default())?;

    let product = match (emit, output) {
        (None, None) => return Ok(()),
        (None | Some(Emit::Binary), _) => binary.to_bytes().to_vec(),
        (Some(Emit::Ir), _) => binary.module().map(ToString::to_string).unwrap_or_default().into(),
    };
    match output {
        Some(path) => fs::write(path, product).map_err(|error| Error::File(path.clone(), error)),
        None => Ok(out.write_all(&product)?),
    }
}
