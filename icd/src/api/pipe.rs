//! Pipe objects.

use ferrocl_runtime::{Context, Memory, PipeShape};

use crate::args::Out;
use crate::cl;
use crate::flags::MemFlags;
use crate::handle::Handle;
use crate::info::{answer, info, unknown_query};
use crate::status::{self, About, ensure};

/// Bytes in the largest packet.
pub const MAX_PACKET_SIZE: u32 = 64 << 10;

const FLAGS: MemFlags = MemFlags::READ_WRITE.union(MemFlags::HOST_NO_ACCESS);

pub extern "system" fn create(
    context: Handle<Context>,
    flags: MemFlags,
    packet_size: u32,
    max_packets: u32,
    properties: *const isize,
    status: Out<i32>,
) -> Handle<Memory> {
    status::create(status, || {
        let context = context.get().about("context")?;
        ensure!(
            context.any_has("__opencl_c_pipes"),
            cl::INVALID_OPERATION,
            "no device of the context has pipes"
        );
        ensure!(
            FLAGS.contains(flags),
            cl::INVALID_VALUE,
            "`flags` is {flags:#x}, and a pipe takes only CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS"
        );
        ensure!(properties.is_null(), cl::INVALID_VALUE, "`properties` is not NULL");
        ensure!(
            (1..=MAX_PACKET_SIZE).contains(&packet_size),
            cl::INVALID_PIPE_SIZE,
            "`pipe_packet_size` is {packet_size}, and must be from 1 to {MAX_PACKET_SIZE}"
        );
        ensure!(max_packets > 0, cl::INVALID_PIPE_SIZE, "`pipe_max_packets` is 0");
        let attributes = if flags.is_empty() { FLAGS } else { flags }.into_attributes(Vec::new());
        Ok(Memory::empty_pipe(context, attributes, PipeShape { packet_size, max_packets })?)
    })
}

pub unsafe extern "system" fn get_info(
    pipe: Handle<Memory>,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    let query = || {
        let shape = *pipe.get().about("pipe")?.pipe()?;
        match name {
            cl::PIPE_PACKET_SIZE => info::<u32>(shape.packet_size),
            cl::PIPE_MAX_PACKETS => info::<u32>(shape.max_packets),
            cl::PIPE_PROPERTIES => info::<[isize]>([0isize; 0]),
            _ => unknown_query(name),
        }
    };
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &query) }
}
