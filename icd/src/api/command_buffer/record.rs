//! The `clCommand...KHR` calls. Each makes its command with the very function that its
//! `clEnqueue...` twin uses.
//!
//! A sync point is a command's position in its buffer plus one, so that 0 is never valid.

use std::sync::Arc;

use ferrocl_runtime::{Command, CommandBuffer, Dispatch, Kernel, Memory, Phase, Queue};
use smallvec::SmallVec;

use super::{mutable, unknown_property};
use crate::api::launch::{kernel_for, work_size};
use crate::api::memory::{READ, WRITE};
use crate::api::{buffer, image_transfer, svm};
use crate::args::{In, Out, Properties, bytes, optional_list};
use crate::cl;
use crate::handle::Handle;
use crate::status::{About, Result, ensure, refusal, status};

/// A command buffer that is recording, and a checked wait list.
struct Recording {
    buffer: Arc<CommandBuffer>,
    waits: SmallVec<[u32; 4]>,
}

impl Recording {
    /// # Safety
    /// `waits` is NULL or points to `wait_count` sync points.
    unsafe fn new(
        buffer: Handle<CommandBuffer>,
        queue: Handle<Queue>,
        wait_count: u32,
        waits: *const u32,
    ) -> Result<Recording> {
        const INVALID_LIST: crate::status::Code = cl::INVALID_SYNC_POINT_WAIT_LIST_KHR;
        let buffer = buffer.get().about("command_buffer")?;
        ensure!(queue.is_null(), cl::INVALID_COMMAND_QUEUE, "`command_queue` must be NULL");
        let is_recording = buffer.phase() == Phase::Recording;
        ensure!(is_recording, cl::INVALID_OPERATION, "`command_buffer` is finalized");
        // SAFETY: the contract is the same.
        let waits = unsafe { optional_list(wait_count, waits) };
        let waits =
            waits.map_err(|code| code.into_code(INVALID_LIST)).about("sync_point_wait_list")?;
        let known = 1..=buffer.count();
        if let Some(stray) = waits.iter().find(|&wait| !known.contains(wait)) {
            return Err(refusal!(INVALID_LIST, "`command_buffer` has no sync point {stray}"));
        }
        Ok(Recording { buffer, waits: waits.iter().map(|wait| wait - 1).collect() })
    }

    /// Refuses what only a launch can have.
    fn plain(self, properties: &Properties<u64>, handle: &Out<Handle<Dispatch>>) -> Result<Self> {
        properties.read(cl::INVALID_VALUE, |name, _| Err(unknown_property(name)))?;
        ensure!(!handle.is_wanted(), cl::INVALID_VALUE, "`mutable_handle` must be NULL");
        Ok(self)
    }
}

/// Defines entry points that record a copy or a fill. Each has the arguments that are its own, and
/// makes the command from those and the queue.
macro_rules! recorders {
    ($(fn $name:ident($($arg:ident: $type:ty),* $(,)?) = $make:expr;)*) => {$(
        pub unsafe extern "system" fn $name(
            command_buffer: Handle<CommandBuffer>,
            queue: Handle<Queue>,
            properties: Properties<u64>,
            $($arg: $type,)*
            wait_count: u32,
            waits: *const u32,
            sync_point: Out<u32>,
            handle: Out<Handle<Dispatch>>,
        ) -> i32 {
            status(|| {
                // SAFETY: the wait list is as specified.
                let recording = unsafe { Recording::new(command_buffer, queue, wait_count, waits) }?;
                let Recording { buffer, waits } = recording.plain(&properties, &handle)?;
                let command = make_with(buffer.queue(), $make)?;
                sync_point.put(buffer.record(command, &waits)? + 1);
                Ok(())
            })
        }
    )*};
}

/// Gives the closures below their type.
fn make_with(queue: &Queue, make: impl FnOnce(&Queue) -> Result<Command>) -> Result<Command> {
    make(queue)
}

type Mem = Handle<Memory>;
type Triple = In<[usize; 3]>;

recorders! {
    fn copy_buffer(source: Mem, target: Mem, from: usize, to: usize, size: usize) =
        |queue| buffer::copy(queue, [source, target], [from, to], size);

    fn copy_buffer_rect(
        source: Mem,
        target: Mem,
        from: Triple,
        to: Triple,
        region: Triple,
        source_row: usize,
        source_slice: usize,
        target_row: usize,
        target_slice: usize,
    ) = |queue| {
        let pitches = [[source_row, source_slice], [target_row, target_slice]];
        buffer::copy_rect(queue, [source, target], [from, to], region, pitches)
    };

    fn copy_buffer_to_image(source: Mem, image: Mem, from: usize, to: Triple, region: Triple) =
        |queue| image_transfer::copy_with_buffer(queue, WRITE, image, to, region, source, from);

    fn copy_image_to_buffer(image: Mem, target: Mem, from: Triple, region: Triple, to: usize) =
        |queue| image_transfer::copy_with_buffer(queue, READ, image, from, region, target, to);

    fn copy_image(source: Mem, target: Mem, from: Triple, to: Triple, region: Triple) =
        |queue| image_transfer::copy(queue, [source, target], [from, to], region);

    fn fill_buffer(target: Mem, pattern: *const u8, length: usize, offset: usize, size: usize) =
        // SAFETY: the pattern is as specified.
        |queue| buffer::fill(queue, target, unsafe { bytes(pattern, length) }, offset, size);

    fn fill_image(image: Mem, colour: *const u8, origin: Triple, region: Triple) =
        // SAFETY: the colour is as specified.
        |queue| unsafe { image_transfer::fill(queue, image, colour, origin, region) };

    fn copy_svm(target: *mut u8, source: *mut u8, size: usize) =
        // SAFETY: the memory outlives the command buffer's runs, as specified.
        |queue| unsafe { svm::copy(queue, target, source, size) };

    fn fill_svm(target: *mut u8, pattern: *const u8, length: usize, size: usize) =
        // SAFETY: as for a copy, and the pattern is as specified.
        |queue| unsafe { svm::fill(queue, target, pattern, length, size) };
}

pub unsafe extern "system" fn barrier(
    command_buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties<u64>,
    wait_count: u32,
    waits: *const u32,
    sync_point: Out<u32>,
    handle: Out<Handle<Dispatch>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let recording = unsafe { Recording::new(command_buffer, queue, wait_count, waits) }?;
        let Recording { buffer, waits } = recording.plain(&properties, &handle)?;
        sync_point.put(buffer.record_barrier(&waits)? + 1);
        Ok(())
    })
}

pub unsafe extern "system" fn nd_range(
    command_buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: Properties<u64>,
    kernel: Handle<Kernel>,
    dims: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    wait_count: u32,
    waits: *const u32,
    sync_point: Out<u32>,
    handle: Out<Handle<Dispatch>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let Recording { buffer, waits } =
            unsafe { Recording::new(command_buffer, queue, wait_count, waits) }?;
        let kernel = kernel_for(buffer.queue(), kernel)?;
        // SAFETY: the sizes are as specified.
        let size = unsafe { work_size(dims, offset, global, local) }?;
        let attributes = mutable::attributes(&buffer, &properties, &size, handle.is_wanted())?;
        let may_lack_args = handle.is_wanted() && mutable::can_set_args(&buffer, &attributes);
        let dispatch = buffer.record_launch(kernel, size, may_lack_args, attributes, &waits)?;
        sync_point.put(dispatch.position() + 1);
        if handle.is_wanted() {
            handle.put(Handle::lend(&dispatch));
        }
        Ok(())
    })
}
