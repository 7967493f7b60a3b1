//! Floating-point arithmetic and conversions, on scalars and vectors, and blends.

use ferrocl_codegen::illegal;
use ferrocl_ir::{Binary, Cast, Cond, Op, Scalar, Type, Unary, Value};
use iced_x86::Code as C;
use regalloc2::{RegClass, VReg};

use super::Selector;
use super::operands::{by_width, class_of, size_of};
use crate::machine::Arg::{Any, Def, Immediate, Update, Use};
use crate::machine::Size::{Dword, Xmm, Ymm};
use crate::machine::{Arg, Condition};

/// An instruction's forms for `f32`, `f64`, and vectors of each.
type Forms = [C; 4];

fn form(forms: Forms, ty: Type) -> C {
    forms[2 * usize::from(ty.is_vector()) + by_width(ty, 0, 1)]
}

#[rustfmt::skip]
mod forms {
    use super::{C, Forms};

    pub(super) const ADD: Forms = [C::VEX_Vaddss_xmm_xmm_xmmm32, C::VEX_Vaddsd_xmm_xmm_xmmm64, C::VEX_Vaddps_ymm_ymm_ymmm256, C::VEX_Vaddpd_ymm_ymm_ymmm256];
    pub(super) const SUB: Forms = [C::VEX_Vsubss_xmm_xmm_xmmm32, C::VEX_Vsubsd_xmm_xmm_xmmm64, C::VEX_Vsubps_ymm_ymm_ymmm256, C::VEX_Vsubpd_ymm_ymm_ymmm256];
    pub(super) const MUL: Forms = [C::VEX_Vmulss_xmm_xmm_xmmm32, C::VEX_Vmulsd_xmm_xmm_xmmm64, C::VEX_Vmulps_ymm_ymm_ymmm256, C::VEX_Vmulpd_ymm_ymm_ymmm256];
    pub(super) const DIV: Forms = [C::VEX_Vdivss_xmm_xmm_xmmm32, C::VEX_Vdivsd_xmm_xmm_xmmm64, C::VEX_Vdivps_ymm_ymm_ymmm256, C::VEX_Vdivpd_ymm_ymm_ymmm256];
    pub(super) const MIN: Forms = [C::VEX_Vminss_xmm_xmm_xmmm32, C::VEX_Vminsd_xmm_xmm_xmmm64, C::VEX_Vminps_ymm_ymm_ymmm256, C::VEX_Vminpd_ymm_ymm_ymmm256];
    pub(super) const MAX: Forms = [C::VEX_Vmaxss_xmm_xmm_xmmm32, C::VEX_Vmaxsd_xmm_xmm_xmmm64, C::VEX_Vmaxps_ymm_ymm_ymmm256, C::VEX_Vmaxpd_ymm_ymm_ymmm256];
    pub(super) const SQRT: Forms = [C::VEX_Vsqrtss_xmm_xmm_xmmm32, C::VEX_Vsqrtsd_xmm_xmm_xmmm64, C::VEX_Vsqrtps_ymm_ymmm256, C::VEX_Vsqrtpd_ymm_ymmm256];
    pub(super) const ROUND: Forms = [C::VEX_Vroundss_xmm_xmm_xmmm32_imm8, C::VEX_Vroundsd_xmm_xmm_xmmm64_imm8, C::VEX_Vroundps_ymm_ymmm256_imm8, C::VEX_Vroundpd_ymm_ymmm256_imm8];
    pub(super) const CMP: Forms = [C::VEX_Vcmpss_xmm_xmm_xmmm32_imm8, C::VEX_Vcmpsd_xmm_xmm_xmmm64_imm8, C::VEX_Vcmpps_ymm_ymm_ymmm256_imm8, C::VEX_Vcmppd_ymm_ymm_ymmm256_imm8];
    pub(super) const AND: Forms = [C::VEX_Vandps_xmm_xmm_xmmm128, C::VEX_Vandpd_xmm_xmm_xmmm128, C::VEX_Vandps_ymm_ymm_ymmm256, C::VEX_Vandpd_ymm_ymm_ymmm256];
    pub(super) const XOR: Forms = [C::VEX_Vxorps_xmm_xmm_xmmm128, C::VEX_Vxorpd_xmm_xmm_xmmm128, C::VEX_Vxorps_ymm_ymm_ymmm256, C::VEX_Vxorpd_ymm_ymm_ymmm256];
    pub(super) const BLEND: Forms = [C::VEX_Vblendvps_xmm_xmm_xmmm128_xmm, C::VEX_Vblendvpd_xmm_xmm_xmmm128_xmm, C::VEX_Vblendvps_ymm_ymm_ymmm256_ymm, C::VEX_Vblendvpd_ymm_ymm_ymmm256_ymm];

