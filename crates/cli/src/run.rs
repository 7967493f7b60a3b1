//! `ferrocl run`

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use clap::ValueHint;
use clap::builder::NonEmptyStringValueParser;
use ferrocl_check::Kinds;
use ferrocl_runtime::Profile;

use crate::{Error, library, sycl, system};

const REPORT: &str = "FERROCL_REPORT";

#[derive(clap::Args)]
pub struct Arguments {
    /// Hide the other vendors
    #[arg(long)]
    only: bool,
    /// Look for faults in kernels and calls, and fail if there is a report
    ///
    /// KINDS is a list as for FERROCL_CHECK, such as `bounds,barrier` or `-race,-leak`.
    #[arg(long, value_name = "KINDS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "1", value_parser = kinds)]
    check: Option<String>,
    /// Append the reports to a file, as lines of JSON
    #[arg(long, value_name = "FILE", requires = "check")]
    report: Option<PathBuf>,
    /// Behave like another device: `gpu`, `minimal`, or a TOML file
    ///
    /// Each use adds a platform. A `+` joins the devices of one platform, as in `gpu+minimal`.
    #[arg(long, value_name = "PROFILE", value_parser = NonEmptyStringValueParser::new())]
    profile: Vec<String>,
    /// Run work-groups and independent commands in an order that this number decides
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    program: Vec<OsString>,
}

fn kinds(list: &str) -> Result<String, String> {
    match list.parse::<Kinds>().map_err(|error| error.to_string())?.any() {
        true => Ok(list.to_owned()),
        false => Err("it leaves nothing to check".to_owned()),
    }
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let mut command = Command::new(&arguments.program[0]);
    command.args(&arguments.program[1..]);
    system::reveal(&library::unpack()?, arguments.only, &mut command)?;
    sycl::reveal(&mut command);
    if !arguments.profile.is_empty() {
        // The program may change its folder before it opens the driver.
        command.env("FERROCL_PROFILE", Profile::anchor_list(&arguments.profile.join(","))?);
    }
    if let Some(seed) = arguments.seed {
        command.env("FERROCL_SEED", seed.to_string());
    }
    match &arguments.check {
        Some(kinds) => checked(command.env("FERROCL_CHECK", kinds), arguments.report.as_deref()),
        None => system::hand_over(&mut command).map_err(|error| not_started(&command, error)),
    }
}

/// Reports are counted in their file, which all the program's processes write to.
fn checked(command: &mut Command, report: Option<&Path>) -> Result<ExitCode, Error> {
    let scratch = tempfile::tempdir_in(system::private_folder()?)?;
    let inherited = env::var_os(REPORT).filter(|path| !path.is_empty()).map(PathBuf::from);
    let path = report.map(Path::to_owned).or(inherited);
    let path = path::absolute(path.unwrap_or_else(|| scratch.path().join("reports")))?;
    let failed = |error| Error::File(path.clone(), error);
    // If the driver could not write there, a faulty program would pass.
    let mut file =
        File::options().read(true).append(true).create(true).open(&path).map_err(failed)?;
    if !fs::metadata(&path).map_err(failed)?.is_file() {
        return Err(failed(io::Error::other("reports can be counted only in a regular file")));
    }
    file.seek(SeekFrom::End(0)).map_err(failed)?;

    let status = system::supervise(command.env(REPORT, &path));
    let status = status.map_err(|error| not_started(command, error))?;
    let count = BufReader::new(file).split(b'\n').map_while(Result::ok).count();
    if count > 0 {
        // The exit status must tell, even if standard error is closed.
        let _ =
            writeln!(io::stderr(), "ferrocl: {count} report{}", if count > 1 { "s" } else { "" });
    }
    Ok(if status == 0 && count > 0 { ExitCode::FAILURE } else { status.into() })
}

fn not_started(command: &Command, error: io::Error) -> Error {
    Error::Start(command.get_program().to_owned(), error)
}
