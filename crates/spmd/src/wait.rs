//! Finds the loops in which a work-item may wait for another, and makes them yield.
//!
//! A work-item learns what others have done only by a *poll*: an atomic operation whose result it
//! uses, a volatile read of shared memory, a fence, or a call of a service. A loop is taken to wait unless it is
//! proved not to: it has no poll, nothing that ends it depends on one, the whole group meets at a
//! barrier in each pass, or it only retries a compare-and-exchange, which succeeds once it runs alone.

use std::{iter, mem};

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    AtomicOp, Binary, Block, Builder, Cond, FuncId, Function, Host, Op, Order, Space, Table,
    Terminator, Type, Value,
};
use ferrocl_opt::{
    Facts, Loops, add_preheaders, if_else, make_reducible, may_share_object, split_edge,
};

use crate::retry::bare;

/// The passes of a loop between two yields; a power of two. Most waits are for another thread, and
/// many loops that may wait do not.
const PATIENCE: i64 = 32;

/// Which functions poll, themselves or through their calls.
#[derive(Default)]
pub struct Polling(Table<FuncId, bool>);

impl Polling {
    /// Each function comes after those that it calls.
    pub fn of(functions: &Table<FuncId, Function>) -> Polling {
        let mut polling = Polling::default();
        functions.iter().for_each(|(id, func)| polling.add(id, func));
        polling
    }

    /// Looks at a function whose callees have been added.
    pub fn add(&mut self, id: FuncId, func: &Function) {
        *self.0.entry(id) = !self.polls(func).is_empty();
    }

    /// Whether a function has a poll on some cycle. Without one in any function, a kernel cannot wait.
    pub fn is_in_cycle(&self, func: &Function, cfg: &Cfg, loops: &Loops) -> bool {
        let polls = self.polls(func);
        if polls.is_empty() {
            return false;
        }
        let homes = func.homes();
        polls.iter().any(|&poll| homes[poll].and_then(|home| loops.of(home)).is_some())
            || cfg.order.iter().any(|&block| cfg.is_entered_sideways(block))
    }

    fn polls(&self, func: &Function) -> Vec<Value> {
        let mut polls: Vec<Value> = func
            .insts()
            .filter(|&inst| match func[inst].op {
                Op::Atomic(op, ..) => op != AtomicOp::Store,
                Op::Load(mem) => mem.volatile && !is_in(func, inst, Space::Private),
                Op::Copy(_, mem) => mem.volatile,
                Op::Fence(..) => true,
                Op::Host(host) => host == Host::Service,
                op => op.callee().is_some_and(|callee| self.0.get(callee) == Some(&true)),
            })
            .collect();
        if !polls.is_empty() {
            let uses = func.use_counts();
            polls.retain(|&poll| uses[poll] > 0 || !matches!(func[poll].op, Op::Atomic(..)));
        }
        polls
    }

    /// Whether some loop of a function may wait.
    pub fn may_wait(&self, func: &Function, facts: &Facts<'_>) -> bool {
        !self.polls(func).is_empty() && self.add_yields(&mut func.clone(), facts)
    }

    /// Gives each loop that may wait an [`Op::Yield`], and says whether there is one.
    pub fn add_yields(&self, func: &mut Function, facts: &Facts<'_>) -> bool {
        let polls = self.polls(func);
        if polls.is_empty() {
            return false;
        }
        make_reducible(func);
        let (cfg, loops) = add_preheaders(func);
        let mut is_poll = func.values.side(false);
        polls.iter().for_each(|&poll| is_poll[poll] = true);
        let homes = func.homes();
        let waits = |&index: &usize| {
            let latch = loops.latches(&cfg, index).next().expect("a loop has a latch");
            let (cfg, loops, homes, is_poll) = (&cfg, &loops, &homes, &is_poll);
            Suspect { func, facts, cfg, loops, homes, is_poll, index, latch }.may_wait()
        };
        let waiting: Vec<usize> = (0..loops.list.len()).filter(waits).collect();
        // An inner loop's latch may be an outer one's too, so all edges are split before any is changed.
        let split = |&index: &usize| {
            let header = loops.list[index].header;
            let latch = loops.latches(&cfg, index).next()?;
            let back = func[latch].term.edges().iter().position(|edge| edge.to == header)?;
            Some((loops.preheader(&cfg, index), split_edge(func, latch, back), header))
        };
        for (preheader, latch, header) in waiting.iter().filter_map(split).collect::<Vec<_>>() {
            yield_now_and_then(func, preheader, latch, header);
        }
        !waiting.is_empty()
    }
}

