//! The steps that a test can name.

use std::fmt;

use ferrocl_abi::target::Target;
use ferrocl_codegen::{Listing, cranelift, legalise, verify_legal};
use ferrocl_ir::{Form, FuncId, Function, Module, Table, verify, verify_form};
use ferrocl_opt::{self as opt, Eagerness, Facts, Small, pass};
use ferrocl_spmd::{self as spmd, Lanes, Leeway, Plan, Polling, Vectorised, Why};

type Functions = Table<FuncId, Function>;

/// The work-items of a kernel's one work-group.
pub const GROUP_SIZE: u64 = 12;

/// A test's module, as far as it has come.
pub struct Program {
    pub module: Module,
    /// What the `given` line says. The form follows the steps.
    facts: Facts<'static>,
    target: Option<Target>,
    /// Once a kernel is widened: what cutting makes of it.
    pub cut: Option<Vectorised>,
    /// What a back end has made.
    listing: Option<String>,
}

impl Program {
    pub fn new(module: Module, given: &str) -> Result<Program, String> {
        let mut facts = Facts { form: Form::Inlined, unroll_budget: 100, ..Facts::default() };
        for word in given.split_whitespace() {
            match word {
                "small" => (facts.small, facts.small_ids) = (Small::Parameters, true),
                "large" => facts.large_outputs = 1,
                "distinct" => facts.distinct_params = true,
                "whole" => (facts.kept, facts.target) = (spmd::QUADS, facts.target.on_128_bits()),
                "quads" => facts.kept = spmd::QUADS,
                "octets" => facts.kept = spmd::OCTETS,
                "avx512" => facts.target = Target::AVX512,
                _ => facts.form = Form::from_name(word).ok_or(format!("`{word}` is no fact"))?,
            }
        }
        Ok(Program { module, facts, target: None, cut: None, listing: None })
    }

    pub fn form(&self) -> Form {
        self.facts.form
    }

    pub fn verify(&self) -> Result<(), ferrocl_ir::VerifyError> {
        verify(&self.module)?;
        self.module.functions.values().try_for_each(|func| {
            verify_form(func, self.facts.form, self.facts.kept)?;
            self.target.map_or(Ok(()), |target| verify_legal(func, target))
        })
    }

    pub fn apply(&mut self, step: &str) -> Result<(), String> {
        let (globals, isolated) = (self.module.globals.clone(), opt::find_isolated);
        let facts = Facts { globals: Some(&globals), ..self.facts };
        let functions = &mut self.module.functions;
        let mut each = |run: &dyn Fn(&mut Function)| functions.values_mut().for_each(run);
        match step.split_once('=').unwrap_or((step, "")) {
            ("clean", "") => each(&|func| opt::clean(func, &facts)),
            ("expand_copies", "") => each(&opt::expand_copies),
            ("expand_switches", "") => each(&opt::expand_switches),
            ("reducible", "") => each(&opt::make_reducible),
            ("inline", "") => {
                let inlined = opt::inline(functions.clone(), Eagerness::Profitable, |_, _| false);
                *functions = inlined.map_err(|error| format!("{error:?}"))?;
                self.facts.form = Form::Inlined;
            }
            ("yields", "") => {
                let polling = Polling::of(functions);
                functions.values_mut().last().map(|kernel| polling.add_yields(kernel, &facts));
            }
            (verb @ ("widen" | "choose"), width) => {
                let width: u16 = width.parse().map_err(|_| format!("`{verb}` needs a width"))?;
                let known = isolated(functions);
                let leeway = Leeway {
                    lanes: Lanes { kept: facts.kept, ..Lanes::SCALAR },
                    pairs: facts.kept.0.is_some() && facts.target.is_wide(),
                    width: Some((width, Why::Forced)),
                    widest: 8,
                    multiples: [1 << GROUP_SIZE.trailing_zeros(), 1, 1],
                    is_aligned: true,
                    is_few: width == 1,
                    has_long_rows: false,
                    is_hot: verb == "choose",
                    strips: true,
                    splits: true,
                    joins: true,
                    interleaves: true,
                };
                let target = if width == 4 { facts.target.on_128_bits() } else { facts.target };
                let told = Facts { isolated: Some(&known), target, ..facts };
                let plan = Plan {
                    lanes: spmd::choose(functions, &told, &leeway).lanes,
                    facts: told,
                    tallies: verb == "choose",
                    prefetches: verb == "choose",
                    apart: false,
                    members: &[],
                    isolated: &known,
                    globals: &globals,
                    constant_offsets: &globals.side(0),
                };
                let facts = Facts { form: Form::Widened, ..facts.for_callee() };
                let mut widened = spmd::widen(functions.clone(), &plan);
                widened.functions.values_mut().for_each(|func| opt::clean(func, &facts));
                *functions = widened.functions.clone();
                self.cut = Some(widened.cut(&plan));
                (self.facts.form, self.facts.small) = (facts.form, facts.small);
            }
            ("cut", "") => {
                *functions = self.cut.as_ref().ok_or("`cut` follows `widen`")?.functions.clone();
                self.facts.form = Form::Bound;
            }
            ("legalise", name) => {
                let target = match name {
                    "sse" => Target::AVX2.on_128_bits(),
                    "avx2" | "gathers" => Target { gathers: name == "gathers", ..Target::AVX2 },
                    _ => name.parse()?,
                };
                self.facts.target = target;
                each(&|func| legalise(func, target));
                (self.facts.form, self.target) = (Form::Legal, Some(target));
            }
            ("emit", "") => self.listing = Some(emit(functions, self.target)?),
            _ => {
                let pass = pass::ALL.iter().chain(spmd::PASSES).find(|pass| pass.name == step);
                let pass = pass.ok_or(format!("there is no pass `{step}`"))?;
                each(&|func| _ = pass.run(func, &facts));
                self.facts.form = pass.gives.unwrap_or(facts.form);
            }
        }
        Ok(())
    }
}

/// Cranelift IR or assembly, as suits the target.
fn emit(functions: &Functions, target: Option<Target>) -> Result<String, String> {
    let mut listing = Listing::default();
    let target = target.ok_or("`emit` follows `legalise`")?;
    let made = match target.is_wide() {
        true => ferrocl_wide::compile(functions, target, false, Some(&mut listing)),
        false => cranelift::compile(functions, target, false, Some(&mut listing)),
    };
    made.map_err(|error| error.to_string())?;
    let text = if target.is_wide() { listing.assembly } else { listing.clif };
    Ok(text.trim_end().to_owned() + "\n")
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listing.as_ref().map_or_else(|| self.module.to_string(), String::clone).fmt(f)
    }
}
