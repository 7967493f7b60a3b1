//! Passes that copy loops: complete unrolling, and rotation.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Edge, Function, Op, Space, Table, Terminator, Type, Value, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Copier, Loops, add_preheaders, root, seal};

/// The size that a loop may grow to if the source asks for it, or if it indexes a private array,
/// which can then live in registers.
const EAGER_BUDGET: usize = 12_000;
/// No loop is unrolled in a function that has reached this size.
const FUNCTION_BUDGET: usize = 100_000;
/// What a block counts for in those budgets.
const BLOCK_COST: usize = 8;
/// The largest private array worth unrolling for, in bytes.
const PROMOTABLE: u64 = 1024;

/// Unrolls the innermost loops whose number of passes is constant; `budget` is the size that one may
/// grow to for no special reason. Says whether it did. Folding then removes the tests.
pub(crate) fn unroll(func: &mut Function, budget: usize) -> bool {
    let (cfg, loops) = add_preheaders(func);
    let homes = func.homes();
    let mut size = func.size() + BLOCK_COST * cfg.order.len();
    let mut chosen = Vec::new();
    for (index, found) in loops.list.iter().enumerate() {
        let insts = || found.blocks.iter().flat_map(|&block| &func[block].insts);
        let eager = func[found.header].unroll || insts().any(|&inst| indexes_array(func, inst));
        if !found.innermost || (!eager && insts().any(|&inst| func[inst].op == Op::Barrier)) {
            continue;
        }
        // The header, body and latch merge; the copies of any other block stay, and are slow to compile.
        let body = insts().count()
            + found.blocks.len()
            + BLOCK_COST * found.blocks.len().saturating_sub(3);
        let room =
            if eager { EAGER_BUDGET } else { budget }.min(FUNCTION_BUDGET.saturating_sub(size));
        let counter = Counter { func, cfg: &cfg, loops: &loops, homes: &homes, index };
        // A copy that still branches around its memory accesses saves nothing, and holds a mask.
        let guards = if eager { Vec::new() } else { counter.guards() };
        if let Some(passes) = counter.count(room / body + 1, &guards) {
            size += passes * body;
            chosen.push((index, passes));
        }
    }

    let regions: Vec<&[Block]> = chosen.iter().map(|&(at, _)| &loops.list[at].blocks[..]).collect();
    if !chosen.is_empty() {
        seal(func, &cfg, &regions);
    }
    for &(index, passes) in &chosen {
        let found = &loops.list[index];
        let latch = loops.latches(&cfg, index).next().unwrap_or(found.header);
        let mut previous = (loops.preheader(&cfg, index), found.header);
        for _ in 0..passes {
            let mut copier = Copier::default();
            copier.copy(func, None, &found.blocks);
            let header = copier.blocks[&found.header];
            redirect(func, previous, header);
            previous = (copier.blocks[&latch], header);
        }
        redirect(func, previous, found.header);
    }
    !chosen.is_empty()
}

/// Copies the short test at the top of each wanted loop to before it, so that a pass ends in the test
/// and the body is known to run whenever the loop is entered. Says whether there was one.
pub(crate) fn rotate_where(
    func: &mut Function,
    is_wanted: impl Fn(&Function, &Loops, usize) -> bool,
) -> bool {
    const SHORT: usize = 16;
    let (cfg, loops) = add_preheaders(func);
    let leaves = |index, block: Block| {
        func[block].term.edges().iter().any(|edge| !loops.contains(index, edge.to))
    };
    let chosen: Vec<usize> = (0..loops.list.len())
        .filter(|&index| {
            let header = &func[loops.list[index].header];
            header.insts.len() <= SHORT
                && !header.insts.iter().any(|&inst| func[inst].op.has_effect())
                && leaves(index, loops.list[index].header)
                && !loops.latches(&cfg, index).any(|latch| leaves(index, latch))
                && is_wanted(func, &loops, index)
        })
        .collect();
    let headers: Vec<&[Block]> = chosen.iter().map(|&at| &loops.list[at].blocks[..1]).collect();
    if chosen.is_empty() {
        return false;
    }
    seal(func, &cfg, &headers);
    for (&index, header) in chosen.iter().zip(headers) {
        let mut copier = Copier::default();
        copier.copy(func, None, header);
        redirect(func, (loops.preheader(&cfg, index), header[0]), copier.blocks[&header[0]]);
    }
    true
}

