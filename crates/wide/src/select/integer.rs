//! Scalar integers and truth values. A 32-bit value's upper half is arbitrary; a `bool` is 0 or 1.

use ferrocl_codegen::illegal;
use ferrocl_ir::{Binary, Cast, Cond, Op, Scalar, Type, Unary, Value};
use iced_x86::Code as C;
use regalloc2::{Operand, RegClass, VReg};

use super::operands::{by_width, size_of};
use super::{Selector, plain};
use crate::machine::Arg::{Any, Def, Immediate, Memory, Update, Use};
use crate::machine::{Address, Base, Condition, RAX, RCX, RDX, Size};

/// `cmov`, for the conditions that we test.
pub(super) fn conditional_move(condition: Condition, ty: Type) -> C {
    let (narrow, wide) = match condition.0 {
        2 => (C::Cmovb_r32_rm32, C::Cmovb_r64_rm64),
        3 => (C::Cmovae_r32_rm32, C::Cmovae_r64_rm64),
        4 => (C::Cmove_r32_rm32, C::Cmove_r64_rm64),
        5 => (C::Cmovne_r32_rm32, C::Cmovne_r64_rm64),
        6 => (C::Cmovbe_r32_rm32, C::Cmovbe_r64_rm64),
        7 => (C::Cmova_r32_rm32, C::Cmova_r64_rm64),
        12 => (C::Cmovl_r32_rm32, C::Cmovl_r64_rm64),
        13 => (C::Cmovge_r32_rm32, C::Cmovge_r64_rm64),
        14 => (C::Cmovle_r32_rm32, C::Cmovle_r64_rm64),
        15 => (C::Cmovg_r32_rm32, C::Cmovg_r64_rm64),
        code => unreachable!("condition {code} is never tested"),
    };
    by_width(ty, narrow, wide)
}

fn set(condition: Condition) -> C {
    match condition.0 {
        2 => C::Setb_rm8,
        3 => C::Setae_rm8,
        4 => C::Sete_rm8,
        5 => C::Setne_rm8,
        6 => C::Setbe_rm8,
        7 => C::Seta_rm8,
        12 => C::Setl_rm8,
        13 => C::Setge_rm8,
        14 => C::Setle_rm8,
        15 => C::Setg_rm8,
        code => unreachable!("condition {code} is never tested"),
    }
}

/// The two-operand form of a simple operation.
pub(super) fn simple(op: Binary, ty: Type) -> Option<C> {
    Some(match op {
        Binary::Add => by_width(ty, C::Add_r32_rm32, C::Add_r64_rm64),
        Binary::Sub => by_width(ty, C::Sub_r32_rm32, C::Sub_r64_rm64),
        Binary::Mul => by_width(ty, C::Imul_r32_rm32, C::Imul_r64_rm64),
        Binary::And => by_width(ty, C::And_r32_rm32, C::And_r64_rm64),
        Binary::Or => by_width(ty, C::Or_r32_rm32, C::Or_r64_rm64),
        Binary::Xor => by_width(ty, C::Xor_r32_rm32, C::Xor_r64_rm64),
        _ => return None,
    })
}

