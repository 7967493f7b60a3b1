//! The operand and result types of each operation.

use smallvec::SmallVec;

use super::{Check, is_value_type, require};
use crate::{
    AtomicOp, Binary, Cast, Cond, FuncId, Function, Host, ImageField, Inst, Mem, Module, Op,
    Promise, Scalar, Shuffle, Space, SubGroupOp, Type, Unary,
};

/// Checks an instruction whose operands are known to have valid types.
pub(super) fn check(module: &Module, func: &Function, inst: &Inst) -> Check {
    let ty = inst.ty;
    require(ty == Type::VOID || is_value_type(ty), "the result has an invalid type")?;
    let args: SmallVec<[Type; 4]> = inst.args.iter().map(|&arg| func.ty(arg)).collect();
    let fits = match inst.op {
        Op::Param | Op::Const(_) | Op::Undef => {
            return Err("a parameter or constant is listed as an instruction");
        }
        Op::Slot(slot) => {
            func.slots.get(slot).ok_or("the slot does not exist")?;
            args.is_empty() && ty == Type::ptr(Space::Private)
        }
        Op::Global(global) => {
            let global = module.globals.get(global).ok_or("the variable does not exist")?;
            args.is_empty() && ty == Type::ptr(global.space)
        }
        Op::Call(callee) => {
            let (params, result) = prototype(module, callee)?;
            args == params && ty == result
        }
        Op::Map(callee) => {
            let (params, result) = prototype(module, callee)?;
            let takes = |(&arg, &param): (&Type, &Type)| {
                arg.lane() == param && (arg.lanes == 1 || arg.lanes == ty.lanes || ty == Type::VOID)
            };
            result == ty.lane() && args.len() == params.len() && args.iter().zip(&params).all(takes)
        }
        Op::SubGroup(op) => sub_group(op, &args, ty),
        op => arithmetic(op, &args, ty) || lanes(op, &args, ty) || memory(op, &args, ty),
    };
    require(fits, "the operands or the result do not suit the operation")
}

fn prototype(module: &Module, id: FuncId) -> Result<(SmallVec<[Type; 4]>, Type), &'static str> {
    let callee = module.functions.get(id).ok_or("the callee does not exist")?;
    let entry = callee.blocks.values().next().ok_or("the callee has no entry block")?;
    let params = entry.params.iter().map(|&param| callee.values.get(param).map(|inst| inst.ty));
    Ok((params.collect::<Option<_>>().ok_or("the callee's parameter is missing")?, callee.result))
}

fn is_logical(scalar: Scalar) -> bool {
    scalar.is_int() || scalar == Scalar::Bool
}

fn is_mask(ty: Type) -> bool {
    ty.scalar == Scalar::Bool && ty.is_vector()
}

fn is_address(ty: Type) -> bool {
    ty.lanes == 1 && ty.scalar.space().is_some_and(|space| space != Space::Image)
}

fn is_storable(ty: Type) -> bool {
    ty.scalar.bytes() > 0
}

fn arithmetic(op: Op, args: &[Type], ty: Type) -> bool {
    match (op, args) {
        (Op::Unary(op), &[a]) => a == ty && unary(op, ty.scalar),
        (Op::Binary(op), &[a, b]) => a == ty && b == ty && binary(op, ty.scalar),
        (Op::Packed(op, part @ (Scalar::I8 | Scalar::I16)), _) => {
            *args == [ty; 2] && ty.scalar == Scalar::I32 && binary(op, part)
        }
        (Op::Fma | Op::MulAdd, _) => *args == [ty; 3] && ty.scalar.is_float(),
        (Op::Cmp(cond), &[a, b]) => a == b && ty == a.of(Scalar::Bool) && compare(cond, a.scalar),
        (Op::Select, &[condition, a, b]) => {
            a == ty && b == ty && (condition == Type::BOOL || condition == ty.of(Scalar::Bool))
        }
        (Op::Cast(Cast::Bits), &[a]) => is_storable(a) && a.bytes() == ty.bytes(),
        (Op::Cast(op), &[a]) => a.lanes == ty.lanes && cast(op, a.scalar, ty.scalar),
        (Op::Widen(op, _), &[a]) => {
            let shaped = a.bytes() == ty.bytes() && a.lanes == 2 * ty.lanes;
            (shaped && cast(op, a.scalar, ty.scalar)) || (is_mask(a) && a == ty.times(2 * ty.lanes))
        }
        (Op::Narrow(op), &[a, b]) => {
            let shaped = a.bytes() == ty.bytes() && ty.lanes == 2 * a.lanes;
            a == b
                && ((shaped && cast(op, a.scalar, ty.scalar))
                    || (is_mask(a) && ty == a.times(2 * a.lanes)))
        }
        (Op::WorkItem(query, dim), []) => {
            ty == Type::I64 && dim < if query.has_dimensions() { 3 } else { 1 }
        }
        _ => false,
    }
}

