//! Running kernels, and functions of the host's.

use std::ffi::c_void;
use std::sync::Arc;

use ferrocl_runtime::{Command, Event, Kernel, Memory, Queue, WorkSize};

use super::enqueue::{Enqueue, host_queue};
use crate::args::{Out, bytes, optional_list, present, put_list};
use crate::cl;
use crate::handle::Handle;
use crate::status::{About, Result, ensure, refusal, status};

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
        launch(enqueue, cl::COMMAND_NDRANGE_KERNEL, &kernel, &size)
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
        let kernel = kernel_for(&enqueue.queue, kernel)?;
        launch(enqueue, cl::COMMAND_TASK, &kernel, &ONE)
    })
}

#[inline]
fn launch(enqueue: Enqueue, label: u32, kernel: &Kernel, size: &WorkSize) -> Result {
    if enqueue.is_timed() {
        kernel.expect_timing(enqueue.queue.device());
    }
    let command = kernel.launch(enqueue.queue.device(), size)?;
    kernel.check_maps();
    enqueue.submit(label, command)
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
        let queue = host_queue(queue)?;
        let kernel = kernel_for(&queue, kernel)?;
        // SAFETY: the sizes are as specified.
        let size = unsafe { work_size(dims, offset, global, std::ptr::null()) }?;
        let suggested = kernel.suggested_local_size(queue.device(), &size)?;
        ensure!(!local.is_null(), cl::INVALID_VALUE, "`suggested_local_work_size` is NULL");
        // SAFETY: there is room for each dimension, as specified.
        unsafe { put_list(local, dims, suggested.map(|side| side as usize)) };
        Ok(())
    })
}

/// A kernel of a queue's context.
#[inline]
pub fn kernel_for(queue: &Queue, kernel: Handle<Kernel>) -> Result<Arc<Kernel>> {
    let kernel = kernel.get().about("kernel")?;
    queue.context().check_same(kernel.context()).about("command_queue, kernel")?;
    Ok(kernel)
}

/// # Safety
/// Each pointer is NULL or points to `dims` sizes.
#[inline]
pub unsafe fn work_size(
    dims: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
) -> Result<WorkSize> {
    let is_valid = (1..=3).contains(&dims);
    ensure!(is_valid, cl::INVALID_WORK_DIMENSION, "`work_dim` is {dims}, and must be 1, 2 or 3");
    // SAFETY: as the caller promises.
    let read = |list, unused| unsafe { sizes(dims, list, unused) };
    // Since OpenCL 2.1, no global size is an empty range.
    let (offset, global) =
        (read(offset, 0).unwrap_or_default(), read(global, 1).unwrap_or_default());
    Ok(WorkSize { dims, offset, global, local: read(local, 1) })
}

/// A size in each dimension, unless the list is NULL.
///
/// # Safety
/// `list` is NULL or points to `dims` sizes.
#[inline]
pub unsafe fn sizes(dims: u32, list: *const usize, unused: u64) -> Option<[u64; 3]> {
    // SAFETY: as the caller promises.
    let read = |axis: u32| unsafe { list.add(axis as usize).read_unaligned() } as u64;
    let size = |axis: u32| if axis < dims { read(axis) } else { unused };
    (!list.is_null()).then(|| [size(0), size(1), size(2)])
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
                optional_list(buffer_count, buffers).about("mem_list")?,
                optional_list(buffer_count, places).about("args_mem_loc")?,
            )
        };
        ensure!(
            enqueue.queue.device().profile().native_kernels,
            cl::INVALID_OPERATION,
            "the device cannot run native kernels"
        );
        let function = present(function, "user_func")?;
        ensure!(
            args.is_null() == (args_size == 0) && block.len() == args_size,
            cl::INVALID_VALUE,
            "`cb_args` is {args_size}; it must be the size of `args`, and 0 only if that is NULL"
        );

        let mut copy = Vec::new();
        let room = args_size + ARGS_ALIGNMENT;
        copy.try_reserve_exact(room).map_err(|_| {
            refusal!(cl::OUT_OF_HOST_MEMORY, "there is no room for a copy of `args`")
        })?;
        let start = <*const u8>::align_offset(copy.as_ptr(), ARGS_ALIGNMENT);
        copy.resize(start, 0);
        copy.extend_from_slice(block);

        let mut operands = Vec::new();
        for (&buffer, place) in buffers.iter().zip(places) {
            let field = copy[start..].get_mut(place.addr().wrapping_sub(args.addr())..);
            let field = field.and_then(|rest| rest.first_chunk_mut()).ok_or_else(|| {
                refusal!(cl::INVALID_VALUE, "an entry of `args_mem_loc` lies outside `args`")
            })?;
            let buffer = enqueue.memory(buffer).about("mem_list")?;
            buffer.bytes(0, 0).about("mem_list")?;
            *field = buffer.address_for(enqueue.queue.device()).to_ne_bytes();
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
