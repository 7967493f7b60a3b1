//! Follows the values that nothing wrote through arithmetic, edges and calls.
//!
//! A value that may be one has *marks*: integers of its size, with a byte for each of its own; see
//! [`Plan::births`]. Bytes are moved exactly. An operation on numbers gives the greater of its
//! operands' marks, which may lose some, but marks no byte that is defined in all of them.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, Binary, Block, Builder, Cast, Cond, FuncId, Function, Host, Inst, Mem, Op, Scalar,
    SlotData, Space, SubGroupOp, Table, Terminator, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::Linear;
use super::body::Body;
use super::objects::Survey;
use super::{births, when};
use crate::Plan;
use crate::layout::{Alarm, Use};
use crate::plan::{Action, Site};

/// For each block, the positions of the parameters that may be marked.
type Receivers = Table<Block, Vec<usize>>;

pub(super) struct Marks {
    /// A value that is not here is defined.
    pub(super) of: FxHashMap<Value, Value>,
    receivers: Receivers,
    /// Where the function leaves the marks of its result, and where its callees leave theirs.
    reply: Option<Value>,
    inbox: Option<Value>,
    /// The slots that are passed to the driver's services.
    pub(super) records: FxHashSet<Op>,
}

/// A `bool` has a word, which is marked or not as a whole.
pub(super) fn mark_type(ty: Type) -> Type {
    if ty.scalar == Scalar::Bool { ty.of(Scalar::I32) } else { ty.as_int() }
}

impl Marks {
    /// Finds which parameters may be marked, in a function that is as it was surveyed.
    pub(super) fn receivers(
        func: &Function,
        id: FuncId,
        survey: &Survey,
        plan: &Plan,
    ) -> Receivers {
        let mut may_be = func.values.side(false);
        func.params()
            .iter()
            .for_each(|&param| may_be[param] = plan.follows_marks && id != survey.kernel);
        let (order, mut again) = (Cfg::new(func).order, plan.follows_marks);
        while std::mem::take(&mut again) {
            for &block in &order {
                for &value in &func[block].insts {
                    let Inst { op, ref args, .. } = func[value];
                    may_be[value] = match op {
                        Op::Load(_) => {
                            let space = func.ty(args[0]).scalar.space().unwrap_or(Space::Generic);
                            births::read_by(func, value).is_some()
                                || survey.has_marks(plan, survey.identity(id, args[0]), space)
                        }
                        Op::Call(callee) if survey.is_checked(callee) => true,
                        _ => args.iter().any(|&arg| may_be[arg]),
                    };
                }
                for edge in func[block].term.edges() {
                    for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                        again |= may_be[arg] && !std::mem::replace(&mut may_be[param], true);
                    }
                }
            }
        }
        let positions =
            |params: &[Value]| (0..params.len()).filter(|&at| may_be[params[at]]).collect();
        func.blocks.values().map(|block| positions(&block.params)).collect()
    }

    /// Adds the parameters for marks after all others, and clears the marks of the slots.
    pub(super) fn new(
        b: &mut Builder<'_>,
        receivers: Receivers,
        id: FuncId,
        survey: &Survey,
        plan: &Plan,
    ) -> Marks {
        let mut of = FxHashMap::default();
        for (block, positions) in receivers.iter() {
            for &position in positions {
                let param = b.func[block].params[position];
                of.insert(param, b.func.add_param(block, mark_type(b.ty(param))));
            }
        }
        let private = Type::ptr(Space::Private);
        let replies = plan.follows_marks && id != survey.kernel && b.func.result != Type::VOID;
        let reply = replies.then(|| b.func.add_param(Block::ENTRY, private));
        for (slot, distance) in survey.marked_slots(plan, b.func, id) {
            let start = b.emit(Op::Slot(slot), private, &[]);
            let marks = b.offset(start, distance as i64);
            b.emit(Op::Zero(distance, Mem::aligned(4)), Type::VOID, &[marks]);
        }
        let services = b.func.insts().filter(|&inst| b.func[inst].op == Op::Host(Host::Service));
        let records = services.map(|it| b.func[Linear::of(b.func, b.func[it].args[1]).root].op);
        Marks { of, receivers, reply, inbox: None, records: records.collect() }
    }

    pub(super) fn or_none(&self, b: &mut Builder<'_>, value: Value) -> Value {
        self.of.get(&value).copied().unwrap_or_else(|| b.int(mark_type(b.ty(value)), 0))
    }
}

