//! Makes one function do the work of several neighbouring work-items, instruction by instruction.
//!
//! What does not depend on the id that tells them apart is done once, so neighbouring rows of a matrix
//! product share their loads, and their dependent chains overlap. Where they may take different
//! branches, each runs the *stretch* up to where those meet again by itself. If that would take in the
//! hot loop but nothing has happened yet, as with the usual test of the id against a bound, they are
//! checked, and run the whole kernel one after another if they disagree.

use std::mem;
use std::ops::Range;

use ferrocl_ir::{
    Args, Binary, Block, Builder, Cond, Edge, Function, Host, Op, Query, Table, Terminator, Type,
    Value,
};
use ferrocl_opt::{Copier, rewrite};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::Lanes;
use crate::flow::Flow;
use crate::widen::Source;

/// Which work-items are interleaved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Copies {
    /// How many; 1 for no interleaving.
    pub count: u16,
    /// The dimension in which their ids differ.
    pub dim: u8,
}

impl Copies {
    /// No interleaving.
    pub const ONE: Copies = Copies { count: 1, dim: 0 };
}

/// A kernel that can be interleaved along a dimension.
pub(crate) struct Interleaving {
    source: Function,
    flow: Flow,
    dim: u8,
    /// Which values depend on the id in that dimension.
    differs: Table<Value, bool>,
    /// Positions in the flow's order. A stretch starts with the terminator of its first block, is
    /// entered only there, and is left only to the block at its end.
    stretches: Vec<Range<u32>>,
}

/// What each of the source's values is in each copy; nothing if they all share it.
struct Copied(Table<Value, Args>);

impl Copied {
    fn get(&self, value: Value, copy: usize) -> Value {
        self.0[value].get(copy).copied().unwrap_or(value)
    }
}

impl Interleaving {
    /// The work-items must be together in the block `hot`.
    pub(crate) fn new(func: &Function, dim: u8, hot: Block) -> Option<Interleaving> {
        let mut source = func.clone();
        Source::normalise(&mut source, Lanes::SCALAR);
        let flow = Flow::new(&mut source);
        // Checks keep state for the one vector that they take to be running.
        let is_opaque = |op| matches!(op, Op::Host(Host::Service) | Op::SubGroup(_) | Op::Call(_));
        if source.insts().any(|inst| is_opaque(source[inst].op)) {
            return None;
        }
        let (differs, hot) = (source.values.side(false), *flow.position.get(hot)?);
        let mut this = Interleaving { source, flow, dim, differs, stretches: Vec::new() };
        loop {
            while this.propagate() {}
            let found = this.find_stretches(hot)?;
            if found == this.stretches {
                return Some(this);
            }
            for stretch in &found {
                let params = &this.source[this.flow.at(stretch.end)].params;
                let inner = this.inner(stretch).iter().map(|&block| &this.source[block]);
                let values = inner.flat_map(|block| block.params.iter().chain(&block.insts));
                let values: Vec<Value> = values.chain(params).copied().collect();
                values.into_iter().for_each(|value| this.differs[value] = true);
            }
            this.stretches = found;
        }
    }

    /// Whether a value of the kernel is computed once for all.
    pub(crate) fn shares(&self, value: Value) -> bool {
        self.differs.get(value) == Some(&false)
    }

    fn inner(&self, stretch: &Range<u32>) -> &[Block] {
        &self.flow.order[stretch.start as usize + 1..stretch.end as usize]
    }

