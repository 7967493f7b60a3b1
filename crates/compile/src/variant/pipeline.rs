//! The stages from a linked kernel to machine code, in order.
//!
//! Plain code goes through the same stages, with every optional pass and every [`Freedom`] left out.

mod way;

use std::array;

use ferrocl_abi::memory;
use ferrocl_abi::target::Target;
use ferrocl_codegen::{Object, cranelift, legalise};
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Form, FuncId, Function, Id, Op, Table, Terminator};
use ferrocl_opt::pass::{HOIST, RESIZE, ROTATE, SINK, STRANDS, TIDY, UNROLL};
use ferrocl_opt::{self as opt, Eagerness, Facts, Small};
use ferrocl_spmd::{self as spmd, Plan, Polling};
use serde::{Deserialize, Serialize};

use self::way::Way;
use super::checker::{Checker, Tracer};
use super::key::{Key, Tier};
use super::probe::{Probe, Stage};
use super::specialise::{adapt, specialise_arguments};
use crate::failure::Failure;
use crate::switches::Freedom;
use crate::{Backend, Kernel};

pub(super) type Functions = Table<FuncId, Function>;

/// Bytes that an instruction takes at most in a stage on our IR, and in a back end.
const MEMORY_IN_PASSES: usize = 600;
const MEMORY_IN_BACK_END: usize = 1500;

/// Machine code, and what it needs to run.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Made {
    pub(crate) object: Object,
    /// Bytes of scratch memory before the frames.
    pub(crate) fixed_scratch: u64,
    pub(super) frame_size: u64,
    /// The width, if each vector needs a frame.
    pub(super) frame_per: Option<u16>,
    /// Whether it may also run in smaller groups than it was made for.
    pub(crate) fits_any_groups: bool,
    /// The most instructions that a work-item runs, if the kernel has no loop and calls nothing.
    pub(crate) steps: Option<u64>,
    /// Whether it may follow an address that no argument points near.
    pub(crate) roams: bool,
    /// Whether a work-item may wait for another.
    pub(crate) waits: bool,
}

struct Pipeline<'a, 'p, 't> {
    kernel: &'a Kernel,
    key: &'a Key,
    checker: &'a Checker<'t>,
    probe: &'a mut Probe<'p>,
    /// What is known of the kernel at this stage.
    facts: Facts<'a>,
}

pub(super) fn compile<'a>(
    kernel: &'a Kernel,
    key: &Key,
    probe: &mut Probe<'_>,
    tracer: Option<Tracer<'a>>,
) -> Result<Made, Failure> {
    let checker = Checker::new(&kernel.program, key.tier.is_plain(), tracer);
    let known = |dim: usize| key.class.flat[dim].then_some(1).or(key.assumed.local_size[dim]);
    let is_special = checker.allows(Freedom::Specialise);
    let target = choose_target(kernel, key);
    let facts = Facts {
        target,
        supervisor: Some(&checker),
        globals: Some(&kernel.program.module.globals),
        small_ids: is_special && key.class.small_ids,
        local_size: array::from_fn(|dim| known(dim).filter(|_| is_special).map(u64::from)),
        ..Facts::default()
    };
    Pipeline { kernel, key, checker: &checker, probe, facts }.run()
}

/// As much of the CPU as the back end knows, and the launches fill.
fn choose_target(kernel: &Kernel, key: &Key) -> Target {
    let settings = &kernel.program.settings;
    let lanes = key.class.sub_group.or(settings.width).unwrap_or(key.class.widest);
    let is_chosen = key.class.sub_group.or(settings.width).is_none();
    let has_long_loops = is_chosen && key.assumed.is_few && kernel.summary.has_loops;
    // Work-groups of four fill only half a wide register.
    match key.backend == Backend::Wide && (lanes != 4 || has_long_loops) {
        true => settings.cpu(),
        false => settings.cpu().on_128_bits(),
    }
}

