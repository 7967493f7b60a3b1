//! Conversions of halves, which the legaliser keeps in 32-bit lanes and F16C wants packed.

use ferrocl_ir::{Cast, Op, Scalar, Type, Value};
use regalloc2::VReg;
use smallvec::smallvec;

use super::float::conversion;
use super::{Operation, Selector};
use crate::machine::Arg::{Def, Immediate, Use};
use crate::machine::Size::{self, Xmm};
use crate::table;

impl Selector<'_> {
    pub(super) fn half_cast(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.def(value));
        let (ty, size) = (inst.ty, self.packed_size(inst.ty));
        if inst.op == Op::Cast(Cast::FromHalf) {
            let source = &self.func[inst.args[0]];
            let packed = match source.op {
                Op::Widen(Cast::ZExt, half) if self.is_local(inst.args[0]) => {
                    self.half(source.args[0], half)
                }
                _ => Use(self.packed(inst.args[0]), size),
            };
            return self.emit(table::FROM_HALVES, &[result, packed]);
        }
        let packed = Use(self.convert_to_halves(inst.args[0]), size);
        match ty.is_vector() {
            true => {
                self.emit(conversion(Cast::ZExt, ty.of(Scalar::I16), ty.scalar), &[result, packed])
            }
            false => self.emit(table::EXTRACT[1], &[result, packed, Immediate(0)]),
        }
    }

    /// The `Splat` of a half as a float. The half is in the low bits of an `i32`.
    pub(super) fn spread_half(&mut self, bits: Value) -> Operation {
        let narrow = (self.operand_of(Op::Cast(Cast::ZExt), bits))
            .filter(|&it| self.func.ty(it) == Type::I16 && self.use_counts[bits] == 1);
        let first = self.first_lane(narrow.unwrap_or(bits));
        let all = self.temporary(table::BROADCAST[1], self.whole().half(), &[first]);
        (table::FROM_HALVES, smallvec![all])
    }

    fn packed_size(&self, ty: Type) -> Size {
        if ty.is_vector() { self.whole().half() } else { Xmm }
    }

    /// The packed halves that the value holds, if they can be had without packing it.
    pub(super) fn already_packed(&mut self, value: Value) -> Option<VReg> {
        if let Some(singles) = self.operand_of(Op::Cast(Cast::ToHalf), value) {
            return Some(self.convert_to_halves(singles));
        }
        let loaded = self.operand_of(Op::Cast(Cast::ZExt), value)?;
        let ty = self.func.ty(loaded);
        (ty.scalar == Scalar::I16 && ty.is_vector()).then(|| self.register(loaded))
    }

    fn packed(&mut self, value: Value) -> VReg {
        if let Some(packed) = self.already_packed(value) {
            return packed;
        }
        let ty = self.func.ty(value);
        if !ty.is_vector() {
            let source = self.used(value);
            return self.compute(table::FROM_GENERAL[0], Xmm, &[source]);
        }
        let packed = self.fresh(Xmm.class());
        self.pack(value, Scalar::I16, Def(packed, self.packed_size(ty)));
        packed
    }

    fn convert_to_halves(&mut self, singles: Value) -> VReg {
        const TO_NEAREST: i64 = 0;
        let (size, source) = (self.packed_size(self.func.ty(singles)), self.used(singles));
        self.compute(table::TO_HALVES, size, &[source, Immediate(TO_NEAREST)])
    }
}
