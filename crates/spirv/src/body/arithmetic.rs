//! Arithmetic, logic and comparisons.

use ferrocl_ir::{self as ir, Binary, Cast, Cond, Function, Op as IrOp, Scalar, Unary, Value};
use rspirv::spirv::{Decoration, FPFastMathMode, Op};
use rustc_hash::FxHashMap;

use super::builtin::Sign::{Signed, Unsigned};
use super::{Body, Emit, Operand};
use crate::error::{Result, require};
use crate::words::{Id, Inst};

pub(super) fn find(op: Op) -> Option<Emit> {
    Some(match op {
        Op::FAdd | Op::FSub => add_or_subtract,
        _ if binary_of(op).is_some() => binary,
        _ if comparison_of(op).is_some() => compare,
        Op::FOrdNotEqual | Op::LessOrGreater | Op::FUnordEqual => |body, inst| {
            let [a, b] = body.values(inst)?;
            let (less, greater) = (body.cmp(Cond::FLt, a, b), body.cmp(Cond::FLt, b, a));
            let differ = body.binary(Binary::Or, less, greater);
            Ok(if inst.op == Op::FUnordEqual { body.unary(Unary::Not, differ) } else { differ })
        },
        Op::Not | Op::LogicalNot => |body, inst| unary(body, inst, Unary::Not),
        Op::FNegate => |body, inst| unary(body, inst, Unary::FNeg),
        Op::SNegate => |body, inst| {
            let [a] = body.values(inst)?;
            let zero = body.builder.int(body.builder.ty(a), 0);
            Ok(promising(body, inst, Binary::Sub, zero, a))
        },
        Op::BitCount => |body, inst| {
            let (count, ty) = (unary(body, inst, Unary::Popcount)?, body.result(inst)?.ir());
            Ok(body.resize(count, ty.scalar, false))
        },
        Op::SMod | Op::FMod => modulo,
        Op::VectorTimesScalar => |body, inst| {
            let [vector, scalar] = body.values(inst)?;
            let factor = body.builder.splat(scalar, body.builder.ty(vector).lanes);
            Ok(body.binary(Binary::FMul, vector, factor))
        },
        Op::Any | Op::All => |body, inst| {
            let ([mut vector], ty) = (body.values(inst)?, body.result(inst)?.ir());
            // LLVM's back end keeps the integers of OpenCL C's functions.
            if body.ty(vector).scalar.is_int() {
                vector = body.cmp_imm(Cond::LtS, vector, 0);
            }
            let lanes = body.lanes_of(vector);
            let op = if inst.op == Op::Any { Binary::Or } else { Binary::And };
            let all = lanes[1..].iter().fold(lanes[0], |all, &lane| body.binary(op, all, lane));
            Ok(body.resize(all, ty.scalar, false))
        },
        Op::Dot => |body, inst| {
            let [a, b] = body.values(inst)?.map(|vector| body.lanes_of(vector));
            let first = body.binary(Binary::FMul, a[0], b[0]);
            let ty = body.ty(first);
            let rest = a.iter().zip(&b).skip(1);
            Ok(rest.fold(first, |sum, (&a, &b)| body.emit(IrOp::MulAdd, ty, &[a, b, sum])))
        },
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => extended,
        Op::SDot | Op::UDot | Op::SUDot => integer_dot,
        Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => |body, inst| {
            let (dot, ty) = (integer_dot(body, inst)?, body.result(inst)?);
            let sign = if inst.op == Op::UDotAccSat { Unsigned } else { Signed };
            let args = [
                body.typed(Operand { ty, value: dot }, sign)?,
                body.arg(inst.take::<3>()?[2], sign)?,
            ];
            body.builtin(inst, "add_sat", &args)
        },

        Op::FRem => |body, inst| body.forward(inst, "fmod", Signed),
        Op::IsNan => |body, inst| body.forward(inst, "isnan", Signed),
        Op::IsInf => |body, inst| body.forward(inst, "isinf", Signed),
        Op::IsFinite => |body, inst| body.forward(inst, "isfinite", Signed),
        Op::IsNormal => |body, inst| body.forward(inst, "isnormal", Signed),
        Op::SignBitSet => |body, inst| body.forward(inst, "signbit", Signed),
        Op::Ordered => |body, inst| body.forward(inst, "isordered", Signed),
        Op::Unordered => |body, inst| body.forward(inst, "isunordered", Signed),
        Op::BitFieldInsert => |body, inst| body.forward(inst, "bitfield_insert", Unsigned),
        Op::BitFieldSExtract => {
            |body, inst| body.forward(inst, "bitfield_extract_signed", Unsigned)
        }
        Op::BitFieldUExtract => {
            |body, inst| body.forward(inst, "bitfield_extract_unsigned", Unsigned)
        }
        Op::BitReverse => |body, inst| body.forward(inst, "bit_reverse", Unsigned),
        _ => return None,
    })
}

