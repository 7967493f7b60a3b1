//! `ferrocl run`

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{self, PathBuf};
use std::process::{Command, ExitCode};

use clap::ValueHint;
use clap::builder::NonEmptyStringValueParser;
use ferrocl_check::Kinds;
use ferrocl_runtime::{Profile, read_suppressions};

use crate::findings::Findings;
use crate::verify::Log;
use crate::{Error, library, matrix, sycl, system};

const SEED: &str = "FERROCL_SEED";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("reporting").args(["check", "verify"]).multiple(true))]
pub struct Arguments {
    /// Hide the other vendors
    #[arg(long)]
    only: bool,
    /// Look for faults in kernels and calls, and fail if there is a report or no launch
    ///
    /// KINDS is a list as for FERROCL_CHECK, such as `bounds,barrier` or `-race,-leak`.
    #[arg(long, value_name = "KINDS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "1", value_parser = kinds)]
    check: Option<String>,
    /// Compare each launch with plain code, and fail if the optimised code gives other results
    ///
    /// A difference is the driver's fault. It is saved as a test in the folder `ferrocl-verify`.
    #[arg(long)]
    verify: bool,
    /// Append the reports to a file, as lines of JSON
    #[arg(long, value_name = "FILE", requires = "reporting")]
    report: Option<PathBuf>,
    /// Drop the reports that this TOML file accepts
    #[arg(long, value_name = "FILE", requires = "check")]
    suppress: Option<PathBuf>,
    /// Add to that file what accepts this run's reports
    #[arg(long, requires = "suppress", conflicts_with = "matrix")]
    accept: bool,
    /// Raise SIGTRAP at a report, where a debugger stops
    #[arg(long, requires = "reporting")]
    stop: bool,
    /// Behave like another device: `gpu`, `nvidia`, `minimal`, or a TOML file
    ///
    /// Each use adds a platform. A `+` joins the devices of one platform, as in `gpu+minimal`.
    #[arg(long, value_name = "PROFILE", value_parser = NonEmptyStringValueParser::new())]
    profile: Vec<String>,
    /// Run work-groups and independent commands in an order that this number decides
    ///
    /// With --matrix it is a list, such as `none,1..5`. A range includes both its ends.
    #[arg(long, value_name = "N", value_parser = seeds)]
    seed: Vec<Seeds>,
    /// Run the program once for each profile and each seed, and end with a table of the results
    ///
    /// Each use of --profile is then a run of its own. With none, they are `cpu`, `gpu` and `nvidia`.
    #[arg(long)]
    matrix: bool,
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

/// A list such as `1,5..8,none`.
fn seeds(list: &str) -> Result<Seeds, String> {
    const MOST: usize = 10_000;
    let number =
        |text: &str| text.trim().parse::<u64>().map_err(|error| format!("`{text}`: {error}"));
    let mut seeds = Vec::new();
    for item in list.split(',') {
        if item.trim() == "none" {
            seeds.push(None);
            continue;
        }
        let (first, last) = item.split_once("..").unwrap_or((item, item));
        let range = number(first)?..=number(last)?;
        if range.is_empty() {
            return Err(format!("`{item}` is an empty range"));
        }
        seeds.extend(range.take(MOST + 1).map(Some));
        if seeds.len() > MOST {
            return Err(format!("there are over {MOST} seeds"));
        }
    }
    Ok(Seeds(seeds))
}

#[derive(Clone)]
struct Seeds(Vec<Option<u64>>);

impl Arguments {
    fn has_reports(&self) -> bool {
        self.check.is_some() || self.verify
    }

