//! Gives each test a process, so that wrong machine code fails one test and not the whole run.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use super::Failure;

/// Far beyond what any test needs, on any machine; it only ends endless loops.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Set for a child, which then takes the source from its input.
const PIPED: &str = "FERROCL_TEST_PIPED";

const PROGRESS: &str = "running on ";
const INVALID: u8 = 2;

/// The `--run` command.
pub fn run_here(path: &str) -> ExitCode {
    let mut source = Vec::new();
    let read = match env::var_os(PIPED) {
        Some(_) => io::stdin().read_to_end(&mut source),
        None => fs::File::open(super::spirv::file_of(path))
            .and_then(|mut file| file.read_to_end(&mut source)),
    };
    read.expect("readable source");
    run_all_here(path, [source])
}

/// Runs tests until one fails.
pub fn run_all_here(path: &str, sources: impl IntoIterator<Item: AsRef<[u8]>>) -> ExitCode {
    let announce = |backend: &str| eprintln!("{PROGRESS}{backend}");
    match sources.into_iter().try_for_each(|it| super::run(path, it.as_ref(), &announce)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("{}", failure.report);
            ExitCode::from(if failure.is_disagreement { 1 } else { INVALID })
        }
    }
}

/// Runs a test in a child process.
pub fn run_apart(path: &str, source: &[u8]) -> Result<(), Failure> {
    run_child(&["--run", path], source, &[PIPED])
}

/// The same, without looking for the pass that is at fault.
pub fn run_briefly(path: &str, source: &[u8]) -> Result<(), Failure> {
    run_child(&["--run", path], source, &[PIPED, super::blame::UNWANTED])
}

/// Runs generated kernels in one child process.
pub fn run_together(seeds: Range<u64>) -> Result<(), Failure> {
    let [first, end] = [seeds.start, seeds.end].map(|seed| seed.to_string());
    run_child(&["--together", &first, &end], b"", &[])
}

fn run_child(args: &[&str], source: &[u8], switches: &[&str]) -> Result<(), Failure> {
    let runner = env::var("FERROCL_TEST_RUNNER").unwrap_or_default();
    let own = env::current_exe().expect("this program's path").into_os_string();
    let mut words = runner.split_whitespace().map(Into::into).chain([own]);
    let mut command = Command::new(words.next().expect("a program"));
    command.args(words);
    command.args(args).envs(switches.iter().map(|name| (name, "1")));
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("a child");
    child.stdin.take().expect("a pipe").write_all(source).expect("a child that reads");

    let mut pipe = child.stderr.take().expect("a pipe");
    let (sender, closed) = mpsc::channel::<()>();
    let reader = thread::spawn(move || {
        let (_sender, mut output) = (sender, Vec::new());
        pipe.read_to_end(&mut output).map(|_| String::from_utf8_lossy(&output).into_owned())
    });
    let limit = if super::backends::is_emulated() { 10 * TIME_LIMIT } else { TIME_LIMIT };
    let late = closed.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout);
    if late {
        child.kill().expect("a child that can be ended");
    }
    let status = child.wait().expect("an exit status");
    let output = reader.join().expect("no panic").expect("readable output");
    if status.success() {
        return Ok(());
    }

    let backend = output.lines().rev().find_map(|line| line.strip_prefix(PROGRESS));
    let mut report: Vec<&str> = output.lines().filter(|line| !line.starts_with(PROGRESS)).collect();
    let cause = if late { "ran out of time".to_owned() } else { status.to_string() };
    let ending = format!("[{}] {cause}", backend.unwrap_or("build"));
    if status.code().is_none() {
        report.push(&ending);
    }
    Err(Failure { is_disagreement: backend.is_some(), report: report.join("\n") })
}