fn binary_of(op: Op) -> Option<Binary> {
    Some(match op {
        Op::IAdd => Binary::Add,
        Op::ISub => Binary::Sub,
        Op::IMul => Binary::Mul,
        Op::UDiv => Binary::DivU,
        Op::SDiv => Binary::DivS,
        Op::UMod => Binary::RemU,
        Op::SRem => Binary::RemS,
        Op::FMul => Binary::FMul,
        Op::FDiv => Binary::FDiv,
        Op::BitwiseAnd | Op::LogicalAnd => Binary::And,
        Op::BitwiseOr | Op::LogicalOr => Binary::Or,
        Op::BitwiseXor | Op::LogicalNotEqual => Binary::Xor,
        Op::ShiftLeftLogical => Binary::Shl,
        Op::ShiftRightLogical => Binary::ShrU,
        Op::ShiftRightArithmetic => Binary::ShrS,
        _ => return None,
    })
}

/// The condition, whether the operands change places, and whether the answer is inverted.
fn comparison_of(op: Op) -> Option<(Cond, bool, bool)> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => (Cond::Eq, false, false),
        Op::INotEqual | Op::PtrNotEqual => (Cond::Ne, false, false),
        Op::ULessThan => (Cond::LtU, false, false),
        Op::SLessThan => (Cond::LtS, false, false),
        Op::ULessThanEqual => (Cond::LeU, false, false),
        Op::SLessThanEqual => (Cond::LeS, false, false),
        Op::UGreaterThan => (Cond::LtU, true, false),
        Op::SGreaterThan => (Cond::LtS, true, false),
        Op::UGreaterThanEqual => (Cond::LeU, true, false),
        Op::SGreaterThanEqual => (Cond::LeS, true, false),
        Op::FOrdEqual => (Cond::FEq, false, false),
        Op::FUnordNotEqual => (Cond::FNe, false, false),
        Op::FOrdLessThan => (Cond::FLt, false, false),
        Op::FOrdLessThanEqual => (Cond::FLe, false, false),
        Op::FOrdGreaterThan => (Cond::FLt, true, false),
        Op::FOrdGreaterThanEqual => (Cond::FLe, true, false),
        Op::FUnordLessThan => (Cond::FLe, true, true),
        Op::FUnordLessThanEqual => (Cond::FLt, true, true),
        Op::FUnordGreaterThan => (Cond::FLe, false, true),
        Op::FUnordGreaterThanEqual => (Cond::FLt, false, true),
        _ => return None,
    })
}

impl Body<'_, '_> {
    /// Finds the products that are used once. A literal may look like a use, which does no harm.
    pub(super) fn find_fusable<'i>(
        &mut self,
        instructions: impl Iterator<Item = Inst<'i>> + Clone,
    ) {
        let products = instructions.clone().filter(|inst| inst.op == Op::FMul);
        let mut uses: FxHashMap<Id, u32> =
            products.filter(|inst| self.may_contract(inst.id)).map(|inst| (inst.id, 0)).collect();
        if !uses.is_empty() {
            for word in instructions
                .filter(|inst| {
                    inst.op != Op::Line
                        && (inst.op != Op::ExtInst || self.unit.debug_set(inst).is_none())
                })
                .flat_map(|inst| inst.operands)
            {
                uses.entry(*word).and_modify(|count| *count += 1);
            }
        }
        self.fusable =
            uses.into_iter().filter(|&(_, count)| count == 1).map(|(id, _)| id).collect();
    }

    fn may_contract(&self, id: Id) -> bool {
        let annotations = &self.unit.annotations;
        let mode = annotations.literal(id, Decoration::FPFastMathMode).unwrap_or(0);
        let is_fast = FPFastMathMode::from_bits_retain(mode)
            .intersects(FPFastMathMode::FAST | FPFastMathMode::ALLOW_CONTRACT);
        (is_fast || !self.unit.contraction_off) && !annotations.has(id, Decoration::NoContraction)
    }
}

