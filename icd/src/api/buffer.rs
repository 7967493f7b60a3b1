//! Buffers, and the commands that move their bytes.

use std::sync::Arc;

use ferrocl_runtime::{Command, Context, Event, Memory, Pitches, Queue};

use super::device_address;
use super::enqueue::{Enqueue, memory_for};
use super::memory::{self, Mapped, host_memory, transfer};
use crate::args::{In, Out, Properties, bytes, present};
use crate::cl;
use crate::flags::{MapFlags, MemFlags};
use crate::handle::Handle;
use crate::status::{self, About, Result, ensure, produce, refusal, status};

pub unsafe extern "system" fn create(
    context: Handle<Context>,
    flags: MemFlags,
    size: usize,
    host: *mut u8,
    status: Out<i32>,
) -> Handle<Memory> {
    // SAFETY: the host's memory is as specified.
    status::create(status, || unsafe { make(context, &Properties::ABSENT, flags, size, host) })
}

pub unsafe extern "system" fn create_with_properties(
    context: Handle<Context>,
    properties: Properties<u64>,
    flags: MemFlags,
    size: usize,
    host: *mut u8,
    status: Out<i32>,
) -> Handle<Memory> {
    // SAFETY: the host's memory is as specified.
    status::create(status, || unsafe { make(context, &properties, flags, size, host) })
}

/// # Safety
/// As for [`memory::contents`].
unsafe fn make(
    context: Handle<Context>,
    properties: &Properties<u64>,
    flags: MemFlags,
    size: usize,
    host: *mut u8,
) -> Result<Arc<Memory>> {
    let (context, mut is_addressed) = (context.get()?, false);
    let properties = properties.read(cl::INVALID_PROPERTY, |name, value| {
        ensure!(
            name == cl::MEM_DEVICE_PRIVATE_ADDRESS_EXT && value <= 1,
            cl::INVALID_PROPERTY,
            "`properties` has {name:#x} with the value {value}, which is not supported"
        );
        is_addressed = value == 1;
        device_address::check_support(&context)
    })?;
    flags.check()?;
    ensure!(size > 0, cl::INVALID_BUFFER_SIZE, "`size` is 0");
    // SAFETY: the contract is the same.
    let contents = unsafe { memory::contents(flags, host) }?;
    let buffer = Memory::buffer(context, flags.into_attributes(properties), size, contents)?;
    if is_addressed {
        buffer.publish_address();
    }
    Ok(buffer)
}

pub extern "system" fn create_sub_buffer(
    buffer: Handle<Memory>,
    flags: MemFlags,
    kind: u32,
    region: In<[usize; 2]>,
    status: Out<i32>,
) -> Handle<Memory> {
    status::create(status, || {
        let buffer = buffer.get()?;
        ensure!(buffer.is_buffer(), cl::INVALID_MEM_OBJECT, "`buffer` is not a buffer");
        ensure!(buffer.parent().is_none(), cl::INVALID_MEM_OBJECT, "`buffer` is a sub-buffer");
        let flags = flags.inherit(&buffer)?;
        let is_region = kind == cl::BUFFER_CREATE_TYPE_REGION;
        ensure!(
            is_region,
            cl::INVALID_VALUE,
            "`buffer_create_type` is {kind:#x}, which is unknown"
        );
        let [offset, size] = present(region.get(), "buffer_create_info")?;
        Ok(buffer.sub_buffer(flags.into_attributes(Vec::new()), offset, size)?)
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
        let buffer = enqueue.memory(buffer).about("buffer")?;
        let view = buffer.bytes(offset, size).about("buffer, offset, size")?;
        // SAFETY: the host's memory outlives the command, as specified.
        let host = unsafe { host_memory(host) }?.view([0; 3], view.size(), Pitches::default());
        let host = host.about("ptr, size")?;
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
        let buffer = enqueue.memory(buffer).about("buffer")?;
        let region = present(region.get(), "region")?;
        let buffer_pitches = pitches(region, [buffer_row_pitch, buffer_slice_pitch], "buffer")?;
        let host_pitches = pitches(region, [host_row_pitch, host_slice_pitch], "host")?;
        let origin = present(buffer_origin.get(), "buffer_origin")?;
        let view = buffer.rectangle(origin, region, buffer_pitches);
        let view = view.about("buffer, buffer_origin, region")?;
        let origin = present(host_origin.get(), "host_origin")?;
        // SAFETY: the host's memory outlives the command, as specified.
        let host = unsafe { host_memory(host) }?.view(origin, region, host_pitches);
        let host = host.about("ptr, host_origin, region")?;
        let label =
            if IS_WRITE { cl::COMMAND_WRITE_BUFFER_RECT } else { cl::COMMAND_READ_BUFFER_RECT };
        enqueue.submit(label, transfer(IS_WRITE, &buffer, view, host)?)
    })
}