    fn is_unchecked(&self, findings: &Findings) -> bool {
        self.check.is_some() && findings.launches == 0
    }
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let seeds: Vec<_> = arguments.seed.iter().flat_map(|seeds| &seeds.0).copied().collect();
    let mut accepting = None;
    if let Some(path) = &arguments.suppress {
        let failed = |error| Error::File(path.clone(), error);
        if arguments.accept {
            accepting = Some(File::options().append(true).create(true).open(path).map_err(failed)?);
        }
        read_suppressions(path).map_err(|words| failed(io::Error::other(words)))?;
    }
    let log = arguments.verify.then(Log::new).transpose()?;
    let status = match arguments.matrix {
        true => run_matrix(arguments, &seeds, log.as_ref()),
        false => run_once(arguments, &seeds, log.as_ref(), accepting),
    }?;
    if let Some(log) = log {
        say(&log.summary()?);
    }
    Ok(status)
}

/// The exit status must tell, even if standard error is closed.
fn say(text: &str) {
    _ = writeln!(io::stderr(), "ferrocl: {text}");
}

fn run_once(
    arguments: &Arguments,
    seeds: &[Option<u64>],
    log: Option<&Log>,
    accepting: Option<File>,
) -> Result<ExitCode, Error> {
    if seeds.len() > 1 {
        return Err(Error::SeveralSeeds);
    }
    let (profiles, seed) = (arguments.profile.join(","), seeds.first().copied());
    let mut command = command(arguments, &profiles, seed, log)?;
    if !arguments.has_reports() {
        return system::hand_over(&mut command).map_err(|error| not_started(&command, error));
    }
    let start = |it: &mut Command| system::supervise(it).map_err(|error| not_started(it, error));
    let (status, findings) = Findings::of(&mut command, arguments.report.as_deref(), start)?;
    if findings.count() > 0 {
        say("these are the reports of the whole run:");
        findings.texts().for_each(|text| _ = writeln!(io::stderr(), "{text}"));
    }
    if arguments.check.is_some() {
        say(&findings.summary());
    }
    let mut has_failed = findings.count() > 0;
    if let Some(mut file) = accepting {
        file.write_all(findings.suppressions().as_bytes())?;
        has_failed = false;
    }
    if arguments.is_unchecked(&findings) {
        say("no kernel ran on FerroCL; if the program chose another platform, add --only");
        has_failed = true;
    }
    Ok(if status == 0 && has_failed { ExitCode::FAILURE } else { status.into() })
}

fn run_matrix(
    arguments: &Arguments,
    seeds: &[Option<u64>],
    log: Option<&Log>,
) -> Result<ExitCode, Error> {
    let usual = ["cpu", "gpu", "nvidia"].map(str::to_owned);
    let profiles = if arguments.profile.is_empty() { &usual[..] } else { &arguments.profile };
    // A misspelt profile must not wait for the runs before it.
    profiles.iter().try_for_each(|list| Profile::anchor_list(list).map(drop))?;
    let has_passed =
        matrix::run(profiles, if seeds.is_empty() { &[None] } else { seeds }, |profile, seed| {
            let mut command = command(arguments, profile, Some(seed), log)?;
            let start = |it: &mut Command| it.status().map_err(|error| not_started(it, error));
            if !arguments.has_reports() {
                let status = start(&mut command)?;
                return Ok(matrix::Outcome { status, reports: 0, is_unchecked: false });
            }
            let (status, findings) =
                Findings::of(&mut command, arguments.report.as_deref(), start)?;
            let (reports, is_unchecked) = (findings.count(), arguments.is_unchecked(&findings));
            Ok::<_, Error>(matrix::Outcome { status, reports, is_unchecked })
        })?;
    Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The program with its settings. With no `profiles` or `seed`, the environment's hold.
fn command(
    arguments: &Arguments,
    profiles: &str,
    seed: Option<Option<u64>>,
    log: Option<&Log>,
) -> Result<Command, Error> {
    let mut command = Command::new(&arguments.program[0]);
    command.args(&arguments.program[1..]);
    system::reveal(&library::unpack()?, arguments.only, &mut command)?;
    sycl::reveal(&mut command);
    if !profiles.is_empty() {
        // The program may change its folder before it opens the driver.
        command.env("FERROCL_PROFILE", Profile::anchor_list(profiles)?);
    }
    match seed {
        Some(Some(seed)) => command.env(SEED, seed.to_string()),
        Some(None) => command.env_remove(SEED),
        None => &mut command,
    };
    command.envs(arguments.check.iter().map(|kinds| ("FERROCL_CHECK", kinds)));
    if let Some(path) = &arguments.suppress {
        command.env("FERROCL_SUPPRESS", path::absolute(path)?);
    }
    command.envs(arguments.stop.then_some(("FERROCL_STOP", "1")));
    log.inspect(|log| log.attach(&mut command));
    Ok(command)
}

fn not_started(command: &Command, error: io::Error) -> Error {
    Error::Start(command.get_program().to_owned(), error)
}
