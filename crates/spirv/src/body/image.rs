//! Images.

use clc_frontend::builtin::Ty;
use ferrocl_abi::kernel::ImageKind;
use ferrocl_ir::{self as ir, Binary, ImageField, Op as IrOp, Scalar, Value};
use rspirv::spirv::{ImageOperands, Op};

use super::builtin::Arg;
use super::builtin::Sign::{self, Signed, Unsigned};
use super::{Body, Emit};
use crate::error::{Problem, Result};
use crate::types::{Image, Kind};
use crate::words::{Id, Inst};

/// `CL_R` and `CL_SNORM_INT8`. SPIR-V numbers the orders and the types from 0.
const FIRST_ORDER: i64 = 0x10b0;
const FIRST_TYPE: i64 = 0x10d0;

pub(super) fn find(op: Op) -> Option<Emit> {
    Some(match op {
        Op::SampledImage => |body, inst| {
            let [image, sampler] = inst.take()?;
            let (Ty::Sampler, sampler) = body.arg(sampler, Signed)? else {
                return Err(Problem::Expected(sampler, "a sampler"));
            };
            body.samplers.insert(inst.id, sampler);
            body.value(image)
        },
        Op::Image => |body, inst| body.values(inst).map(|[image]| image),
        Op::ImageRead | Op::ImageFetch | Op::ImageSampleExplicitLod => read,
        Op::ImageWrite => write,
        Op::ImageQueryOrder => {
            |body, inst| format(body, inst, ImageField::ChannelOrder, FIRST_ORDER)
        }
        Op::ImageQueryFormat => {
            |body, inst| format(body, inst, ImageField::ChannelType, FIRST_TYPE)
        }
        Op::ImageQuerySize | Op::ImageQuerySizeLod => |body, inst| {
            let ((image, (_, value)), to) =
                (image(body, inst.take::<1>()?[0])?, body.result(inst)?.ir());
            let sizes = axes(image.kind).iter().map(|&axis| field(body, value, axis));
            let sizes: Vec<_> = sizes.collect();
            let sizes = body.build(&sizes);
            Ok(body.resize(sizes, to.scalar, false))
        },
        _ => return None,
    })
}

/// The extents of an image, in the order of its coordinates.
fn axes(kind: ImageKind) -> &'static [ImageField] {
    use ImageField::{Depth, Height, Width};
    match kind {
        ImageKind::D1 | ImageKind::D1Buffer => &[Width],
        ImageKind::D1Array => &[Width, Depth],
        ImageKind::D2 => &[Width, Height],
        ImageKind::D2Array | ImageKind::D3 => &[Width, Height, Depth],
    }
}

fn image(body: &mut Body<'_, '_>, id: Id) -> Result<(Image, Arg)> {
    let operand = body.operand(id)?;
    match operand.ty.kind {
        Kind::Image(image) | Kind::SampledImage(image) => Ok((image, body.typed(operand, Signed)?)),
        _ => Err(Problem::Expected(id, "an image")),
    }
}

fn field(body: &mut Body<'_, '_>, image: Value, field: ImageField) -> Value {
    body.emit(IrOp::ImageField(field), ir::Type::I32, &[image])
}

fn format(
    body: &mut Body<'_, '_>,
    inst: &Inst<'_>,
    which: ImageField,
    first: i64,
) -> Result<Value> {
    let [image] = body.values(inst)?;
    let code = field(body, image, which);
    Ok(body.binary_imm(Binary::Sub, code, first))
}

/// A number in as many lanes as OpenCL C has for it. SPIR-V may have more or fewer.
fn fit(body: &mut Body<'_, '_>, id: Id, count: usize, sign: Sign) -> Result<Arg> {
    let (Ty::Number(..), given) = body.arg(id, sign)? else {
        return Err(Problem::Expected(id, "a number"));
    };
    let mut lanes = body.lanes_of(given);
    lanes.resize(count, lanes[0]);
    let value = if body.ty(given).lanes == count as u16 { given } else { body.build(&lanes) };
    Ok(body.numeric(value, sign))
}

fn coordinates(body: &mut Body<'_, '_>, id: Id, image: Image) -> Result<Arg> {
    fit(body, id, axes(image.kind).len().next_power_of_two(), Signed)
}

/// The end of the name of a function for these colours, and their sign.
fn colours(scalar: Scalar, operands: &[u32]) -> (&'static str, Sign) {
    let operands = ImageOperands::from_bits_retain(operands.first().copied().unwrap_or(0));
    match scalar {
        Scalar::F16 => ("h", Signed),
        Scalar::F32 => ("f", Signed),
        _ if operands.contains(ImageOperands::ZERO_EXTEND) => ("ui", Unsigned),
        _ => ("i", Signed),
    }
}

fn read(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let (([source, place], operands), ty) = (inst.split()?, body.result(inst)?.ir());
    let (image, first) = image(body, source)?;
    let mut args = vec![first];
    if inst.op == Op::ImageSampleExplicitLod {
        let sampler =
            body.samplers.get(&source).ok_or(Problem::Expected(source, "a sampled image"))?;
        args.push((Ty::Sampler, *sampler));
    }
    args.push(coordinates(body, place, image)?);
    let name = format!("read_image{}", colours(ty.scalar, operands).0);
    let colour = transfer(body, inst, &name, &args, operands)?;
    Ok(if image.is_depth { body.splat(colour, ty.lanes) } else { colour })
}

fn write(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([target, place, texel], operands) = inst.split()?;
    let (image, first) = image(body, target)?;
    let (suffix, sign) = colours(body.operand(texel)?.ty.ir().scalar, operands);
    let lanes = if image.is_depth { 1 } else { 4 };
    let args = [first, coordinates(body, place, image)?, fit(body, texel, lanes, sign)?];
    transfer(body, inst, &format!("write_image{suffix}"), &args, operands)
}

/// Calls a function that reads or writes a pixel. Its name promises a sign, which holds only if
/// the image operands give one.
fn transfer(
    body: &mut Body<'_, '_>,
    inst: &Inst<'_>,
    name: &str,
    args: &[Arg],
    operands: &[u32],
) -> Result<Value> {
    let operands = ImageOperands::from_bits_retain(operands.first().copied().unwrap_or(0));
    let start = body.func[body.block].insts.len();
    let result = body.builtin(inst, name, args)?;
    if !operands.intersects(ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND) {
        let ir::Builder { func, block, .. } = &mut body.builder;
        let mut added = func[*block].insts.split_off(start);
        added.retain(|&inst| func[inst].op != IrOp::Promise(ir::Promise::Signed));
        func[*block].insts.extend(added);
    }
    Ok(result)
}