    /// By whether the product is negated, whether the addend is, and then the orders 213 and 231.
    pub(super) const FMA: [[[Forms; 2]; 2]; 2] = [[[
        [C::VEX_Vfmadd213ss_xmm_xmm_xmmm32, C::VEX_Vfmadd213sd_xmm_xmm_xmmm64, C::VEX_Vfmadd213ps_ymm_ymm_ymmm256, C::VEX_Vfmadd213pd_ymm_ymm_ymmm256],
        [C::VEX_Vfmadd231ss_xmm_xmm_xmmm32, C::VEX_Vfmadd231sd_xmm_xmm_xmmm64, C::VEX_Vfmadd231ps_ymm_ymm_ymmm256, C::VEX_Vfmadd231pd_ymm_ymm_ymmm256],
    ], [
        [C::VEX_Vfmsub213ss_xmm_xmm_xmmm32, C::VEX_Vfmsub213sd_xmm_xmm_xmmm64, C::VEX_Vfmsub213ps_ymm_ymm_ymmm256, C::VEX_Vfmsub213pd_ymm_ymm_ymmm256],
        [C::VEX_Vfmsub231ss_xmm_xmm_xmmm32, C::VEX_Vfmsub231sd_xmm_xmm_xmmm64, C::VEX_Vfmsub231ps_ymm_ymm_ymmm256, C::VEX_Vfmsub231pd_ymm_ymm_ymmm256],
    ]], [[
        [C::VEX_Vfnmadd213ss_xmm_xmm_xmmm32, C::VEX_Vfnmadd213sd_xmm_xmm_xmmm64, C::VEX_Vfnmadd213ps_ymm_ymm_ymmm256, C::VEX_Vfnmadd213pd_ymm_ymm_ymmm256],
        [C::VEX_Vfnmadd231ss_xmm_xmm_xmmm32, C::VEX_Vfnmadd231sd_xmm_xmm_xmmm64, C::VEX_Vfnmadd231ps_ymm_ymm_ymmm256, C::VEX_Vfnmadd231pd_ymm_ymm_ymmm256],
    ], [
        [C::VEX_Vfnmsub213ss_xmm_xmm_xmmm32, C::VEX_Vfnmsub213sd_xmm_xmm_xmmm64, C::VEX_Vfnmsub213ps_ymm_ymm_ymmm256, C::VEX_Vfnmsub213pd_ymm_ymm_ymmm256],
        [C::VEX_Vfnmsub231ss_xmm_xmm_xmmm32, C::VEX_Vfnmsub231sd_xmm_xmm_xmmm64, C::VEX_Vfnmsub231ps_ymm_ymm_ymmm256, C::VEX_Vfnmsub231pd_ymm_ymm_ymmm256],
    ]]];
}

/// The immediate of `vcmp`, for operands in the IR's order or the other.
fn predicate(cond: Cond, swapped: bool) -> Arg {
    Immediate(match (cond, swapped) {
        (Cond::FEq, _) => 0,
        (Cond::FLt, false) => 1,
        (Cond::FLe, false) => 2,
        (Cond::FLt, true) => 14,
        (Cond::FLe, true) => 13,
        (Cond::FNe, _) => 4,
        _ => illegal(cond),
    })
}

