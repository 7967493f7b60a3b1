//! The passes from a linked kernel to machine code, in order.

use std::array;

use ferrocl_codegen::{Object, Target, cranelift, legalise};
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{FuncId, Function, Id, Op, Table};
use ferrocl_opt::{self as opt, Facts};
use ferrocl_spmd::{self as spmd, Lanes, Plan};
use serde::{Deserialize, Serialize};

use super::key::Key;
use super::probe::{Probe, Stage};
use super::specialise::{resolve_mul_add, specialise_arguments};
use crate::{Backend, Kernel};

pub(super) type Functions = Table<FuncId, Function>;

/// Past this many blocks a function is generated code that mostly branches. Masks would multiply its
/// size for little gain.
const BRANCHY: usize = 4000;

/// Machine code, and what it needs to run.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Made {
    pub(crate) object: Object,
    /// Bytes of scratch memory before the frames.
    pub(crate) fixed_scratch: u64,
    pub(super) frame_size: u64,
    /// The width, if each vector needs a frame.
    pub(super) frame_per: Option<u16>,
    /// The most instructions that a work-item runs, if the kernel has no loop and calls nothing.
    pub(crate) steps: Option<u64>,
}

pub(super) fn compile(kernel: &Kernel, key: &Key, probe: &mut Probe<'_>) -> Result<Made, String> {
    let (program, module) = (&kernel.program, &kernel.program.module);
    let known = |dim: usize| key.class.flat[dim].then_some(1).or(key.assumed.local_size[dim]);
    let mut facts = Facts {
        globals: Some(&module.globals),
        small_objects: key.class.small_objects,
        small_ids: key.class.small_ids,
        local_size: array::from_fn(|dim| known(dim).map(u64::from)),
        ..Facts::default()
    };

    let mut functions = inline(kernel, key, &facts)?;
    if facts.small_objects && opt::follows_foreign_pointers(&functions) {
        facts.small_objects = false;
        functions = inline(kernel, key, &facts)?;
    }
    probe.passed(Stage::Inline, &functions);

    // Work-groups of four fill only half a wide register.
    let forced = key.class.sub_group.or(program.settings.width);
    let is_wide = key.backend == Backend::Wide && forced.unwrap_or(key.class.widest) != 4;
    let target = if is_wide {
        ferrocl_wide::target(program.settings.uses_gathers())
    } else {
        cranelift::TARGET
    };
    let (root, register_lanes) = (FuncId::new(functions.len() - 1), target.register_bytes / 4);
    let is_native = forced.map_or_else(
        || key.class.widest < 4 || spmd::prefers_own_vectors(&functions[root], register_lanes),
        |width| width == 1,
    );
    let mut lanes = Lanes {
        dim: key.class.dim,
        as_one_row: key.class.as_one_row,
        native: is_native.then_some(register_lanes),
        ..Lanes::SCALAR
    };
    let isolated = opt::find_isolated(&functions);
    let scalar_facts = Facts { isolated: Some(&isolated), ..facts };
    for id in functions.ids() {
        let distinct_params = id == root && key.assumed.distinct;
        let facts = Facts { distinct_params, ..scalar_facts };
        optimise(&mut functions[id], &facts, lanes);
        if key.hot {
            opt::keep_in_registers(&mut functions[id], &facts);
        }
    }
    probe.passed(Stage::Optimise, &functions);

    let steps = longest_run(&functions[root]);
    let multiples = key.class.multiples;
    if let Some(width) = key.class.sub_group {
        lanes.width = width;
    } else if !spmd::may_spin(&functions) {
        if !is_native {
            lanes.width = forced.unwrap_or_else(|| choose_width(&functions, key, target));
        }
        if key.hot {
            lanes = spmd::interleave_if_better(
                &mut functions[root],
                &facts,
                lanes,
                multiples,
                register_lanes,
            );
        }
    }
    lanes.ragged = multiples[usize::from(lanes.dim)] < lanes.width;
    probe.chose(lanes, if is_wide { Backend::Wide } else { Backend::Cranelift });
    let plan = Plan {
        lanes,
        facts,
        isolated: &isolated,
        globals: &module.globals,
        constant_offsets: &program.constants.offsets,
    };
    let mut vectorised =
        spmd::vectorise(functions, &plan, |functions| probe.passed(Stage::Widen, functions));
    let functions = &mut vectorised.functions;
    functions.values_mut().for_each(|func| opt::clean(func, &facts));
    probe.passed(Stage::Cut, functions);

    if key.hot {
        functions.values_mut().for_each(|func| speculate(func, &facts));
        probe.passed(Stage::Speculate, functions);
    }
    functions.values_mut().for_each(|func| legalise(func, target));
    probe.passed(Stage::Legalise, functions);
    functions.values_mut().for_each(schedule);
    probe.passed(Stage::Schedule, functions);

    let object = match is_wide {
        true => ferrocl_wide::compile(functions, probe.listing()),
        false => cranelift::compile(functions, probe.listing()),
    };
    probe.passed(Stage::Emit, &Functions::default());
    Ok(Made {
        object: object.map_err(|error| error.to_string())?,
        fixed_scratch: vectorised.fixed_scratch,
        frame_size: vectorised.frame_size,
        frame_per: vectorised.frame_per_vector.then_some(lanes.width),
        steps,
    })
}

fn inline(kernel: &Kernel, key: &Key, facts: &Facts<'_>) -> Result<Functions, &'static str> {
    const UNROLL_BUDGET: usize = 400;
    let has_fma = cranelift::has_fma();
    let improve = |func: &mut Function, is_kernel: bool| {
        resolve_mul_add(func, has_fma);
        if key.class.is_solo {
            spmd::dissolve_groups(func, &kernel.program.module.globals);
        }
        if let Some(width) = key.class.sub_group {
            spmd::resolve_sub_groups(func, width, key.class.as_one_row);
        }
        if is_kernel {
            specialise_arguments(func, key);
        }
        opt::simplify_structure(func, facts, if key.hot { UNROLL_BUDGET } else { 0 });
    };
    opt::inline(&kernel.program.module.functions, kernel.id, improve)
        .map_err(|opt::TooLarge| "inlining the functions that reach a barrier gives too much code")
}

/// The last passes on the code of one work-item.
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

fn choose_width(functions: &Functions, key: &Key, target: Target) -> u16 {
    let (class, register_lanes) = (&key.class, target.register_bytes / 4);
    let is_branchy = |func: &Function| Cfg::new(func).order.len() > BRANCHY;
    match functions.values().last() {
        _ if class.widest < 4 || functions.values().any(is_branchy) => 1,
        // Narrower vectors that are all full beat wider ones with a ragged end.
        Some(kernel) if key.hot => spmd::best_width(kernel, class.dim, register_lanes)
            .min(class.multiples[usize::from(class.dim)].max(register_lanes)),
        _ => register_lanes,
    }
}

/// Trades code size for speed in a vectorised function.
fn speculate(func: &mut Function, facts: &Facts<'_>) {
    /// Enough for the loop over the lanes of an atomic operation.
    const UNROLL_BUDGET: usize = 300;
    spmd::speculate_on_masks(func);
    opt::clean(func, facts);
    spmd::speculate_on_votes(func);
    spmd::speculate_on_addresses(func);
    opt::unroll(func, UNROLL_BUDGET);
    opt::rotate(func);
    opt::clean(func, facts);
}

/// Puts each legal instruction where it runs least often.
fn schedule(func: &mut Function) {
    let facts = Facts { legal: true, ..Facts::default() };
    opt::clean(func, &facts);
    opt::hoist(func, &facts);
    opt::sink(func);
    opt::tidy(func);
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
