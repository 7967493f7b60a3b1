//! Sources with the build logs that they must get; see `tests/README.md`.

mod encodings;
mod limits;
mod mutations;
mod nvidia;

use std::path::Path;
use std::{env, fs, thread};

use clc_frontend::{Includes, NoIncludes, Options, Output};
use ferrocl_abi::features::Features;
use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> std::process::ExitCode {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/diagnostics");
    let logs = sources(&folder).into_iter().map(|(name, path)| {
        Trial::test(format!("logs/{name}"), move || check_log(&name, Path::new(&path)))
    });
    let others = encodings::trials()
        .chain(limits::trials())
        .chain(mutations::trials())
        .chain(nvidia::trials());
    libtest_mimic::run(&Arguments::from_args(), logs.chain(others).collect()).exit_code()
}

/// The names and paths of the `.cl` files in a folder.
fn sources(folder: &Path) -> Vec<(String, String)> {
    let entries = fs::read_dir(folder).expect("a readable folder");
    let paths = entries.map(|entry| entry.expect("an entry").path());
    let mut found: Vec<_> = (paths.filter(|path| path.extension().is_some_and(|e| e == "cl")))
        .filter_map(|path| {
            Some((path.file_name()?.to_str()?.to_owned(), path.to_str()?.to_owned()))
        })
        .collect();
    found.sort();
    found
}

fn check_log(name: &str, path: &Path) -> Result<(), Failed> {
    let source = fs::read_to_string(path)?;
    let header = |start| source.lines().find_map(|line| line.strip_prefix(start)).unwrap_or("");
    let features = header("//! without ").split(' ').fold(Features::ALL, Features::without);
    let options = Options::parse_for(header("//! options "), features)?;
    let files = [("header.h", "#error from a header\n")];
    let log = compile_with(source.as_bytes(), name, &options, &files).log;
    let expected = path.with_extension("log");
    if env::var_os("FERROCL_BLESS").is_some() {
        fs::write(&expected, &log)?;
    }
    if fs::read_to_string(&expected)?.replace("\r\n", "\n") != log {
        return Err(format!("the log has changed; FERROCL_BLESS=1 accepts it:\n{log}").into());
    }
    Ok(())
}

/// Files by path, or with `embedded:` before it by name.
struct Files<'a>(&'a [(&'a str, &'a str)]);

impl Includes for Files<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.0.iter().find(|file| file.0 == path).map(|file| file.1.into())
    }

    fn embedded(&self, name: &str) -> Option<Vec<u8>> {
        self.read(&format!("embedded:{name}"))
    }
}

fn compile(source: &[u8], name: &str, options: &str, files: &[(&str, &str)]) -> Output {
    compile_with(source, name, &Options::parse(options).expect("valid options"), files)
}

/// Compiles on half the stack that the driver allows. What compiles must be valid IR, and its
/// preprocessed form must give the same.
fn compile_with(source: &[u8], name: &str, options: &Options, files: &[(&str, &str)]) -> Output {
    let run = || {
        let output = clc_frontend::compile(source, name, options, &Files(files));
        assert_eq!(output.module.is_none(), output.log.lines().any(|l| l.starts_with("error")));
        if let Some(module) = &output.module {
            assert_eq!(ferrocl_ir::verify(module).map_err(|error| error.to_string()), Ok(()));
            let again = clc_frontend::compile(&output.preprocessed, name, options, &NoIncludes);
            assert!(again.module.is_some_and(|again| again.to_string() == module.to_string()));
        }
        output
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(128 << 20).spawn_scoped(scope, run);
        let panicked = |_| panic!("while compiling:\n{:.9000}", String::from_utf8_lossy(source));
        thread.expect("a thread").join().unwrap_or_else(panicked)
    })
}

/// Passes if the source is refused with a log that says `reason`.
fn refused(output: &Output, reason: &str) -> Result<(), Failed> {
    match output.module.is_none() && output.log.contains(reason) {
        true => Ok(()),
        false => {
            Err(format!("expected an error with \"{reason}\", but got:\n{}", output.log).into())
        }
    }
}
