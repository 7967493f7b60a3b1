//! Tests of single floats, and conversions to and from floats that keep the number of lanes.

use ferrocl_codegen::illegal;
use ferrocl_ir::{Cast, Cond, Op, Scalar, Type, Unary, Value, eval};
use iced_x86::Code as C;
use regalloc2::{RegClass, VReg};
use smallvec::smallvec;

use super::operands::{by_float, by_width};
use super::vector_masks::predicate;
use super::{Operation, Selector};
use crate::family::Family;
use crate::machine::Arg::{Any, Immediate, Merging, Update, Use, Zeroing};
use crate::machine::Size::{Dword, Mask, Qword, Xmm};
use crate::machine::{Arg, Condition};
use crate::table;

/// The instruction that converts a number or each lane.
pub(super) fn conversion(cast: Cast, from: Type, to: Scalar) -> Family {
    let table = if from.is_vector() { table::conversion } else { table::scalar_conversion };
    table(cast, from.scalar, to).unwrap_or_else(|| illegal((cast, from, to)))
}

impl Selector<'_> {
    /// Sets the flags from a comparison of scalars.
    pub(super) fn float_test(&mut self, cond: Cond, a: Value, b: Value) -> Condition {
        let ty = self.func.ty(a);
        if let Cond::FLt | Cond::FLe = cond {
            // An unordered result looks like "below", so the test must be for "above".
            let args = self.two_operands(b, a, false);
            self.emit(table::ORDER[by_width(ty, 0, 1)], &args);
            let fails =
                if cond == Cond::FLt { Condition::BELOW_OR_EQUAL } else { Condition::BELOW };
            return fails.not();
        }
        let args = self.comparands(cond, a, b, false);
        let mask = self.compare_floats(ty, &args);
        let bits = Use(self.first_truth(mask), Dword);
        self.emit(C::Test_rm32_r32, &[bits, bits]);
        Condition::EQUAL.not()
    }

    /// Gives the target's kind of mask.
    fn compare_floats(&mut self, ty: Type, args: &[Arg]) -> VReg {
        match self.has_bit_masks() {
            true => self.compute(by_float(table::K_COMPARE_FLOATS, ty), Mask, args),
            false => self.compute(by_float(table::COMPARE_FLOATS, ty), self.size(ty), args),
        }
    }

    /// What comparing two scalars gave, in a general register: 1 or 32 ones, or else 0.
    fn first_truth(&mut self, mask: VReg) -> VReg {
        match self.has_bit_masks() {
            true => self.compute(table::K_BITS[1], Dword, &[Use(mask, Mask)]),
            false => self.compute(table::TO_GENERAL[0], Dword, &[Use(mask, Xmm)]),
        }
    }

    /// Where `bound cond number` holds.
    fn compare_with(&mut self, bound: f64, cond: Cond, ty: Type, number: Arg) -> VReg {
        let bound = self.splat(ty, eval::round(ty.scalar, bound));
        self.compare_floats(ty, &[number, bound, Immediate(predicate(cond, true))])
    }

    fn ordered(&mut self, ty: Type, number: Arg) -> VReg {
        self.compare_floats(ty, &[number, number, Immediate(predicate(Cond::FEq, false))])
    }

    pub(super) fn float_cast(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.def(value));
        let (ty, a, from) = (inst.ty, inst.args[0], self.func.ty(inst.args[0]));
        let Op::Cast(cast) = inst.op else { illegal((inst.op, ty)) };
        let (family, args): Operation = match cast {
            Cast::Bits if from.scalar.is_float() => {
                (table::TO_GENERAL[by_width(ty, 0, 1)], smallvec![self.used(a)])
            }
            Cast::Bits => (table::FROM_GENERAL[by_width(ty, 0, 1)], smallvec![self.any(a)]),
            Cast::FloatToSigned if ty.is_vector() => self.saturate_lanes(a, ty),
            Cast::FloatToSigned => return self.saturate(value),
            Cast::FloatToUnsigned => self.saturate_unsigned(a, ty.scalar),
            _ if ty.is_vector() => (conversion(cast, from, ty.scalar), smallvec![self.any(a)]),
            Cast::FloatResize => (conversion(cast, from, ty.scalar), smallvec![self.used(a); 2]),
            _ => (conversion(cast, from, ty.scalar), smallvec![Use(self.zero(), Xmm), self.any(a)]),
        };
        self.define(family, result, &args);
    }

    /// The hardware gives the least integer for all that is out of range. Flipping its bits gives the
    /// greatest, and a NaN is made zero first.
    fn saturate(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.result(value));
        let (ty, from) = (inst.ty, self.func.ty(inst.args[0]));
        let number = self.without_nan(inst.args[0]);
        let over = self.compare_with(limit(ty), Cond::FLe, from, number);
        let convert = conversion(Cast::FloatToSigned, from, ty.scalar);
        let (raw, over) = (self.compute(convert, self.size(ty), &[number]), self.first_truth(over));
        let ones = self.fresh(RegClass::Int);
        match self.has_bit_masks() {
            true => self.emit(C::Neg_rm64, &[Update(ones, over, Qword)]),
            false => self.emit(C::Movsxd_r64_rm32, &[Arg::Def(ones, Qword), Any(over, Dword)]),
        }
        self.emit(C::Xor_r64_rm64, &[Update(result, raw, Qword), Any(ones, Qword)]);
    }

    fn saturate_lanes(&mut self, a: Value, ty: Type) -> Operation {
        let (from, size) = (self.func.ty(a), self.size(ty));
        let convert = conversion(Cast::FloatToSigned, from, ty.scalar);
        if !self.has_bit_masks() {
            let number = self.without_nan(a);
            let over = self.compare_with(limit(ty), Cond::FLe, from, number);
            let raw = self.temporary(convert, size, &[number]);
            return (C::VEX_Vpxor_ymm_ymm_ymmm256.into(), smallvec![raw, Any(over, size)]);
        }
        let number = self.used(a);
        let ordered = self.ordered(from, number);
        let raw = self.temporary(convert, size, &[number, Zeroing(ordered)]);
        let over = self.compare_with(limit(ty), Cond::FLe, from, number);
        let greatest = self.splat(ty, ty.scalar.ones() >> 1);
        (self.by_lane(table::K_BLEND, ty), smallvec![raw, greatest, Merging(over)])
    }

    /// The hardware gives the greatest integer for all that is out of range.
    pub(super) fn saturate_unsigned(&mut self, a: Value, to: Scalar) -> Operation {
        let (from, number) = (self.func.ty(a), self.used(a));
        let positive = self.compare_with(0.0, Cond::FLt, from, number);
        (conversion(Cast::FloatToUnsigned, from, to), smallvec![number, Zeroing(positive)])
    }

    /// The value, with zero in the place of each NaN.
    pub(super) fn without_nan(&mut self, value: Value) -> Arg {
        let (ty, number) = (self.func.ty(value), self.used(value));
        let (size, ordered) = (self.size(ty), self.ordered(ty, number));
        if self.has_bit_masks() {
            return self.temporary(
                self.by_lane(table::K_LOAD, ty),
                size,
                &[number, Zeroing(ordered)],
            );
        }
        let and = table::vector(Op::Unary(Unary::FAbs), ty.scalar).unwrap_or_else(|| illegal(ty));
        self.temporary(and, size, &[number, Use(ordered, size)])
    }
}

/// The least number that is too large for a signed integer.
fn limit(ty: Type) -> f64 {
    2f64.powi(ty.scalar.bits() as i32 - 1)
}