impl Body<'_> {
    /// Reports a use if anything in these marks is set.
    pub(super) fn forbid(
        &mut self,
        b: &mut Builder<'_>,
        marks: Value,
        action: Action,
        purpose: Use,
    ) {
        let (word, site) = (refit(b, marks, Type::I32), self.plan.site(Site::at(b.loc, action)));
        let is_marked = b.cmp_imm(Cond::Ne, word, 0);
        when(b, is_marked, true, |b| {
            let (purpose, offset) = (b.int(Type::I32, purpose as i64), b.int(Type::I64, 0));
            let word = b.cast(Cast::ZExt, word, Scalar::I64);
            self.support.raise(b, Alarm::Unwritten, site, [purpose, offset, word]);
        });
    }

    /// The last arguments of a call of a checked function.
    pub(super) fn marks_for_call(&mut self, b: &mut Builder<'_>, call: &Inst) -> Args {
        /// The bytes of the largest vector.
        const LARGEST: u64 = 128;
        if !self.plan.follows_marks {
            return Args::new();
        }
        let mut args: Args = call.args.iter().map(|&arg| self.marks.or_none(b, arg)).collect();
        args.extend((call.ty != Type::VOID).then(|| {
            *self.marks.inbox.get_or_insert_with(|| {
                let slot = b.func.slots.push(SlotData { size: LARGEST, align: 8 });
                Builder::new(b.func, Block::ENTRY).emit(
                    Op::Slot(slot),
                    Type::ptr(Space::Private),
                    &[],
                )
            })
        }));
        args
    }

    /// Emits what the end of a block does with marks, and extends its edges.
    pub(super) fn pass_marks(&mut self, b: &mut Builder<'_>, term: &mut Terminator) {
        for edge in term.edges_mut() {
            for &position in self.marks.receivers.get(edge.to).into_iter().flatten() {
                edge.args.push(self.marks.or_none(b, edge.args[position]));
            }
        }
        match (&*term, self.marks.reply) {
            (&Terminator::Return(Some(result)), Some(reply)) => {
                let marks = self.marks.or_none(b, result);
                b.store(reply, marks);
            }
            (&(Terminator::Branch(value, _) | Terminator::Switch(value, ..)), _) => {
                let Some(&marks) = self.marks.of.get(&value) else { return };
                let is_alarm =
                    |&inst: &Value| self.survey.alarm.map(Op::Call) == Some(b.func[inst].op);
                if term.edges().iter().any(|edge| b.func[edge.to].insts.iter().any(is_alarm)) {
                    return;
                }
                let last = b.func[b.block].insts.iter().rev();
                let next = term.edges().iter().flat_map(|edge| &b.func[edge.to].insts);
                let placed = [&value]
                    .into_iter()
                    .chain(last)
                    .chain(next)
                    .find(|&&it| b.func[it].loc.line != 0);
                b.loc = placed.map(|&inst| b.func[inst].loc).unwrap_or_default();
                self.forbid(b, marks, Action::Branch, Use::Branch);
            }
            _ => {}
        }
    }

    /// Emits what follows for the marks from an instruction, which has just been emitted.
    pub(super) fn follow_marks(
        &mut self,
        b: &mut Builder<'_>,
        value: Value,
        inst: &Inst,
        result: Value,
    ) {
        let marks = match inst.op {
            _ if !self.plan.follows_marks => None,
            Op::Load(_) | Op::Store(_) | Op::Copy(..) | Op::Zero(..) | Op::Atomic(..) => {
                self.follow_access(b, value, inst)
            }
            Op::Host(Host::Printf) => {
                self.follow_print(b, inst);
                None
            }
            _ if inst.ty == Type::VOID => None,
            Op::Call(callee) if self.survey.is_checked(callee) => {
                self.marks.inbox.map(|inbox| b.load(mark_type(inst.ty), inbox))
            }
            Op::Call(callee) if Some(callee) == self.survey.marked_like => {
                self.marks.of.get(&inst.args[1]).copied()
            }
            Op::Cmp(_) if b.func[inst.args[0]].op == Op::SubGroup(SubGroupOp::Ballot) => {
                self.vote(b, inst)
            }
            _ if inst.args.iter().any(|arg| self.marks.of.contains_key(arg)) => {
                self.compute(b, inst)
            }
            _ => None,
        };
        self.marks.of.extend(marks.map(|marks| (result, marks)));
    }

    /// The marks of a ballot's comparison with 0. One defined `true` decides it.
    fn vote(&self, b: &mut Builder<'_>, comparison: &Inst) -> Option<Value> {
        b.func.as_const(comparison.args[1]).filter(|&other| other == 0)?;
        let truth = b.func[comparison.args[0]].args[0];
        let marks = *self.marks.of.get(&truth)?;
        let is_defined = b.cmp_imm(Cond::Eq, marks, 0);
        let decides = b.binary(Binary::And, truth, is_defined);
        let deciding = b.emit(Op::SubGroup(SubGroupOp::Ballot), Type::I32, &[decides]);
        let any = b.emit(Op::SubGroup(SubGroupOp::Reduce(Binary::MaxU, 32)), Type::I32, &[marks]);
        let (is_open, none) = (b.cmp_imm(Cond::Eq, deciding, 0), b.int(Type::I32, 0));
        Some(b.select(is_open, any, none))
    }

    /// The marks of a result, of whose operands some have any.
    fn compute(&self, b: &mut Builder<'_>, inst: &Inst) -> Option<Value> {
        let (ty, args) = (mark_type(inst.ty), &inst.args[..]);
        let all: Args = args.iter().map(|&arg| self.marks.or_none(b, arg)).collect();
        let any_of = |b: &mut Builder<'_>, values: &[Value], first: Option<Value>| {
            let marked = values.iter().filter_map(|value| self.marks.of.get(value));
            marked.fold(first, |most, &marks| {
                let marks = refit(b, marks, ty);
                Some(most.map_or(marks, |most| b.binary(Binary::MaxU, most, marks)))
            })
        };
        let is_whole = inst.ty.scalar.is_int();
        let constant = args.get(1).and_then(|&arg| b.func.as_const(arg)).filter(|_| is_whole);
        Some(match (inst.op, constant) {
            (Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_), _) => {
                b.emit(inst.op, ty, &all)
            }
            (Op::Cast(Cast::Bits), _) => b.bits(all[0], ty),
            (Op::Cast(Cast::Trunc | Cast::ZExt), _) if b.ty(args[0]).scalar.is_int() => {
                b.resize(all[0], ty.scalar, false)
            }
            (
                Op::Binary(op @ (Binary::Shl | Binary::ShrU | Binary::ShrS | Binary::Rotl)),
                Some(count),
            ) => {
                let op = if op == Binary::ShrS { Binary::ShrU } else { op };
                b.binary_imm(op, all[0], count as i64 & !7)
            }
            (Op::Binary(op @ (Binary::And | Binary::Or)), Some(bits)) => {
                let decisive = if op == Binary::And { 0 } else { u8::MAX };
                let kept =
                    bits.to_le_bytes().map(|byte| if byte == decisive { 0 } else { u8::MAX });
                b.binary_imm(Binary::And, all[0], i64::from_le_bytes(kept))
            }
            (Op::Binary(op @ (Binary::And | Binary::Or | Binary::Mul)), None) => {
                // A defined operand may decide the result alone.
                let (none, decisive) = (b.int(ty, 0), -i64::from(op == Binary::Or));
                (0..2).fold(any_of(b, args, None)?, |marks, at| {
                    let is_decisive = b.cmp_imm(Cond::Eq, args[at], decisive);
                    let is_defined = b.cmp_imm(Cond::Eq, all[at], 0);
                    let decides = b.binary(Binary::And, is_decisive, is_defined);
                    b.select(decides, none, marks)
                })
            }
            (Op::Select, _) => {
                let chosen = b.select(args[0], all[1], all[2]);
                any_of(b, &args[..1], Some(chosen))?
            }
            (Op::SubGroup(SubGroupOp::Shuffle), _) => {
                let moved = b.emit(inst.op, ty, &[all[0], args[1]]);
                any_of(b, &args[1..], Some(moved))?
            }
            (Op::SubGroup(op), _) => {
                let op = match op {
                    SubGroupOp::Reduce(_, cluster) => SubGroupOp::Reduce(Binary::MaxU, cluster),
                    SubGroupOp::Scan(_) => SubGroupOp::Scan(Binary::MaxU),
                    SubGroupOp::ScanBefore(_) => SubGroupOp::ScanBefore(Binary::MaxU),
                    _ => return None,
                };
                b.emit(Op::SubGroup(op), ty, &all)
            }
            (Op::Host(_), _) => return None,
            _ => any_of(b, args, None)?,
        })
    }
}

/// Marks of another type, which are set where these are. If the lanes differ, any stands for all.
fn refit(b: &mut Builder<'_>, mut marks: Value, to: Type) -> Value {
    if b.ty(marks).lanes != to.lanes {
        let any = (1..b.ty(marks).lanes).fold(b.extract(marks, 0), |any, lane| {
            let lane = b.extract(marks, lane);
            b.binary(Binary::MaxU, any, lane)
        });
        let any = refit(b, any, to.lane());
        return b.splat(any, to.lanes);
    }
    while b.ty(marks) != to {
        let bits = b.ty(marks).scalar.bits();
        marks = if bits < to.scalar.bits() {
            let low = b.cast(Cast::ZExt, marks, Scalar::int(2 * bits));
            let high = b.binary_imm(Binary::Shl, low, bits.into());
            b.binary(Binary::Or, low, high)
        } else {
            let high = b.binary_imm(Binary::ShrU, marks, (bits / 2).into());
            let [low, high] =
                [marks, high].map(|it| b.cast(Cast::Trunc, it, Scalar::int(bits / 2)));
            b.binary(Binary::MaxU, low, high)
        };
    }
    marks
}