fn unary(body: &mut Body<'_, '_>, inst: &Inst<'_>, op: Unary) -> Result<Value> {
    body.values(inst).map(|[a]| body.unary(op, a))
}

fn binary(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([a, b], op) = (body.values(inst)?, binary_of(inst.op).unwrap_or(Binary::Add));
    // LLVM writes `4 * i + 1` so, which would hide that the accesses are neighbours.
    let is_disjoint = |bits: u64| u64::BITS - bits.leading_zeros() <= low_zeros(body.func, a, 4);
    if inst.op == Op::BitwiseOr
        && body.ty(a).scalar.is_int()
        && body.func.as_const(b).is_some_and(is_disjoint)
    {
        let sum = body.binary(Binary::Add, a, b);
        body.func[sum].no_wrap = true;
        return Ok(sum);
    }
    if !matches!(op, Binary::Shl | Binary::ShrU | Binary::ShrS) {
        return Ok(promising(body, inst, op, a, b));
    }
    let ty = body.ty(a);
    let has_promise = body.unit.annotations.has(inst.id, Decoration::NoSignedWrap);
    match body.func.as_const(b) {
        // Only a product can carry the promise.
        Some(bits)
            if op == Binary::Shl && has_promise && bits < u64::from(ty.scalar.bits()) - 1 =>
        {
            let factor = body.int(ty, 1 << bits);
            Ok(promising(body, inst, Binary::Mul, a, factor))
        }
        _ => {
            let bits = body.resize(b, ty.scalar, false);
            Ok(body.binary(op, a, bits))
        }
    }
}

/// How many of an integer's lowest bits are zero, at least, as far as `depth` instructions show.
fn low_zeros(func: &Function, value: Value, depth: u32) -> u32 {
    let inst = &func[value];
    let of = |index: usize| {
        depth.checked_sub(1).map_or(0, |depth| low_zeros(func, inst.args[index], depth))
    };
    let bits = inst.ty.scalar.bits();
    let zeros = match inst.op {
        IrOp::Const(number) => number.trailing_zeros(),
        IrOp::Cast(Cast::Trunc | Cast::SExt | Cast::ZExt) => of(0),
        IrOp::Binary(Binary::Add | Binary::Sub) => of(0).min(of(1)),
        IrOp::Binary(Binary::And) => of(0).max(of(1)),
        IrOp::Binary(Binary::Mul) => of(0) + of(1),
        IrOp::Binary(Binary::Shl) => {
            of(0)
                + func
                    .as_const(inst.args[1])
                    .filter(|&by| by < bits.into())
                    .map_or(0, |by| by as u32)
        }
        _ => 0,
    };
    zeros.min(bits)
}

/// An operation, with the instruction's promise that it does not overflow.
fn promising(body: &mut Body<'_, '_>, inst: &Inst<'_>, op: Binary, a: Value, b: Value) -> Value {
    let result = body.binary(op, a, b);
    body.func[result].no_wrap = matches!(op, Binary::Add | Binary::Sub | Binary::Mul)
        && body.unit.annotations.has(inst.id, Decoration::NoSignedWrap);
    result
}

