//! Makes the passes of a loop the lanes of a vector.
//!
//! This only rewrites the loop as if a sub-group shared out its passes, each member taking the one
//! that its id names. The widener then does for passes what it does for work-items, branches and
//! inner loops included. All else in the kernel is uniform, and stays scalar.

use ferrocl_ir::{
    Args, Binary, Block, Builder, Cast, Cond, Function, Op, Query, Scalar, SubGroupOp, Terminator,
    Type, Unary, Value,
};
use ferrocl_opt::{Copier, Facts};
use rustc_hash::FxHashMap;

use super::carried::{Way, Ways};
use super::counted::Carried;
use super::dependence::{Test, find_tests};
use super::search::{Stream, find_streams, make_restartable, restart_after};
use super::{Counted, Front};
use crate::reason::Obstacle;

/// A loop whose passes can run together.
#[derive(Clone)]
pub(crate) struct Strip {
    pub(crate) counted: Counted,
    ways: Ways,
    tests: Vec<Test>,
    streams: Vec<Stream>,
}

impl Strip {
    /// Checks that up to `passes` can. It fails with the value that stands in the way.
    pub(crate) fn new(
        func: &Function,
        facts: &Facts<'_>,
        counted: Counted,
        passes: u16,
    ) -> Result<Strip, (Obstacle, Value)> {
        for value in counted.insts(func) {
            let inst = &func[value];
            let mut types = inst.args.iter().map(|&arg| func.ty(arg)).chain([inst.ty]);
            let is_plain = match inst.op {
                _ if types.any(|ty| facts.kept.has(ty)) => return Err((Obstacle::Vectors, value)),
                Op::Load(mem) | Op::Store(mem) => !mem.volatile,
                Op::Call(callee) => facts.isolated.is_some_and(|isolated| isolated[callee]),
                op => op.is_pure(),
            };
            if !is_plain {
                return Err((Obstacle::Effect, value));
            }
        }
        if let Some(whole) = counted.params.iter().find(|it| func.ty(it.param).is_vector()) {
            return Err((Obstacle::Vectors, whole.next));
        }
        let ways = Ways::of(func, &counted).map_err(|value| (Obstacle::Recurs, value))?;
        let tests = find_tests(func, facts, &counted, passes)?;
        let streams = find_streams(func, facts, &counted).map_err(|at| (Obstacle::Breaks, at))?;
        Ok(Strip { counted, ways, tests, streams })
    }

    /// Whether some of its work is still done for one pass after another.
    pub(crate) fn is_ordered(&self) -> bool {
        !self.ways.ordered.is_empty()
    }

    /// Adds the front loop, and gives it with the copy of each block. The function must then be widened
    /// to just so many passes.
    pub(crate) fn apply(
        &self,
        func: &mut Function,
        passes: u16,
    ) -> (Front, FxHashMap<Block, Block>) {
        if !self.counted.has_breaks() {
            return self.add_front(func, passes);
        }
        let strip = Strip { counted: make_restartable(func, &self.counted), ..self.clone() };
        let (front, copies) = strip.add_front(func, passes);
        for &(block, stays) in &self.counted.breaks {
            let b = &mut Builder::new(func, copies[&block]);
            let Terminator::Branch(test, edges) = b.func[b.block].term.clone() else { continue };
            let own = if stays == 0 { test } else { b.unary(Unary::Not, test) };
            let all = b.emit(Op::All, Type::BOOL, &[own]);
            b.terminate(Terminator::Branch(all, [edges[stays].clone(), front.after.into()]));
        }
        restart_after(func, &strip.counted, front.after, passes);
        (front, copies)
    }

    fn add_front(&self, func: &mut Function, passes: u16) -> (Front, FxHashMap<Block, Block>) {
        let (counted, Ways { ways, selections, .. }) = (&self.counted, &self.ways);
        let mut b = Builder::new(func, counted.preheader);
        let starts: Args = (counted.params.iter().zip(ways))
            .map(|(carried, way)| match (*way, b.ty(carried.param)) {
                (Way::Reduction(op), ty) => {
                    b.func.constant(ty, op.identity(ty.scalar).unwrap_or(0))
                }
                _ => carried.start,
            })
            .collect();
        let floats: Args =
            selections.iter().filter_map(|it| it.float_start(b.func, counted)).collect();
        let are_numbers: Args = floats.iter().map(|&it| b.cmp(Cond::FEq, it, it)).collect();
        let allowed = are_numbers.into_iter().reduce(|x, y| b.binary(Binary::And, x, y));
        let front = counted.add_front(func, passes, &starts, allowed);
        let never = func.constant(Type::I32, i32::MAX as u64);
        let whens: Args =
            selections.iter().map(|_| func.add_param(front.header, Type::I32)).collect();
        func[counted.preheader].term.edges_mut()[0].args.extend(whens.iter().map(|_| never));

        let mut copier = counted.copy_pass(func, front.end);
        for (at, carried) in
            counted.params.iter().enumerate().filter(|it| ways[it.0] == Way::Previous)
        {
            take_from_neighbour(func, &mut copier, carried, front.params[at]);
        }
        self.begin_round(&mut Builder::new(func, front.round), &front, &copier, passes);
        self.end_round(&mut Builder::new(func, front.end), &front, &copier, &whens, passes);
        self.combine(&mut Builder::new(func, front.after), &front, &whens);
        (front, copier.blocks)
    }

