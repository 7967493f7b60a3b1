//! The commands that move pixels.

use std::sync::Arc;

use ferrocl_abi::kernel::ImageKind;
use ferrocl_runtime::{ChannelOrder, Command, Event, Memory, Pitches, Queue, View};

use super::enqueue::{Enqueue, memory_for};
use super::image::is_layered;
use super::memory::{self, Mapped, READ, WRITE, host_memory, transfer};
use crate::args::{In, Out, bytes, present};
use crate::cl;
use crate::flags::MapFlags;
use crate::handle::Handle;
use crate::status::{About, Result, ensure, produce, status};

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
        let image = image_for(&enqueue.queue, image).about("image")?;
        let view = pixels(&image, &origin, &region).about("origin, region")?;
        ensure!(
            slice_pitch == 0 || is_layered(image.image()?.kind),
            cl::INVALID_VALUE,
            "`slice_pitch` is {slice_pitch}, but `image` has no slices"
        );
        let pitches = Pitches { row: row_pitch, slice: slice_pitch };
        // SAFETY: the host's memory outlives the command, as specified.
        let host = unsafe { host_memory(host) }?.view([0; 3], view.size(), pitches);
        let host = host.about("row_pitch, slice_pitch, ptr")?;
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
        let command =
            copy(&enqueue.queue, [source, target], [source_origin, target_origin], region)?;
        enqueue.submit(cl::COMMAND_COPY_IMAGE, command)
    })
}

/// A copy between images. Each pair has the source's first.
pub fn copy(
    queue: &Queue,
    images: [Handle<Memory>; 2],
    origins: [In<[usize; 3]>; 2],
    region: In<[usize; 3]>,
) -> Result<Command> {
    let source = image_for(queue, images[0]).about("src_image")?;
    let target = image_for(queue, images[1]).about("dst_image")?;
    let are_alike = source.image()?.format == target.image()?.format;
    ensure!(are_alike, cl::IMAGE_FORMAT_MISMATCH, "`src_image` and `dst_image` differ in format");
    let from = pixels(&source, &origins[0], &region).about("src_origin, region")?;
    let to = pixels(&target, &origins[1], &region).about("dst_origin, region")?;
    Command::copy(from, to).about("src_origin, dst_origin, region")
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
        let command =
            copy_with_buffer(&enqueue.queue, READ, image, origin, region, buffer, offset)?;
        enqueue.submit(cl::COMMAND_COPY_IMAGE_TO_BUFFER, command)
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
        let command =
            copy_with_buffer(&enqueue.queue, WRITE, image, origin, region, buffer, offset)?;
        enqueue.submit(cl::COMMAND_COPY_BUFFER_TO_IMAGE, command)
    })
}

/// A copy between a box of pixels, and the same box packed tightly in a buffer.
pub fn copy_with_buffer(
    queue: &Queue,
    writes_image: bool,
    image: Handle<Memory>,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    buffer: Handle<Memory>,
    offset: usize,
) -> Result<Command> {
    let [image_name, box_names, buffer_name, offset_names] = match writes_image {
        WRITE => ["dst_image", "dst_origin, region", "src_buffer", "src_buffer, src_offset"],
        READ => ["src_image", "src_origin, region", "dst_buffer", "dst_buffer, dst_offset"],
    };
    let image = image_for(queue, image).about(image_name)?;
    let buffer = memory_for(queue, buffer).about(buffer_name)?;
    let pixels = pixels(&image, &origin, &region).about(box_names)?;
    let is_its_own = image.parent().is_some_and(|(parent, _)| Arc::ptr_eq(parent, &buffer));
    ensure!(
        !is_its_own || image.image()?.kind != ImageKind::D1Buffer,
        cl::INVALID_MEM_OBJECT,
        "`{image_name}` is a 1D image that was made from `{buffer_name}`"
    );
    let bytes = buffer.rectangle([offset, 0, 0], pixels.size(), Pitches::default());
    let bytes = bytes.about(offset_names)?;
    Ok(if writes_image { Command::copy(bytes, pixels) } else { Command::copy(pixels, bytes) }?)
}

pub unsafe extern "system" fn enqueue_fill(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: *const u8,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        // SAFETY: the colour is as specified.
        let command = unsafe { fill(&enqueue.queue, image, colour, origin, region) }?;
        enqueue.submit(cl::COMMAND_FILL_IMAGE, command)
    })
}

/// A fill of a box of pixels.
///
/// # Safety
/// `colour` is NULL or points to one word for a depth image, and to four for any other.
pub unsafe fn fill(
    queue: &Queue,
    image: Handle<Memory>,
    colour: *const u8,
    origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
) -> Result<Command> {
    let image = image_for(queue, image).about("image")?;
    let format = image.image()?.format;
    let count = if format.order == ChannelOrder::Depth { 1 } else { 4 };
    // SAFETY: as the caller promises.
    let (words, _) = present(unsafe { bytes(colour, 4 * count) }, "fill_color")?.as_chunks::<4>();
    let word = |index: usize| words.get(index).copied().map_or(0, u32::from_ne_bytes);
    let pixel = format.encode(std::array::from_fn(word));
    Ok(Command::fill(pixels(&image, &origin, &region).about("origin, region")?, &pixel)?)
}

pub unsafe extern "system" fn enqueue_map(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: u32,
    flags: MapFlags,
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
        let image = image_for(&enqueue.queue, image).about("image")?;
        let view = pixels(&image, &origin, &region).about("origin, region")?;
        let shape = image.image()?;
        let is_layered = is_layered(shape.kind);
        ensure!(row_pitch.is_wanted(), cl::INVALID_VALUE, "`image_row_pitch` is NULL");
        ensure!(
            slice_pitch.is_wanted() || !is_layered,
            cl::INVALID_VALUE,
            "`image_slice_pitch` is NULL, but `image` has slices"
        );
        row_pitch.put(shape.pitches.row);
        slice_pitch.put(if is_layered { shape.pitches.slice } else { 0 });
        memory::map(enqueue, cl::COMMAND_MAP_IMAGE, &image, view, flags)
    })
}

/// An image of a queue's context, which the queue's device can use.
fn image_for(queue: &Queue, image: Handle<Memory>) -> Result<Arc<Memory>> {
    let image = memory_for(queue, image)?;
    queue.device().check_image(image.image()?)?;
    Ok(image)
}

fn pixels(image: &Arc<Memory>, origin: &In<[usize; 3]>, region: &In<[usize; 3]>) -> Result<View> {
    // The API counts the layers of a 1D array second, and the runtime third.
    let is_1d_array = image.image()?.kind == ImageKind::D1Array;
    let axes = |[x, y, z]: [usize; 3]| if is_1d_array { [x, z, y] } else { [x, y, z] };
    Ok(image.pixels(axes(origin.required()?), axes(region.required()?))?)
}