impl Pipeline<'_, '_, '_> {
    fn run(mut self) -> Result<Made, Failure> {
        let (program, class) = (&self.kernel.program, &self.key.class);
        let mut functions = self.inline()?;
        let members = self.unpack_members(&mut functions);
        let roams = opt::follows_foreign_pointers(&functions);
        if class.small_objects && self.checker.allows(Freedom::Small) {
            self.facts.small = if roams { Small::Parameters } else { Small::Everything };
        }

        self.choose_register_size(&functions);
        let isolated = opt::find_isolated(&functions);
        let Way { functions, choice, waits } = self.best_way(functions, &isolated)?;
        let (lanes, target, is_wide) =
            (choice.lanes, self.facts.target, self.facts.target.is_wide());
        self.probe.chose(lanes, is_wide, choice.reasons);
        let steps = functions.values().last().and_then(longest_run);
        let is_single = lanes.is_single() && !waits;
        let fits_any_groups = is_single && (class.is_solo || !self.kernel.summary.sees_groups);
        if fits_any_groups {
            self.facts.local_size = self.facts.local_size.map(|size| size.filter(|&it| it == 1));
        }

        let assumed = &self.key.assumed;
        let improves_atomics = self.key.tier == Tier::Hot && self.kernel.summary.has_atomics;
        let is_long = assumed.has_long_rows || (assumed.is_few && self.kernel.summary.has_loops);
        let distinct_params = assumed.distinct && self.checker.allows(Freedom::Specialise);
        let plan = Plan {
            lanes,
            facts: Facts { distinct_params, ..self.facts },
            tallies: improves_atomics && is_long && self.checker.allows(Freedom::Tally),
            prefetches: improves_atomics && self.checker.allows(Freedom::Prefetch),
            apart: !self.checker.allows(Freedom::Share),
            members: &members,
            isolated: &isolated,
            globals: &program.module.globals,
            constant_offsets: &program.constants.offsets,
        };
        // The parameters are now the launch's records, and arguments come from loads.
        self.facts = self.facts.for_callee();
        let mut widened = spmd::widen(functions, &plan);
        self.passed_with(Stage::Widen, &mut widened.functions, opt::clean)?;
        let mut vectorised = widened.cut(&plan);
        let functions = &mut vectorised.functions;
        self.passed_with(Stage::Cut, functions, opt::clean)?;
        if vectorised.fixed_scratch + 2 * vectorised.frame_size > opt::SMALL_OBJECT / 2 + (64 << 20)
        {
            return Err(Failure::Limit("its lanes need too much private memory"));
        }

        if self.key.tier == Tier::Hot {
            self.passed_with(Stage::Speculate, functions, speculate)?;
        }
        functions.values_mut().for_each(|func| legalise(func, target));
        self.passed(Stage::Legalise, functions)?;
        memory::ensure(weight(functions) * MEMORY_IN_BACK_END)?;
        let schedule = if self.key.tier == Tier::Hot { schedule_with_care } else { schedule };
        self.passed_with(Stage::Schedule, functions, schedule)?;
        let object = match is_wide {
            true => ferrocl_wide::compile(
                functions,
                target,
                program.settings.describes,
                self.probe.listing(),
            ),
            false => cranelift::compile(
                functions,
                target,
                program.settings.describes,
                self.probe.listing(),
            ),
        };
        self.probe.passed(Stage::Emit, &Functions::default());
        Ok(Made {
            object: object?,
            fixed_scratch: vectorised.fixed_scratch,
            frame_size: vectorised.frame_size,
            frame_per: vectorised.frame_per_vector.then_some(lanes.width),
            fits_any_groups,
            steps,
            roams,
            waits,
        })
    }

    /// Makes parameters of the pointers in structs that are known to be as good.
    fn unpack_members(&mut self, functions: &mut Functions) -> Vec<opt::Member> {
        let (root, known) = (FuncId::new(functions.len() - 1), &self.key.assumed.members);
        if known.is_empty() || !self.checker.allows(Freedom::Specialise) {
            return Vec::new();
        }
        let members = opt::unpack_members(&mut functions[root], known);
        if !members.is_empty() {
            self.checker.end_trace();
            self.checker.turn_to(root);
            opt::simplify_structure(&mut functions[root], &self.facts);
        }
        members
    }

    /// Keeps to 256 bits if the kernel's own vectors, or else its work-groups, would not fill more.
    fn choose_register_size(&mut self, functions: &Functions) {
        let (class, full) = (&self.key.class, self.facts.target);
        let (half, lanes) = (full.on_256_bits(), full.register_lanes());
        let prefers_own = |target: Target| {
            let kernel = functions.values().last();
            kernel.is_some_and(|kernel| spmd::prefers_own_vectors(kernel, target.register_lanes()))
        };
        let is_filled = half == full
            || match class.sub_group.or(self.kernel.program.settings.width) {
                Some(width @ 2..) => width >= lanes,
                _ if prefers_own(full) => true,
                _ => class.multiples[usize::from(class.dim)] >= lanes && !prefers_own(half),
            };
        self.facts.target = if is_filled { full } else { half };
    }

    /// Ends a stage, and checks that there is memory for the next.
    fn passed(&mut self, stage: Stage, functions: &Functions) -> Result<(), Failure> {
        self.facts.form = stage.gives();
        self.checker.border(stage, functions, stage.gives())?;
        self.probe.passed(stage, functions);
        Ok(memory::ensure(weight(functions) * MEMORY_IN_PASSES)?)
    }

    /// Ends a stage with passes on each function, which is in the stage's form already.
    fn passed_with(
        &mut self,
        stage: Stage,
        functions: &mut Functions,
        passes: fn(&mut Function, &Facts<'_>),
    ) -> Result<(), Failure> {
        if self.facts.form != stage.gives() && self.kernel.program.settings.verify_ir {
            self.checker.border(stage, functions, stage.gives())?;
        }
        self.facts.form = stage.gives();
        functions.values_mut().for_each(|func| passes(func, &self.facts));
        self.passed(stage, functions)
    }

    /// Gives the kernel, which comes last, and what it still calls.
    fn inline(&mut self) -> Result<Functions, Failure> {
        const UNROLL_BUDGET: usize = 400;
        let (key, checker, module) = (self.key, self.checker, &self.kernel.program.module);
        memory::ensure(self.kernel.summary.size * MEMORY_IN_PASSES)?;
        let mut functions = opt::reachable(&module.functions, self.kernel.id);
        checker.border("link", &functions, Form::Linked)?;
        let root = FuncId::new(functions.len() - 1);
        for id in functions.ids() {
            adapt(&mut functions[id], id == root, key, self.facts.target, &module.globals);
        }
        self.passed(Stage::Adapt, &functions)?;

        let unroll_budget = if key.tier == Tier::Hot { UNROLL_BUDGET } else { 0 };
        let facts = Facts { form: Form::Inlined, unroll_budget, ..self.facts };
        let (mut polling, may_wait) = (Polling::default(), self.kernel.summary.may_wait);
        let improve = |id: FuncId, func: &mut Function| {
            checker.turn_to(id);
            if id == root && checker.allows(Freedom::Specialise) {
                specialise_arguments(func, key, &facts);
            }
            opt::simplify_structure(func, &facts);
            // Only the kernel can yield.
            may_wait && id != root && {
                polling.add(id, func);
                polling.may_wait(func, &facts)
            }
        };
        let eagerness = match checker.allows(Freedom::Inline) {
            true => Eagerness::Profitable,
            false => Eagerness::Necessary,
        };
        let mut functions =
            opt::inline(functions, eagerness, improve).map_err(|opt::TooLarge| {
                Failure::Limit("inlining the functions that reach a barrier gives too much code")
            })?;
        // Any earlier, it would keep all variables in memory.
        if let Some(byte) = self.kernel.program.settings.fresh_byte {
            functions.values_mut().for_each(|func| opt::fill_undefined(func, byte));
        }
        self.passed(Stage::Inline, &functions)?;
        Ok(functions)
    }
}

