//! Runs one kernel test on every back end, and judges the results.

mod backends;
mod blame;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod bochs;
mod checked;
mod guarded;
mod interpreted;
mod native;
mod peer;
pub mod process;
pub mod random;
mod script;
pub mod spirv;
mod values;

use std::path::Path;

use ferrocl_compile::Binary;
use libtest_mimic::Trial;

use backends::Backend;
use script::{Run, Script, Step};

const CHECK: &str = r#""-DCHECK(...)=((__VA_ARGS__) ? (void)0 : (void)printf(\"CHECK failed at line %d\n\", __LINE__))""#;

/// Why a test has failed.
#[derive(Debug)]
pub struct Failure {
    /// Whether it passed on the interpreter, so that the fault lies further on.
    pub is_disagreement: bool,
    pub report: String,
}

/// A test, ready to run.
struct Test<'a> {
    source: &'a [u8],
    script: Script,
    binary: Binary,
}

/// The contents of every buffer after each launch.
type History = Vec<Vec<Vec<u8>>>;

/// Runs a test in this process. `announce` is told of each back end before it starts.
fn run(path: &str, source: &[u8], announce: &dyn Fn(&str)) -> Result<(), Failure> {
    let invalid = |report| Failure { is_disagreement: false, report };
    let test = Test::build(path, source).map_err(invalid)?;
    let module = test.binary.module().ok_or_else(|| "the program is not linked".to_owned());
    let interpreter = module.and_then(|module| interpreted::Interpreted::new(&test, module));
    let oracle = interpreter.and_then(|mut backend| test.play(&mut backend, None));
    let oracle = oracle.map_err(|report| invalid(format!("[interpreter] {report}")))?;

    let mut problems: Vec<(String, String)> = Vec::new();
    for (name, start) in backends::all().into_iter().filter(|(name, _)| spirv::wants(path, name)) {
        announce(&name);
        let played = start(&test).and_then(|mut backend| test.play(&mut *backend, Some(&oracle)));
        let Err(problem) = played else { continue };
        match problems.iter_mut().find(|(_, known)| *known == problem) {
            Some((names, _)) => *names += &format!(", {name}"),
            None => problems.push((name, problem)),
        }
    }
    let mut report: String =
        problems.iter().map(|(names, what)| format!("[{names}] {what}\n")).collect();
    let mut failed = problems.iter().flat_map(|(names, _)| names.split(", "));
    report.extend(failed.find_map(|name| blame::blame(&test, &oracle, name)));
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    bochs::stop();
    if report.is_empty() { Ok(()) } else { Err(Failure { is_disagreement: true, report }) }
}

impl<'a> Test<'a> {
    fn build(path: &str, source: &'a [u8]) -> Result<Test<'a>, String> {
        let folder = Path::new(path).with_file_name(".");
        let mut script = Script::parse(&spirv::script_of(path, source), &folder)?;
        let binary = if let Some(bytes) = &script.program {
            Binary::from_bytes(bytes).map_err(|error| error.to_string())?
        } else if spirv::is_spirv(path) {
            spirv::build(path, source, CHECK, &script.options)?
        } else {
            let like_peer = if peer::name().is_some() { "-DPEER" } else { "" };
            let options =
                format!("{CHECK} {like_peer} -I\"{}\" {}", folder.display(), script.options);
            let built = ferrocl_compile::build_named(path, source, &options);
            built.map_err(|error| error.to_string())?.binary
        };
        let module = binary.module().ok_or("the program is not linked")?;
        ferrocl_ir::verify(module).map_err(|error| error.to_string())?;
        if script.steps.is_empty() {
            let kernels = module.functions.values().filter(|func| func.kernel.is_some());
            script.steps.extend(kernels.map(|kernel| Step::Run(Run::single(&kernel.name))));
        }
        if !script.steps.iter().any(|step| matches!(step, Step::Run(_))) {
            return Err("the test runs no kernel".to_owned());
        }
        Ok(Test { source, script, binary })
    }

    /// Carries out the script, and compares with what the oracle's run of it left.
    fn play(&self, backend: &mut dyn Backend, oracle: Option<&History>) -> Result<History, String> {
        let buffers = &self.script.buffers;
        let mut history = History::new();
        for step in &self.script.steps {
            match step {
                Step::Expect(index, expected) => {
                    buffers[*index].compare(&backend.read(*index)?, expected)?;
                }
                Step::Run(run) => {
                    let within = |problem| format!("kernel `{}`: {problem}", run.kernel);
                    let printed = backend.run(run).map_err(within)?;
                    printed.map_or(Ok(()), |text| compare_printed(run, &text)).map_err(within)?;
                    let state = (0..buffers.len()).map(|index| backend.read(index));
                    let state: Vec<_> = state.collect::<Result<_, _>>().map_err(within)?;
                    let known = oracle.into_iter().flat_map(|oracle| &oracle[history.len()]);
                    for ((buffer, ours), known) in buffers.iter().zip(&state).zip(known) {
                        buffer.compare_with_oracle(ours, known).map_err(within)?;
                    }
                    history.push(state);
                }
            }
        }
        Ok(history)
    }
}

fn compare_printed(run: &Run, printed: &[u8]) -> Result<(), String> {
    let text = String::from_utf8_lossy(printed);
    let mut lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let mut expected: Vec<&str> = run.prints.iter().map(String::as_str).collect();
    if run.range.global != [1; 3] {
        lines.sort_unstable();
        expected.sort_unstable();
    }
    if lines == expected {
        return Ok(());
    }
    let count = lines.len();
    lines.dedup();
    lines.truncate(40);
    Err(format!("printed {count} lines, where {expected:?} was expected:\n{}", lines.join("\n")))
}

/// Tests that the harness fails what it should.
pub fn own_tests() -> impl Iterator<Item = Trial> {
    const STORE: &str = "\nkernel void k(global float *p) { p[get_global_id(0)] = 1.0f; }";
    let cases = [
        ("check", "\nkernel void k(void) { CHECK(1); CHECK(2 < 1); }".to_owned(), "at line 2"),
        ("no_kernel", "int f(void) { return 1; }".to_owned(), "runs no kernel"),
        ("directive", "//! expcet x = 1".to_owned(), "line 1"),
        ("value", format!("//! buffer p float[2]\n//! run k(p)\n//! expect p = 1{STORE}"), "p[1]"),
        ("print", format!("//! buffer p float[1]\n//! run k(p)\n//! prints a{STORE}"), "0 lines"),
        ("bounds", format!("//! buffer p float[2]\n//! run k(p) global 3{STORE}"), "not inside"),
    ];
    cases.into_iter().map(|(name, source, reason)| {
        Trial::test(format!("harness/{name}"), move || {
            match process::run_apart("wrong.cl", source.as_bytes()) {
                Err(failure) if failure.report.contains(reason) => Ok(()),
                other => Err(format!("expected a failure with `{reason}`, got {other:?}").into()),
            }
        })
    })
}