    fn begin_round(&self, b: &mut Builder<'_>, front: &Front, copier: &Copier, passes: u16) {
        let params = &self.counted.params;
        let current = |value: Value| {
            params.iter().position(|it| it.param == value).map_or(value, |at| front.params[at])
        };
        let mut holds: Args = self.tests.iter().map(|test| test.emit(b, current)).collect();
        holds.extend(self.streams.iter().map(|stream| stream.is_in_page(b, current, passes)));
        if let Some(all) = holds.into_iter().reduce(|x, y| b.binary(Binary::And, x, y)) {
            let next = b.func.add_block();
            b.branch(all, next, front.after);
            b.block = next;
        }
        let lane = b.emit(Op::WorkItem(Query::SubGroupLocalId, 0), Type::I64, &[]);
        let own: Args = (params.iter().zip(&front.params))
            .map(|(it, &first)| if it.step.is_some() { it.ahead(b, first, lane) } else { first })
            .collect();
        b.jump(copier.blocks[&self.counted.header], &own);
    }

    fn end_round(
        &self,
        b: &mut Builder<'_>,
        front: &Front,
        copier: &Copier,
        whens: &[Value],
        passes: u16,
    ) {
        let copy = |value: Value| copier.values.get(&value).copied().unwrap_or(value);
        let with_ways = || self.counted.params.iter().zip(&self.ways.ways).enumerate();
        let in_order = || with_ways().filter(|(_, (_, way))| **way == Way::Ordered);
        let (mut nexts, all) = (b.func[front.end].params.clone(), b.int(Type::I64, passes.into()));
        for (at, (carried, way)) in with_ways() {
            match way {
                Way::Induction => nexts[at] = carried.ahead(b, front.params[at], all),
                Way::Previous => nexts[at] = of_lane(b, copy(carried.next), passes - 1),
                Way::Ordered => nexts[at] = front.params[at],
                Way::Reduction(_) | Way::Selected => {}
            }
        }
        for lane in 0..passes {
            let mut known: FxHashMap<Value, Value> =
                in_order().map(|(at, (carried, _))| (carried.param, nexts[at])).collect();
            let read =
                |b: &mut Builder<'_>, known: &FxHashMap<Value, Value>, value: Value| match known
                    .get(&value)
                {
                    None if self.counted.has(value) => of_lane(b, copy(value), lane),
                    known => known.copied().unwrap_or(value),
                };
            for &value in &self.ways.ordered {
                let inst = b.func[value].clone();
                b.loc = inst.loc;
                let args: Args = inst.args.iter().map(|&arg| read(b, &known, arg)).collect();
                known.insert(value, b.emit(inst.op, inst.ty, &args));
            }
            in_order().for_each(|(at, (carried, _))| nexts[at] = read(b, &known, carried.next));
        }
        for (selection, &when) in self.ways.selections.iter().zip(whens) {
            let has_replaced = selection.has_replaced(b, copy);
            nexts.push(b.select(has_replaced, front.left, when));
        }
        front.go_round(b, &nexts);
    }

    /// Turns the lanes' values into those that the original loop goes on with.
    fn combine(&self, b: &mut Builder<'_>, front: &Front, whens: &[Value]) {
        let mut values = front.params.clone();
        for (at, (carried, way)) in self.counted.params.iter().zip(&self.ways.ways).enumerate() {
            if let Way::Reduction(op) = *way {
                let reduce = Op::SubGroup(SubGroupOp::Reduce(op, 32));
                let all = as_number(b, values[at], |b, it| b.emit(reduce, b.ty(it), &[it]));
                values[at] = b.binary(op, carried.start, all);
            }
        }
        let lane = own_lane(b);
        for (selection, &when) in self.ways.selections.iter().zip(whens) {
            selection.decide(b, &self.counted, &mut values, [lane, when]);
        }
        b.jump(self.counted.header, &values);
    }
}

/// Makes a copied pass use its neighbour's next value for a parameter, and the first pass `first`.
fn take_from_neighbour(func: &mut Function, copier: &mut Copier, carried: &Carried, first: Value) {
    let [param, next] = [carried.param, carried.next].map(|value| copier.values[&value]);
    let block = func.homes()[next].expect("it is an instruction of the loop");
    let at = func[block].insts.iter().position(|&inst| inst == next).unwrap_or(0);
    let rest = func[block].insts.split_off(at + 1);
    let b = &mut Builder::new(func, block);
    let lane = own_lane(b);
    let before = b.binary_imm(Binary::Add, lane, -1);
    let shuffle = Op::SubGroup(SubGroupOp::Shuffle);
    let shifted = as_number(b, next, |b, it| b.emit(shuffle, b.ty(it), &[it, before]));
    let is_first = b.cmp_imm(Cond::Eq, lane, 0);
    let previous = b.select(is_first, first, shifted);
    func[block].insts.extend(rest);
    func.map_uses(|value| if value == param { previous } else { value });
    copier.values.insert(carried.param, previous);
}

fn own_lane(b: &mut Builder<'_>) -> Value {
    let lane = b.emit(Op::WorkItem(Query::SubGroupLocalId, 0), Type::I64, &[]);
    b.resize(lane, Scalar::I32, false)
}

fn of_lane(b: &mut Builder<'_>, value: Value, lane: u16) -> Value {
    let lane = b.int(Type::I32, lane.into());
    as_number(b, value, |b, it| b.emit(Op::SubGroup(SubGroupOp::Shuffle), b.ty(it), &[it, lane]))
}

/// Puts a `bool` or a pointer through an operation that takes only numbers.
fn as_number(
    b: &mut Builder<'_>,
    value: Value,
    apply: impl FnOnce(&mut Builder<'_>, Value) -> Value,
) -> Value {
    let ty = b.ty(value);
    let number = match ty.scalar {
        Scalar::Bool => b.cast(Cast::SExt, value, Scalar::I32),
        Scalar::Ptr(_) => b.bits(value, Type::I64),
        _ => value,
    };
    let result = apply(b, number);
    if ty == Type::BOOL { b.cmp_imm(Cond::Ne, result, 0) } else { b.bits(result, ty) }
}