fn add_or_subtract(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let (ids, [a, b], subtracts) = (inst.take::<2>()?, body.values(inst)?, inst.op == Op::FSub);
    let is_product = |value: Value| body.func[value].op == IrOp::Binary(Binary::FMul);
    let product =
        (0..2).find(|&side| body.fusable.contains(&ids[side]) && is_product([a, b][side]));
    let Some(side) = product.filter(|_| body.may_contract(inst.id)) else {
        return Ok(body.binary(if subtracts { Binary::FSub } else { Binary::FAdd }, a, b));
    };
    let factors = &body.func[[a, b][side]].args;
    let mut args = [factors[0], factors[1], [b, a][side]];
    if subtracts {
        let negated = &mut args[if side == 0 { 2 } else { 0 }];
        *negated = body.unary(Unary::FNeg, *negated);
    }
    Ok(body.builder.emit(IrOp::MulAdd, body.builder.ty(a), &args))
}

fn compare(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let (cond, swaps, inverts) = comparison_of(inst.op).unwrap_or((Cond::Eq, false, false));
    let [mut a, mut b] = body.values(inst)?;
    // So LLVM's back end tests whether an exchange of floats took place.
    if inst.op == Op::IEqual && body.ty(a).scalar.is_float() {
        [a, b] = [a, b].map(|value| body.builder.bits(value, body.builder.ty(value).as_int()));
    }
    let answer = if swaps { body.cmp(cond, b, a) } else { body.cmp(cond, a, b) };
    Ok(if inverts { body.unary(Unary::Not, answer) } else { answer })
}

/// The remainder with the sign of the divisor.
fn modulo(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let [a, b] = body.values(inst)?;
    let (rest, [differs, less], add) = match inst.op {
        Op::SMod => (body.binary(Binary::RemS, a, b), [Cond::Ne, Cond::LtS], Binary::Add),
        _ => (body.forward(inst, "fmod", Signed)?, [Cond::FNe, Cond::FLt], Binary::FAdd),
    };
    let [is_negative, by_negative] = [rest, b].map(|value| body.cmp_imm(less, value, 0));
    let is_opposed = body.binary(Binary::Xor, is_negative, by_negative);
    let is_left = body.cmp_imm(differs, rest, 0);
    let is_wrong = body.binary(Binary::And, is_opposed, is_left);
    let moved = body.binary(add, rest, b);
    Ok(body.select(is_wrong, moved, rest))
}

/// The operations whose result is a struct of a low and a high part.
fn extended(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let [a, b] = body.values(inst)?;
    let ty = body.operand(inst.operands[0])?.ty;
    let carry = |body: &mut Body<'_, '_>, less, greater| {
        let is_carried = body.cmp(Cond::LtU, less, greater);
        body.resize(is_carried, ty.ir().scalar, false)
    };
    let parts = match inst.op {
        Op::IAddCarry => {
            let sum = body.binary(Binary::Add, a, b);
            [sum, carry(body, sum, a)]
        }
        Op::ISubBorrow => [body.binary(Binary::Sub, a, b), carry(body, a, b)],
        Op::UMulExtended => [Binary::Mul, Binary::MulHiU].map(|op| body.binary(op, a, b)),
        _ => [Binary::Mul, Binary::MulHiS].map(|op| body.binary(op, a, b)),
    };
    body.aggregate(body.result(inst)?, &parts.map(|value| Operand { ty, value }))
}

/// A scalar operand is four packed bytes.
fn integer_dot(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([a, b], to) = (body.values(inst)?, body.result(inst)?.ir().scalar);
    require(body.ty(a) == body.ty(b), "the operands have different types")?;
    let signs = match inst.op {
        Op::SDot | Op::SDotAccSat => [true, true],
        Op::SUDot | Op::SUDotAccSat => [true, false],
        _ => [false, false],
    };
    let [a, b] = [(a, signs[0]), (b, signs[1])].map(|(operand, is_signed)| {
        let is_packed = !body.ty(operand).is_vector();
        let vector =
            if is_packed { body.bits(operand, ir::Type::new(Scalar::I8, 4)) } else { operand };
        body.resize(vector, to, is_signed)
    });
    let products = body.binary(Binary::Mul, a, b);
    let lanes = body.lanes_of(products);
    Ok(lanes[1..].iter().fold(lanes[0], |sum, &lane| body.binary(Binary::Add, sum, lane)))
}
