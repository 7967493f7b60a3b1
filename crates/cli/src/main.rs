//! The `ferrocl` command: a demonstration of the driver, and its compiler offline.
//!
//! It reaches the driver as any program does, through the C API of the shared library.

mod compile;
mod demo;
mod driver;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use ferrocl_compile::BuildError;

/// An OpenCL driver for CPUs.
#[derive(Parser)]
#[command(name = "ferrocl", version)]
enum Command {
    /// Run a kernel on the driver library beside this program, check it and time it
    Demo,
    /// Build an OpenCL C file, and show its errors and warnings
    Compile(compile::Arguments),
}

/// Why a command has failed.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("error: {0}")]
    Launch(#[from] ferrocl_compile::LaunchError),
    #[error("error: {0}: {1}")]
    File(PathBuf, io::Error),
    #[error("error: {0}")]
    Output(#[from] io::Error),
    #[error("{}", .0.log().trim_end())]
    Build(#[from] BuildError),
    #[error("error: cannot load {0} ({1}); `cargo build --release` puts it there")]
    Load(PathBuf, libloading::Error),
    #[error("error: {0} failed with OpenCL error {1}")]
    Call(&'static str, i32),
    #[error("error: {0} results differ from those computed on the host")]
    WrongResults(usize),
}

fn main() -> ExitCode {
    let out = &mut io::stdout().lock();
    let outcome = match Command::parse() {
        Command::Demo => demo::run(out),
        Command::Compile(arguments) => compile::run(&arguments, out),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            // Nobody is left to tell if this fails too.
            let _ = writeln!(io::stderr(), "{error}");
            ExitCode::FAILURE
        }
    }
}
