//! Buffers, and the commands that move their bytes.

use std::sync::Arc;

use ferrocl_runtime::{Attributes, Command, Context, Event, Memory, Pitches, Queue};

use super::enqueue::Enqueue;
use super::memory::{self, Mapped, host_memory, transfer};
use crate::args::{In, Out, Properties, bytes};
use crate::cl;
use crate::handle::Handle;
use crate::status::{self, Result, produce, require, status};

pub unsafe extern "system" fn create(
    context: Handle<Context>,
    flags: u64,
    size: usize,
    host: *mut u8,
    status: Out<i32>,
) -> Handle<Memory> {
    // SAFETY: the contract is the same.
    unsafe { create_with_properties(context, Properties::ABSENT, flags, size, host, status) }
}

pub unsafe extern "system" fn create_with_properties(
    context: Handle<Context>,
    properties: Properties<u64>,
    flags: u64,
    size: usize,
    host: *mut u8,
    status: Out<i32>,
) -> Handle<Memory> {
    status::create(status, || {
        let (context, attributes) = (context.get()?, memory::attributes(flags, &properties)?);
        require(size > 0, cl::INVALID_BUFFER_SIZE)?;
        // SAFETY: the host's memory is as specified.
        Ok(Memory::buffer(context, attributes, size, unsafe { memory::contents(flags, host) }?)?)
    })
}

pub extern "system" fn create_sub_buffer(
    buffer: Handle<Memory>,
    flags: u64,
    kind: u32,
    region: In<[usize; 2]>,
    status: Out<i32>,
) -> Handle<Memory> {
    status::create(status, || {
        let buffer = buffer.get()?;
        require(buffer.parent().is_none() && buffer.image().is_err(), cl::INVALID_MEM_OBJECT)?;
        let flags = memory::inherit_flags(flags, &buffer)?;
        require(kind == cl::BUFFER_CREATE_TYPE_REGION, cl::INVALID_VALUE)?;
        let [offset, size] = region.required()?;
        Ok(buffer.sub_buffer(Attributes { flags, properties: Vec::new() }, offset, size)?)
    })
}

pub unsafe extern "system" fn enqueue_transfer<const IS_WRITE: bool>(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    offset: usize,
    size: usize,
    host: *mut u8,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?.blocking(blocking);
        let buffer = enqueue.memory(buffer)?;
        let view = buffer.bytes(offset, size)?;
        // SAFETY: the host's memory outlives the command, as specified.
        let host = unsafe { host_memory(host) }?.view([0; 3], view.size(), Pitches::default())?;
        let label = if IS_WRITE { cl::COMMAND_WRITE_BUFFER } else { cl::COMMAND_READ_BUFFER };
        enqueue.submit(label, transfer(IS_WRITE, &buffer, view, host)?)
    })
}

pub unsafe extern "system" fn enqueue_transfer_rect<const IS_WRITE: bool>(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    buffer_origin: In<[usize; 3]>,
    host_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: *mut u8,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?.blocking(blocking);
        let (buffer, region) = (enqueue.memory(buffer)?, region.required()?);
        let buffer_pitches = pitches(region, buffer_row_pitch, buffer_slice_pitch)?;
        let host_pitches = pitches(region, host_row_pitch, host_slice_pitch)?;
        let view = buffer.rectangle(buffer_origin.required()?, region, buffer_pitches)?;
        // SAFETY: the host's memory outlives the command, as specified.
        let host =
            unsafe { host_memory(host) }?.view(host_origin.required()?, region, host_pitches)?;
        let label =
            if IS_WRITE { cl::COMMAND_WRITE_BUFFER_RECT } else { cl::COMMAND_READ_BUFFER_RECT };
        enqueue.submit(label, transfer(IS_WRITE, &buffer, view, host)?)
    })
}

/// Checks the region and pitches of a rectangular transfer.
fn pitches(region: [usize; 3], row: usize, slice: usize) -> Result<Pitches> {
    let pitches = Pitches { row, slice }.resolve(region);
    let is_valid =
        |pitches: &Pitches| !region.contains(&0) && pitches.slice.is_multiple_of(pitches.row);
    pitches.filter(is_valid).ok_or(cl::INVALID_VALUE)
}

pub unsafe extern "system" fn enqueue_copy(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        let (source, target) = (enqueue.memory(source)?, enqueue.memory(target)?);
        let command =
            Command::copy(source.bytes(source_offset, size)?, target.bytes(target_offset, size)?)?;
        enqueue.submit(cl::COMMAND_COPY_BUFFER, command)
    })
}

pub unsafe extern "system" fn enqueue_copy_rect(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: In<[usize; 3]>,
    target_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        let (source, target, region) =
            (enqueue.memory(source)?, enqueue.memory(target)?, region.required()?);
        let from = pitches(region, source_row_pitch, source_slice_pitch)?;
        let to = pitches(region, target_row_pitch, target_slice_pitch)?;
        let share_a_pitch = from.row == to.row || from.slice == to.slice;
        require(share_a_pitch || !Arc::ptr_eq(&source, &target), cl::INVALID_VALUE)?;
        let command = Command::copy(
            source.rectangle(source_origin.required()?, region, from)?,
            target.rectangle(target_origin.required()?, region, to)?,
        )?;
        enqueue.submit(cl::COMMAND_COPY_BUFFER_RECT, command)
    })
}

pub unsafe extern "system" fn enqueue_fill(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: *const u8,
    pattern_size: usize,
    offset: usize,
    size: usize,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list and the pattern are as specified.
        let (enqueue, pattern) = unsafe {
            (Enqueue::new(queue, wait_count, waits, event)?, bytes(pattern, pattern_size))
        };
        let view = enqueue.memory(buffer)?.bytes(offset, size)?;
        enqueue.submit(
            cl::COMMAND_FILL_BUFFER,
            Command::fill(view, pattern.ok_or(cl::INVALID_VALUE)?)?,
        )
    })
}

pub unsafe extern "system" fn enqueue_map(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    flags: u64,
    offset: usize,
    size: usize,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
    status: Out<i32>,
) -> Mapped {
    produce(status, || {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?.blocking(blocking);
        let buffer = enqueue.memory(buffer)?;
        let view = buffer.bytes(offset, size)?;
        require(size > 0, cl::INVALID_VALUE)?;
        memory::map(enqueue, cl::COMMAND_MAP_BUFFER, &buffer, view, flags)
    })
}
