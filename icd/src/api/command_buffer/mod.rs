//! `cl_khr_command_buffer`: making, finalizing and enqueueing command buffers.

pub mod mutable;
pub mod record;

use std::sync::Arc;

use ferrocl_runtime::{Attributes, CommandBuffer, Context, Event, Phase, Queue};

use super::Query;
use super::enqueue::{Enqueue, host_queue};
use crate::args::{Out, Properties, list, optional_list};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, info, unknown_query};
use crate::status::{self, About, Result, ensure, refusal, status};

const EXTENSION: &str = "cl_khr_command_buffer";
const MUTABLE_DISPATCH: &str = "cl_khr_command_buffer_mutable_dispatch";

pub unsafe extern "system" fn create(
    queue_count: u32,
    queues: *const Handle<Queue>,
    properties: Properties<u64>,
    status: Out<i32>,
) -> Handle<CommandBuffer> {
    status::create(status, || {
        ensure!(
            queue_count == 1,
            cl::INVALID_VALUE,
            "`num_queues` is {queue_count}, and must be 1"
        );
        // SAFETY: the list is as specified.
        let queue = host_queue(unsafe { list(queue_count, queues) }.about("queues")?[0])?;
        let device = queue.device();
        ensure!(device.has(EXTENSION), cl::INVALID_OPERATION, "the device lacks {EXTENSION}");
        let mut flags = 0;
        let properties = properties.read(cl::INVALID_VALUE, |name, value| {
            match name {
                cl::COMMAND_BUFFER_FLAGS_KHR => {
                    let known =
                        cl::COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | cl::COMMAND_BUFFER_MUTABLE_KHR;
                    check_bits(value, known, "CL_COMMAND_BUFFER_FLAGS_KHR")?;
                    flags = value;
                }
                cl::COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR => mutable::check_asserts(value)?,
                _ => return Err(unknown_property(name)),
            }
            ensure!(
                value == 0 || device.has(MUTABLE_DISPATCH),
                cl::INVALID_PROPERTY,
                "`properties` needs {MUTABLE_DISPATCH}, which the device lacks"
            );
            Ok(())
        })?;
        Ok(CommandBuffer::new(queue, Attributes { flags, properties, only: None }))
    })
}

fn check_bits(value: u64, known: u64, name: &str) -> Result {
    let stray = value & !known;
    ensure!(stray == 0, cl::INVALID_VALUE, "{name} has the unknown bits {stray:#x}");
    Ok(())
}

fn unknown_property(name: u64) -> status::Code {
    refusal!(cl::INVALID_VALUE, "`properties` has the unknown name {name:#x}")
}

pub extern "system" fn finalize(buffer: Handle<CommandBuffer>) -> i32 {
    status(|| Ok(buffer.get().about("command_buffer")?.finalize()?))
}

pub unsafe extern "system" fn enqueue(
    queue_count: u32,
    queues: *const Handle<Queue>,
    buffer: Handle<CommandBuffer>,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        let buffer = buffer.get().about("command_buffer")?;
        // SAFETY: the list is as specified.
        let queue = match *unsafe { optional_list(queue_count, queues) }.about("queues")? {
            [] => buffer.queue().clone(),
            [queue] => substitute(&buffer, queue)?,
            _ => {
                return Err(refusal!(
                    cl::INVALID_VALUE,
                    "`num_queues` is {queue_count}, not 0 or 1"
                ));
            }
        };
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::on(queue, wait_count, waits, event) }?;
        enqueue.submit(cl::COMMAND_COMMAND_BUFFER_KHR, buffer.replay()?)
    })
}

/// A queue that can stand in for a command buffer's own.
fn substitute(buffer: &CommandBuffer, queue: Handle<Queue>) -> Result<Arc<Queue>> {
    let (own, queue) = (buffer.queue(), queue.get().about("queues")?);
    ensure!(
        queue.size().is_none(),
        cl::INCOMPATIBLE_COMMAND_QUEUE_KHR,
        "`queues` has a queue on the device"
    );
    ensure!(
        Arc::ptr_eq(own.device(), queue.device()),
        cl::INVALID_DEVICE,
        "`queues` is of another device than `command_buffer`"
    );
    own.context().check_same(queue.context()).about("queues, command_buffer")?;
    Ok(queue)
}

impl Query for CommandBuffer {
    fn query(&self, handle: Handle<CommandBuffer>, name: u32) -> Result<Info> {
        match name {
            cl::COMMAND_BUFFER_NUM_QUEUES_KHR => info::<u32>(1),
            cl::COMMAND_BUFFER_QUEUES_KHR => info::<[Handle<Queue>]>([self.queue()]),
            cl::COMMAND_BUFFER_CONTEXT_KHR => info::<Handle<Context>>(self.queue().context()),
            cl::COMMAND_BUFFER_REFERENCE_COUNT_KHR => info::<u32>(handle.references()?),
            cl::COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => info::<[u64]>(&self.attributes().properties),
            cl::COMMAND_BUFFER_STATE_KHR => info::<u32>(match self.phase() {
                Phase::Recording => cl::COMMAND_BUFFER_STATE_RECORDING_KHR,
                Phase::Incomplete => cl::COMMAND_BUFFER_STATE_FINALIZED_KHR,
                Phase::Executable => cl::COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            }),
            _ => unknown_query(name),
        }
    }
}
