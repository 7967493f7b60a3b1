//! Launches in checked mode.
//!
//! A kernel's checks are compiled into a *twin*: a kernel of its own, with its own variants, that
//! takes two more arguments and shares the program's variables. Nothing else here knows of them.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ferrocl_check::{
    Argument, Geometry, Instrumented, Kind, Kinds, Monitor, Permit, Plan, Region, Surroundings,
    Witness, has_aliases, instrument, marked_arguments, shares_pixels,
};
use ferrocl_ir::Space;
use ferrocl_opt::merge_space;

use crate::compare::Comparison;
use crate::executable::Program;
use crate::failure::{Failure, attempt};
use crate::grid::Grid;
use crate::summary::{Summaries, Summary};
use crate::variant::constants_change;
use crate::{Arg, Kernel, Launch, LaunchError, NdRange};

/// What a checked launch needs beside its arguments.
pub struct Watch {
    /// What is checked.
    pub kinds: Kinds,
    /// What each argument points into.
    pub arguments: Vec<Argument>,
    /// The other memory that pointers in memory may point into.
    pub allocations: Vec<Region>,
    /// Whether they may also point anywhere else.
    pub is_open: bool,
    /// Whether other commands may run beside it.
    pub has_rivals: bool,
    /// Whether a `restrict` that does not hold goes unreported.
    pub trusts_restrict: bool,
    /// Who takes the reports.
    pub witness: Arc<dyn Witness>,
}

impl Watch {
    /// For arguments that may be read and written, and that lead to no other memory.
    pub fn of(kinds: Kinds, args: &[Arg], witness: Arc<dyn Witness>) -> Watch {
        let permit = Permit::ReadWrite;
        let arguments = args.iter().map(|arg| match *arg {
            Arg::Memory { address, before, size } => {
                let region = Region::new(address - before, before + size, permit);
                Argument::Memory(address, (address != 0).then_some(region))
            }
            Arg::Image(image) => Argument::Image(image, permit, 0),
            Arg::Local(size) => Argument::Local(size),
            Arg::Bytes(_) | Arg::Struct(..) | Arg::Sampler(_) => Argument::Other,
        });
        let mut members: Vec<_> = args.iter().flat_map(Arg::members).map(|it| &it.object).collect();
        members.sort_by_key(|object| object.start);
        members.dedup();
        let allocations = members.iter().map(|it| Region::new(it.start, it.end - it.start, permit));
        Watch {
            kinds,
            arguments: arguments.collect(),
            allocations: allocations.collect(),
            is_open: false,
            has_rivals: false,
            trusts_restrict: false,
            witness,
        }
    }
}

/// The twins of one kernel.
#[derive(Default)]
pub(crate) struct Twins(Mutex<Vec<Twin>>);

/// The launches that a twin is for.
#[derive(Clone, Copy, Default, PartialEq)]
struct Purpose {
    checks: ferrocl_check::Purpose,
    /// Whether a constant argument overlaps another, and may be written.
    constants_change: bool,
}

#[derive(Clone)]
struct Twin {
    purpose: Purpose,
    kernel: Arc<Kernel>,
    plan: Arc<Plan>,
}

impl Kernel {
    /// Like [`Kernel::prepare`], with checks compiled in, and for [`Kind::Verify`] with a comparison.
    pub fn prepare_checked(
        self: &Arc<Self>,
        range: &NdRange,
        args: &[Arg],
        threads: usize,
        watch: Watch,
    ) -> Result<Launch, LaunchError> {
        let (witness, is_compared) = (watch.witness.clone(), watch.kinds.has(Kind::Verify));
        let watch = Watch { kinds: watch.kinds.without(Kind::Verify), ..watch };
        let launch = match watch.kinds.any() {
            true => self.prepare_twin(range, args, threads, watch)?,
            false => self.prepare(range, args, threads)?,
        };
        let comparison = || Comparison::new(self.clone(), *range, args, threads, witness);
        Ok(if is_compared { launch.compared_by(comparison()) } else { launch })
    }

    /// Whether its code plainly reads, and plainly writes to, what an argument points into.
    pub fn uses(&self, argument: usize) -> [bool; 2] {
        let mut purpose = Purpose::default();
        purpose.checks.kinds = Kinds::NONE.with(Kind::Bounds);
        self.twin(purpose).map_or([false; 2], |twin| twin.plan.uses(argument))
    }