/// Checks the region and pitches of a rectangular transfer. `side` starts the pitches' names.
fn pitches(region: [usize; 3], [row, slice]: [usize; 2], side: &str) -> Result<Pitches> {
    ensure!(!region.contains(&0), cl::INVALID_VALUE, "`region` is {region:?}, which is empty");
    let pitches = Pitches { row, slice }.resolve(region).ok_or_else(|| {
        refusal!(
            cl::INVALID_VALUE,
            "`{side}_row_pitch` {row} or `{side}_slice_pitch` {slice} is too small for `region`"
        )
    })?;
    ensure!(
        pitches.slice.is_multiple_of(pitches.row),
        cl::INVALID_VALUE,
        "`{side}_slice_pitch` is {slice}, which is not a multiple of `{side}_row_pitch`"
    );
    Ok(pitches)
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
        let command = copy(&enqueue.queue, [source, target], [source_offset, target_offset], size)?;
        enqueue.submit(cl::COMMAND_COPY_BUFFER, command)
    })
}

/// A copy between buffers. Each pair has the source's first.
pub fn copy(
    queue: &Queue,
    buffers: [Handle<Memory>; 2],
    offsets: [usize; 2],
    size: usize,
) -> Result<Command> {
    let [source, target] = source_and_target(queue, buffers)?;
    let from = source.bytes(offsets[0], size).about("src_buffer, src_offset, size")?;
    let to = target.bytes(offsets[1], size).about("dst_buffer, dst_offset, size")?;
    Command::copy(from, to).about("src_offset, dst_offset, size")
}

fn source_and_target(queue: &Queue, buffers: [Handle<Memory>; 2]) -> Result<[Arc<Memory>; 2]> {
    let source = memory_for(queue, buffers[0]).about("src_buffer")?;
    Ok([source, memory_for(queue, buffers[1]).about("dst_buffer")?])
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
        let (buffers, origins) = ([source, target], [source_origin, target_origin]);
        let pitches =
            [[source_row_pitch, source_slice_pitch], [target_row_pitch, target_slice_pitch]];
        let command = copy_rect(&enqueue.queue, buffers, origins, region, pitches)?;
        enqueue.submit(cl::COMMAND_COPY_BUFFER_RECT, command)
    })
}

/// A copy of a box between buffers. Each pair has the source's first.
pub fn copy_rect(
    queue: &Queue,
    buffers: [Handle<Memory>; 2],
    origins: [In<[usize; 3]>; 2],
    region: In<[usize; 3]>,
    given_pitches: [[usize; 2]; 2],
) -> Result<Command> {
    let [source, target] = source_and_target(queue, buffers)?;
    let region = present(region.get(), "region")?;
    let from = pitches(region, given_pitches[0], "src")?;
    let to = pitches(region, given_pitches[1], "dst")?;
    ensure!(
        from == to || !Arc::ptr_eq(&source, &target),
        cl::INVALID_VALUE,
        "`src_buffer` is `dst_buffer`, but the pitches differ"
    );
    let from = source.rectangle(present(origins[0].get(), "src_origin")?, region, from);
    let from = from.about("src_buffer, src_origin, region")?;
    let to = target.rectangle(present(origins[1].get(), "dst_origin")?, region, to);
    let to = to.about("dst_buffer, dst_origin, region")?;
    Command::copy(from, to).about("src_origin, dst_origin, region")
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
        let command = fill(&enqueue.queue, buffer, pattern, offset, size)?;
        enqueue.submit(cl::COMMAND_FILL_BUFFER, command)
    })
}

/// A fill of part of a buffer.
pub fn fill(
    queue: &Queue,
    buffer: Handle<Memory>,
    pattern: Option<&[u8]>,
    offset: usize,
    size: usize,
) -> Result<Command> {
    let buffer = memory_for(queue, buffer).about("buffer")?;
    let view = buffer.bytes(offset, size).about("buffer, offset, size")?;
    Ok(Command::fill(view, present(pattern, "pattern")?)?)
}

pub unsafe extern "system" fn enqueue_map(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    flags: MapFlags,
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
        let buffer = enqueue.memory(buffer).about("buffer")?;
        let view = buffer.bytes(offset, size).about("buffer, offset, size")?;
        ensure!(size > 0, cl::INVALID_VALUE, "`size` is 0");
        memory::map(enqueue, cl::COMMAND_MAP_BUFFER, &buffer, view, flags)
    })
}
