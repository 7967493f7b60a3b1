//! Loops in which a test of the data decides whether a pass does anything, as in a filter.
//!
//! What the chosen passes do may depend on each other in any way. A round makes only the tests in lanes.
//! It then runs the passes that have got through, one after another. So nothing is mispredicted for
//! each element, and the others cost a fraction of an instruction.

use ferrocl_ir::{
    Args, Binary, Block, Builder, Cast, Cond, Edge, Function, Host, Op, Order, Query, Scalar,
    SubGroupOp, Terminator, Type, Unary, Value,
};
use ferrocl_opt::Facts;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Counted, Front};

/// A loop whose passes can be tested ahead of time.
#[derive(Clone)]
pub(crate) struct Sieve {
    pub(crate) counted: Counted,
    /// The block that ends in the test, and the edge of the passes that do something.
    gate: Block,
    busy: usize,
    /// The instructions that make the test, in order.
    slice: Vec<Value>,
}

/// A way through a pass that has had no effect so far.
#[derive(Clone, Default)]
struct Path {
    insts: Vec<Value>,
    /// What the parameters on it are.
    given: FxHashMap<Value, Value>,
}

impl Sieve {
    pub(crate) fn new(func: &Function, facts: &Facts<'_>, counted: Counted) -> Option<Sieve> {
        let mut before = Path::default();
        let gate =
            before.follow(func, &counted, counted.header).filter(|_| !counted.has_breaks())?;
        let (Terminator::Branch(test, edges), None) =
            (&func[gate].term, only_way(func, &counted, gate))
        else {
            return None;
        };
        let is_idle =
            |&at: &usize| before.clone().ends_idle(func, &counted, &edges[at], (*test, at == 0));
        let busy = 1 - (0..2).find(is_idle)?;

        let (mut needed, mut slice) = (FxHashSet::from_iter([*test]), Vec::new());
        for &inst in before.insts.iter().rev() {
            if needed.remove(&inst) {
                needed.extend(&func[inst].args);
                slice.push(inst);
            }
        }
        slice.reverse();
        let is_known = |&value: &Value| {
            !counted.has(value) || counted.carried(value).is_some_and(|it| it.step.is_some())
        };
        let has_lanes = |&inst: &Value| func[inst].op != Op::All && !facts.kept.has(func.ty(inst));
        let loads = slice.iter().filter(|&&inst| !func[inst].op.is_pure());
        let tested: Args = loads.map(|&load| func[load].args[0]).collect();
        let leaves_them = |inst: Value| match func[inst].op {
            Op::Load(mem) | Op::Store(mem) if mem.volatile => false,
            Op::Store(_) | Op::Atomic(_, Order::Relaxed, _) => {
                !tested.iter().any(|&it| counted.may_share(func, facts, it, func[inst].args[0]))
            }
            Op::Call(callee) => facts.isolated.is_some_and(|isolated| isolated[callee]),
            op => op.is_pure() || matches!(op, Op::Load(_) | Op::Host(Host::Printf)),
        };
        let is_ahead = needed.iter().all(|it| is_known(it) && !facts.kept.has(func.ty(*it)))
            && slice.iter().all(has_lanes)
            && counted.insts(func).all(leaves_them);
        (is_ahead && !tested.is_empty()).then_some(Sieve { counted, gate, busy, slice })
    }

    /// Adds the front loop, and gives it with the copy of each block. For the header, that heads the loop
    /// over the chosen passes. The function must then be widened to just so many passes.
    pub(crate) fn apply(
        &self,
        func: &mut Function,
        passes: u16,
    ) -> (Front, FxHashMap<Block, Block>) {
        let counted = &self.counted;
        let starts: Args = counted.params.iter().map(|carried| carried.start).collect();
        let front = counted.add_front(func, passes, &starts, None);
        let [head, pass, next] = [(); 3].map(|()| func.add_block());
        let [own, nexts] = [head, next].map(|block| -> Args {
            counted.params.iter().map(|it| func.add_param(block, func.ty(it.param))).collect()
        });
        let left = func.add_param(head, Type::I32);
        let mut copies = counted.copy_pass(func, next).blocks;
        let gate = &mut func[copies[&self.gate]].term;
        *gate = Terminator::Jump(gate.edges()[self.busy].clone());
        // Inductions are counted from the start of the round, and the rest is handed on.
        let moved = |b: &mut Builder<'_>, others: &[Value], distance: Value| -> Args {
            let all = counted.params.iter().zip(&front.params).zip(others);
            all.map(|((it, &first), &other)| {
                it.step.map_or(other, |_| it.ahead(b, first, distance))
            })
            .collect()
        };