    fn prepare_twin(
        &self,
        range: &NdRange,
        args: &[Arg],
        threads: usize,
        watch: Watch,
    ) -> Result<Launch, LaunchError> {
        let constants_change = constants_change(self.signature(), args, watch.trusts_restrict);
        let (kinds, marked_arguments) = (watch.kinds, marked_arguments(&watch.arguments));
        let shares_pixels = shares_pixels(&watch.arguments);
        let checks =
            ferrocl_check::Purpose { kinds, marked_arguments, shares_pixels, ..Default::default() };
        // The rest of its purpose depends on what the kernel does.
        let first = self.twin(Purpose { checks, constants_change })?.plan;
        let checks = ferrocl_check::Purpose {
            has_aliases: has_aliases(&first, &watch.arguments),
            trusts_restrict: watch.trusts_restrict,
            has_marked_allocations: first.searches()
                && watch.allocations.iter().any(|it| it.marks != 0),
            ..checks
        };
        let twin = self.twin(Purpose { checks, constants_change })?;
        // Groups that share a vector would share their state too.
        let grid = Some(Grid::of(self, range, threads)).filter(|grid| !grid.is_solo);
        let grid = grid.unwrap_or_else(|| Grid::new(range, [1; 3]));
        let constants = &self.program.constants;
        let suggested = || self.suggested_local_size(range.global, threads);
        let geometry = Geometry {
            offset: range.offset,
            global: range.global,
            local: grid.local,
            nominal_local: range.local.unwrap_or_else(suggested),
        };
        let surroundings = Surroundings {
            arguments: &watch.arguments,
            variables: (constants.address(), &constants.offsets),
            allocations: &watch.allocations,
            is_open: watch.is_open,
            has_rivals: watch.has_rivals,
        };
        let monitor = Monitor::new(twin.plan, geometry, &surroundings, watch.witness);

        // A byte after each piece of local memory keeps a pointer to its end out of the next.
        let padded =
            |arg: &Arg| if let Arg::Local(size) = arg { Arg::Local(size + 1) } else { arg.clone() };
        // Code takes nothing that it reaches through the table to be small.
        let table = Arg::buffer(monitor.table(), 0);
        let hidden = [table, Arg::Local(monitor.state_size())];
        let args: Vec<Arg> = args.iter().map(padded).chain(hidden).collect();
        Ok(twin.kernel.prepare_on(grid, &args)?.monitored_by(monitor))
    }

    fn twin(&self, mut purpose: Purpose) -> Result<Twin, LaunchError> {
        /// With so many, the next is made for any marks.
        const PLENTY: usize = 3;
        let mut twins = self.twins.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = twins.iter().all(|twin| twin.purpose != purpose);
        if is_new && twins.len() >= PLENTY && purpose.checks.marked_arguments != 0 {
            purpose.checks.marked_arguments = u64::MAX;
        }
        if let Some(twin) = twins.iter().find(|twin| twin.purpose == purpose) {
            return Ok(twin.clone());
        }
        let made = attempt(|| self.make_twin(purpose));
        twins.push(made.map_err(|reason| self.failure(reason))?);
        Ok(twins[twins.len() - 1].clone())
    }

    fn make_twin(&self, purpose: Purpose) -> Result<Twin, Failure> {
        let Program { module, settings, .. } = &*self.program;
        let mut module = Cow::Borrowed(&**module);
        for id in module.functions.ids().filter(|_| purpose.constants_change) {
            let func = &mut module.to_mut().functions[id];
            merge_space(func, id == self.id, Space::Constant, Space::Global);
        }
        let Instrumented { module, kernel, plan } =
            instrument(&module, self.id, self.sub_group_size(), purpose.checks)
                .map_err(|_| Failure::Limit("it is too large to be checked"))?;
        if settings.verify_ir {
            ferrocl_ir::verify(&module)?;
        }
        // The checks poll their own records, and wait for nothing.
        let summary =
            Summary { may_wait: self.summary.may_wait, ..Summaries::default().of(&module, kernel) };
        let (module, hash) = (Arc::new(module), OnceLock::new());
        let program = Program { module, hash, ..Program::clone(&self.program) };
        let kernel = Kernel::new(Arc::new(program), kernel, summary);
        Ok(Twin { purpose, kernel, plan: Arc::new(plan) })
    }
}
