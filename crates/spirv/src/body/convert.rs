//! Conversions of numbers and pointers.

use ferrocl_ir::{self as ir, Cast, Op as IrOp, Scalar, Space, Value};
use rspirv::spirv::{Decoration, MemorySemantics, Op};

use super::builtin::Sign::{self, Signed, Unsigned};
use super::{Body, Emit, scalar_name};
use crate::error::{Problem, Result, require};
use crate::words::Inst;

pub(super) fn find(op: Op) -> Option<Emit> {
    Some(match op {
        Op::SConvert => |body, inst| convert(body, inst, None, [Signed, Signed]),
        Op::UConvert => |body, inst| convert(body, inst, None, [Unsigned, Unsigned]),
        Op::SatConvertSToU => |body, inst| convert(body, inst, None, [Signed, Unsigned]),
        Op::SatConvertUToS => |body, inst| convert(body, inst, None, [Unsigned, Signed]),
        Op::FConvert => |body, inst| convert(body, inst, Some(Cast::FloatResize), [Signed; 2]),
        Op::ConvertFToS => |body, inst| convert(body, inst, Some(Cast::FloatToSigned), [Signed; 2]),
        Op::ConvertSToF => |body, inst| convert(body, inst, Some(Cast::SignedToFloat), [Signed; 2]),
        Op::ConvertFToU => {
            |body, inst| convert(body, inst, Some(Cast::FloatToUnsigned), [Unsigned; 2])
        }
        Op::ConvertUToF => {
            |body, inst| convert(body, inst, Some(Cast::UnsignedToFloat), [Unsigned; 2])
        }

        Op::ConvertPtrToU => |body, inst| {
            let ([pointer], to) = (body.values(inst)?, body.result(inst)?.ir());
            let address = body.bits(pointer, ir::Type::I64);
            Ok(body.resize(address, to.scalar, false))
        },
        Op::ConvertUToPtr => |body, inst| {
            let (address, to) = (body.long(inst.take::<1>()?[0], false)?, body.result(inst)?.ir());
            Ok(body.bits(address, to))
        },
        Op::Bitcast | Op::PtrCastToGeneric | Op::GenericCastToPtr => bitcast,
        Op::GenericCastToPtrExplicit => |body, inst| {
            let ([pointer], to) = (body.values(inst)?, body.result(inst)?);
            body.checked_cast(pointer, to)
        },
        Op::GenericPtrMemSemantics => |body, inst| {
            let [pointer] = body.values(inst)?;
            let is_local = body.emit(IrOp::InSpace(Space::Local), ir::Type::BOOL, &[pointer]);
            let [local, global] =
                [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY]
                    .map(|memory| body.int(ir::Type::I32, memory.bits().into()));
            Ok(body.select(is_local, local, global))
        },
        _ => return None,
    })
}

/// The suffix of OpenCL C's functions for a rounding mode.
pub(super) fn rounding(mode: u32) -> Result<&'static str> {
    let suffix = ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied();
    suffix.ok_or(Problem::Malformed("a rounding mode is unknown"))
}

/// `cast` is the plain conversion, unless both types are integers.
fn convert(
    body: &mut Body<'_, '_>,
    inst: &Inst<'_>,
    cast: Option<Cast>,
    [from, to]: [Sign; 2],
) -> Result<Value> {
    let (ty, annotations) = (body.result(inst)?.ir(), &body.unit.annotations);
    let mode =
        annotations.literal(inst.id, Decoration::FPRoundingMode).map(rounding).transpose()?;
    let saturates = from != to || annotations.has(inst.id, Decoration::SaturatedConversion);
    if saturates || mode.is_some() {
        let saturation = if saturates && ty.scalar.is_int() { "_sat" } else { "" };
        let name =
            format!("convert_{}{saturation}{}", scalar_name(ty, to == Signed), mode.unwrap_or(""));
        return body.forward(inst, &name, from);
    }
    let [value] = body.values(inst)?;
    Ok(match cast {
        Some(cast) => body.cast(cast, value, ty.scalar),
        None => body.resize(value, ty.scalar, from == Signed),
    })
}

fn bitcast(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([mut value], ty) = (body.values(inst)?, body.result(inst)?);
    let (from, to) = (body.ty(value), ty.ir());
    let is_image = [from, to].contains(&ir::Type::ptr(Space::Image));
    require(!ty.is_aggregate() && (from == to || !is_image), "the type cannot be reinterpreted")?;
    let is_pointer = |ty: ir::Type| matches!(ty.scalar, Scalar::Ptr(_));
    if is_pointer(from) != is_pointer(to) {
        value = body.bits(value, ir::Type::I64);
    }
    body.derive(inst.id, inst.operands[0]);
    let stays_private = to.scalar.space().is_some_and(|space| space != Space::Generic);
    Ok(if stays_private && body.inputs.contains(&inst.id) { value } else { body.bits(value, to) })
}
