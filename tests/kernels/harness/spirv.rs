//! Kernel tests by way of SPIR-V: assembly, and OpenCL C that Clang compiles.
//!
//! Such a test's path ends in `.spvasm`, or has Clang's level after it: `flow/goto.cl@O2`.

#[path = "../../spirv/tools.rs"]
mod tools;

use std::path::Path;
use std::{env, fs};

use ferrocl_compile::{Binary, Input};
use libtest_mimic::{Failed, Trial};

use super::process;

/// The tests that also run from SPIR-V, apart from those in `spirv/`, with Clang's levels for them.
/// Many others are more than this release of the translator can write.
const COMPILED: &[(&str, &[&str])] = &[
    ("builtins/async_copy", &["O2"]),
    ("builtins/convert", &["O0"]),
    ("builtins/exact_math", &["O0"]),
    ("builtins/generic_pointers", &["O0"]),
    ("builtins/geometric", &["O0"]),
    ("builtins/image_colours", &["O0"]),
    ("builtins/image_formats", &["O2"]),
    ("builtins/image_samplers", &["O2"]),
    ("builtins/integer", &["O0"]),
    ("builtins/load_store", &["O0"]),
    ("builtins/printf", &["O0"]),
    ("builtins/relational", &["O0"]),
    ("flow/barrier_helpers", &["O2"]),
    ("flow/bounded_rows", &["O2"]),
    ("flow/calls", &["O2"]),
    ("flow/goto", &["O2"]),
    ("flow/lock", &["O2"]),
    ("flow/switch", &["O0", "O2"]),
    ("groups/arithmetic", &["O0"]),
    ("groups/ballots", &["O0", "O2"]),
    ("groups/divergence", &["O0"]),
    ("groups/group_pipes", &["O0"]),
    ("groups/pipes", &["O0"]),
    ("groups/queries", &["O0"]),
    ("groups/work_group", &["O0"]),
    ("language/structs", &["O0"]),
    ("memory/atomics", &["O2"]),
    ("memory/structs", &["O0"]),
    ("memory/vectors", &["O2"]),
];

/// The back ends get the same kind of IR as from source, so one of them will do.
const BACKEND: &str = "default";

pub fn trials(root: &Path) -> Vec<Trial> {
    let own = fs::read_dir(root.join("spirv")).expect("a readable folder");
    let own = own.map(|entry| format!("spirv/{}", entry.expect("an entry").file_name().display()));
    let mut paths: Vec<String> = own
        .flat_map(|path| match path.ends_with(".cl") {
            true => vec![format!("{path}@O0"), format!("{path}@O2")],
            false => vec![path],
        })
        .collect();
    paths.sort();
    for (name, levels) in COMPILED {
        paths.extend(levels.iter().map(|level| format!("{name}.cl@{level}")));
    }
    let trial = |path: String| {
        let name = format!("spirv/{}", path.trim_start_matches("spirv/").replace(".cl@", "@"));
        let path = root.join(path).to_string_lossy().into_owned();
        Trial::test(name, move || {
            process::run_apart(&path, &fs::read(file_of(&path))?)
                .map_err(|failure| Failed::from(failure.report))
        })
    };
    let folder = root.join("spirv");
    paths
        .into_iter()
        .map(trial)
        .chain([Trial::test("spirv/damaged", move || damage(&folder))])
        .collect()
}

/// Changes single words of the assembled tests. Each result must be a program or a plain error.
fn damage(folder: &Path) -> Result<(), Failed> {
    for name in ["aggregates", "constants", "extensions"] {
        let module = tools::assemble(&fs::read(folder.join(name).with_extension("spvasm"))?)?;
        for (word, step) in (0..module.len() / 4).zip([1, 2, 3, 0x80, 0xff].into_iter().cycle()) {
            let mut damaged = module.clone();
            damaged[4 * word] = damaged[4 * word].wrapping_add(step);
            let built = Input::of_file("damaged.spv", &damaged).build("", Default::default());
            if let Some(error) =
                built.err().filter(|error| error.log().contains("internal compiler"))
            {
                return Err(format!("{name}, with {step} added to word {word}: {error}").into());
            }
        }
    }
    Ok(())
}

fn level_of(path: &str) -> Option<&str> {
    path.rsplit_once(".cl@").map(|(_, level)| level)
}

/// The file of a test.
pub fn file_of(path: &str) -> &str {
    level_of(path).map_or(path, |level| &path[..path.len() - level.len() - 1])
}

pub fn is_spirv(path: &str) -> bool {
    path.ends_with(".spvasm") || level_of(path).is_some()
}

/// Whether a test is to run on this back end.
pub fn wants(path: &str, backend: &str) -> bool {
    !is_spirv(path) || backend == BACKEND || env::var_os("FERROCL_TEST_BACKEND").is_some()
}

/// In assembly, the lines of the script are comments that start with `;!`.
pub fn script_of(path: &str, source: &[u8]) -> String {
    let text = String::from_utf8_lossy(source);
    if path.ends_with(".spvasm") { text.replace(";!", "//!") } else { text.into_owned() }
}

/// Builds a test. `check` is the option that defines its macro, quoted as for the driver.
pub fn build(path: &str, source: &[u8], check: &str, options: &str) -> Result<Binary, String> {
    let module = match level_of(path) {
        None => tools::assemble(source)?,
        Some(level) => {
            let check = check.trim_matches('"').replace("\\\"", "\"");
            let folder = format!("-I{}", Path::new(path).with_file_name(".").display());
            let level = format!("-{level}");
            let fixed = ["-cl-std=CL1.2", &level, &check, &folder];
            tools::compile(
                source,
                &fixed.into_iter().chain(options.split_whitespace()).collect::<Vec<_>>(),
            )?
        }
    };
    let built = Input::of_file(path, &module).build(options, Default::default());
    built.map(|built| built.binary).map_err(|error| error.to_string())
}
