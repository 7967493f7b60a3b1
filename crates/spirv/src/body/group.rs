//! What involves a work-group or a sub-group. The first operand says which.

use clc_frontend::builtin::Ty;
use ferrocl_ir::{self as ir, Scalar, Value};
use rspirv::spirv::{GroupOperation, Op, Scope};

use super::builtin::Arg;
use super::builtin::Sign::{self, Signed, Unsigned};
use super::{Body, Emit};
use crate::error::{Problem, Result, require};
use crate::words::{Id, Inst};

pub(super) fn find(op: Op) -> Option<Emit> {
    Some(match op {
        Op::GroupAsyncCopy | Op::GroupWaitEvents => copy_or_wait,
        Op::GroupBroadcast => |body, inst| {
            let [scope, value, place] = inst.take()?;
            let (mut args, place) = (vec![body.arg(value, Signed)?], body.arg(place, Unsigned)?);
            require(matches!(place.0, Ty::Number(..)), "a local id is no number")?;
            args.extend(body.lanes_of(place.1).into_iter().map(|id| body.numeric(id, Unsigned)));
            by_component(body, inst, &format!("{}_broadcast", body.group(scope)?), args)
        },
        Op::GroupNonUniformBallotBitCount => |body, inst| {
            let [scope, operation, ballot] = inst.take()?;
            let name = ["bit_count", "inclusive_scan", "exclusive_scan"].get(operation as usize);
            let name = name.ok_or(Problem::Malformed("a group operation is unknown"))?;
            call(body, inst, scope, &format!("ballot_{name}"), &[ballot], Unsigned)
        },
        Op::GroupNonUniformRotateKHR => |body, inst| {
            let ([scope], operands) = inst.split()?;
            let name = if operands.len() > 2 { "clustered_rotate" } else { "rotate" };
            call(body, inst, scope, name, operands, Signed)
        },
        Op::SubgroupShuffleINTEL => |body, inst| intel_shuffle(body, inst, ""),
        Op::SubgroupShuffleXorINTEL => |body, inst| intel_shuffle(body, inst, "_xor"),
        Op::SubgroupShuffleUpINTEL => |body, inst| intel_shuffle(body, inst, "_up"),
        Op::SubgroupShuffleDownINTEL => |body, inst| intel_shuffle(body, inst, "_down"),
        Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => |body, inst| {
            let ty = body.result(inst)?.ir();
            let bits = body.forward(inst, &block_function("read", ty), Signed)?;
            Ok(body.bits(bits, ty))
        },
        Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => |body, inst| {
            let missing = Problem::Malformed("operands are missing");
            let (&data, place) = inst.operands.split_last().ok_or(missing)?;
            let (mut args, data) = (body.args(place, Signed)?, body.value(data)?);
            let ty = body.ty(data).as_int();
            let bits = body.bits(data, ty);
            args.push(body.numeric(bits, Unsigned));
            body.builtin(inst, &block_function("write", ty), &args)
        },
        Op::ReadClockKHR => read_clock,
        _ if function_of(op).is_some() => |body, inst| {
            let ([scope], operands) = inst.split()?;
            call(body, inst, scope, function_of(inst.op).unwrap_or_default(), operands, Unsigned)
        },
        _ if combination_of(op).is_some() => combine,
        _ => return None,
    })
}

/// The end of the name of the function that takes the instruction's other operands as they are.
fn function_of(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupAll => "all",
        Op::GroupAny => "any",
        Op::GroupNonUniformElect => "elect",
        Op::GroupNonUniformAll => "non_uniform_all",
        Op::GroupNonUniformAny => "non_uniform_any",
        Op::GroupNonUniformAllEqual => "non_uniform_all_equal",
        Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformBallot => "ballot",
        Op::GroupNonUniformInverseBallot => "inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        _ => return None,
    })
}

/// How a reduction or scan combines values, and whether a sub-group has that only among its active
/// work-items.
fn combination_of(op: Op) -> Option<(&'static str, Sign, bool)> {
    Some(match op {
        Op::GroupIAdd | Op::GroupFAdd => ("add", Signed, false),
        Op::GroupSMin | Op::GroupFMin => ("min", Signed, false),
        Op::GroupSMax | Op::GroupFMax => ("max", Signed, false),
        Op::GroupUMin => ("min", Unsigned, false),
        Op::GroupUMax => ("max", Unsigned, false),
        Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => ("add", Signed, true),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul | Op::GroupIMulKHR | Op::GroupFMulKHR => {
            ("mul", Signed, true)
        }
        Op::GroupNonUniformSMin | Op::GroupNonUniformFMin => ("min", Signed, true),
        Op::GroupNonUniformSMax | Op::GroupNonUniformFMax => ("max", Signed, true),
        Op::GroupNonUniformUMin => ("min", Unsigned, true),
        Op::GroupNonUniformUMax => ("max", Unsigned, true),
        Op::GroupNonUniformBitwiseAnd | Op::GroupBitwiseAndKHR => ("and", Signed, true),
        Op::GroupNonUniformBitwiseOr | Op::GroupBitwiseOrKHR => ("or", Signed, true),
        Op::GroupNonUniformBitwiseXor | Op::GroupBitwiseXorKHR => ("xor", Signed, true),
        Op::GroupNonUniformLogicalAnd | Op::GroupLogicalAndKHR => ("logical_and", Signed, true),
        Op::GroupNonUniformLogicalOr | Op::GroupLogicalOrKHR => ("logical_or", Signed, true),
        Op::GroupNonUniformLogicalXor | Op::GroupLogicalXorKHR => ("logical_xor", Signed, true),
        _ => return None,
    })
}