/// For a minimum or maximum: when, after comparing `a` with `b`, the result is `b`.
pub(super) fn takes_second(op: Binary) -> Condition {
    match op {
        Binary::MinS => Condition::LESS.not(),
        Binary::MinU => Condition::BELOW.not(),
        Binary::MaxS => Condition::LESS,
        Binary::MaxU => Condition::BELOW,
        _ => illegal(op),
    }
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, value: Value) {
        let (inst, result) = (&self.func[value], self.result(value));
        let (ty, size) = (inst.ty, size_of(inst.ty));
        match (inst.op, &inst.args[..]) {
            (Op::Unary(Unary::Not), &[a]) => {
                let (flip, a) =
                    (Immediate(if ty == Type::BOOL { 1 } else { -1 }), self.register(a));
                self.emit(
                    by_width(ty, C::Xor_rm32_imm32, C::Xor_rm64_imm32),
                    &[Update(result, a, size), flip],
                );
            }
            (Op::Unary(op), &[a]) => {
                let code = match op {
                    Unary::Clz => by_width(ty, C::Lzcnt_r32_rm32, C::Lzcnt_r64_rm64),
                    Unary::Ctz => by_width(ty, C::Tzcnt_r32_rm32, C::Tzcnt_r64_rm64),
                    Unary::Popcount => by_width(ty, C::Popcnt_r32_rm32, C::Popcnt_r64_rm64),
                    _ => illegal((op, ty)),
                };
                let a = self.any(a);
                self.emit(code, &[Def(result, size), a]);
            }
            (Op::Binary(op), &[a, b]) => match self.immediate(b) {
                Some(constant) if self.with_immediate(op, ty, result, a, constant) => {}
                _ => self.binary(op, ty, result, a, b),
            },
            (Op::Select, &[condition, a, b]) => {
                let (a, b) = (Any(self.register(a), size), self.register(b));
                let condition = self.flags(condition);
                self.emit(conditional_move(condition, ty), &[Update(result, b, size), a]);
            }
            (Op::Cast(cast), &[a]) => self.extend(cast, ty, result, a),
            (Op::Cmp(_) | Op::Any | Op::All, _) => {
                let condition = self.test(value);
                let (low, whole) = (Def(result, Size::Byte), Def(result, Size::Dword));
                self.group(
                    &[Operand::reg_def(result)],
                    [plain(set(condition), &[low]), plain(C::Movzx_r32_rm8, &[whole, low])],
                );
            }
            (op, _) => illegal((op, ty)),
        }
    }

    fn extend(&mut self, cast: Cast, ty: Type, result: VReg, a: Value) {
        let (code, to, from) = match (cast, self.func.ty(a).scalar) {
            (Cast::SExt, Scalar::Bool) => {
                let a = self.register(a);
                return self.emit(C::Neg_rm64, &[Update(result, a, Size::Qword)]);
            }
            (Cast::SExt, Scalar::I8) => (C::Movsx_r32_rm8, Size::Dword, Size::Byte),
            (Cast::SExt, Scalar::I16) => (C::Movsx_r32_rm16, Size::Dword, Size::Word),
            (Cast::SExt, Scalar::I32) => (C::Movsxd_r64_rm32, size_of(ty), Size::Dword),
            (Cast::ZExt, Scalar::I8) => (C::Movzx_r32_rm8, Size::Dword, Size::Byte),
            (Cast::ZExt, Scalar::I16) => (C::Movzx_r32_rm16, Size::Dword, Size::Word),
            (Cast::ZExt, Scalar::I32) => (C::Mov_r32_rm32, Size::Dword, Size::Dword),
            other => illegal(other),
        };
        let a = self.any_as(a, from);
        self.emit(code, &[Def(result, to), a]);
    }

    /// Says whether the operation has a form with an immediate.
    fn with_immediate(
        &mut self,
        op: Binary,
        ty: Type,
        result: VReg,
        a: Value,
        constant: i32,
    ) -> bool {
        let (size, immediate, bits) =
            (size_of(ty), Immediate(constant.into()), ty.scalar.bits() as i32);
        let count = |count: i32| Immediate((count & (bits - 1)).into());
        let (code, operand) = match op {
            Binary::Add => {
                let sum = Address {
                    base: Base::Register(self.register(a)),
                    index: None,
                    displacement: constant,
                };
                self.emit(
                    by_width(ty, C::Lea_r32_m, C::Lea_r64_m),
                    &[Def(result, size), Memory(sum)],
                );
                return true;
            }
            Binary::Mul | Binary::Rotl => {
                let (code, operand) = match op {
                    Binary::Mul => {
                        (by_width(ty, C::Imul_r32_rm32_imm32, C::Imul_r64_rm64_imm32), immediate)
                    }
                    _ => (
                        by_width(ty, C::VEX_Rorx_r32_rm32_imm8, C::VEX_Rorx_r64_rm64_imm8),
                        count(constant.wrapping_neg()),
                    ),
                };
                let a = self.any(a);
                self.emit(code, &[Def(result, size), a, operand]);
                return true;
            }
            Binary::And => (by_width(ty, C::And_rm32_imm32, C::And_rm64_imm32), immediate),
            Binary::Or => (by_width(ty, C::Or_rm32_imm32, C::Or_rm64_imm32), immediate),
            Binary::Xor => (by_width(ty, C::Xor_rm32_imm32, C::Xor_rm64_imm32), immediate),
            Binary::Shl => (by_width(ty, C::Shl_rm32_imm8, C::Shl_rm64_imm8), count(constant)),
            Binary::ShrS => (by_width(ty, C::Sar_rm32_imm8, C::Sar_rm64_imm8), count(constant)),
            Binary::ShrU => (by_width(ty, C::Shr_rm32_imm8, C::Shr_rm64_imm8), count(constant)),
            _ => return false,
        };
        let a = self.register(a);
        self.emit(code, &[Update(result, a, size), operand]);
        true
    }

    fn binary(&mut self, op: Binary, ty: Type, result: VReg, mut a: Value, mut b: Value) {
        let size = size_of(ty);
        if op.commutes() && !self.is_in_memory(b) && (self.is_in_memory(a) || !self.dies_here(a)) {
            (a, b) = (b, a);
        }
        if op == Binary::Add && !self.dies_here(a) && !self.is_in_memory(b) {
            let sum = Address {
                base: Base::Register(self.register(a)),
                index: Some((self.register(b), 1)),
                displacement: 0,
            };
            return self
                .emit(by_width(ty, C::Lea_r32_m, C::Lea_r64_m), &[Def(result, size), Memory(sum)]);
        }
        if let Some(code) = simple(op, ty) {
            let args = [Update(result, self.register(a), size), self.any(b)];
            return self.emit(code, &args);
        }

        let (a, b) = (self.register(a), self.register(b));
        let shift = |code| (code, [Def(result, size), Any(a, size), Use(b, size)]);
        let (code, args) = match op {
            Binary::Shl => shift(by_width(ty, C::VEX_Shlx_r32_rm32_r32, C::VEX_Shlx_r64_rm64_r64)),
            Binary::ShrS => shift(by_width(ty, C::VEX_Sarx_r32_rm32_r32, C::VEX_Sarx_r64_rm64_r64)),
            Binary::ShrU => shift(by_width(ty, C::VEX_Shrx_r32_rm32_r32, C::VEX_Shrx_r64_rm64_r64)),
            Binary::Rotl => {
                let count = self.fresh(RegClass::Int);
                let operands = [
                    Operand::reg_reuse_def(result, 1),
                    Operand::reg_use(a),
                    Operand::reg_fixed_use(count, RCX),
                ];
                self.emit(C::Mov_r32_rm32, &[Def(count, Size::Dword), Any(b, Size::Dword)]);
                let code = by_width(ty, C::Rol_rm32_CL, C::Rol_rm64_CL);
                return self
                    .group(&operands, [plain(code, &[Def(result, size), Use(count, Size::Byte)])]);
            }
            Binary::MinS | Binary::MinU | Binary::MaxS | Binary::MaxU => {
                self.emit(
                    by_width(ty, C::Cmp_r32_rm32, C::Cmp_r64_rm64),
                    &[Use(a, size), Any(b, size)],
                );
                return self.emit(
                    conditional_move(takes_second(op), ty),
                    &[Update(result, a, size), Any(b, size)],
                );
            }
            _ => return self.double_width(op, ty, result, a, b),
        };
        self.emit(code, &args);
    }

    /// Divisions and high products, which work on RDX and RAX.
    fn double_width(&mut self, op: Binary, ty: Type, result: VReg, a: VReg, b: VReg) {
        let (size, spare) = (size_of(ty), self.fresh(RegClass::Int));
        let (low, high) = if matches!(op, Binary::DivS | Binary::DivU) {
            (result, spare)
        } else {
            (spare, result)
        };
        let operand = self.compute(C::Mov_r64_rm64, Size::Qword, &[Any(b, Size::Qword)]);
        let operands = [
            Operand::reg_fixed_use(a, RAX),
            Operand::reg_use_at_end(operand),
            Operand::reg_fixed_def(low, RAX),
            Operand::reg_fixed_def_at_start(high, RDX),
        ];
        let (first, code) = match op {
            Binary::MulHiS => (None, by_width(ty, C::Imul_rm32, C::Imul_rm64)),
            Binary::MulHiU => (None, by_width(ty, C::Mul_rm32, C::Mul_rm64)),
            Binary::DivS | Binary::RemS => (
                Some(plain(by_width(ty, C::Cdq, C::Cqo), &[])),
                by_width(ty, C::Idiv_rm32, C::Idiv_rm64),
            ),
            Binary::DivU | Binary::RemU => (
                Some(plain(C::Xor_r32_rm32, &[Def(high, Size::Dword); 2])),
                by_width(ty, C::Div_rm32, C::Div_rm64),
            ),
            _ => illegal((op, ty)),
        };
        self.group(&operands, first.into_iter().chain([plain(code, &[Use(operand, size)])]));
    }

    /// Sets the flags from a `bool`, and gives the condition under which it is true.
    pub(super) fn flags(&mut self, value: Value) -> Condition {
        if let Some(negated) = self.operand_of(Op::Unary(Unary::Not), value) {
            return self.flags(negated).not();
        }
        let is_test = matches!(self.func[value].op, Op::Cmp(_) | Op::Any | Op::All);
        if is_test
            && (self.homes[value] == Some(self.block)
                || (self.is_local(value) && self.use_counts[value] == 1))
        {
            // Only the test's own place says which loads it may fold, and it may be repeated.
            let epoch = std::mem::replace(&mut self.epoch, u32::MAX);
            let condition = self.test(value);
            self.epoch = epoch;
            return condition;
        }
        let truth = self.used(value);
        self.emit(C::Test_rm32_r32, &[truth, truth]);
        Condition::EQUAL.not()
    }

    /// Emits a comparison or the test of a mask.
    fn test(&mut self, value: Value) -> Condition {
        let inst = &self.func[value];
        let ty = self.func.ty(inst.args[0]);
        let (cond, a, b) = match (inst.op, &inst.args[..]) {
            (Op::Cmp(cond), &[a, b]) if ty.scalar.is_float() => return self.float_test(cond, a, b),
            (Op::Cmp(cond), &[a, b]) => (cond, a, b),
            (Op::Any | Op::All, &[mask]) if self.has_bit_masks() => {
                return self.test_bits(inst.op, mask);
            }
            (Op::Any | Op::All, &[mask]) => return self.test_lanes(inst.op, mask),
            (op, _) => illegal((op, ty)),
        };
        let condition = match cond {
            Cond::Eq => Condition::EQUAL,
            Cond::LtS => Condition::LESS,
            Cond::LeS => Condition::LESS_OR_EQUAL,
            Cond::LtU => Condition::BELOW,
            Cond::LeU => Condition::BELOW_OR_EQUAL,
            Cond::Ne => Condition::EQUAL.not(),
            _ => illegal((cond, ty)),
        };
        let (a, b, condition) = if self.immediate(a).is_some() {
            (b, a, condition.mirrored())
        } else {
            (a, b, condition)
        };
        let (code, args) = match self.immediate(b) {
            Some(constant) => (
                by_width(ty, C::Cmp_rm32_imm32, C::Cmp_rm64_imm32),
                [self.any(a), Immediate(constant.into())],
            ),
            None => (by_width(ty, C::Cmp_r32_rm32, C::Cmp_r64_rm64), [self.used(a), self.any(b)]),
        };
        self.emit(code, &args);
        condition
    }
}