fn yield_now_and_then(func: &mut Function, preheader: Block, latch: Block, header: Block) {
    let (passes, zero) = (func.add_param(header, Type::I32), func.constant(Type::I32, 0));
    func[preheader].term.edges_mut()[0].args.push(zero);
    let mut back = mem::take(&mut func[latch].term);
    let mut b = Builder::new(func, latch);
    let next = b.binary_imm(Binary::Add, passes, 1);
    let since = b.binary_imm(Binary::And, next, PATIENCE - 1);
    let is_patient = b.cmp_imm(Cond::Ne, since, 0);
    let pause = |b: &mut Builder<'_>| b.emit(Op::Yield, Type::VOID, &[]);
    if_else(&mut b, is_patient, true, |b| b.func.undef(Type::VOID), pause);
    back.edges_mut()[0].args.push(next);
    b.terminate(back);
}

fn is_in(func: &Function, access: Value, space: Space) -> bool {
    func.ty(func[access].args[0]) == Type::ptr(space)
}

/// One loop, which has a preheader and a single latch.
struct Suspect<'a> {
    func: &'a Function,
    facts: &'a Facts<'a>,
    cfg: &'a Cfg,
    loops: &'a Loops,
    homes: &'a Table<Value, Option<Block>>,
    is_poll: &'a Table<Value, bool>,
    index: usize,
    latch: Block,
}

