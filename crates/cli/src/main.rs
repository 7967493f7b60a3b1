//! The `ferrocl` command: it installs the driver, runs programs on it, finds out why a loader does
//! not see it, and offers its compiler offline.
//!
//! It carries the driver library inside itself, and reaches it as any program does, through the C
//! API. It never changes another vendor's files. All that differs between systems is in `system`.

mod compile;
mod demo;
mod doctor;
mod driver;
mod files;
mod findings;
mod install;
mod library;
mod manual;
mod matrix;
mod profile;
mod run;
mod sycl;
mod system;
mod verify;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use ferrocl_compile::BuildError;

/// An OpenCL driver for CPUs.
#[derive(Parser)]
#[command(name = "ferrocl", version)]
enum Command {
    /// Install the driver, and register it as an OpenCL vendor
    Install(install::Arguments),
    /// Remove what `install` has put in place
    Uninstall(install::Arguments),
    /// Run a program that sees FerroCL, with nothing installed
    Run(run::Arguments),
    /// Show the loader, its vendors and their platforms, and try a kernel on FerroCL
    Doctor(doctor::Arguments),
    /// Run a kernel on the driver, check it and time it; no loader is needed
    Demo,
    /// Build an OpenCL C file, and show its errors and warnings
    Compile(compile::Arguments),
    /// Write a profile of a device of this machine, or of one that `clinfo --json` describes
    Profile(profile::Arguments),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man(manual::Arguments),
    #[command(hide = true, subcommand)]
    Probe(doctor::Probe),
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
    #[error("error: {0}")]
    Driver(#[from] driver::Error),
    #[error("error: {0}")]
    Profile(#[from] ferrocl_runtime::ProfileError),
    #[error("error: {0}")]
    Describe(#[from] profile::Refusal),
    #[error("error: assembly for that target needs a `ferrocl` that is built for its architecture")]
    ForeignTarget,
    #[error("error: several seeds need --matrix")]
    SeveralSeeds,
    #[error("error: {0} results differ from those computed on the host")]
    WrongResults(usize),
    #[error("error: you have no right to change {0}\n{advice}", advice = system::RIGHTS_ADVICE)]
    Rights(PathBuf),
    #[cfg(unix)]
    #[error("error: {0} belongs to a package of FerroCL; use the package manager to change it")]
    Packaged(PathBuf),
    #[error("error: loaders cannot read the path {0:?}")]
    UnreadablePath(PathBuf),
    #[error("error: cannot run {name}: {1}", name = .0.display())]
    Start(OsString, io::Error),
    #[cfg(windows)]
    #[error("error: the loader of Windows cannot hide other vendors, so --only is not possible")]
    CannotHide,
}

impl Error {
    fn exit_code(&self) -> ExitCode {
        match self {
            // As from a shell.
            Error::Start(_, error) if error.kind() == io::ErrorKind::NotFound => 127.into(),
            Error::Start(..) => 126.into(),
            _ => ExitCode::FAILURE,
        }
    }
}

fn main() -> ExitCode {
    let out = &mut io::stdout().lock();
    let done = |outcome: Result<(), Error>| outcome.map(|()| ExitCode::SUCCESS);
    let outcome = match Command::parse() {
        Command::Install(arguments) => done(install::install(&arguments, out)),
        Command::Uninstall(arguments) => done(install::uninstall(&arguments, out)),
        Command::Run(arguments) => run::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments, out),
        Command::Demo => done(demo::run(out)),
        Command::Compile(arguments) => done(compile::run(&arguments, out)),
        Command::Profile(arguments) => done(profile::run(&arguments, out)),
        Command::Completions { shell } => done(manual::completions(shell, out)),
        Command::Man(arguments) => done(manual::pages(&arguments, out)),
        Command::Probe(probe) => done(probe.answer(out)),
    };
    match outcome {
        Ok(code) => code,
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            // Nobody is left to tell if this fails too.
            let _ = writeln!(io::stderr(), "{error}");
            error.exit_code()
        }
    }
}
