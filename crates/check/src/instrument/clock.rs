//! Counts the barriers that a work-item has passed, for the stamps of its accesses.
//!
//! A barrier that fences some memory starts a new *epoch* for it. A sub-group's barrier makes a *step*
//! within the epoch. A barrier that fences nothing, as in a `work_group_` function, is a *meeting*: it
//! makes no write visible, but a read that came before it is over.

use ferrocl_ir::{Binary, Builder, Cond, Function, Op, Query, Type, Value, Var, Variables};

use super::checks_races;
use super::objects::Survey;
use crate::Plan;
use crate::layout::{EPOCH_SHIFT, Header, ITEM_SHIFT, STEP, STEP_MASK};

/// The flags of a barrier that order local memory, buffers and images. A fence for images may stand
/// beside a barrier for global memory, so that counts for them too.
const FENCES: [i64; 3] = [1, 2, 2 | 4];

pub(super) struct Clock {
    variables: Variables,
    /// None if no shadow is kept.
    hands: Option<Hands>,
}

#[derive(Clone, Copy)]
struct Hands {
    /// The bits of a stamp that hold the group, and those that name this work-item.
    groups: Value,
    identity: Value,
    /// The epoch and the step for each of [`FENCES`], and any meetings, where a stamp has them.
    epochs: [Var; 3],
    meetings: Option<Var>,
    has_steps: bool,
}

/// What an access is compared with others by.
pub(super) struct Stamps {
    /// For the cell of writers, and for those of readers, in which meetings count as epochs.
    pub(super) own: Value,
    pub(super) late: Value,
    /// The bits that hold the group.
    pub(super) groups: Value,
}

impl Clock {
    /// Starts the kernel's clock, or takes the time from the caller.
    pub(super) fn new(
        b: &mut Builder<'_>,
        table: Value,
        survey: &Survey,
        plan: &Plan,
        is_kernel: bool,
    ) -> Clock {
        let mut variables = Variables::default();
        if !checks_races(plan.kinds) {
            return Clock { variables, hands: None };
        }
        let shift = b.offset(table, 8 * Header::GroupShift as i64);
        let (shift, ones) = (b.load(Type::I64, shift), b.int(Type::I64, -1));
        let groups = b.binary(Binary::Shl, ones, shift);
        let item = linear_id(b, Query::LocalId, Query::LocalSize);
        let item = b.binary_imm(Binary::Shl, item, ITEM_SHIFT.into());
        let group = linear_id(b, Query::GroupId, Query::NumGroups);
        let group = b.binary_imm(Binary::Add, group, 1);
        let group = b.binary(Binary::Shl, group, shift);
        let identity = b.binary(Binary::Add, group, item);
        let mut count = || {
            let var = variables.declare(Type::I64);
            let start =
                if is_kernel { b.int(Type::I64, 0) } else { b.func.add_param(b.block, Type::I64) };
            variables.write(var, b.block, start);
            var
        };
        let (epochs, meetings) = (FENCES.map(|_| count()), survey.has_meetings.then(count));
        let hands = Hands { groups, identity, epochs, meetings, has_steps: plan.has_steps };
        Clock { variables, hands: Some(hands) }
    }

    /// What a callee's clock starts from.
    pub(super) fn time(&mut self, b: &mut Builder<'_>) -> Vec<Value> {
        let counts = self.hands.iter().flat_map(|it| it.epochs.into_iter().chain(it.meetings));
        counts.map(|var| self.variables.read(b.func, var, b.block)).collect()
    }

