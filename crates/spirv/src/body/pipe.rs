//! Pipes. The last two operands of most instructions are the size and the alignment of a packet.

use clc_frontend::builtin::{Packet, Pointee, Ty};
use ferrocl_ir::Value;
use rspirv::spirv::Op;

use super::builtin::Sign::Unsigned;
use super::{Body, Emit};
use crate::error::{Problem, Result, require};
use crate::types::Kind;
use crate::words::Inst;

pub(super) fn find(op: Op) -> Option<Emit> {
    Some(match op {
        Op::ReadPipe | Op::ReservedReadPipe => |body, inst| call(body, inst, "read_pipe"),
        Op::WritePipe | Op::ReservedWritePipe => |body, inst| call(body, inst, "write_pipe"),
        Op::ReserveReadPipePackets => |body, inst| call(body, inst, "reserve_read_pipe"),
        Op::ReserveWritePipePackets => |body, inst| call(body, inst, "reserve_write_pipe"),
        Op::CommitReadPipe => |body, inst| call(body, inst, "commit_read_pipe"),
        Op::CommitWritePipe => |body, inst| call(body, inst, "commit_write_pipe"),
        Op::GetNumPipePackets => |body, inst| call(body, inst, "get_pipe_num_packets"),
        Op::GetMaxPipePackets => |body, inst| call(body, inst, "get_pipe_max_packets"),
        Op::GroupReserveReadPipePackets => |body, inst| together(body, inst, "reserve_read_pipe"),
        Op::GroupReserveWritePipePackets => |body, inst| together(body, inst, "reserve_write_pipe"),
        Op::GroupCommitReadPipe => |body, inst| together(body, inst, "commit_read_pipe"),
        Op::GroupCommitWritePipe => |body, inst| together(body, inst, "commit_write_pipe"),
        Op::IsValidReserveId => |body, inst| body.forward(inst, "is_valid_reserve_id", Unsigned),
        _ => return None,
    })
}

fn together(body: &mut Body<'_, '_>, inst: &Inst<'_>, function: &str) -> Result<Value> {
    let ([scope], operands) = inst.split()?;
    call(body, &Inst { operands, ..*inst }, &format!("{}_{function}", body.group(scope)?))
}

fn call(body: &mut Body<'_, '_>, inst: &Inst<'_>, name: &str) -> Result<Value> {
    let &[pipe, ref others @ .., size, align] = inst.operands else {
        return Err(Problem::Malformed("operands are missing"));
    };
    let (operand, mut args) = (body.operand(pipe)?, body.args(others, Unsigned)?);
    let Kind::Pipe(access) = operand.ty.kind else { return Err(Problem::Expected(pipe, "a pipe")) };
    let (size, align) = (body.unit.integer(size)? as u32, body.unit.integer(align)? as u32);
    require(size > 0 && align.is_power_of_two(), "a packet's size or alignment is wrong")?;
    // Producers pass a packet through a pointer to bytes.
    if let Some((Ty::Pointer(pointer), _)) = args.last_mut() {
        pointer.pointee = Pointee::Other;
    }
    args.insert(
        0,
        (Ty::Pipe(Packet { pointee: Pointee::Other, size, align }, access), operand.value),
    );
    body.builtin(inst, name, &args)
}