fn redirect(func: &mut Function, (from, to): (Block, Block), instead: Block) {
    for edge in func[from].term.edges_mut().iter_mut().filter(|edge| edge.to == to) {
        edge.to = instead;
    }
}

fn indexes_array(func: &Function, inst: Value) -> bool {
    matches!(func[inst].op, Op::Index(_))
        && func.ty(inst) == Type::ptr(Space::Private)
        && func.as_const(func[inst].args[1]).is_none()
        && matches!(func[root(func, inst)].op, Op::Slot(slot) if func.slots[slot].size <= PROMOTABLE)
}

/// Counts the passes of a loop by running the instructions that its exits depend on.
struct Counter<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    homes: &'a Table<Value, Option<Block>>,
    index: usize,
}

impl Counter<'_> {
    /// The conditions under which a pass touches memory.
    fn guards(&self) -> Vec<Value> {
        let (func, stays) = (self.func, |edge: &Edge| self.loops.contains(self.index, edge.to));
        let is_guarded = |edge: &Edge| {
            self.cfg.preds(edge.to).len() == 1
                && func[edge.to].insts.iter().any(|&inst| !func[inst].op.is_pure())
        };
        let guard = |&block: &Block| match &func[block].term {
            Terminator::Branch(condition, edges) if edges.iter().all(stays) => {
                edges.iter().any(is_guarded).then_some(*condition)
            }
            _ => None,
        };
        self.loops.list[self.index].blocks.iter().filter_map(guard).collect()
    }

    /// How often the header runs at most, if that is no more than `limit` and the number of the pass
    /// decides all of `guards`.
    fn count(&self, limit: usize, guards: &[Value]) -> Option<usize> {
        let header = self.loops.list[self.index].header;
        let latch = self.loops.latches(self.cfg, self.index).next()?;
        let args =
            |from: Block| Some(&self.func[from].term.edges().iter().find(|e| e.to == header)?.args);
        let (first, next) = (args(self.loops.preheader(self.cfg, self.index))?, args(latch)?);
        let exits: Vec<(Value, u64)> =
            std::iter::successors(Some(latch), |&block| self.cfg.idom(block))
                .take_while(|&block| self.loops.contains(self.index, block))
                .filter_map(|block| {
                    let Terminator::Branch(condition, edges) = &self.func[block].term else {
                        return None;
                    };
                    let out =
                        edges.iter().position(|edge| !self.loops.contains(self.index, edge.to))?;
                    Some((*condition, u64::from(out == 0)))
                })
                .collect();

        let mut state: Vec<Option<u64>> =
            first.iter().map(|&arg| self.func.as_const(arg)).collect();
        let mut known = FxHashMap::default();
        for pass in 1..=limit {
            known.clear();
            known.extend(self.func[header].params.iter().copied().zip(state));
            let mut decided = false;
            for &(condition, leaving) in &exits {
                match self.evaluate(condition, &mut known, 0) {
                    Some(truth) if truth == leaving => return Some(pass),
                    outcome => decided |= outcome.is_some(),
                }
            }
            if !decided || guards.iter().any(|&it| self.evaluate(it, &mut known, 0).is_none()) {
                return None;
            }
            state = next.iter().map(|&arg| self.evaluate(arg, &mut known, 0)).collect();
        }
        None
    }

    fn evaluate(
        &self,
        value: Value,
        known: &mut FxHashMap<Value, Option<u64>>,
        depth: u32,
    ) -> Option<u64> {
        const MAX_DEPTH: u32 = 6;
        let inst = &self.func[value];
        if let Some(&bits) = known.get(&value) {
            return bits;
        }
        if self.homes[value].is_none() {
            return self.func.as_const(value);
        }
        if !inst.op.is_lanewise() || inst.ty.is_vector() || depth > MAX_DEPTH {
            return None;
        }
        let from = self.func.ty(inst.args[0]);
        let args: Option<SmallVec<[u64; 3]>> =
            inst.args.iter().map(|&arg| self.evaluate(arg, known, depth + 1)).collect();
        let args = args.filter(|_| !from.is_vector());
        let bits = args.and_then(|args| eval::lane(inst.op, from.scalar, inst.ty.scalar, &args));
        known.insert(value, bits);
        bits
    }
}
