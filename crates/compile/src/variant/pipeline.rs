//! The passes from a linked kernel to machine code, in order.

use std::array;

use ferrocl_codegen::{Object, cranelift, legalise};
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{FuncId, Function, Id, Module, Op, Table};
use ferrocl_opt::{self as opt, Facts};
use ferrocl_spmd::{self as spmd, Lanes, Plan};

use super::key::Key;
use super::specialise::{resolve_mul_add, specialise_arguments};
use crate::{Backend, Kernel};

type Functions = Table<FuncId, Function>;

/// A variant before it is loaded; see [`super::Variant`] for the fields.
pub(super) struct Made {
    pub(super) object: Object,
    pub(super) fixed_scratch: u64,
    pub(super) frame_size: u64,
    pub(super) frame_per: Option<u16>,
    pub(super) steps: Option<u64>,
}

pub(super) fn is_available(backend: Backend) -> bool {
    backend == Backend::Cranelift || ferrocl_wide::is_supported()
}

pub(super) fn compile(kernel: &Kernel, key: &Key) -> Result<Made, String> {
    let (program, module) = (&kernel.program, &kernel.program.module);
    let check = |pass: &str, functions: &Functions| {
        if std::env::var_os("DUMP").is_some_and(|d| d == pass || d == "all") {
            for f in functions.values() {
                eprintln!("; after {pass}\n{f}");
            }
        } // TEMPORARY
        if program.settings.verify {
            let (functions, globals, files) =
                (functions.clone(), module.globals.clone(), module.files.clone());
            let module = Module { functions, globals, files };
            for func in module.functions.values() {
                if let Err(error) = ferrocl_ir::verify_function(&module, func) {
                    panic!("after {pass}: {error}");
                }
            }
        }
    };
    let known = |dim: usize| key.class.flat[dim].then_some(1).or(key.assumed.local_size[dim]);
    let facts = Facts {
        globals: Some(&module.globals),
        small: key.class.small,
        local_size: array::from_fn(|dim| known(dim).map(u64::from)),
        ..Facts::default()
    };

    let has_fma = cranelift::has_fma();
    let improve = |func: &mut Function, is_kernel: bool| {
        resolve_mul_add(func, has_fma);
        if is_kernel {
            specialise_arguments(func, key);
        }
        simplify_structure(func, &facts, key.hot);
    };
    let too_large =
        |opt::TooLarge| "inlining the functions that reach a barrier gives too much code";
    let mut functions = opt::inline(&module.functions, kernel.id, improve).map_err(too_large)?;
    check("inline", &functions);

    let root = FuncId::new(functions.len() - 1);
    // Work-groups of four fill only half a wide register.
    let is_wide =
        key.backend == Backend::Wide && program.settings.width.unwrap_or(key.class.widest) != 4;
    let target = if is_wide { ferrocl_wide::TARGET } else { cranelift::TARGET };
    let register_lanes = target.register_bytes / 4;
    let mut lanes = Lanes { width: 1, dim: key.class.dim, ragged: false, native: None };
    let forced = program.settings.width;
    if forced == Some(1)
        || (forced.is_none() && spmd::prefers_own_vectors(&functions[root], register_lanes))
    {
        lanes.native = Some(register_lanes);
    }
    for id in functions.ids() {
        let facts = Facts { distinct_params: id == root && key.assumed.distinct, ..facts };
        optimise(&mut functions[id], &facts, lanes);
    }
    check("optimise", &functions);
    let steps = longest_run(&functions[root]);

    if lanes.native.is_none() && !spmd::may_spin(&functions) {
        lanes.width = forced.unwrap_or_else(|| match key.hot {
            _ if key.class.widest < 4 => 1,
            false => register_lanes,
            // Narrower vectors that are all full beat wider ones with a ragged end.
            true => spmd::best_width(&functions[root], lanes.dim, register_lanes)
                .min(key.class.multiple.max(register_lanes)),
        });
        if let Ok(w) = std::env::var("W") {
            lanes.width = w.parse().unwrap();
        }
    }
    lanes.ragged = key.class.multiple < lanes.width;
    let plan = Plan {
        lanes,
        facts,
        globals: &module.globals,
        constant_offsets: &program.constants.offsets,
    };
    let mut vectorised = spmd::vectorise(functions, &plan, check);

    let functions = &mut vectorised.functions;
    for func in functions.values_mut() {
        opt::clean(func, &facts);
        if key.hot {
            speculate(func, &facts);
        }
    }
    check("speculate", functions);
    for func in functions.values_mut() {
        legalise(func, target);
    }
    check("legalise", functions);
    let facts = Facts { legal: true, ..Facts::default() };
    for func in functions.values_mut() {
        opt::clean(func, &facts);
        opt::hoist(func, &facts);
        opt::sink(func);
        opt::tidy(func);
    }
    check("schedule", functions);

    let mut text = String::new();
    let dump = std::env::var("DUMP").is_ok_and(|d| d == "asm");
    let object = if is_wide {
        ferrocl_wide::compile(functions, dump.then_some(&mut text))
    } else {
        cranelift::compile(functions, None)
    };
    if dump {
        eprintln!("{lanes:?} {key:?}\n{text}");
    }
    Ok(Made {
        object: object.map_err(|error| error.to_string())?,
        fixed_scratch: vectorised.fixed_scratch,
        frame_size: vectorised.frame_size,
        frame_per: vectorised.frame_per_vector.then_some(lanes.width),
        steps,
    })
}

/// Folds, unrolls and takes private memory apart, each of which may make way for the others.
fn simplify_structure(func: &mut Function, facts: &Facts<'_>, hot: bool) {
    const ROUNDS: usize = 8;
    let unroll_budget = if hot { 400 } else { 0 };
    opt::clean(func, facts);
    for _ in 0..ROUNDS {
        if !(opt::promote_slots(func) | opt::unroll(func, unroll_budget)) {
            break;
        }
        opt::clean(func, facts);
    }
}

fn optimise(func: &mut Function, facts: &Facts<'_>, lanes: Lanes) {
    const ROUNDS: usize = 3;
    opt::scalarise(func, |ty| lanes.keeps(ty));
    opt::expand_switches(func);
    opt::clean(func, facts);
    opt::forward_memory(func, facts);
    for _ in 0..ROUNDS {
        let changed = opt::flatten(func);
        opt::clean(func, facts);
        if !changed {
            break;
        }
    }
    opt::hoist(func, facts);
}

/// Trades code size for speed in a vectorised function.
fn speculate(func: &mut Function, facts: &Facts<'_>) {
    /// Enough for the loop over the lanes of an atomic operation.
    const UNROLL_BUDGET: usize = 300;
    spmd::speculate_on_masks(func);
    opt::clean(func, facts);
    if facts.small {
        spmd::speculate_on_addresses(func);
    }
    opt::unroll(func, UNROLL_BUDGET);
    opt::rotate(func);
    opt::clean(func, facts);
}

/// The size of a function that has no loop and calls nothing.
fn longest_run(func: &Function) -> Option<u64> {
    let cfg = Cfg::new(func);
    let goes_back =
        |&block| cfg.preds(block).iter().any(|&pred| cfg.position(pred) >= cfg.position(block));
    let steps = func.insts().map(|inst| match func[inst].op {
        Op::Call(_) | Op::Host(_) => None,
        Op::Copy(size, _) | Op::Zero(size, _) => Some(size),
        _ => Some(1),
    });
    steps.sum::<Option<u64>>().filter(|_| !cfg.order.iter().any(goes_back))
}
