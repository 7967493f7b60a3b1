//! Checks that the whole group reaches each barrier together.
//!
//! Before a barrier, each work-item adds that barrier's weight to a sum in local memory. After it,
//! the sum must be what it would be had all the others done as this one has. There are two sums,
//! used in turn, since some work-items reach the next barrier before others have looked.

use ferrocl_ir::{
    AtomicOp, Binary, Builder, Cast, Cond, Function, Op, Order, Query, Scalar, Scope, Type, Value,
    Var, Variables,
};

use super::clock::linear_id;
use super::support::Support;
use super::when;
use crate::Plan;
use crate::layout::{ARRIVAL_BITS, Alarm, State};
use crate::plan::{Action, Site};

pub(super) struct Barriers {
    state: Value,
    group_size: Value,
    variables: Variables,
    /// Which sum is next, what is expected in it, and what is expected in the other.
    turn: Var,
    expected: [Var; 2],
    /// What has been announced of the loops' passes.
    passes: Var,
    count: i64,
}

impl Barriers {
    pub(super) fn new(b: &mut Builder<'_>, state: Value) -> Barriers {
        let mut variables = Variables::default();
        let [turn, next, other, passes] = [(); 4].map(|()| {
            let (var, zero) = (variables.declare(Type::I64), b.int(Type::I64, 0));
            variables.write(var, b.block, zero);
            var
        });
        for turn in 0..2 {
            clear_for_group(b, state, State::Arrivals as i64 + turn);
        }
        let [x, y, z] =
            [0, 1, 2].map(|dim| b.emit(Op::WorkItem(Query::LocalSize, dim), Type::I64, &[]));
        let area = b.binary(Binary::Mul, x, y);
        let group_size = b.binary(Binary::Mul, area, z);
        Barriers { state, group_size, variables, turn, expected: [next, other], passes, count: 0 }
    }

    pub(super) fn add_passes(&mut self, b: &mut Builder<'_>, passes: Value) {
        let others = self.variables.read(b.func, self.passes, b.block);
        let all = b.binary(Binary::Add, others, passes);
        self.variables.write(self.passes, b.block, all);
    }

    /// Emits a barrier with its check.
    pub(super) fn check(
        &mut self,
        b: &mut Builder<'_>,
        barrier: Value,
        plan: &mut Plan,
        support: &Support,
    ) {
        self.count += 1;
        let [turn, expected, other, passes] =
            [self.turn, self.expected[0], self.expected[1], self.passes]
                .map(|var| self.variables.read(b.func, var, b.block));
        let passes = b.binary_imm(Binary::Shl, passes, (2 * ARRIVAL_BITS).into());
        let weight = b.binary_imm(Binary::Add, passes, self.count << ARRIVAL_BITS | 1);
        let sums = b.offset(self.state, 8 * State::Arrivals as i64);
        let sum = b.index(sums, turn, 8);
        b.emit(
            Op::Atomic(AtomicOp::Add, Order::Relaxed, Scope::WorkGroup),
            Type::I64,
            &[sum, weight],
        );
        b.func[b.block].insts.push(barrier);

        let share = b.binary(Binary::Mul, self.group_size, weight);
        let (expected, found) = (b.binary(Binary::Add, expected, share), b.load(Type::I64, sum));
        let differs = b.cmp(Cond::Ne, expected, found);
        let site = plan.site(Site::at(b.loc, Action::Barrier));
        when(b, differs, true, |b| {
            let missing = b.binary(Binary::Sub, expected, found);
            let facts = [b.int(Type::I32, 0), missing, self.group_size];
            support.raise(b, Alarm::Barrier, site, facts);
        });
        let turn = b.binary_imm(Binary::Xor, turn, 1);
        for (var, value) in
            [(self.turn, turn), (self.expected[0], other), (self.expected[1], expected)]
        {
            self.variables.write(var, b.block, value);
        }
    }

    pub(super) fn finish(self, func: &mut Function) {
        self.variables.finish(func);
    }
}

/// Clears a word of the state when a group starts. Its first work-item is among the first to run.
fn clear_for_group(b: &mut Builder<'_>, state: Value, word: i64) {
    let item = linear_id(b, Query::LocalId, Query::LocalSize);
    let is_later = b.cmp_imm(Cond::Ne, item, 0);
    let all_are_later = b.emit(Op::All, Type::BOOL, &[is_later]);
    let (at, kept) = (b.offset(state, 8 * word), b.cast(Cast::SExt, all_are_later, Scalar::I64));
    b.emit(Op::Atomic(AtomicOp::And, Order::Relaxed, Scope::WorkGroup), Type::I64, &[at, kept]);
}
