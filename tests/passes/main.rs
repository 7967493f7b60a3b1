//! IR with what the optimiser's passes must make of it; see `tests/README.md`.

use std::path::Path;
use std::{env, fs};

use ferrocl_ir::interpret::{Argument, Grid, Interpreter};
use ferrocl_ir::{FuncId, Function, Id, Module, text, verify};
use ferrocl_opt::{self as opt, Facts};
use libtest_mimic::{Arguments, Failed, Trial};

const HEADER: &str = "; passes ";
const DIVIDER: &str = "\n; gives\n\n";

fn main() -> std::io::Result<std::process::ExitCode> {
    let mut trials = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("passes"))? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".ir") {
            trials.push(Trial::test(name, move || check(&entry.path())));
        }
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn check(path: &Path) -> Result<(), Failed> {
    let contents = fs::read_to_string(path)?;
    let (input, expected) = contents.split_once(DIVIDER).unwrap_or((&contents, ""));
    let passes = input.lines().find_map(|line| line.strip_prefix(HEADER)).ok_or("no passes")?;
    let mut module = text::parse(input)?;
    verify(&module)?;
    let before = behaviour(&module)?;
    for pass in passes.split_whitespace() {
        apply(pass, &mut module)?;
        verify(&module).map_err(|error| format!("after {pass}: {error}\n{module}"))?;
        if behaviour(&module)? != before {
            return Err(format!("{pass} changed the results:\n{module}").into());
        }
    }
    let output = module.to_string();
    if env::var_os("BLESS").is_some() {
        fs::write(path, [input, DIVIDER, &output].concat())?;
    } else if output != expected {
        return Err(format!("the output differs; BLESS=1 accepts it:\n{output}").into());
    }
    Ok(())
}

fn last_function(module: &Module) -> FuncId {
    FuncId::new(module.functions.len() - 1)
}

fn apply(pass: &str, module: &mut Module) -> Result<(), Failed> {
    if pass == "inline" {
        let inlined = opt::inline(&module.functions, last_function(module), |_, _| {});
        module.functions = inlined.map_err(|error| format!("{error:?}"))?;
        return Ok(());
    }
    let run: fn(&mut Function, &Facts) = match pass {
        "clean" => opt::clean,
        "dead" => |func, _| opt::remove_dead_code(func),
        "expand_copies" => |func, _| opt::expand_copies(func),
        "expand_switches" => |func, _| opt::expand_switches(func),
        "flatten" => |func, _| _ = opt::flatten(func),
        "forward" => opt::forward_memory,
        "hoist" => opt::hoist,
        "spaces" => |func, _| _ = opt::infer_spaces(func),
        "registers" => opt::keep_in_registers,
        "promote" => |func, _| _ = opt::promote_slots(func),
        "reducible" => |func, _| opt::make_reducible(func),
        "rotate" => |func, _| opt::rotate(func),
        "scalarise" => |func, _| opt::scalarise(func, |_| false),
        "simplify" => opt::simplify,
        "sink" => |func, _| opt::sink(func),
        "tidy" => |func, _| _ = opt::tidy(func),
        "unroll" => |func, _| _ = opt::unroll(func, 100),
        _ => return Err(format!("there is no pass `{pass}`").into()),
    };
    let facts = Facts { globals: Some(&module.globals), ..Facts::default() };
    module.functions.values_mut().for_each(|func| run(func, &facts));
    Ok(())
}

/// What the last function leaves in its buffer, for each of a few values of its `i32`.
fn behaviour(module: &Module) -> Result<Vec<u8>, Failed> {
    let contents: Vec<u8> = (0..=u8::MAX).collect();
    let grid = Grid { dims: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
    let mut interpreter = Interpreter::new(module)?;
    interpreter.steps = 1_000_000;
    let mut results = Vec::new();
    for number in [0, 1, 2, 5, 9, -1, -7, i32::MIN] {
        let buffer = interpreter.allocate(&contents)?;
        let args = [Argument::Address(buffer), Argument::Bytes(number.to_le_bytes().to_vec())];
        interpreter.run(last_function(module), &grid, &args)?;
        results.extend_from_slice(interpreter.read(buffer, contents.len() as u64)?);
    }
    Ok(results)
}
