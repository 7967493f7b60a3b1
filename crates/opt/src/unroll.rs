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
///
/// With `nests` and a budget, an outer loop is unrolled too if that makes all within it constant, as in a
/// sorting network.
pub(crate) fn unroll(func: &mut Function, budget: usize, nests: bool) -> bool {
    let (cfg, loops) = add_preheaders(func);
    let homes = func.homes();
    let mut size = func.size() + BLOCK_COST * cfg.order.len();
    let mut chosen = Vec::new();
    // The inner loops of each, for as long as all of those would gain from being constant.
    let mut inner = vec![Some(Vec::new()); loops.list.len()];
    for (index, found) in loops.list.iter().enumerate() {
        let insts = || found.blocks.iter().flat_map(|&block| &func[block].insts);
        let is_possible = inner[index].is_some();
        let eager = is_possible
            && (func[found.header].unroll || insts().any(|&inst| indexes_array(func, inst)));
        let has_barrier = is_possible && insts().any(|&inst| func[inst].op == Op::Barrier);
        let room = match (found.innermost, eager) {
            (true, true) => Some(EAGER_BUDGET),
            (true, false) => Some(budget).filter(|_| !has_barrier),
            (false, _) => Some(EAGER_BUDGET).filter(|_| eager && !has_barrier),
        };
        let counter =
            Counter { func, cfg: &cfg, loops: &loops, homes: &homes, inner: &inner, index };
        let copies = room.and_then(|room| {
            // A copy that still branches around its memory accesses saves nothing, and holds a mask.
            let guards = if eager { Vec::new() } else { counter.guards() };
            counter.count(
                room.min(FUNCTION_BUDGET.saturating_sub(size)),
                &guards,
                &Known::default(),
            )
        });
        if let Some(copies) = copies {
            size += copies.size;
            chosen.push((index, copies.passes));
        }
        if let Some(parent) = found.parent {
            let gains = nests && budget > 0 && eager && copies.is_none();
            inner[parent] = inner[parent].take().filter(|_| gains);
            inner[parent].iter_mut().for_each(|list| list.push(index));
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

/// The bits of values in one pass, or that they cannot be told.
type Known = FxHashMap<Value, Option<u64>>;

/// What unrolling a loop, and those in it, comes to.
#[derive(Clone, Copy)]
struct Copies {
    /// How often the header runs at most.
    passes: usize,
    size: usize,
}

/// Counts the passes of a loop by running the instructions that its exits depend on.
#[derive(Clone, Copy)]
struct Counter<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    homes: &'a Table<Value, Option<Block>>,
    inner: &'a [Option<Vec<usize>>],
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

    /// The size of one pass, without inner loops.
    fn body(&self) -> usize {
        let blocks = self.loops.list[self.index].blocks.iter();
        let own = || blocks.clone().filter(|&&block| self.loops.of(block) == Some(self.index));
        // The header, body and latch merge; the copies of any other block stay, and are slow to compile.
        own().map(|&block| self.func[block].insts.len() + 1).sum::<usize>()
            + BLOCK_COST * own().count().saturating_sub(3)
    }

    /// The copies, if all but the last fit `room` and the number of the pass decides all of `guards`.
    fn count(&self, room: usize, guards: &[Value], outer: &Known) -> Option<Copies> {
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

        let mut known = outer.clone();
        let mut state: Vec<_> = first.iter().map(|&it| self.evaluate(it, &mut known, 0)).collect();
        let (body, mut copies) = (self.body(), Copies { passes: 0, size: 0 });
        while copies.size <= room {
            copies = Copies { passes: copies.passes + 1, size: copies.size + body };
            known.clone_from(outer);
            known.extend(self.func[header].params.iter().copied().zip(state));
            let mut decided = false;
            for &(condition, leaving) in &exits {
                match self.evaluate(condition, &mut known, 0) {
                    Some(truth) if truth == leaving => return Some(copies),
                    outcome => decided |= outcome.is_some(),
                }
            }
            if !decided || guards.iter().any(|&it| self.evaluate(it, &mut known, 0).is_none()) {
                return None;
            }
            for &index in self.inner[self.index].iter().flatten() {
                let left = room.checked_sub(copies.size)?;
                copies.size += Counter { index, ..*self }.count(left, &[], &known)?.size;
            }
            state = next.iter().map(|&arg| self.evaluate(arg, &mut known, 0)).collect();
        }
        None
    }

    fn evaluate(&self, value: Value, known: &mut Known, depth: u32) -> Option<u64> {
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
