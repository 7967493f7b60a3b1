//! Masks as AVX-512 has them: in the `k` registers, with a bit for each lane. The bits past the last
//! lane are arbitrary.

use ferrocl_codegen::illegal;
use ferrocl_ir::{Binary, Cond, Half, Op, Type, Value};
use iced_x86::Code as C;
use regalloc2::{Operand, RegClass, VReg};
use smallvec::smallvec;

use super::operands::by_float;
use super::vector::NOT;
use super::{Operation, Selector, plain};
use crate::family::Family;
use crate::machine::Arg::{self, Def, Immediate, Merging, Update, Use, Zeroing};
use crate::machine::Condition;
use crate::machine::Size::{Dword, Mask, Qword};
use crate::table::{self, ByMask};

/// The least that an instruction works on is 8 bits.
fn by_mask(codes: ByMask, ty: Type) -> Family {
    codes[ty.lanes.max(8).ilog2() as usize - 3].into()
}

impl Selector<'_> {
    /// The instruction that gives a mask.
    pub(super) fn make_bits(&mut self, value: Value) -> Operation {
        let inst = &self.func[value];
        let ty = inst.ty;
        if let Some(ones) = self.spread_truth(value).filter(|_| ty.lanes <= 32) {
            return (C::VEX_Kmovd_kr_r32.into(), smallvec![Use(self.register(ones), Dword)]);
        }
        if let Some(comparison) = self.compare_to_bits(value) {
            return comparison;
        }
        let (codes, args) = match (inst.op, &inst.args[..]) {
            (NOT, &[a]) => (table::K_NOT, smallvec![self.used(a)]),
            (Op::Binary(Binary::And), &[a, b]) => {
                for (tested, within) in [(b, a), (a, b)] {
                    if self.is_foldable(tested)
                        && let Some((family, mut args)) = self.compare_to_bits(tested)
                    {
                        args.push(Merging(self.register(within)));
                        return (family, args);
                    }
                }
                let (codes, (a, b)) = match self.and_not(a, b) {
                    Some(pair) => (table::K_AND_NOT, pair),
                    None => (table::K_AND, (a, b)),
                };
                (codes, smallvec![self.used(a), self.used(b)])
            }
            (Op::Binary(Binary::Or), &[a, b]) => {
                (table::K_OR, smallvec![self.used(a), self.used(b)])
            }
            (Op::Binary(Binary::Xor), &[a, b]) => {
                (table::K_XOR, smallvec![self.used(a), self.used(b)])
            }
            (Op::Widen(_, Half::High), &[a]) => {
                let args = smallvec![self.used(a), Immediate(ty.lanes.into())];
                return (by_mask(table::K_SHIFT_DOWN, self.func.ty(a)), args);
            }
            (Op::Narrow(_), &[low, high]) if ty.lanes == 8 => {
                let [low, high] = [low, high].map(|half| self.raised(half));
                let low = self.temporary(table::K_SHIFT_DOWN[0], Mask, &[low, Immediate(4)]);
                (table::K_OR, smallvec![low, high])
            }
            (Op::Narrow(_), &[low, high]) => {
                (table::K_JOIN, smallvec![self.used(high), self.used(low)])
            }
            (op, _) => illegal((op, ty)),
        };
        (by_mask(codes, ty), args)
    }

    /// The instruction for a comparison or its negation, if the value is one.
    fn compare_to_bits(&mut self, value: Value) -> Option<Operation> {
        let negated = self.operand_of(NOT, value).filter(|&inner| self.is_foldable(inner));
        let comparison = negated.unwrap_or(value);
        let (Op::Cmp(cond), &[a, b]) = (self.func[comparison].op, &self.func[comparison].args[..])
        else {
            return None;
        };
        let family = self.comparison(cond, self.func.ty(a));
        (self.spread_truth(comparison).is_none() || self.func.ty(value).lanes > 32)
            .then(|| (family, self.comparands(cond, a, b, negated.is_some())))
    }

    /// What compares numbers of this type into a `k` register.
    pub(super) fn comparison(&self, cond: Cond, ty: Type) -> Family {
        match cond {
            _ if ty.scalar.is_float() => by_float(table::K_COMPARE_FLOATS, ty),
            Cond::LtU | Cond::LeU => self.by_lane(table::K_COMPARE_UNSIGNED, ty),
            _ => self.by_lane(table::K_COMPARE_SIGNED, ty),
        }
    }

    /// A mask of four lanes in bits 4 to 7, with zeros below.
    fn raised(&mut self, mask: Value) -> Arg {
        let mask = self.used(mask);
        self.temporary(C::VEX_Kshiftlb_kr_kr_imm8, Mask, &[mask, Immediate(4)])
    }

    /// A mask register with these bits. It leaves the flags alone.
    pub(super) fn constant_bits(&mut self, bits: u64) -> VReg {
        if bits != 0 {
            let general = self.fresh(RegClass::Int);
            self.load_immediate(general, bits);
            return self.compute(C::VEX_Kmovq_kr_r64, Mask, &[Use(general, Qword)]);
        }
        let mask = self.fresh(Mask.class());
        self.group(&[Operand::reg_def(mask)], [plain(table::K_XOR[1], &[Def(mask, Mask); 3])]);
        mask
    }

    /// A `Select`. What only it needs is done under its mask.
    pub(super) fn blend_by_bits(&mut self, value: Value) {
        let inst = &self.func[value];
        let (ty, [condition, a, b]) = (inst.ty, [0, 1, 2].map(|index| inst.args[index]));
        let is_own = ty.is_vector() && self.is_foldable(a) && self.homes[a] == Some(self.block);
        if is_own && self.func[a].op == Op::Fma && self.func[a].args.contains(&b) {
            return self.fma(a, value, Some((condition, b)));
        }
        let mask = match self.used(condition) {
            truth if !ty.is_vector() => self.compute(C::VEX_Kmovw_kr_r32, Mask, &[truth]),
            _ => self.register(condition),
        };
        let (is_zero, mut result) = (self.func.as_const(b) == Some(0), self.def(value));
        let (family, mut args) = if is_own && self.is_maskable(a) {
            if !is_zero {
                result = Update(self.result(value), self.register(b), self.size(ty));
            }
            self.operation(a)
        } else if !ty.is_vector() {
            (self.by_lane(table::K_BLEND, ty), smallvec![self.used(b), self.used(a)])
        } else if is_zero {
            (self.by_lane(table::K_LOAD, ty), smallvec![self.any(a)])
        } else {
            (self.by_lane(table::K_BLEND, ty), self.two_operands(b, a, false))
        };
        args.push(if is_zero { Zeroing(mask) } else { Merging(mask) });
        self.define(family, result, &args);
    }

    /// Sets the flags for `Any` or `All`.
    pub(super) fn test_bits(&mut self, op: Op, mask: Value) -> Condition {
        let ty = self.func.ty(mask);
        let tested = if ty.lanes < 8 { self.raised(mask) } else { self.used(mask) };
        let other = match ty.lanes < 8 && op == Op::All {
            true => Use(self.constant_bits(0xf), Mask),
            false => tested,
        };
        self.emit(by_mask(table::K_TEST, ty), &[tested, other]);
        if op == Op::Any { Condition::EQUAL.not() } else { Condition::BELOW }
    }

    /// The instruction for `MaskBits`.
    pub(super) fn read_bits(&mut self, mask: Value) -> Operation {
        let ty = self.func.ty(mask);
        let source = if ty.lanes < 8 {
            let raised = self.raised(mask);
            self.temporary(table::K_SHIFT_DOWN[0], Mask, &[raised, Immediate(4)])
        } else {
            self.used(mask)
        };
        (by_mask(table::K_BITS, ty), smallvec![source])
    }
}