    /// Says whether a parameter has changed.
    fn propagate(&mut self) -> bool {
        let (func, differs, mut changed) = (&self.source, &mut self.differs, false);
        for &block in &self.flow.order {
            for &inst in &func[block].insts {
                let op = func[inst].op;
                differs[inst] |= matches!(op, Op::Slot(_) | Op::Host(_) | Op::Atomic(..))
                    || is_id(op, self.dim)
                    || func[inst].args.iter().any(|&arg| differs[arg]);
            }
            for edge in func[block].term.edges() {
                for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                    changed |= differs[arg] && !mem::replace(&mut differs[param], true);
                }
            }
        }
        changed
    }

    fn find_stretches(&self, hot: u32) -> Option<Vec<Range<u32>>> {
        let (func, flow) = (&self.source, &self.flow);
        let has_barrier = |&at: &Block| func[at].insts.iter().any(|&it| func[it].op == Op::Barrier);
        let may_restart = !flow.order.iter().any(has_barrier);
        let mut is_fresh = func.blocks.side(false);
        let mut stretches: Vec<Range<u32>> = Vec::new();
        for (at, &block) in (0..).zip(&flow.order) {
            is_fresh[block] = may_restart
                && flow.cfg.preds(block).iter().all(|&pred| is_fresh[pred])
                && !func[block].insts.iter().any(|&inst| func[inst].op.has_effect());
            let parts = func[block].term.operand().is_some_and(|tested| self.differs[tested]);
            if !parts || stretches.last().is_some_and(|last| last.contains(&at)) {
                continue;
            }
            let is_cool = |it: &Range<u32>| {
                !(it.start + 1..it.end).contains(&hot) && !self.inner(it).iter().any(has_barrier)
            };
            match self.stretch(at, &stretches).filter(is_cool) {
                Some(stretch) => {
                    stretches.retain(|earlier| earlier.start < stretch.start);
                    stretches.push(stretch);
                }
                None if is_fresh[block] => {}
                None => return None,
            }
        }
        Some(stretches)
    }

    /// The shortest stretch that has a block's terminator, and all or nothing of each earlier one.
    fn stretch(&self, at: u32, earlier: &[Range<u32>]) -> Option<Range<u32>> {
        let (func, flow) = (&self.source, &self.flow);
        let mut stretch = at..at + 1;
        loop {
            let Range { mut start, mut end } = stretch;
            for at in stretch.clone() {
                let block = *flow.order.get(at as usize)?;
                for to in func[block].term.edges().iter().map(|edge| flow.position[edge.to]) {
                    (start, end) = (start.min(to.checked_sub(1)?), end.max(to));
                }
                for &pred in flow.cfg.preds(block).iter().filter(|_| at != stretch.start) {
                    (start, end) =
                        (start.min(flow.position[pred]), end.max(flow.position[pred] + 1));
                }
            }
            start = earlier.iter().find(|it| it.contains(&start)).map_or(start, |it| it.start);
            if mem::replace(&mut stretch, start..end) == (start..end) {
                return Some(stretch).filter(|_| (end as usize) < flow.order.len());
            }
        }
    }

    /// Interleaves so many work-items, whose ids are `distance` apart. Also gives the copies of each
    /// value that differs where they run together.
    pub(crate) fn apply(&self, count: u16, distance: u16) -> (Function, Table<Value, Args>) {
        let (source, order) = (&self.source, &self.flow.order);
        let mut func = source.clone();
        let copies = Copies { count, dim: self.dim };
        let apart = one_after_another(&mut func, source, order, copies, distance);
        let is_inner = |at: u32| self.stretches.iter().any(|it| it.start < at && at < it.end);
        let together = || (0..).zip(order).filter(|&(at, _)| !is_inner(at));

        let mut all = Copied(source.values.side(Args::new()));
        for (_, &block) in together() {
            for &param in source[block].params.iter().filter(|&&param| self.differs[param]) {
                all.0[param] = smallvec![param];
                all.0[param].extend((1..count).map(|_| func.add_param(block, source.ty(param))));
            }
        }
        // Each work-item has its own private memory.
        let mut slots = FxHashMap::default();
        let mut own = |b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], copy: usize| match op
        {
            Op::Slot(slot) if copy > 0 => {
                let new = || b.func.slots.push(source.slots[slot]);
                let op = Op::Slot(*slots.entry((slot, copy)).or_insert_with(new));
                b.emit(op, ty, &[])
            }
            _ if is_id(op, self.dim) => {
                let first = b.emit(op, ty, &[]);
                b.binary_imm(Binary::Add, first, copy as i64 * i64::from(distance))
            }
            _ => b.emit(op, ty, args),
        };
        for (at, &block) in together() {
            func[block].insts.clear();
            let mut b = Builder::new(&mut func, block);
            for &value in &source[block].insts {
                let inst = &source[value];
                b.loc = inst.loc;
                if !self.differs[value] {
                    b.func[block].insts.push(value);
                    continue;
                }
                all.0[value] = (0..usize::from(count))
                    .map(|copy| {
                        let args: Args = inst.args.iter().map(|&arg| all.get(arg, copy)).collect();
                        own(&mut b, inst.op, inst.ty, &args, copy)
                    })
                    .collect();
            }
            match self.stretches.iter().find(|stretch| stretch.start == at) {
                Some(stretch) => self.run_apart(&mut b, stretch, count.into(), &mut all, &mut own),
                None => self.go_together(&mut b, count.into(), &all, &apart),
            }
        }
        for block in self.stretches.iter().flat_map(|it| self.inner(it)).map(|&it| &source[it]) {
            block.params.iter().chain(&block.insts).for_each(|&value| all.0[value].clear());
        }
        (func, all.0)
    }

    /// Gives an edge the arguments of all copies, from those of each.
    fn for_all(&self, to: Block, count: usize, arg: impl Fn(usize, usize) -> Value) -> Edge {
        let places = 0..self.source[to].params.len();
        let differing = places.clone().filter(|&at| self.differs[self.source[to].params[at]]);
        let further = differing.flat_map(|at| (1..count).map(move |copy| (at, copy)));
        let args = places.map(|at| (at, 0)).chain(further).map(|(at, copy)| arg(at, copy));
        Edge { to, args: args.collect() }
    }

    fn go_together(&self, b: &mut Builder<'_>, count: usize, all: &Copied, apart: &Edge) {
        let mut term = self.source[b.block].term.clone();
        for edge in term.edges_mut() {
            *edge = self.for_all(edge.to, count, |at, copy| all.get(edge.args[at], copy));
        }
        if let Terminator::Branch(condition, [if_all, if_none]) = &term
            && self.differs[*condition]
        {
            let (first, others) = (all.0[*condition][0], &all.0[*condition][1..]);
            let [every, some] = [Binary::And, Binary::Or]
                .map(|op| others.iter().fold(first, |x, &y| b.binary(op, x, y)));
            let not_all = b.func.add_block();
            b.func[not_all].term = Terminator::Branch(some, [apart.clone(), if_none.clone()]);
            term = Terminator::Branch(every, [if_all.clone(), not_all.into()]);
        }
        b.terminate(term);
    }

    fn run_apart(
        &self,
        b: &mut Builder<'_>,
        stretch: &Range<u32>,
        count: usize,
        all: &mut Copied,
        own: &mut impl FnMut(&mut Builder<'_>, Op, Type, &[Value], usize) -> Value,
    ) {
        let (source, first, end) = (&self.source, b.block, self.flow.at(stretch.end));
        let mut joints = Vec::new();
        for copy in 0..count {
            let mut blocks = FxHashMap::default();
            for &block in self.inner(stretch).iter().chain([&end]) {
                let new = b.func.add_block();
                b.func[new].cold = source[block].cold;
                blocks.insert(block, new);
                for &param in &source[block].params {
                    let param_copy = b.func.add_param(new, source.ty(param));
                    all.0[param].extend((block != end).then_some(param_copy));
                }
            }
            for &block in [&first].into_iter().chain(self.inner(stretch)) {
                b.block = if block == first { b.block } else { blocks[&block] };
                for &value in source[block].insts.iter().filter(|_| block != first) {
                    let inst = &source[value];
                    let args: Args = inst.args.iter().map(|&arg| all.get(arg, copy)).collect();
                    b.loc = inst.loc;
                    let new = own(b, inst.op, inst.ty, &args, copy);
                    all.0[value].push(new);
                }
                let mut term = source[block].term.clone();
                term.map_uses(|value| all.get(value, copy));
                term.edges_mut().iter_mut().for_each(|edge| edge.to = blocks[&edge.to]);
                b.terminate(term);
            }
            b.block = blocks[&end];
            joints.push(b.block);
        }
        let edge = self.for_all(end, count, |at, copy| b.func[joints[copy]].params[at]);
        b.terminate(Terminator::Jump(edge));
    }
}