        let b = &mut Builder::new(func, front.round);
        let lane = b.emit(Op::WorkItem(Query::SubGroupLocalId, 0), Type::I64, &[]);
        let in_lanes = moved(b, &front.params, lane);
        let chosen = self.choose(b, &in_lanes);
        b.jump(head, &[&front.params[..], &[chosen]].concat());

        b.block = head;
        let has_more = b.cmp_imm(Cond::Ne, left, 0);
        let done = Edge { to: front.end, args: own.clone() };
        b.terminate(Terminator::Branch(has_more, [pass.into(), done]));
        b.block = pass;
        let first = b.unary(Unary::Ctz, left);
        let first = b.resize(first, Scalar::I64, false);
        let args = moved(b, &own, first);
        b.jump(copies[&counted.header], &args);
        b.block = next;
        let below = b.binary_imm(Binary::Add, left, -1);
        let rest = b.binary(Binary::And, left, below);
        b.jump(head, &[&nexts[..], &[rest]].concat());

        b.block = front.end;
        let (last, all) = (b.func[front.end].params.clone(), b.int(Type::I64, passes.into()));
        let args = moved(b, &last, all);
        front.go_round(b, &args);
        b.block = front.after;
        b.jump(counted.header, &front.params);
        copies.insert(counted.header, head);
        (front, copies)
    }

    /// Emits a bit for each pass that does something, given the header's parameters in it.
    fn choose(&self, b: &mut Builder<'_>, params: &[Value]) -> Value {
        let sources = self.counted.params.iter().map(|it| it.param);
        let mut own: FxHashMap<Value, Value> = sources.zip(params.iter().copied()).collect();
        let mut last = None;
        for &value in &self.slice {
            let inst = b.func[value].clone();
            let args: Args = inst.args.iter().map(|arg| *own.get(arg).unwrap_or(arg)).collect();
            b.loc = inst.loc;
            own.insert(value, *last.insert(b.emit(inst.op, inst.ty, &args)));
        }
        let test = last.expect("the test is the last of its slice");
        let is_busy = if self.busy == 0 { test } else { b.unary(Unary::Not, test) };
        b.emit(Op::SubGroup(SubGroupOp::Ballot), Type::I32, &[is_busy])
    }
}

impl Path {
    /// Goes on from a block up to the one that branches within the loop, or that goes back to its header.
    fn follow(&mut self, func: &Function, counted: &Counted, mut block: Block) -> Option<Block> {
        loop {
            let has_effect = |&inst: &Value| func[inst].op.has_effect();
            if func[block].insts.iter().any(has_effect) || counted.nested.contains(&block) {
                return None;
            }
            self.insts.extend(&func[block].insts);
            match only_way(func, counted, block) {
                Some(edge) if edge.to != counted.header => block = self.take(func, edge),
                _ => return Some(block),
            }
        }
    }

    fn take(&mut self, func: &Function, edge: &Edge) -> Block {
        self.given.extend(func[edge.to].params.iter().copied().zip(edge.args.iter().copied()));
        edge.to
    }

    /// Whether a pass that takes an edge changes only the inductions. `known` is its test and the answer.
    fn ends_idle(
        mut self,
        func: &Function,
        counted: &Counted,
        edge: &Edge,
        known: (Value, bool),
    ) -> bool {
        let reaches_header = edge.to == counted.header || {
            let first = self.take(func, edge);
            let last = self.follow(func, counted, first);
            last.is_some_and(|last| only_way(func, counted, last).is_some())
        };
        let mut others = counted.params.iter().filter(|it| it.step.is_none());
        reaches_header && others.all(|it| self.resolve(func, it.next, known) == it.param)
    }

    /// What a value is the same as, on this path.
    fn resolve(
        &self,
        func: &Function,
        value: Value,
        known @ (test, holds): (Value, bool),
    ) -> Value {
        let is_zero = |value: Value| {
            matches!(func[value].op, Op::Cast(Cast::ZExt | Cast::SExt))
                && (func[value].args[0], false) == known
        };
        let same = match (func[value].op, &func[value].args[..]) {
            (Op::Param, _) => self.given.get(&value).copied(),
            (Op::Select, &[own, yes, no]) if own == test => Some(if holds { yes } else { no }),
            (Op::Binary(Binary::Add | Binary::Sub), &[a, b]) if is_zero(b) => Some(a),
            (Op::Binary(Binary::Add), &[a, b]) if is_zero(a) => Some(b),
            _ => None,
        };
        same.map_or(value, |same| self.resolve(func, same, known))
    }
}

/// The edge by which a block stays in the loop, if it has just one.
fn only_way<'a>(func: &'a Function, counted: &Counted, block: Block) -> Option<&'a Edge> {
    let mut staying = func[block].term.edges().iter().filter(|it| counted.blocks.contains(&it.to));
    staying.next().filter(|_| staying.next().is_none())
}