/// Trades code size for speed in a vectorised function.
fn speculate(func: &mut Function, facts: &Facts<'_>) {
    /// Enough for the loop over the lanes of an atomic operation.
    const UNROLL_BUDGET: usize = 300;
    spmd::MASKS.run(func, facts);
    opt::clean(func, facts);
    spmd::VOTES.run(func, facts);
    spmd::ADDRESSES.run(func, facts);
    UNROLL.run(func, &Facts { unroll_budget: UNROLL_BUDGET, ..*facts });
    ROTATE.run(func, facts);
    opt::clean(func, facts);
    RESIZE.run(func, facts);
}

/// Puts each legal instruction where it runs least often.
fn schedule(func: &mut Function, facts: &Facts<'_>) {
    let Facts { form, target, supervisor, .. } = *facts;
    let facts = &Facts { form, target, supervisor, ..Facts::default() };
    opt::clean(func, facts);
    HOIST.run(func, facts);
    SINK.run(func, facts);
    TIDY.run(func, facts);
}

/// Also orders the instructions within blocks.
fn schedule_with_care(func: &mut Function, facts: &Facts<'_>) {
    schedule(func, facts);
    STRANDS.run(func, facts);
}

/// The instructions that the functions are worth in memory. A barrier becomes a nest of loops.
fn weight(functions: &Functions) -> usize {
    const BLOCK: usize = 4;
    const BARRIER: usize = 80;
    let of = |func: &Function| {
        let stops = func.insts().filter(|&inst| matches!(func[inst].op, Op::Barrier | Op::Yield));
        let blocks = func.blocks.values().filter(|block| block.term != Terminator::Open);
        func.size() + BLOCK * blocks.count() + BARRIER * stops.count()
    };
    functions.values().map(of).sum()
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
