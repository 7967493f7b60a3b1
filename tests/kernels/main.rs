//! Kernels with the results that they must give; see `tests/README.md`.

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "it is a command-line program")]

mod generator;
mod harness;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use harness::process;
use libtest_mimic::{Arguments, Failed, Trial};

/// The generated kernels that every run of the tests includes.
const QUICK_SEEDS: std::ops::Range<u64> = 0..240;

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    let read = |path| fs::read_to_string(path).expect("a readable file");
    let seed = |text: &str| text.parse::<u64>().expect("a seed");
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--run", path] => return process::run_here(path),
        ["--together", first, end] => {
            let sources = (seed(first)..seed(end)).map(generator::generate);
            return process::run_all_here("generated.cl", sources);
        }
        ["--generate", number] => print!("{}", generator::generate(seed(number))),
        ["--reduce", path] => print!("{}", generator::reduce(path, &read(path))),
        ["--search", first, end] => return search(seed(first)..seed(end)),
        _ => return libtest_mimic::run(&Arguments::from_args(), trials()).exit_code(),
    }
    ExitCode::SUCCESS
}

fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let verdict = |path: &str, source: &[u8]| {
        process::run_apart(path, source).map_err(|failure| Failed::from(failure.report))
    };
    let files = sources(&root).into_iter().map(|path| {
        let name = path.strip_prefix(&root).unwrap_or(&path).with_extension("");
        let name = name.to_string_lossy().replace('\\', "/");
        Trial::test(name, move || verdict(&path.to_string_lossy(), &fs::read(&path)?))
    });
    let generated = QUICK_SEEDS.map(|seed| {
        let run = move || verdict("generated.cl", generator::generate(seed).as_bytes());
        Trial::test(format!("generated/{seed}"), run)
    });
    harness::own_tests()
        .chain(files)
        .chain(harness::spirv::trials(&root))
        .chain(generated)
        .collect()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("a readable folder");
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.expect("an entry").path()).collect();
    paths.sort();
    let found = paths.into_iter().flat_map(|p| if p.is_dir() { sources(&p) } else { vec![p] });
    found.filter(|path| path.extension().is_some_and(|extension| extension == "cl")).collect()
}

/// Runs generated kernels, and names those that fail.
fn search(seeds: std::ops::Range<u64>) -> ExitCode {
    /// So many share a process, unless one of them fails.
    const BATCH: u64 = 25;
    let mut failures = 0;
    for first in seeds.clone().step_by(BATCH as usize) {
        let batch = first..seeds.end.min(first + BATCH);
        let Err(together) = process::run_together(batch.clone()) else { continue };
        let before = failures;
        for seed in batch.clone() {
            if let Err(failure) =
                process::run_apart("generated.cl", generator::generate(seed).as_bytes())
            {
                println!("seed {seed}: {}", failure.report.trim_end());
                failures += 1;
            }
        }
        if failures == before {
            println!("seeds {batch:?}, but none alone: {}", together.report.trim_end());
            failures += 1;
        }
    }
    println!("{failures} of {} kernels failed", seeds.count());
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