fn unary(op: Unary, scalar: Scalar) -> bool {
    match op {
        Unary::Not => is_logical(scalar),
        Unary::Abs | Unary::Clz | Unary::Ctz | Unary::Popcount => scalar.is_int(),
        Unary::FNeg | Unary::FAbs | Unary::Sqrt => scalar.is_float(),
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Nearest => scalar.is_float(),
        Unary::Exponent => matches!(scalar, Scalar::F32 | Scalar::F64),
    }
}

fn binary(op: Binary, scalar: Scalar) -> bool {
    match op {
        Binary::And | Binary::Or | Binary::Xor => is_logical(scalar),
        Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv => scalar.is_float(),
        Binary::FMin | Binary::FMax => scalar.is_float(),
        Binary::AddSatS | Binary::AddSatU | Binary::SubSatS | Binary::SubSatU | Binary::AvgU => {
            matches!(scalar, Scalar::I8 | Scalar::I16)
        }
        Binary::MulHalvesS | Binary::MulHalvesU => scalar == Scalar::I64,
        Binary::MulLow52 | Binary::MulHigh52 => scalar == Scalar::I64,
        Binary::DotPairs | Binary::DotQuads => scalar == Scalar::I32,
        Binary::Scale => matches!(scalar, Scalar::F32 | Scalar::F64),
        _ => scalar.is_int(),
    }
}

fn compare(cond: Cond, scalar: Scalar) -> bool {
    match cond {
        Cond::Eq | Cond::Ne => !scalar.is_float(),
        Cond::LtS | Cond::LeS | Cond::LtU | Cond::LeU => {
            scalar.is_int() || scalar.space().is_some()
        }
        Cond::FEq | Cond::FNe | Cond::FLt | Cond::FLe => scalar.is_float(),
    }
}

fn cast(op: Cast, from: Scalar, to: Scalar) -> bool {
    match op {
        Cast::Trunc => from.is_int() && to.is_int() && from.bits() > to.bits(),
        Cast::ZExt | Cast::SExt => is_logical(from) && to.is_int() && from.bits() < to.bits(),
        Cast::FloatToSigned | Cast::FloatToUnsigned => from.is_float() && to.is_int(),
        Cast::SignedToFloat | Cast::UnsignedToFloat => from.is_int() && to.is_float(),
        Cast::FloatResize => from.is_float() && to.is_float() && from != to,
        Cast::FromHalf => from == Scalar::I32 && to == Scalar::F32,
        Cast::ToHalf => from == Scalar::F32 && to == Scalar::I32,
        Cast::SaturateS | Cast::SaturateU => {
            from.is_int() && to.is_int() && from.bits() == 2 * to.bits()
        }
        Cast::Bits => false,
    }
}

fn lanes(op: Op, args: &[Type], ty: Type) -> bool {
    match (op, args) {
        (Op::Splat, &[a]) => a == ty.lane(),
        (Op::Build, _) => {
            args.len() == usize::from(ty.lanes) && args.iter().all(|&a| a == ty.lane())
        }
        (Op::Extract(lane), &[a]) => lane < a.lanes && ty == a.lane(),
        (Op::Insert(lane), &[a, b]) => lane < ty.lanes && a == ty && b == ty.lane(),
        (Op::Any | Op::All, &[mask]) => mask.scalar == Scalar::Bool && ty == Type::BOOL,
        (Op::MaskBits, &[mask]) => {
            mask.scalar == Scalar::Bool && mask.lanes <= 32 && ty == Type::I32
        }
        (Op::Slice(first), &[a]) => {
            a.scalar == ty.scalar && first.saturating_add(ty.lanes) <= a.lanes
        }
        (Op::Concat, _) => {
            let total: usize = args.iter().map(|a| usize::from(a.lanes)).sum();
            total == usize::from(ty.lanes) && args.iter().all(|a| a.scalar == ty.scalar)
        }
        (Op::Permute, &[a, indices]) => {
            a == ty && ty.lanes.is_power_of_two() && indices == ty.of(Scalar::I32)
        }
        (Op::LookUp, [_, _] | [_, _, _]) => {
            args.iter().all(|&a| a == ty) && ty.scalar.is_int() && ty.lanes.is_power_of_two()
        }
        (Op::Compress, &[a, mask]) => a == ty && mask == ty.of(Scalar::Bool),
        (Op::Shuffle(Shuffle::Bytes), _) => *args == [ty; 2] && ty.scalar == Scalar::I8,
        (Op::Shuffle(_), &[a, b]) => a == b && a.is_vector() && a.bytes() == ty.bytes(),
        _ => false,
    }
}

