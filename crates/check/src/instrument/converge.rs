//! Proves that a whole group reaches each barrier together, so that arrivals need not be counted.
//!
//! A value *varies* if work-items may disagree on it. A branch on one parts them until its *join*: the
//! first block that all its paths lead to. All that is computed on the way varies too, and so do the
//! join's parameters. The proof fails if a barrier lies on such a way.

use std::collections::BTreeSet;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, FuncId, Function, Op, Query, Table, Value};
use rustc_hash::FxHashSet;

/// It gives up after so many visits of blocks.
const PATIENCE: usize = 100_000;

struct Proof<'a> {
    kernel: &'a Function,
    cfg: Cfg,
    varies: Table<Value, bool>,
    has_changed: bool,
    visits: usize,
}

/// The work-items must also agree on what they tell the `herald` of passes.
pub(super) fn is_sure(kernel: &Function, herald: Option<FuncId>) -> bool {
    let (cfg, varies) = (Cfg::new(kernel), kernel.values.side(false));
    let mut proof = Proof { kernel, cfg, varies, has_changed: true, visits: 0 };
    let mut parted = FxHashSet::default();
    while std::mem::take(&mut proof.has_changed) {
        for block in proof.cfg.order.clone() {
            proof.pass_through(block);
            let term = &kernel[block].term;
            let parts = term.edges().len() > 1 && term.operand().is_some_and(|it| proof.varies[it]);
            if proof.visits > PATIENCE || parts && parted.insert(block) && !proof.rejoins(block) {
                return false;
            }
        }
    }
    let mut told = kernel.insts().filter(|&inst| herald.map(Op::Call) == Some(kernel[inst].op));
    told.all(|inst| !proof.varies[kernel[inst].args[0]])
}

impl Proof<'_> {
    fn vary(&mut self, value: Value) {
        self.has_changed |= !std::mem::replace(&mut self.varies[value], true);
    }

    fn pass_through(&mut self, block: Block) {
        let kernel = self.kernel;
        self.visits += 1;
        for &value in &kernel[block].insts {
            let is_own = match kernel[value].op {
                Op::WorkItem(query, _) => matches!(
                    query,
                    Query::GlobalId | Query::LocalId | Query::SubGroupId | Query::SubGroupLocalId
                ),
                op => op.has_effect() || matches!(op, Op::Load(_) | Op::Slot(_)),
            };
            if is_own || kernel[value].args.iter().any(|&arg| self.varies[arg]) {
                self.vary(value);
            }
        }
        for edge in kernel[block].term.edges() {
            for (&param, &arg) in kernel[edge.to].params.iter().zip(&edge.args) {
                if self.varies[arg] {
                    self.vary(param);
                }
            }
        }
    }

    /// Follows the paths from a branch until one is left, and says whether they have met no barrier.
    fn rejoins(&mut self, branch: Block) -> bool {
        /// Where the paths that have returned wait.
        const END: usize = usize::MAX;
        let (kernel, mut block) = (self.kernel, branch);
        let (mut ahead, mut behind) = (BTreeSet::new(), FxHashSet::default());
        loop {
            let edges = kernel[block].term.edges();
            let next = edges.iter().filter(|edge| !behind.contains(&edge.to));
            ahead.extend(next.map(|edge| self.cfg.position(edge.to)));
            ahead.extend(edges.is_empty().then_some(END));
            let Some(position) = ahead.pop_first().filter(|&it| it != END) else { return true };
            block = self.cfg.order[position];
            kernel[block].params.iter().for_each(|&param| self.vary(param));
            if ahead.is_empty() {
                return true;
            }
            if kernel[block].insts.iter().any(|&inst| kernel[inst].op == Op::Barrier) {
                return false;
            }
            kernel[block].insts.iter().for_each(|&inst| self.vary(inst));
            behind.insert(block);
            self.visits += 1;
        }
    }
}
