//! What a kernel needs and does, as far as that can be told before it is compiled.

use std::collections::BTreeSet;

use ferrocl_abi::enqueue::Call;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{FuncId, Function, GlobalId, Host, Module, Op, Query, Space, Table};
use ferrocl_opt::{Loops, callees_first};
use ferrocl_spmd::{Polling, RowLength, best_dimension};

use crate::Kernel;

/// A function, together with all that it calls.
#[derive(Clone, Default)]
pub(crate) struct Summary {
    /// Bytes of private memory.
    pub(crate) private_memory: u64,
    pub(crate) local_variables: BTreeSet<GlobalId>,
    /// Bytes in the largest variable in constant memory that it names.
    pub(crate) largest_constant: u64,
    pub(crate) has_barrier: bool,
    pub(crate) has_atomics: bool,
    /// Whether it can tell which work-group it is in, other than by local memory in its arguments.
    pub(crate) sees_groups: bool,
    pub(crate) sees_sub_groups: bool,
    /// Whether it would notice if its local variables were private.
    pub(crate) needs_local_space: bool,
    pub(crate) has_loops: bool,
    /// The dimension in which neighbours use neighbouring memory.
    pub(crate) dim: u8,
    /// What it divides its id by, if it takes that apart.
    pub(crate) row_length: Option<RowLength>,
    /// Whether a work-item may wait for another, as far as that can be told without optimising.
    pub(crate) may_wait: bool,
    /// Whether it has atomic operations whose order may show in its results.
    pub(crate) orders_by_atomics: bool,
    /// Whether it may use the program's variables in global memory.
    pub(crate) has_global_variables: bool,
    /// The instructions of a kernel and of all that it reaches.
    pub(crate) size: usize,
    /// Whether it uses device-side enqueue.
    pub(crate) enqueues: bool,
    /// A guess at the instructions that one work-item runs.
    pub(crate) steps: u64,
}

impl Kernel {
    /// Whether it calls the services of device-side enqueue, and so needs
    /// [`crate::Launch::serve_with`].
    pub fn enqueues(&self) -> bool {
        self.summary.enqueues
    }

    /// Whether a work-item may wait for another, so that its work-groups should start in order.
    pub fn may_wait(&self) -> bool {
        self.summary.may_wait
    }

    /// Bytes in the largest variable in constant memory that it names.
    pub fn largest_constant(&self) -> u64 {
        self.summary.largest_constant
    }
}

/// The summaries made so far.
#[derive(Default)]
pub(crate) struct Summaries(Table<FuncId, Option<Summary>>, Polling);

impl Summaries {
    pub(crate) fn of(&mut self, module: &Module, root: FuncId) -> Summary {
        let mut size = 0;
        for id in callees_first(root, |id| &module.functions[id]) {
            size += module.functions[id].size();
            if self.0.entry(id).is_none() {
                self.1.add(id, &module.functions[id]);
                self.0[id] = Some(self.summarise(module, &module.functions[id]));
            }
        }
        Summary { size, ..self.0[root].clone().unwrap_or_default() }
    }

    fn summarise(&self, module: &Module, func: &Function) -> Summary {
        /// How many passes a loop is taken to make.
        const PASSES: u64 = 16;

        let cfg = Cfg::new(func);
        let loops = Loops::new(func, &cfg);
        let (has_loops, may_wait) =
            (!loops.list.is_empty(), self.1.is_in_cycle(func, &cfg, &loops));
        let dim = if func.kernel.is_some() { best_dimension(func, &cfg, &loops) } else { 0 };
        let row_length =
            (has_loops && func.kernel.is_some()).then(|| RowLength::of(func)).flatten();
        let mut summary = Summary { has_loops, may_wait, dim, row_length, ..Summary::default() };
        let mut uses = None;
        for &block in &cfg.order {
            let passes = PASSES.pow(loops.around(block).take(3).count() as u32);
            for (value, inst) in func[block].insts.iter().map(|&inst| (inst, &func[inst])) {
                let mut steps = u64::from(inst.ty.lanes);
                summary.needs_local_space |= inst.op == Op::Host(Host::Service);
                match inst.op {
                    Op::Barrier => summary.has_barrier = true,
                    Op::InSpace(_) => summary.needs_local_space = true,
                    Op::Host(Host::Service) => {
                        let number = func.as_const(inst.args[0]);
                        summary.enqueues |= number.is_none_or(|n| Call::from_number(n).is_some());
                    }
                    Op::Global(id) if module.globals[id].space == Space::Local => {
                        summary.local_variables.insert(id);
                    }
                    Op::Global(id) if module.globals[id].space == Space::Constant => {
                        let size = module.globals[id].size;
                        summary.largest_constant = summary.largest_constant.max(size);
                    }
                    Op::Global(_) => summary.has_global_variables = true,
                    Op::Atomic(op, ..) => {
                        let commutes = op.arithmetic().is_some() && inst.ty.scalar.is_int();
                        let is_used = uses.get_or_insert_with(|| func.use_counts())[value] > 0;
                        summary.orders_by_atomics |= is_used || !commutes;
                        summary.has_atomics = true;
                    }
                    Op::SubGroup(_) => summary.sees_sub_groups = true,
                    Op::WorkItem(query, _) => {
                        summary.sees_sub_groups |= query.is_of_sub_group();
                        summary.sees_groups |= !matches!(
                            query,
                            Query::GlobalId
                                | Query::GlobalSize
                                | Query::GlobalOffset
                                | Query::WorkDim
                        );
                    }
                    _ => {}
                }
                if let Some(callee) = inst.op.callee().and_then(|id| self.0[id].as_ref()) {
                    summary.private_memory = summary.private_memory.max(callee.private_memory);
                    summary.local_variables.extend(&callee.local_variables);
                    summary.largest_constant =
                        summary.largest_constant.max(callee.largest_constant);
                    summary.has_barrier |= callee.has_barrier;
                    summary.has_atomics |= callee.has_atomics;
                    summary.sees_groups |= callee.sees_groups;
                    summary.sees_sub_groups |= callee.sees_sub_groups;
                    summary.has_loops |= callee.has_loops;
                    summary.may_wait |= callee.may_wait;
                    summary.orders_by_atomics |= callee.orders_by_atomics;
                    summary.has_global_variables |= callee.has_global_variables;
                    summary.needs_local_space |=
                        callee.needs_local_space || !callee.local_variables.is_empty();
                    summary.enqueues |= callee.enqueues;
                    steps = steps.saturating_mul(callee.steps);
                }
                summary.steps = summary.steps.saturating_add(steps.saturating_mul(passes));
            }
        }
        let own = func.slots.values().map(|slot| slot.size);
        summary.private_memory = own.fold(summary.private_memory, u64::saturating_add);
        summary.sees_groups |=
            summary.has_barrier || summary.sees_sub_groups || !summary.local_variables.is_empty();
        summary
    }
}