impl Selector<'_> {
    pub(super) fn float_arithmetic(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.def(value));
        let ty = self.func.ty(inst.args[0]);
        let sign = 1 << (ty.scalar.bits() - 1);
        match (inst.op, &inst.args[..]) {
            (Op::Unary(op @ (Unary::FNeg | Unary::FAbs)), &[a]) => {
                let (forms, bits) =
                    if op == Unary::FNeg { (forms::XOR, sign) } else { (forms::AND, sign - 1) };
                let args = [result, self.used(a), self.splat_constant(ty, bits)];
                self.emit(form(forms, ty), &args);
            }
            (Op::Unary(op), &[a]) => {
                const QUIETLY: i64 = 8;
                let (forms, mode) = match op {
                    Unary::Nearest => (forms::ROUND, Some(0)),
                    Unary::Floor => (forms::ROUND, Some(1)),
                    Unary::Ceil => (forms::ROUND, Some(2)),
                    Unary::Trunc => (forms::ROUND, Some(3)),
                    Unary::Sqrt => (forms::SQRT, None),
                    _ => illegal((op, ty)),
                };
                let mut args =
                    if ty.is_vector() { vec![self.any(a)] } else { vec![self.used(a); 2] };
                args.extend(mode.map(|mode| Immediate(QUIETLY + mode)));
                self.define(form(forms, ty), result, &args);
            }
            (Op::Binary(op), &[a, b]) => {
                let forms = match op {
                    Binary::FAdd => forms::ADD,
                    Binary::FSub => forms::SUB,
                    Binary::FMul => forms::MUL,
                    Binary::FDiv => forms::DIV,
                    Binary::FMin => forms::MIN,
                    Binary::FMax => forms::MAX,
                    _ => illegal((op, ty)),
                };
                self.three_operands(form(forms, ty), result, a, b, op.commutes());
            }
            (Op::Cmp(cond), &[a, b]) => self.compare_floats(cond, result, a, b),
            (Op::Fma, _) => self.fma(value),
            (op, _) => illegal((op, ty)),
        }
    }

    /// `result = a op b`, with the operand in memory second if they commute.
    pub(super) fn three_operands(
        &mut self,
        code: C,
        result: Arg,
        a: Value,
        b: Value,
        commute: bool,
    ) {
        let (a, b) = if commute && self.prefers_memory(a) > self.prefers_memory(b) {
            (b, a)
        } else {
            (a, b)
        };
        let args = [result, self.used(a), self.any(b)];
        self.emit(code, &args);
    }

    /// How much is gained if the value can be a memory operand. One from outside the loop is the
    /// likeliest to be spilled.
    fn prefers_memory(&self, value: Value) -> u8 {
        if self.is_in_memory(value) { 2 } else { u8::from(!self.is_local(value)) }
    }

    fn compare_floats(&mut self, cond: Cond, result: Arg, a: Value, b: Value) {
        let swapped = self.prefers_memory(a) > self.prefers_memory(b);
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        let args = [result, self.used(a), self.any(b), predicate(cond, swapped)];
        self.emit(form(forms::CMP, self.func.ty(a)), &args);
    }

    /// The result overwrites an operand, best one that is not needed again.
    fn fma(&mut self, value: Value) {
        let inst = &self.func[value];
        let [(a, first), (b, second), (c, subtracts)] = [0, 1, 2].map(|index| {
            let negated = self.operand_of(Op::Unary(Unary::FNeg), inst.args[index]);
            let negated = negated.filter(|&inner| {
                self.use_counts[inst.args[index]] == 1 || !self.is_in_memory(inner)
            });
            (negated.unwrap_or(inst.args[index]), negated.is_some())
        });
        let is_spent = |value| self.dies_here(value) && !self.is_in_memory(value);
        let into_addend = is_spent(c) || !(is_spent(a) || is_spent(b));
        let (overwritten, kept, last) = match into_addend {
            true if self.prefers_memory(a) > self.prefers_memory(b) => (c, b, a),
            true => (c, a, b),
            false if is_spent(a) => (a, b, c),
            false => (b, a, c),
        };
        let forms = forms::FMA[usize::from(first != second)][usize::from(subtracts)]
            [usize::from(into_addend)];
        let result = Update(self.result(value), self.register(overwritten), size_of(inst.ty));
        let args = [result, self.used(kept), self.any(last)];
        self.emit(form(forms, inst.ty), &args);
    }

    /// Sets the flags from a comparison of scalars.
    pub(super) fn float_test(&mut self, cond: Cond, a: Value, b: Value) -> Condition {
        let ty = self.func.ty(a);
        if let Cond::FLt | Cond::FLe = cond {
            // An unordered result looks like "below", so the test must be for "above".
            let args = [self.used(b), self.any(a)];
            self.emit(by_width(ty, C::VEX_Vucomiss_xmm_xmmm32, C::VEX_Vucomisd_xmm_xmmm64), &args);
            return if cond == Cond::FLt {
                Condition::BELOW_OR_EQUAL.not()
            } else {
                Condition::BELOW.not()
            };
        }
        let mask = self.fresh(RegClass::Float);
        self.compare_floats(cond, Def(mask, Xmm), a, b);
        let bits = Use(self.compute(C::VEX_Vmovd_rm32_xmm, Dword, &[Use(mask, Xmm)]), Dword);
        self.emit(C::Test_rm32_r32, &[bits, bits]);
        Condition::EQUAL.not()
    }

    /// A `Select` in vector registers.
    pub(super) fn blend(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.def(value));
        let (ty, condition, a, b) = (inst.ty, inst.args[0], inst.args[1], inst.args[2]);
        if !ty.is_vector() {
            let (truth, ones) = (self.register(condition), self.fresh(RegClass::Int));
            self.emit(C::Neg_rm64, &[Update(ones, truth, size_of(Type::I64))]);
            let mask = self.compute(C::VEX_Vmovq_xmm_rm64, Xmm, &[Use(ones, size_of(Type::I64))]);
            let args = [result, self.used(b), self.used(a), Use(mask, Xmm)];
            return self.emit(form(forms::BLEND, ty), &args);
        }
        let (code, args) = match (self.func.as_const(a), self.func.as_const(b)) {
            (_, Some(0)) => {
                (C::VEX_Vandps_ymm_ymm_ymmm256, vec![self.used(condition), self.any(a)])
            }
            (Some(0), _) => {
                (C::VEX_Vandnps_ymm_ymm_ymmm256, vec![self.used(condition), self.any(b)])
            }
            _ => {
                // The instruction looks only at each lane's sign.
                let signs = self.sign_test(condition).filter(|_| self.is_local(condition));
                (
                    form(forms::BLEND, ty),
                    vec![self.used(b), self.any(a), self.used(signs.unwrap_or(condition))],
                )
            }
        };
        self.define(code, result, &args);
    }

    pub(super) fn float_cast(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.def(value));
        let (ty, a, from) = (inst.ty, inst.args[0], self.func.ty(inst.args[0]));
        let (code, args) = match inst.op {
            Op::Cast(Cast::Bits) if class_of(ty) == RegClass::Int => {
                (by_width(ty, C::VEX_Vmovd_rm32_xmm, C::VEX_Vmovq_rm64_xmm), vec![self.used(a)])
            }
            Op::Cast(Cast::Bits) => {
                (by_width(ty, C::VEX_Vmovd_xmm_rm32, C::VEX_Vmovq_xmm_rm64), vec![self.any(a)])
            }
            Op::Cast(Cast::FloatResize) => {
                let code =
                    by_width(ty, C::VEX_Vcvtsd2ss_xmm_xmm_xmmm64, C::VEX_Vcvtss2sd_xmm_xmm_xmmm32);
                (code, vec![self.used(a); 2])
            }
            Op::Cast(Cast::SignedToFloat) if ty.is_vector() => {
                (C::VEX_Vcvtdq2ps_ymm_ymmm256, vec![self.any(a)])
            }
            Op::Cast(Cast::SignedToFloat) => {
                let single =
                    by_width(from, C::VEX_Vcvtsi2ss_xmm_xmm_rm32, C::VEX_Vcvtsi2ss_xmm_xmm_rm64);
                let double =
                    by_width(from, C::VEX_Vcvtsi2sd_xmm_xmm_rm32, C::VEX_Vcvtsi2sd_xmm_xmm_rm64);
                (by_width(ty, single, double), vec![Use(self.zero(), Xmm), self.any(a)])
            }
            Op::Cast(Cast::FloatToSigned) => return self.saturate(value),
            op => illegal((op, ty)),
        };
        self.define(code, result, &args);
    }

    /// The hardware gives the least integer for all that is out of range. Flipping its bits gives the
    /// greatest, and a NaN is made zero first.
    fn saturate(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.result(value));
        let (ty, from, size) =
            (inst.ty, self.func.ty(inst.args[0]), size_of(self.func.ty(inst.args[0])));
        let number = Use(self.without_nan(inst.args[0]), size);
        let limit = 2f64.powi(ty.scalar.bits() as i32 - 1);
        let limit = if from.scalar == Scalar::F32 {
            (limit as f32).to_bits().into()
        } else {
            limit.to_bits()
        };

        let limit = self.splat_constant(from, limit);
        let over = self.compute(
            form(forms::CMP, from),
            size,
            &[number, limit, predicate(Cond::FLe, true)],
        );
        if ty.is_vector() {
            let raw = self.compute(C::VEX_Vcvttps2dq_ymm_ymmm256, Ymm, &[number]);
            return self.emit(
                C::VEX_Vpxor_ymm_ymm_ymmm256,
                &[Def(result, Ymm), Use(raw, Ymm), Any(over, Ymm)],
            );
        }
        let single = by_width(ty, C::VEX_Vcvttss2si_r32_xmmm32, C::VEX_Vcvttss2si_r64_xmmm32);
        let double = by_width(ty, C::VEX_Vcvttsd2si_r32_xmmm64, C::VEX_Vcvttsd2si_r64_xmmm64);
        let raw = self.compute(by_width(from, single, double), size_of(ty), &[number]);
        let over = self.compute(C::VEX_Vmovd_rm32_xmm, Dword, &[Use(over, Xmm)]);
        let whole = size_of(Type::I64);
        let over = self.compute(C::Movsxd_r64_rm32, whole, &[Any(over, Dword)]);
        self.emit(C::Xor_r64_rm64, &[Update(result, raw, whole), Any(over, whole)]);
    }

    /// The value, with zero in the place of each NaN.
    pub(super) fn without_nan(&mut self, value: Value) -> VReg {
        let (ty, number) = (self.func.ty(value), self.used(value));
        let ordered = self.compute(
            form(forms::CMP, ty),
            size_of(ty),
            &[number, number, predicate(Cond::FEq, false)],
        );
        self.compute(form(forms::AND, ty), size_of(ty), &[number, Use(ordered, size_of(ty))])
    }
}
