//! Checks that the work-items which a sub-group's function needs are there.

use ferrocl_ir::{Binary, Builder, Cast, Cond, Op, Scalar, SubGroupOp, Type, Unary, Value};

use super::Checker;
use crate::instrument::{births, when};
use crate::layout::Alarm;
use crate::plan::{Action, Birth, Site};

impl Checker<'_> {
    /// The same value, which counts as unwritten unless its source is there.
    pub(super) fn exchange(&mut self, b: &mut Builder<'_>, value: Value, source: Value) -> Value {
        let (ty, birth) = (b.ty(value), Birth::Exchange(self.plan.bare(b.loc)));
        let Some(zeros) = births::unset(b, self.plan, birth, ty.as_int()) else { return value };
        let bits = b.bits(value, ty.as_int());
        let marked = b.binary(Binary::Xor, bits, zeros);
        let marked = b.bits(marked, ty);
        let is_present = if b.ty(source) == Type::BOOL { source } else { is_active(b, source) };
        b.select(is_present, value, marked)
    }

    /// Checks that all name one source.
    pub(super) fn compare(&mut self, b: &mut Builder<'_>, source: Value) {
        if b.func.as_const(source).is_none() {
            let least = Op::SubGroup(SubGroupOp::Reduce(Binary::MinU, 32));
            let least = b.emit(least, Type::I32, &[source]);
            let differs = b.cmp(Cond::Ne, least, source);
            self.raise_if(b, differs, Alarm::Broadcast, Action::Call);
        }
    }

    pub(super) fn roll_call(&mut self, b: &mut Builder<'_>, size: Value) {
        let active = active(b);
        let count = b.unary(Unary::Popcount, active);
        let (site, lacks) =
            (self.plan.site(Site::at(b.loc, Action::Call)), b.cmp(Cond::LtU, count, size));
        when(b, lacks, true, |b| {
            let [count, size] = [count, size].map(|it| b.cast(Cast::ZExt, it, Scalar::I64));
            let none = b.int(Type::I32, 0);
            self.support.raise(b, Alarm::SubGroup, site, [none, count, size]);
        });
    }
}

/// A bit for each work-item of the sub-group that is active.
fn active(b: &mut Builder<'_>) -> Value {
    let is_here = b.int(Type::BOOL, 1);
    b.emit(Op::SubGroup(SubGroupOp::Ballot), Type::I32, &[is_here])
}

fn is_active(b: &mut Builder<'_>, id: Value) -> Value {
    let active = active(b);
    let shifted = b.binary(Binary::ShrU, active, id);
    let bit = b.binary_imm(Binary::And, shifted, 1);
    let (is_set, fits) = (b.cmp_imm(Cond::Ne, bit, 0), b.cmp_imm(Cond::LtU, id, 32));
    b.binary(Binary::And, is_set, fits)
}
