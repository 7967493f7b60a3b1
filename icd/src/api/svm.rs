//! Shared virtual memory.

use std::ptr;

use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_runtime::{Command, Context, Declared, Event, Kernel, Queue, Sharing, View};

use super::enqueue::Enqueue;
use super::kernel::about_argument;
use super::memory::host_memory;
use super::{device_address, unified};
use crate::args::{Out, UserData, bytes, list, optional_list, present};
use crate::cl;
use crate::flags::{MapFlags, MemFlags, MigrationFlags};
use crate::handle::Handle;
use crate::status::{About, Result, ensure, refusal, status};

type FreeCallback = extern "system" fn(Handle<Queue>, u32, *mut usize, UserData);

pub extern "system" fn alloc(
    context: Handle<Context>,
    flags: MemFlags,
    size: usize,
    alignment: u32,
) -> *mut u8 {
    const FINE: MemFlags = MemFlags::SVM_FINE_GRAIN_BUFFER.union(MemFlags::SVM_ATOMICS);
    let mut address = 0;
    status(|| {
        let context = context.get()?;
        ensure!(
            (MemFlags::KERNEL_ACCESS | FINE).contains(flags)
                && flags & FINE != MemFlags::SVM_ATOMICS,
            cl::INVALID_VALUE,
            "`flags` is {flags:#x}, which is no valid set for shared memory"
        );
        (flags - FINE).check()?;
        ensure!(
            alignment == 0 || ALIGNMENT.is_multiple_of(alignment.into()),
            cl::INVALID_VALUE,
            "`alignment` is {alignment}, which is not a power of two up to {ALIGNMENT}"
        );
        let grain = if flags.intersects(FINE) { Sharing::Fine } else { Sharing::Coarse };
        address = context.svm_allocate(flags.into_attributes(Vec::new()), size, grain)?;
        Ok(())
    });
    ptr::with_exposed_provenance_mut(address)
}

pub extern "system" fn free(context: Handle<Context>, pointer: *mut u8) {
    if !pointer.is_null() {
        status(|| context.get()?.svm_free(pointer.addr()).about("svm_pointer"));
    }
}

pub unsafe extern "system" fn enqueue_free(
    queue: Handle<Queue>,
    count: u32,
    pointers: *const usize,
    callback: Option<FreeCallback>,
    data: UserData,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: both lists are as specified.
        let (enqueue, pointers) = unsafe {
            (Enqueue::new(queue, wait_count, waits, event)?, optional_list(count, pointers))
        };
        check_support(&enqueue.queue)?;
        let (mut pointers, queue) =
            (pointers.about("svm_pointers")?.to_vec(), enqueue.queue.clone());
        let freed = if callback.is_none() { pointers.clone() } else { Vec::new() };
        let command = Command::native(move || match callback {
            Some(callback) => callback(Handle::lend(&queue), count, pointers.as_mut_ptr(), data),
            None => pointers.iter().for_each(|&pointer| _ = queue.context().svm_free(pointer)),
        });
        let command = command.freeing(enqueue.queue.context(), &freed);
        enqueue.submit(cl::COMMAND_SVM_FREE, command)
    })
}

pub unsafe extern "system" fn enqueue_memcpy(
    queue: Handle<Queue>,
    blocking: u32,
    target: *mut u8,
    source: *mut u8,
    size: usize,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?.blocking(blocking);
        // SAFETY: the memory is as specified.
        let command = unsafe { copy(&enqueue.queue, target, source, size) }?;
        enqueue.submit(cl::COMMAND_SVM_MEMCPY, command)
    })
}

/// The command of `clEnqueueSVMMemcpy`.
///
/// # Safety
/// Each pointer is NULL, or in shared memory, or has `size` bytes that outlive the command.
pub unsafe fn copy(
    queue: &Queue,
    target: *mut u8,
    source: *mut u8,
    size: usize,
) -> Result<Command> {
    check_support(queue)?;
    // SAFETY: the contract is the same.
    unsafe { copy_any(queue, target, source, size) }
}

/// A copy between any kinds of memory that pointers name.
///
/// # Safety
/// As for [`copy`].
pub unsafe fn copy_any(
    queue: &Queue,
    target: *mut u8,
    source: *mut u8,
    size: usize,
) -> Result<Command> {
    // SAFETY: the contract is the same.
    let (to, from) = unsafe {
        let to = view(queue, target, size).about("dst_ptr, size")?;
        (to, view(queue, source, size).about("src_ptr, size")?)
    };
    let is_apart = target.addr().abs_diff(source.addr()) >= size;
    ensure!(is_apart, cl::MEM_COPY_OVERLAP, "`dst_ptr` and `src_ptr` are less than `size` apart");
    Ok(Command::copy(from, to)?)
}