fn is_id(op: Op, dim: u8) -> bool {
    matches!(op, Op::WorkItem(Query::GlobalId | Query::LocalId, own) if own == dim)
}

/// Adds a loop that runs the whole kernel for each of the work-items, and gives the way into it.
fn one_after_another(
    func: &mut Function,
    source: &Function,
    order: &[Block],
    copies: Copies,
    distance: u16,
) -> Edge {
    let mut shifted = source.clone();
    let offset = shifted.add_param(Block::ENTRY, Type::I64);
    rewrite(&mut shifted, |b, value| {
        let op = b.func[value].op;
        is_id(op, copies.dim).then(|| {
            let first = b.emit(op, Type::I64, &[]);
            b.binary(Binary::Add, first, offset)
        })
    });
    let mut copier = Copier::default();
    copier.copy(func, Some(&shifted), order);

    let (head, next, done) = (copier.blocks[&Block::ENTRY], func.add_block(), func.add_block());
    for block in order.iter().map(|block| copier.blocks[block]) {
        func[block].cold = true;
        if let Terminator::Return(_) = func[block].term {
            func[block].term = Terminator::Jump(next.into());
        }
    }
    let enter =
        |offset| Edge { to: head, args: source.params().iter().copied().chain([offset]).collect() };
    let mut b = Builder::new(func, next);
    let further = b.binary_imm(Binary::Add, copier.values[&offset], distance.into());
    let more = b.cmp_imm(Cond::Ne, further, (copies.count * distance).into());
    b.terminate(Terminator::Branch(more, [enter(further), done.into()]));
    func[done].term = Terminator::Return(None);
    enter(func.constant(Type::I64, 0))
}