    pub(super) fn pass_barrier(&mut self, b: &mut Builder<'_>, barrier: Value) {
        let Some(hands) = self.hands else { return };
        if let Some(meetings) = hands.meetings.filter(|_| is_meeting(b.func, barrier)) {
            return self
                .advance(b, meetings, |b, old| b.binary_imm(Binary::Add, old, 1 << EPOCH_SHIFT));
        }
        let flags = b.func[barrier].args.first().copied().unwrap_or_else(|| b.int(Type::I32, -1));
        for (var, fence) in hands.epochs.into_iter().zip(FENCES) {
            self.advance(b, var, |b, epoch| {
                let fenced = b.binary_imm(Binary::And, flags, fence);
                let is_fenced = b.cmp_imm(Cond::Ne, fenced, 0);
                let next = b.binary_imm(Binary::Add, epoch, 1 << EPOCH_SHIFT);
                let kept = b.binary_imm(Binary::Xor, hands.groups, !STEP_MASK as i64);
                let next = b.binary(Binary::And, next, kept);
                b.select(is_fenced, next, epoch)
            });
        }
    }

    pub(super) fn pass_sub_group_barrier(&mut self, b: &mut Builder<'_>) {
        for var in self.hands.filter(|it| it.has_steps).into_iter().flat_map(|it| it.epochs) {
            self.advance(b, var, |b, epoch| {
                let step = b.binary_imm(Binary::And, epoch, STEP_MASK as i64);
                let is_last = b.cmp_imm(Cond::Eq, step, STEP_MASK as i64);
                let next = b.binary_imm(Binary::Add, epoch, STEP as i64);
                b.select(is_last, epoch, next)
            });
        }
    }

    fn advance(
        &mut self,
        b: &mut Builder<'_>,
        var: Var,
        next: impl FnOnce(&mut Builder<'_>, Value) -> Value,
    ) {
        let old = self.variables.read(b.func, var, b.block);
        let new = next(b, old);
        self.variables.write(var, b.block, new);
    }

    /// The stamps of an access, with these lowest bits.
    pub(super) fn stamps(
        &mut self,
        b: &mut Builder<'_>,
        site: u64,
        is_local: Value,
        may_be_pixel: bool,
    ) -> Stamps {
        let time = self.time(b);
        let Hands { groups, identity, .. } = self.hands.expect("a shadow comes with a clock");
        let epoch = b.select(is_local, time[0], time[if may_be_pixel { 2 } else { 1 }]);
        let stamp = |b: &mut Builder<'_>, epoch: Value| {
            let time = b.binary_imm(Binary::Add, epoch, site as i64);
            b.binary(Binary::Add, identity, time)
        };
        let own = stamp(b, epoch);
        let late = time.get(FENCES.len()).map_or(own, |&meetings| {
            let (sum, kept) =
                (b.binary(Binary::Add, epoch, meetings), b.binary_imm(Binary::Xor, groups, -1));
            let epoch = b.binary(Binary::And, sum, kept);
            stamp(b, epoch)
        });
        Stamps { own, late, groups }
    }

    pub(super) fn finish(self, func: &mut Function) {
        self.variables.finish(func);
    }
}

pub(super) fn is_meeting(func: &Function, inst: Value) -> bool {
    let fences_nothing = |&flags: &Value| func.as_const(flags) == Some(0);
    func[inst].op == Op::Barrier && func[inst].args.first().is_some_and(fences_nothing)
}

/// The barriers of a function of the library fence only its own memory.
pub(super) fn hide_fences(func: &mut Function) {
    let barriers: Vec<Value> = func.insts().filter(|&inst| func[inst].op == Op::Barrier).collect();
    for barrier in barriers {
        let none = func.constant(Type::I32, 0);
        func[barrier].args.iter_mut().for_each(|flags| *flags = none);
    }
}

/// An id with all three dimensions in one number.
pub(super) fn linear_id(b: &mut Builder<'_>, id: Query, size: Query) -> Value {
    let outermost = b.emit(Op::WorkItem(id, 2), Type::I64, &[]);
    [1, 0].into_iter().fold(outermost, |outer, dim| {
        let [id, size] = [id, size].map(|query| b.emit(Op::WorkItem(query, dim), Type::I64, &[]));
        let start = b.binary(Binary::Mul, outer, size);
        b.binary(Binary::Add, start, id)
    })
}