pub unsafe extern "system" fn enqueue_fill(
    queue: Handle<Queue>,
    target: *mut u8,
    pattern: *const u8,
    pattern_size: usize,
    size: usize,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        // SAFETY: the memory and the pattern are as specified.
        let command = unsafe { fill(&enqueue.queue, target, pattern, pattern_size, size) }?;
        enqueue.submit(cl::COMMAND_SVM_MEMFILL, command)
    })
}

/// The command of `clEnqueueSVMMemFill`.
///
/// # Safety
/// `target` is as for [`copy`], and `pattern` is NULL or has `pattern_size` bytes.
pub unsafe fn fill(
    queue: &Queue,
    target: *mut u8,
    pattern: *const u8,
    pattern_size: usize,
    size: usize,
) -> Result<Command> {
    check_support(queue)?;
    // SAFETY: the contract is the same.
    unsafe { fill_any(queue, ("svm_ptr", target), pattern, pattern_size, size) }
}

/// A fill of any kind of memory that a pointer names. That comes with its argument's name.
///
/// # Safety
/// As for [`fill`].
pub unsafe fn fill_any(
    queue: &Queue,
    (name, target): (&'static str, *mut u8),
    pattern: *const u8,
    pattern_size: usize,
    size: usize,
) -> Result<Command> {
    // SAFETY: as the caller promises.
    let (view, pattern) = unsafe { (view(queue, target, size), bytes(pattern, pattern_size)) };
    let command = Command::fill(view.about(name)?, present(pattern, "pattern")?)?;
    ensure!(
        target.addr().is_multiple_of(pattern_size),
        cl::INVALID_VALUE,
        "`{name}` is not aligned to `pattern_size`, which is {pattern_size}"
    );
    Ok(command)
}

pub unsafe extern "system" fn enqueue_map(
    queue: Handle<Queue>,
    blocking: u32,
    flags: MapFlags,
    pointer: *mut u8,
    size: usize,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?.blocking(blocking);
        check_support(&enqueue.queue)?;
        // SAFETY: no command is made from the view.
        unsafe { view(&enqueue.queue, pointer, size) }.about("svm_ptr, size")?;
        ensure!(size > 0, cl::INVALID_VALUE, "`size` is 0");
        let context = enqueue.queue.context().clone();
        context.svm_map(pointer.addr(), size, flags.access()?)?;
        let undo = |_: &_| drop(Command::svm_unmap(&context, pointer.addr()));
        enqueue.submit(cl::COMMAND_SVM_MAP, Command::nothing()).inspect_err(undo)
    })
}

pub unsafe extern "system" fn enqueue_unmap(
    queue: Handle<Queue>,
    pointer: *mut u8,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        check_support(&enqueue.queue)?;
        ensure!(!pointer.is_null(), cl::INVALID_VALUE, "`svm_ptr` is NULL");
        let command = Command::svm_unmap(enqueue.queue.context(), pointer.addr());
        enqueue.submit(cl::COMMAND_SVM_UNMAP, command)
    })
}

pub unsafe extern "system" fn enqueue_migrate(
    queue: Handle<Queue>,
    count: u32,
    pointers: *const *mut u8,
    sizes: *const usize,
    flags: MigrationFlags,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the lists are as specified. That of the sizes may be NULL.
        let (enqueue, sizes, pointers) = unsafe {
            let enqueue = Enqueue::new(queue, wait_count, waits, event)?;
            (enqueue, list(count, sizes).unwrap_or_default(), list(count, pointers))
        };
        check_support(&enqueue.queue)?;
        for (index, &pointer) in pointers.about("svm_pointers")?.iter().enumerate() {
            let size = sizes.get(index).copied().unwrap_or(0);
            // SAFETY: no command is made from the view.
            unsafe { view(&enqueue.queue, pointer, size) }.about("svm_pointers, sizes")?;
            ensure!(
                size == 0 || enqueue.queue.context().svm_extent(pointer.addr()).is_some(),
                cl::INVALID_VALUE,
                "`svm_pointers[{index}]` is not in an allocation of clSVMAlloc"
            );
        }
        flags.check()?;
        enqueue.submit(cl::COMMAND_SVM_MIGRATE_MEM, Command::nothing())
    })
}

