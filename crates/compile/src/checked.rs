//! Launches in checked mode.
//!
//! A kernel's checks are compiled into a *twin*: a kernel of its own, with its own variants, that
//! takes two more arguments and shares the program's variables. Nothing else here knows of them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ferrocl_check::{
    Argument, Geometry, Instrumented, Kinds, Monitor, Plan, Region, Surroundings, Witness,
    has_aliases, instrument,
};

use crate::executable::Program;
use crate::grid::Grid;
use crate::summary::Summaries;
use crate::thread::on_compile_thread;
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
    /// Who takes the reports.
    pub witness: Box<dyn Witness>,
}

/// The twins of one kernel.
#[derive(Default)]
pub(crate) struct Twins(Mutex<Vec<Twin>>);

#[derive(Clone)]
struct Twin {
    /// The kinds that it checks, and whether it is for arguments that overlap.
    purpose: (Kinds, bool),
    kernel: Arc<Kernel>,
    plan: Arc<Plan>,
}

impl Kernel {
    /// Like [`Kernel::prepare`], with checks compiled in.
    pub fn prepare_checked(
        &self,
        range: &NdRange,
        args: &[Arg],
        threads: usize,
        watch: Watch,
    ) -> Result<Launch, LaunchError> {
        let mut twin = self.twin((watch.kinds, false))?;
        if has_aliases(&twin.plan, &watch.arguments) {
            twin = self.twin((watch.kinds, true))?;
        }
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
        };
        let monitor = Monitor::new(twin.plan, geometry, &surroundings, watch.witness);

        // A byte after each piece of local memory keeps a pointer to its end out of the next.
        let padded =
            |arg: &Arg| if let Arg::Local(size) = arg { Arg::Local(size + 1) } else { arg.clone() };
        // The size decides whether the code may take all objects to be small.
        let table = Arg::Memory { address: monitor.table(), size: monitor.reach() };
        let hidden = [table, Arg::Local(monitor.state_size())];
        let args: Vec<Arg> = args.iter().map(padded).chain(hidden).collect();
        Ok(twin.kernel.prepare_on(grid, &args)?.monitored_by(monitor))
    }

    fn twin(&self, purpose: (Kinds, bool)) -> Result<Twin, LaunchError> {
        let mut twins = self.twins.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(twin) = twins.iter().find(|twin| twin.purpose == purpose) {
            return Ok(twin.clone());
        }
        let made = on_compile_thread(|| self.make_twin(purpose)).flatten();
        twins.push(made.map_err(|reason| self.failure(reason))?);
        Ok(twins[twins.len() - 1].clone())
    }

    fn make_twin(&self, purpose: (Kinds, bool)) -> Result<Twin, String> {
        let Program { module, constants, settings, .. } = &*self.program;
        let Instrumented { module, kernel, plan } =
            instrument(module, self.id, purpose.0, self.sub_group_size(), purpose.1)
                .map_err(|_| "it is too large to be checked")?;
        if settings.verify {
            ferrocl_ir::verify(&module).map_err(|error| error.to_string())?;
        }
        let summary = Summaries::default().of(&module, kernel);
        let (module, constants) = (Arc::new(module), constants.clone());
        let program = Program { module, constants, settings: *settings, hash: OnceLock::new() };
        let kernel = Kernel::new(Arc::new(program), kernel, summary);
        Ok(Twin { purpose, kernel, plan: Arc::new(plan) })
    }
}