fn memory(op: Op, args: &[Type], ty: Type) -> bool {
    let void = ty == Type::VOID;
    let reaches = |pointer, mem: Mem| is_address(pointer) && mem.align.is_power_of_two();
    let masks = |mask: &[Type], of: Type| mask.is_empty() || *mask == [of.of(Scalar::Bool)];
    let spreads = |indices: Type, data: Type| {
        matches!(indices.scalar, Scalar::I32 | Scalar::I64)
            && is_storable(data)
            && data.lanes.is_multiple_of(indices.lanes)
    };
    match (op, args) {
        (Op::Index(_), &[pointer, index]) => {
            pointer == ty && is_address(ty.lane()) && index == ty.of(Scalar::I64)
        }
        (Op::Load(mem), &[pointer, ref mask @ ..]) => {
            reaches(pointer, mem) && is_storable(ty) && masks(mask, ty)
        }
        (Op::Store(mem), &[pointer, data, ref mask @ ..]) => {
            void && reaches(pointer, mem) && is_storable(data) && masks(mask, data)
        }
        (Op::Gather(_, mem), &[base, indices, ref mask @ ..]) => {
            reaches(base, mem) && spreads(indices, ty) && masks(mask, indices)
        }
        (Op::Scatter(_, mem), &[base, indices, data, ref mask @ ..]) => {
            void && reaches(base, mem) && spreads(indices, data) && masks(mask, indices)
        }
        (Op::Copy(_, mem), &[to, from]) => void && reaches(to, mem) && is_address(from),
        (Op::Unset(0), []) => !void,
        (Op::Unset(_), &[variable]) => void && variable == Type::ptr(Space::Private),
        (Op::Promise(promise), &[a, ref rest @ ..]) if a == ty => match (promise, rest) {
            (Promise::Below, [Type::I64]) | (Promise::Awaited | Promise::Agreed, []) => {
                a == Type::I64
            }
            (Promise::FitsSigned | Promise::FitsUnsigned, [Type::I32]) => {
                a.scalar.is_float() || a.scalar == Scalar::I32
            }
            (Promise::AtMostSigned, &[b]) => a == b && (a.scalar.is_int() || a.scalar.is_float()),
            (Promise::AtMostUnsigned, &[b]) => a == b && a.scalar.is_int(),
            (Promise::Signed, [Type::BOOL]) => a == Type::ptr(Space::Image),
            (Promise::Direct, &[b]) => a == b,
            (Promise::Together | Promise::Uniform, []) => a == Type::I32,
            (Promise::Unreturned, []) => !void,
            (Promise::Unreturned, [Type::I64]) => a == Type::ptr(Space::Private),
            (Promise::Present, [Type::I32 | Type::BOOL]) => {
                a.scalar.is_int() || a.scalar.is_float()
            }
            (Promise::Events, &[list]) => a == Type::I32 && is_address(list),
            _ => false,
        },
        (Op::Zero(_, mem), &[to]) => void && reaches(to, mem),
        (Op::Atomic(op, ..), &[pointer, ref values @ ..]) => {
            is_address(pointer) && atomic(op, values, ty)
        }
        (Op::Prefetch, [pointer]) => {
            void && !pointer.is_vector() && pointer.scalar.space().is_some()
        }
        (Op::Fence(..) | Op::Barrier | Op::Yield, []) | (Op::Barrier, [Type::I32]) => void,
        (Op::ImageField(field), &[image]) => {
            image == Type::ptr(Space::Image) && ty == field_type(field)
        }
        (Op::InSpace(Space::Private | Space::Local | Space::Global), &[pointer]) => {
            pointer == ty.of(Scalar::Ptr(Space::Generic)) && ty.scalar == Scalar::Bool
        }
        (Op::Host(Host::Service), &[number, record, size]) => {
            number == Type::I64 && is_address(record) && size == Type::I64 && ty == Type::I32
        }
        (Op::Host(Host::Printf | Host::Describe), &[format, packed, size]) => {
            is_address(format) && is_address(packed) && size == Type::I64 && ty == Type::I32
        }
        _ => false,
    }
}

fn sub_group(op: SubGroupOp, args: &[Type], ty: Type) -> bool {
    let is_number = ty.scalar.is_int() || ty.scalar.is_float();
    let combines = |op: Binary| {
        *args == [ty] && is_number && binary(op, ty.scalar) && op.identity(ty.scalar).is_some()
    };
    match op {
        SubGroupOp::Barrier => args.is_empty() && ty == Type::VOID,
        SubGroupOp::Ballot => *args == [Type::BOOL] && ty == Type::I32,
        SubGroupOp::Shuffle => *args == [ty, Type::I32] && is_number,
        SubGroupOp::Reduce(op, size) => combines(op) && size.is_power_of_two() && size <= 32,
        SubGroupOp::Scan(op) | SubGroupOp::ScanBefore(op) => combines(op),
    }
}

fn atomic(op: AtomicOp, values: &[Type], ty: Type) -> bool {
    let is_word = |ty| ty == Type::I32 || ty == Type::I64;
    let is_moved = |ty| is_word(ty) || ty == Type::I16;
    match op {
        AtomicOp::Load => is_moved(ty) && values.is_empty(),
        AtomicOp::Store => ty == Type::VOID && matches!(*values, [value] if is_moved(value)),
        AtomicOp::Exchange => is_moved(ty) && *values == [ty],
        AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => {
            ty.scalar.is_float() && !ty.is_vector() && *values == [ty]
        }
        AtomicOp::CompareExchange => is_word(ty) && *values == [ty, ty],
        _ => is_word(ty) && *values == [ty],
    }
}

fn field_type(field: ImageField) -> Type {
    match field {
        ImageField::Data => Type::ptr(Space::Global),
        ImageField::RowPitch | ImageField::SlicePitch => Type::I64,
        _ => Type::I32,
    }
}
