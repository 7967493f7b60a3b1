//! Masks as AVX2 has them: in vector registers, with lanes of all ones or all zeros.

use ferrocl_codegen::illegal;
use ferrocl_ir::{Binary, Cond, Op, Scalar, Type, Value};
use iced_x86::Code as C;
use regalloc2::RegClass;
use smallvec::smallvec;

use super::operands::{by_float, by_width};
use super::{Operation, Selector};
use crate::fence::is_copy;
use crate::machine::Arg::{Immediate, Update, Use};
use crate::machine::Condition;
use crate::machine::Size::{Qword, Xmm};
use crate::table;

/// The immediate of a comparison, for operands in the IR's order or the other. Flipping its bit 2
/// negates it.
pub(super) fn predicate(cond: Cond, swapped: bool) -> i64 {
    match (cond, swapped) {
        (Cond::FEq | Cond::Eq, _) => 0,
        (Cond::FNe | Cond::Ne, _) => 4,
        (Cond::FLt | Cond::LtS | Cond::LtU, false) => 1,
        (Cond::FLe | Cond::LeS | Cond::LeU, false) => 2,
        (Cond::LtS | Cond::LtU, true) => 6,
        (Cond::LeS | Cond::LeU, true) => 5,
        (Cond::FLt, true) => 14,
        (Cond::FLe, true) => 13,
    }
}

impl Selector<'_> {
    pub(super) fn compare_to_lanes(&mut self, cond: Cond, a: Value, b: Value) -> Operation {
        let ty = self.func.ty(a);
        match cond {
            Cond::Eq => (self.by_lane(table::EQUAL, ty), self.two_operands(a, b, true)),
            Cond::LtS => (self.by_lane(table::GREATER, ty), self.two_operands(b, a, false)),
            _ if ty.scalar.is_float() => {
                (by_float(table::COMPARE_FLOATS, ty), self.comparands(cond, a, b, false))
            }
            _ => illegal((cond, ty)),
        }
    }

    /// The sources of a comparison, and its immediate.
    pub(super) fn comparands(
        &mut self,
        cond: Cond,
        a: Value,
        b: Value,
        negated: bool,
    ) -> super::Sources {
        let swapped = self.prefers_memory(a) > self.prefers_memory(b);
        let mut args = self.in_own_lanes(a, b, true);
        args.push(Immediate(predicate(cond, swapped) ^ (4 * i64::from(negated))));
        args
    }

    pub(super) fn blend_by_lanes(&mut self, condition: Value, a: Value, b: Value) -> Operation {
        let ty = self.func.ty(a);
        if !ty.is_vector() {
            let (truth, ones) = (self.register(condition), self.fresh(RegClass::Int));
            self.emit(C::Neg_rm64, &[Update(ones, truth, Qword)]);
            let mask = self.temporary(table::FROM_GENERAL[1], Xmm, &[Use(ones, Qword)]);
            let code = by_width(
                ty,
                C::VEX_Vblendvps_xmm_xmm_xmmm128_xmm,
                C::VEX_Vblendvpd_xmm_xmm_xmmm128_xmm,
            );
            return (code.into(), smallvec![self.used(b), self.used(a), mask]);
        }
        if let Some(lanes) = self.fixed_lanes(condition).filter(|_| ty.scalar.bits() >= 32) {
            let args = smallvec![self.used(b), self.any(a), Immediate(lanes)];
            return (self.by_lane(table::BLEND_FIXED, ty), args);
        }
        let (and, and_not) = match ty.scalar.is_float() {
            true => (C::VEX_Vandps_ymm_ymm_ymmm256.into(), C::VEX_Vandnps_ymm_ymm_ymmm256.into()),
            false => {
                let and = table::vector(Op::Binary(Binary::And), Scalar::I32);
                (and.unwrap_or_else(|| illegal(ty)), table::AND_NOT[2])
            }
        };
        match (self.func.as_const(a), self.func.as_const(b)) {
            (_, Some(0)) => (and, self.two_operands(condition, a, false)),
            (Some(0), _) => (and_not, self.two_operands(condition, b, false)),
            _ => {
                // The instruction looks only at each lane's sign, but 16 bits are two lanes to it.
                let signs = (self.sign_test(condition))
                    .filter(|_| self.is_local(condition) && ty.scalar.bits() != 16);
                let args =
                    smallvec![self.used(b), self.any(a), self.used(signs.unwrap_or(condition))];
                (self.by_lane(table::BLEND, ty), args)
            }
        }
    }

    /// A bit for each lane of a mask that tests the signs of constants.
    fn fixed_lanes(&self, mut mask: Value) -> Option<i64> {
        while is_copy(self.func, mask) {
            mask = self.func[mask].args[0];
        }
        let signs = self.sign_test(mask)?;
        let (ty, lanes) = (self.func.ty(signs).scalar, self.func.constant_lanes(signs)?);
        Some(lanes.zip(0..).map(|(lane, at)| i64::from(ty.signed(lane) < 0) << at).sum())
    }

    /// Sets the flags for `Any` or `All`.
    pub(super) fn test_lanes(&mut self, op: Op, mask: Value) -> Condition {
        let (ty, mask): (Type, _) = (self.func.ty(mask), self.used(mask));
        let other = if op == Op::Any { mask } else { self.splat(ty, u64::MAX) };
        self.emit(self.by_lane(table::TEST, ty), &[mask, other]);
        if op == Op::Any { Condition::EQUAL.not() } else { Condition::BELOW }
    }
}
