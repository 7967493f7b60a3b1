//! IR with what the compiler's passes and stages must make of it; see `tests/README.md`.

mod behaviour;
mod steps;

use std::path::Path;
use std::{env, fs};

use ferrocl_ir::text;
use libtest_mimic::{Arguments, Failed, Trial};

use self::steps::Program;

const DIVIDER: &str = "\n; gives\n\n";

fn main() -> std::io::Result<std::process::ExitCode> {
    let mut trials = Vec::new();
    for folder in ["opt", "spmd", "legalise", "cranelift", "wide"] {
        for entry in
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("passes").join(folder))?
        {
            let entry = entry?;
            if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".ir") {
                let trial = Trial::test(format!("{folder}/{name}"), move || check(&entry.path()));
                trials.push(trial.with_ignored_flag(!has_usual_output(folder)));
            }
        }
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

/// The back ends' output depends on the system's calling convention, and Cranelift's on the CPU.
fn has_usual_output(folder: &str) -> bool {
    match folder {
        "wide" => cfg!(unix),
        "cranelift" => cfg!(unix) && ferrocl_abi::target::Target::host().is_wide(),
        _ => true,
    }
}

fn check(path: &Path) -> Result<(), Failed> {
    let contents = fs::read_to_string(path)?;
    let (input, expected) = contents.split_once(DIVIDER).unwrap_or((&contents, ""));
    let header = |key: &str| input.lines().find_map(|line| line.strip_prefix(key));
    let mut program = Program::new(text::parse(input)?, header("; given ").unwrap_or(""))?;
    program.verify()?;
    let before = behaviour::of(&program)?;
    for step in header("; passes ").ok_or("no passes")?.split_whitespace() {
        program.apply(step)?;
        program.verify().map_err(|error| format!("after {step}: {error}\n{program}"))?;
        if behaviour::of(&program)? != before {
            return Err(format!("{step} changed the results:\n{program}").into());
        }
    }
    let output = program.to_string();
    if env::var_os("FERROCL_BLESS").is_some() {
        fs::write(path, [input, DIVIDER, &output].concat())?;
    } else if output != expected {
        return Err(format!("the output differs; FERROCL_BLESS=1 accepts it:\n{output}").into());
    }
    Ok(())
}
