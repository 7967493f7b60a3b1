//! The commands that move pixels.

use std::sync::Arc;

use ferrocl_abi::kernel::ImageKind;
use ferrocl_runtime::{Command, Event, Memory, Pitches, Queue, View};

use super::enqueue::Enqueue;
use super::image::is_layered;
use super::memory::{self, Mapped, host_memory, transfer};
use crate::args::{In, Out};
use crate::cl;
use crate::handle::Handle;
use crate::status::{Result, produce, require, status};

pub unsafe extern "system" fn enqueue_transfer<const IS_WRITE: bool>(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: u32,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut u8,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?.blocking(blocking);
        let image = enqueue.memory(image)?;
        let view = pixels(&image, &origin, &region)?;
        require(slice_pitch == 0 || is_layered(image.image()?.kind), cl::INVALID_VALUE)?;
        let pitches = Pitches { row: row_pitch, slice: slice_pitch };
        // SAFETY: the host's memory outlives the command, as specified.
        let host = unsafe { host_memory(host) }?.view([0; 3], view.size(), pitches)?;
        let label = if IS_WRITE { cl::COMMAND_WRITE_IMAGE } else { cl::COMMAND_READ_IMAGE };
        enqueue.submit(label, transfer(IS_WRITE, &image, view, host)?)
    })
}

pub unsafe extern "system" fn enqueue_copy(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: In<[usize; 3]>,
    target_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        let (source, target) = (enqueue.memory(source)?, enqueue.memory(target)?);
        require(source.image()?.format == target.image()?.format, cl::IMAGE_FORMAT_MISMATCH)?;
        let (from, to) =
            (pixels(&source, &source_origin, &region)?, pixels(&target, &target_origin, &region)?);
        enqueue.submit(cl::COMMAND_COPY_IMAGE, Command::copy(from, to)?)
    })
}

pub unsafe extern "system" fn enqueue_copy_to_buffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    offset: usize,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        let (pixels, bytes) =
            pair(&enqueue.memory(image)?, &origin, &region, &enqueue.memory(buffer)?, offset)?;
        enqueue.submit(cl::COMMAND_COPY_IMAGE_TO_BUFFER, Command::copy(pixels, bytes)?)
    })
}

pub unsafe extern "system" fn enqueue_copy_from_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        let (pixels, bytes) =
            pair(&enqueue.memory(image)?, &origin, &region, &enqueue.memory(buffer)?, offset)?;
        enqueue.submit(cl::COMMAND_COPY_BUFFER_TO_IMAGE, Command::copy(bytes, pixels)?)
    })
}

/// A box of pixels, and the same box packed tightly in a buffer.
fn pair(
    image: &Arc<Memory>,
    origin: &In<[usize; 3]>,
    region: &In<[usize; 3]>,
    buffer: &Arc<Memory>,
    offset: usize,
) -> Result<(View, View)> {
    let pixels = pixels(image, origin, region)?;
    let is_its_own = image.parent().is_some_and(|(parent, _)| Arc::ptr_eq(parent, buffer));
    require(!is_its_own || image.image()?.kind != ImageKind::D1Buffer, cl::INVALID_MEM_OBJECT)?;
    let bytes = buffer.rectangle([offset, 0, 0], pixels.size(), Pitches::default())?;
    Ok((pixels, bytes))
}

pub unsafe extern "system" fn enqueue_fill(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: In<[u32; 4]>,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        let image = enqueue.memory(image)?;
        let pixel = image.image()?.format.encode(colour.required()?);
        enqueue.submit(
            cl::COMMAND_FILL_IMAGE,
            Command::fill(pixels(&image, &origin, &region)?, &pixel)?,
        )
    })
}

pub unsafe extern "system" fn enqueue_map(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: u32,
    flags: u64,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
    status: Out<i32>,
) -> Mapped {
    produce(status, || {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?.blocking(blocking);
        let image = enqueue.memory(image)?;
        let (view, shape) = (pixels(&image, &origin, &region)?, image.image()?);
        let is_layered = is_layered(shape.kind);
        require(
            row_pitch.is_wanted() && (slice_pitch.is_wanted() || !is_layered),
            cl::INVALID_VALUE,
        )?;
        row_pitch.put(shape.pitches.row);
        slice_pitch.put(if is_layered { shape.pitches.slice } else { 0 });
        memory::map(enqueue, cl::COMMAND_MAP_IMAGE, &image, view, flags)
    })
}

fn pixels(image: &Arc<Memory>, origin: &In<[usize; 3]>, region: &In<[usize; 3]>) -> Result<View> {
    // The API counts the layers of a 1D array second, and the runtime third.
    let is_1d_array = image.image()?.kind == ImageKind::D1Array;
    let axes = |[x, y, z]: [usize; 3]| if is_1d_array { [x, z, y] } else { [x, y, z] };
    Ok(image.pixels(axes(origin.required()?), axes(region.required()?))?)
}