impl Suspect<'_> {
    fn may_wait(&self) -> bool {
        let func = self.func;
        let has_barrier =
            |block: Block| func[block].insts.iter().any(|&it| func[it].op == Op::Barrier);
        self.insts().any(|inst| self.is_poll[inst])
            && !self.in_every_pass().any(|block| has_barrier(block) || self.ends_a_retry(block))
            && self.exit_depends_on_poll()
    }

    fn insts(&self) -> impl Iterator<Item = Value> {
        let blocks = self.loops.list[self.index].blocks.iter();
        blocks.flat_map(|&block| self.func[block].insts.iter().copied())
    }

    fn in_every_pass(&self) -> impl Iterator<Item = Block> {
        let above = iter::successors(Some(self.latch), |&block| self.cfg.idom(block));
        above.take_while(|&block| self.loops.contains(self.index, block))
    }

    fn home_inside(&self, value: Value) -> Option<Block> {
        self.homes[value].filter(|&home| self.loops.contains(self.index, home))
    }

    /// Whether the block leaves the loop if a compare-and-exchange has found what was last seen there.
    fn ends_a_retry(&self, block: Block) -> bool {
        let func = self.func;
        let Terminator::Branch(test, edges) = &func[block].term else { return false };
        let on_success = match func[*test].op {
            Op::Cmp(Cond::Eq | Cond::FEq) => &edges[0],
            Op::Cmp(Cond::Ne | Cond::FNe) => &edges[1],
            _ => return false,
        };
        let [a, b] = [0, 1].map(|side| bare(self.func, func[*test].args[side]));
        !self.loops.contains(self.index, on_success.to)
            && [(a, b), (b, a)].into_iter().any(|(found, expected)| {
                matches!(func[found].op, Op::Atomic(AtomicOp::CompareExchange, ..))
                    && bare(self.func, func[found].args[1]) == expected
                    && self.is_fresh(self.carried(expected).unwrap_or(expected), found)
            })
    }

    /// What a parameter of the header is in the next pass.
    fn carried(&self, value: Value) -> Option<Value> {
        let header = self.loops.list[self.index].header;
        let position = self.func[header].params.iter().position(|&param| param == value)?;
        let back = self.func[self.latch].term.edges().iter().find(|edge| edge.to == header)?;
        Some(bare(self.func, back.args[position]))
    }

    /// Whether a value is read in this pass from the place of a compare-and-exchange.
    fn is_fresh(&self, value: Value, exchange: Value) -> bool {
        let inst = &self.func[value];
        let is_read = matches!(
            inst.op,
            Op::Load(_) | Op::Atomic(AtomicOp::Load | AtomicOp::CompareExchange, ..)
        );
        is_read
            && self.home_inside(value).is_some()
            && bare(self.func, inst.args[0]) == bare(self.func, self.func[exchange].args[0])
    }

    fn exit_depends_on_poll(&self) -> bool {
        let (func, found) = (self.func, &self.loops.list[self.index]);
        let tested = |block: Block| func[block].term.operand();
        let leaves = |&block: &Block| {
            func[block].term.edges().iter().any(|edge| !self.loops.contains(self.index, edge.to))
        };
        // Whether an exit is reached at all depends on the branches above it.
        let guards = |block: Block, top: Block| {
            let above = iter::successors(Some(block), |&block| self.cfg.idom(block));
            above.take_while(move |&block| self.cfg.dominates(top, block)).filter_map(tested)
        };
        let mut work: Vec<Value> = Vec::new();
        for exit in found.blocks.iter().copied().filter(leaves) {
            let is_certain = self.cfg.dominates(exit, self.latch);
            work.extend(guards(exit, if is_certain { exit } else { found.header }));
        }

        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(value) = work.pop() {
            let Some(home) = self.home_inside(value).filter(|_| seen.insert(value)) else {
                continue;
            };
            if self.is_poll[value] || self.reads_what_may_change(value) {
                return true;
            }
            work.extend(&func[value].args);
            // A parameter depends on its arguments, and on the branches that choose among them.
            let Some(position) = func[home].params.iter().position(|&param| param == value) else {
                continue;
            };
            for &pred in self.cfg.preds(home) {
                let edges = func[pred].term.edges().iter().filter(|edge| edge.to == home);
                work.extend(edges.map(|edge| edge.args[position]));
                if home != found.header {
                    work.extend(guards(pred, self.cfg.idom(home).unwrap_or(home)));
                }
            }
        }
        false
    }

    /// Whether it reads what the loop may write or, if the loop orders memory, another work-item.
    fn reads_what_may_change(&self, value: Value) -> bool {
        let func = self.func;
        let is_isolated = |callee| self.facts.isolated.is_some_and(|isolated| isolated[callee]);
        let pointer = match func[value].op {
            Op::Load(_) if !is_in(func, value, Space::Constant) => func[value].args[0],
            op => return op.callee().is_some_and(|callee| !is_isolated(callee)),
        };
        let writes = |inst: Value| match func[inst].op {
            Op::Store(_) | Op::Copy(..) | Op::Zero(..) | Op::Atomic(..) => {
                may_share_object(func, self.facts, func[inst].args[0], pointer)
            }
            Op::Host(host) => host == Host::Service,
            op => op.callee().is_some_and(|callee| !is_isolated(callee)),
        };
        let orders = |inst: Value| match func[inst].op {
            Op::Atomic(_, order, _) => order != Order::Relaxed,
            op => matches!(op, Op::Fence(..)),
        };
        let is_shared = !is_in(func, value, Space::Private) && self.insts().any(orders);
        self.insts().any(writes)
            || (is_shared && (func.kernel.is_none() || func.insts().any(writes)))
    }
}
