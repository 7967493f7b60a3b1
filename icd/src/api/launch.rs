//! Running kernels, and functions of the host's.

use std::ffi::c_void;
use std::sync::Arc;

use ferrocl_runtime::{Command, Event, Kernel, Memory, Queue, WorkSize};

use super::enqueue::Enqueue;
use crate::args::{Out, bytes, list, optional_list, put_list};
use crate::cl;
use crate::handle::Handle;
use crate::status::{Result, require, status};

/// A native kernel's copy of its arguments is aligned for any type.
const ARGS_ALIGNMENT: usize = ferrocl_abi::limits::ALIGNMENT as usize;

pub unsafe extern "system" fn enqueue_nd_range(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dims: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        let kernel = kernel_for(&enqueue.queue, kernel)?;
        // SAFETY: the sizes are as specified.
        let size = unsafe { work_size(dims, offset, global, local) }?;
        let command = kernel.launch(enqueue.queue.device(), &size)?;
        enqueue.submit(cl::COMMAND_NDRANGE_KERNEL, command)
    })
}

pub unsafe extern "system" fn enqueue_task(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    const ONE: WorkSize = WorkSize { dims: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        let command = kernel_for(&enqueue.queue, kernel)?.launch(enqueue.queue.device(), &ONE)?;
        enqueue.submit(cl::COMMAND_TASK, command)
    })
}

pub unsafe extern "system" fn get_suggested_local_size(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dims: u32,
    offset: *const usize,
    global: *const usize,
    local: *mut usize,
) -> i32 {
    status(|| {
        let queue = queue.get()?;
        let kernel = kernel_for(&queue, kernel)?;
        // SAFETY: the sizes are as specified.
        let size = unsafe { work_size(dims, offset, global, std::ptr::null()) }?;
        let suggested = kernel.suggested_local_size(queue.device(), &size)?;
        require(!local.is_null(), cl::INVALID_VALUE)?;
        // SAFETY: there is room for each dimension, as specified.
        unsafe { put_list(local, dims, suggested.map(|side| side as usize)) };
        Ok(())
    })
}

fn kernel_for(queue: &Queue, kernel: Handle<Kernel>) -> Result<Arc<Kernel>> {
    let kernel = kernel.get()?;
    queue.context().check_same(kernel.context())?;
    Ok(kernel)
}

/// # Safety
/// Each pointer is NULL or points to `dims` sizes.
unsafe fn work_size(
    dims: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
) -> Result<WorkSize> {
    require((1..=3).contains(&dims), cl::INVALID_WORK_DIMENSION)?;
    let read = |sizes, unused: u64| {
        // SAFETY: as the caller promises.
        let sizes: &[usize] = unsafe { list(dims, sizes) }.ok()?;
        Some(std::array::from_fn(|axis| sizes.get(axis).map_or(unused, |&size| size as u64)))
    };
    // Since OpenCL 2.1, no global size is an empty range.
    let (offset, global) =
        (read(offset, 0).unwrap_or_default(), read(global, 1).unwrap_or_default());
    Ok(WorkSize { dims, offset, global, local: read(local, 1) })
}

pub unsafe extern "system" fn enqueue_native(
    queue: Handle<Queue>,
    function: Option<extern "system" fn(*mut c_void)>,
    args: *const u8,
    args_size: usize,
    buffer_count: u32,
    buffers: *const Handle<Memory>,
    places: *const *const u8,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the lists and the block of arguments are as specified.
        let (enqueue, block, buffers, places) = unsafe {
            let enqueue = Enqueue::new(queue, wait_count, waits, event)?;
            let block = bytes(args, args_size).unwrap_or_default();
            (
                enqueue,
                block,
                optional_list(buffer_count, buffers)?,
                optional_list(buffer_count, places)?,
            )
        };
        let function = function.ok_or(cl::INVALID_VALUE)?;
        require(args.is_null() == (args_size == 0) && block.len() == args_size, cl::INVALID_VALUE)?;

        let mut copy = Vec::new();
        let room = args_size + ARGS_ALIGNMENT;
        copy.try_reserve_exact(room).map_err(|_| cl::OUT_OF_HOST_MEMORY)?;
        let start = <*const u8>::align_offset(copy.as_ptr(), ARGS_ALIGNMENT);
        copy.resize(start, 0);
        copy.extend_from_slice(block);

        let mut operands = Vec::new();
        for (&buffer, place) in buffers.iter().zip(places) {
            let field = copy[start..].get_mut(place.addr().wrapping_sub(args.addr())..);
            let field = field.and_then(|rest| rest.first_chunk_mut()).ok_or(cl::INVALID_VALUE)?;
            let buffer = enqueue.memory(buffer)?;
            *field = buffer.bytes(0, 0)?.address().to_ne_bytes();
            operands.push(buffer);
        }
        let call = move || {
            function(if args_size == 0 {
                std::ptr::null_mut()
            } else {
                copy[start..].as_mut_ptr().cast()
            });
        };
        enqueue.submit(cl::COMMAND_NATIVE_KERNEL, Command::native(call).keeping(operands))
    })
}
