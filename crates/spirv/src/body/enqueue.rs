//! Device-side enqueue. What involves a block calls the driver as [`ferrocl_abi::enqueue`] says.

use std::mem::{offset_of, size_of};

use ferrocl_abi::enqueue::{Call, NdRange};
use ferrocl_ir::{self as ir, Binary, Cond, Host, Mem, Op as IrOp, Scalar, Value};
use rspirv::spirv::Op;

use super::builtin::Sign::Signed;
use super::{Body, Emit};
use crate::error::{Problem, Result, require};
use crate::types::Kind;
use crate::words::{Id, Inst};

pub(super) fn find(op: Op) -> Option<Emit> {
    Some(match op {
        Op::GetDefaultQueue => |body, inst| body.forward(inst, "get_default_queue", Signed),
        Op::EnqueueMarker => |body, inst| body.forward(inst, "enqueue_marker", Signed),
        Op::CreateUserEvent => |body, inst| body.forward(inst, "create_user_event", Signed),
        Op::SetUserEventStatus => |body, inst| body.forward(inst, "set_user_event_status", Signed),
        Op::RetainEvent => |body, inst| body.forward(inst, "retain_event", Signed),
        Op::ReleaseEvent => |body, inst| body.forward(inst, "release_event", Signed),
        Op::IsValidEvent => |body, inst| body.forward(inst, "is_valid_event", Signed),
        Op::CaptureEventProfilingInfo => {
            |body, inst| body.forward(inst, "capture_event_profiling_info", Signed)
        }
        Op::BuildNDRange => build_range,
        Op::EnqueueKernel => enqueue,
        Op::GetKernelWorkGroupSize => {
            |body, inst| query(body, Call::WorkGroupSize, inst.take::<1>()?[0], None)
        }
        Op::GetKernelPreferredWorkGroupSizeMultiple => {
            |body, inst| query(body, Call::PreferredMultiple, inst.take::<1>()?[0], None)
        }
        Op::GetKernelNDrangeSubGroupCount => {
            |body, inst| query_range(body, inst, Call::SubGroupCount)
        }
        Op::GetKernelNDrangeMaxSubGroupSize => {
            |body, inst| query_range(body, inst, Call::MaxSubGroupSize)
        }
        Op::GetKernelMaxNumSubgroups => |body, inst| {
            let [block] = inst.take()?;
            let (_, range) = largest_group(body, block)?;
            query(body, Call::SubGroupCount, block, Some(range))
        },
        Op::GetKernelLocalSizeForSubgroupCount => |body, inst| {
            let [count, block] = inst.take()?;
            let (count, (limit, range)) = (body.long(count, false)?, largest_group(body, block)?);
            let width = query(body, Call::MaxSubGroupSize, block, Some(range))?;
            let width = body.resize(width, Scalar::I64, false);
            let size = body.binary(Binary::Mul, count, width);
            let (fits, zero) = (body.cmp(Cond::LeU, size, limit), body.int(ir::Type::I64, 0));
            let size = body.select(fits, size, zero);
            Ok(body.resize(size, Scalar::I32, false))
        },
        _ => return None,
    })
}

/// Private memory that holds these values, one in each word.
fn record(body: &mut Body<'_, '_>, words: &[Value]) -> Result<Value> {
    let record = body.bytes(8 * words.len().max(1) as u64, 8);
    for (index, &word) in (0..).zip(words) {
        require(body.ty(word).bytes() == 8, "an operand has the wrong type")?;
        let place = body.offset(record, 8 * index);
        body.store(place, word);
    }
    Ok(record)
}

fn ask(body: &mut Body<'_, '_>, call: Call, words: &[Value]) -> Result<Value> {
    let record = record(body, words)?;
    let [number, size] =
        [call.number(), 8 * words.len() as u64].map(|n| body.int(ir::Type::I64, n as i64));
    Ok(body.emit(IrOp::Host(Host::Service), ir::Type::I32, &[number, record, size]))
}

fn kernel_name(body: &mut Body<'_, '_>, block: Id) -> Result<Value> {
    body.unit.block_kernel(block).map(|name| body.address_of(name))
}

fn query(body: &mut Body<'_, '_>, call: Call, block: Id, range: Option<Value>) -> Result<Value> {
    let words: Vec<_> = [kernel_name(body, block)?].into_iter().chain(range).collect();
    ask(body, call, &words)
}

fn query_range(body: &mut Body<'_, '_>, inst: &Inst<'_>, call: Call) -> Result<Value> {
    let [range, block] = inst.take()?;
    let range = range_of(body, range)?;
    query(body, call, block, Some(range))
}

/// The size of a block's largest work-group, and a range of one such group.
fn largest_group(body: &mut Body<'_, '_>, block: Id) -> Result<(Value, Value)> {
    let size = query(body, Call::WorkGroupSize, block, None)?;
    let size = body.resize(size, Scalar::I64, false);
    let [zero, one] = [0, 1].map(|number| body.int(ir::Type::I64, number));
    Ok((size, record(body, &[one, zero, zero, zero, size, one, one, size, one, one])?))
}

/// The address of a range. The specification passes the struct, and Khronos' translator its address.
fn range_of(body: &mut Body<'_, '_>, id: Id) -> Result<Value> {
    let operand = body.operand(id)?;
    let ty = body.unit.types.pointee(operand.ty).unwrap_or(operand.ty);
    let is_range = ty.size == size_of::<NdRange>() as u64;
    is_range.then_some(operand.value).ok_or(Problem::Expected(id, "an ND-range"))
}

fn build_range(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ty = body.result(inst)?;
    require(
        ty.is_aggregate() && ty.size == size_of::<NdRange>() as u64,
        "the result is no ND-range",
    )?;
    let range = body.slot(ty);
    body.emit(IrOp::Zero(ty.size, Mem::aligned(1)), ir::Type::VOID, &[range]);
    let offsets =
        [offset_of!(NdRange, global), offset_of!(NdRange, local), offset_of!(NdRange, offset)];
    let mut dims = 0;
    for (id, offset) in inst.take::<3>()?.into_iter().zip(offsets) {
        let sizes = body.operand(id)?;
        require(matches!(sizes.ty.size, 8 | 16 | 24), "a range has one to three dimensions")?;
        dims = dims.max(sizes.ty.size / 8);
        let place = body.offset(range, offset as i64);
        body.put(place, sizes);
    }
    let dims = body.int(ir::Type::I32, dims as i64);
    body.store(range, dims);
    Ok(range)
}

fn enqueue(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([queue, flags, range, count, waits, event, block, data, size, _], local) = inst.split()?;
    let expected = body.unit.prototype(block)?.params.len();
    require(local.len() + 1 == expected, "each local argument of a block needs one size")?;
    let local = local.iter().map(|&id| local_size(body, id)).collect::<Result<Vec<_>>>()?;
    let words = [
        body.value(queue)?,
        body.long(flags, false)?,
        range_of(body, range)?,
        body.long(count, false)?,
        body.value(waits)?,
        body.value(event)?,
        kernel_name(body, block)?,
        body.value(data)?,
        body.long(size, false)?,
        record(body, &local)?,
    ];
    ask(body, Call::Enqueue, &words)
}

/// Here too, Khronos' translator passes an address.
fn local_size(body: &mut Body<'_, '_>, id: Id) -> Result<Value> {
    let operand = body.operand(id)?;
    let Kind::Pointer(..) = operand.ty.kind else { return body.long(id, false) };
    let ty = body.unit.types.pointee(operand.ty)?;
    let size = body.view(operand.value, ty);
    Ok(body.resize(size, Scalar::I64, false))
}