fn check_support(queue: &Queue) -> Result {
    let sharing = queue.device().profile().svm;
    ensure!(
        sharing > Sharing::None,
        cl::INVALID_OPERATION,
        "the device has no shared virtual memory"
    );
    Ok(())
}

/// # Safety
/// As for [`copy`].
pub unsafe fn view(queue: &Queue, start: *mut u8, size: usize) -> Result<View> {
    // SAFETY: as the caller promises.
    Ok(queue.context().svm_view(unsafe { host_memory(start) }?, size)?)
}

pub extern "system" fn set_kernel_arg(
    kernel: Handle<Kernel>,
    index: u32,
    pointer: *const u8,
) -> i32 {
    status(|| set_pointer(&*kernel.get()?, index, pointer))
}

/// The work of `clSetKernelArgSVMPointer`.
pub fn set_pointer(kernel: &Kernel, index: u32, pointer: *const u8) -> Result {
    check_sharing(kernel, Sharing::Coarse)?;
    kernel.argument(index as usize)?;
    let (context, address) = (kernel.context(), pointer.expose_provenance());
    let is_allocated = address == 0 || context.svm_extent(address).is_some();
    let needs = if is_allocated { Sharing::Coarse } else { Sharing::System };
    if context.sharing() < needs {
        let refusal = refusal!(
            cl::INVALID_ARG_VALUE,
            "the pointer is not from clSVMAlloc, and the device shares no other memory"
        );
        return Err(about_argument(refusal, kernel, index));
    }
    set_any_pointer(kernel, index, address, needs)
}

/// Sets an argument to a pointer, which need not lead anywhere.
pub fn set_any_pointer(kernel: &Kernel, index: u32, address: usize, needs: Sharing) -> Result {
    kernel.argument(index as usize)?;
    let result = kernel.set_pointer(index as usize, address, needs);
    result.map_err(|error| about_argument(error.into(), kernel, index))
}

pub unsafe extern "system" fn set_kernel_exec_info(
    kernel: Handle<Kernel>,
    name: u32,
    size: usize,
    value: *const u8,
) -> i32 {
    // SAFETY: the value is as specified.
    status(|| unsafe { set_exec_info(&*kernel.get()?, name, size, value) })
}

/// The work of `clSetKernelExecInfo`.
///
/// # Safety
/// `value` is NULL or points to `size` bytes.
pub unsafe fn set_exec_info(kernel: &Kernel, name: u32, size: usize, value: *const u8) -> Result {
    // SAFETY: as the caller promises.
    let given = unsafe { bytes(value, size) };
    match name {
        cl::KERNEL_EXEC_INFO_SVM_PTRS => {
            check_sharing(kernel, Sharing::Coarse)?;
            pointers(size, given).map(|all| kernel.declare(Declared::Virtual(all)))
        }
        cl::KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            device_address::check_support(kernel.context())?;
            pointers(size, given).map(|all| kernel.declare(Declared::Buffers(all)))
        }
        cl::KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=cl::KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            unified::set_exec_info(kernel, name, size, given)
        }
        cl::KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            let uses = truth(size, given)?;
            check_sharing(kernel, if uses { Sharing::System } else { Sharing::None })?;
            kernel.set_uses_system_memory(uses);
            Ok(())
        }
        _ => Err(refusal!(cl::INVALID_VALUE, "`param_name` is {name:#x}, which is not known")),
    }
}

/// Reads a `param_value` that is a list of pointers.
pub fn pointers(size: usize, given: Option<&[u8]>) -> Result<Vec<usize>> {
    ensure!(
        size.is_multiple_of(size_of::<usize>()) && (given.is_some() || size == 0),
        cl::INVALID_VALUE,
        "`param_value` is not a list of pointers of {size} bytes"
    );
    Ok(given.unwrap_or_default().as_chunks().0.iter().copied().map(usize::from_ne_bytes).collect())
}

/// Reads a `param_value` that is a `cl_bool`.
pub fn truth(size: usize, given: Option<&[u8]>) -> Result<bool> {
    let given = present(given, "param_value")?;
    ensure!(size == 4, cl::INVALID_VALUE, "`param_value_size` is {size}, and must be 4");
    Ok(given != [0; 4])
}

fn check_sharing(kernel: &Kernel, needed: Sharing) -> Result {
    let is_there = kernel.context().sharing() >= needed;
    ensure!(is_there, cl::INVALID_OPERATION, "no device of the context shares memory in this way");
    Ok(())
}