impl Body<'_, '_> {
    /// OpenCL C's word for an execution scope.
    pub(super) fn group(&self, scope: Id) -> Result<&'static str> {
        match Scope::from_u32(self.unit.integer(scope)? as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => Err(Problem::Expected(scope, "the scope of a work-group or a sub-group")),
        }
    }
}

fn call(
    body: &mut Body<'_, '_>,
    inst: &Inst<'_>,
    scope: Id,
    function: &str,
    operands: &[Id],
    sign: Sign,
) -> Result<Value> {
    let args = body.args(operands, sign)?;
    by_component(body, inst, &format!("{}_{function}", body.group(scope)?), args)
}

fn intel_shuffle(body: &mut Body<'_, '_>, inst: &Inst<'_>, suffix: &str) -> Result<Value> {
    let args = body.args(inst.operands, Unsigned)?;
    by_component(body, inst, &format!("intel_sub_group_shuffle{suffix}"), args)
}

fn block_function(verb: &str, ty: ir::Type) -> String {
    let element = match ty.scalar.bytes() {
        1 => "uc",
        2 => "us",
        4 => "ui",
        _ => "ul",
    };
    let lanes = if ty.is_vector() { ty.lanes.to_string() } else { String::new() };
    format!("intel_sub_group_block_{verb}_{element}{lanes}")
}

/// SPIR-V exchanges and combines vectors and `bool`s, where OpenCL C mostly has scalar numbers.
fn by_component(
    body: &mut Body<'_, '_>,
    inst: &Inst<'_>,
    name: &str,
    mut args: Vec<Arg>,
) -> Result<Value> {
    for arg in &mut args {
        if body.ty(arg.1).scalar == Scalar::Bool {
            let number = body.resize(arg.1, Scalar::I32, false);
            *arg = body.numeric(number, Signed);
        }
    }
    let lanes = body.result(inst)?.ir().lanes;
    if !matches!(args.first(), Some(&(Ty::Number(_, own), _)) if own == lanes) {
        return body.builtin(inst, name, &args);
    }
    let components = (0..lanes).map(|lane| {
        let args = args.iter().map(|&(ty, value)| match ty {
            Ty::Number(number, own) if own == lanes => {
                (Ty::Number(number, 1), body.extract(value, lane))
            }
            _ => (ty, value),
        });
        let args: Vec<Arg> = args.collect();
        body.builtin(inst, name, &args)
    });
    let components = components.collect::<Result<Vec<_>>>()?;
    Ok(body.build(&components))
}

fn combine(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([scope, operation], operands) = inst.split()?;
    let (how, sign, is_non_uniform) = combination_of(inst.op).unwrap_or(("", Signed, false));
    let uniformity =
        if is_non_uniform && body.group(scope)? == "sub_group" { "non_uniform_" } else { "" };
    let name = match GroupOperation::from_u32(operation) {
        Some(GroupOperation::Reduce) => format!("{uniformity}reduce_{how}"),
        Some(GroupOperation::InclusiveScan) => format!("{uniformity}scan_inclusive_{how}"),
        Some(GroupOperation::ExclusiveScan) => format!("{uniformity}scan_exclusive_{how}"),
        Some(GroupOperation::ClusteredReduce) => format!("clustered_reduce_{how}"),
        _ => return Err(Problem::Malformed("a group operation is unknown")),
    };
    call(body, inst, scope, &name, operands, sign)
}

fn copy_or_wait(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([scope], operands) = inst.split()?;
    require(body.group(scope)? == "work_group", "only a work-group can copy")?;
    let name = match inst.op {
        Op::GroupAsyncCopy => "async_work_group_strided_copy",
        _ => "wait_group_events",
    };
    body.forward(&Inst { operands, ..*inst }, name, Unsigned)
}

/// The result may be the two halves of the time.
fn read_clock(body: &mut Body<'_, '_>, inst: &Inst<'_>) -> Result<Value> {
    let ([scope], ty) = (inst.take()?, body.result(inst)?.ir());
    let is_device = body.unit.integer(scope)? == Scope::Device as u64;
    let name = format!("clock_read_{}", if is_device { "device" } else { body.group(scope)? });
    let time = body.builtin(inst, &name, &[])?;
    Ok(body.bits(time, ty))
}
