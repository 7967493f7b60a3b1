//! `cl_intel_unified_shared_memory`

use std::sync::Arc;

use ferrocl_runtime::{
    Command, Context, Declared, Device, Event, Home, Kernel, Queue, Sharing, Unified,
};

use super::enqueue::Enqueue;
use super::svm;
use crate::args::{Out, Properties};
use crate::cl;
use crate::flags::MigrationFlags;
use crate::handle::Handle;
use crate::info::{answer, info, unknown_query};
use crate::status::{About, Code, Result, ensure, produce, refusal, status};

pub const EXTENSION: &str = "cl_intel_unified_shared_memory";

const PLACEMENTS: u64 =
    cl::MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | cl::MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

pub extern "system" fn host_alloc(
    context: Handle<Context>,
    properties: Properties<u64>,
    size: usize,
    alignment: u32,
    status: Out<i32>,
) -> usize {
    produce(status, || allocate(&*context.get()?, Home::Host, None, &properties, size, alignment))
}

pub extern "system" fn device_alloc(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<u64>,
    size: usize,
    alignment: u32,
    status: Out<i32>,
) -> usize {
    produce(status, || {
        let (context, device) = (context.get()?, device.get()?);
        allocate(&context, Home::Device, Some(device), &properties, size, alignment)
    })
}

pub extern "system" fn shared_alloc(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<u64>,
    size: usize,
    alignment: u32,
    status: Out<i32>,
) -> usize {
    produce(status, || {
        let context = context.get()?;
        let device = (!device.is_null()).then(|| device.get()).transpose()?;
        allocate(&context, Home::Shared, device, &properties, size, alignment)
    })
}

/// The specification allows no more alignment than the largest type has, but SYCL passes any.
fn allocate(
    context: &Context,
    home: Home,
    device: Option<Arc<Device>>,
    properties: &Properties<u64>,
    size: usize,
    alignment: u32,
) -> Result<usize> {
    context.check_devices(device.as_slice()).about("device")?;
    check_support(device.as_ref().map_or(context.any_has(EXTENSION), |it| it.has(EXTENSION)))?;
    ensure!(
        alignment == 0 || alignment.is_power_of_two(),
        cl::INVALID_VALUE,
        "`alignment` is {alignment}, which is not a power of two"
    );
    let mut flags = 0;
    properties.read(cl::INVALID_PROPERTY, |name, value| {
        let placements = if home == Home::Shared { PLACEMENTS } else { 0 };
        let known = cl::MEM_ALLOC_WRITE_COMBINED_INTEL | placements;
        ensure!(
            name == u64::from(cl::MEM_ALLOC_FLAGS_INTEL),
            cl::INVALID_PROPERTY,
            "`properties` has {name:#x}, which is not supported"
        );
        ensure!(
            value & !known == 0 && value & PLACEMENTS != PLACEMENTS,
            cl::INVALID_PROPERTY,
            "CL_MEM_ALLOC_FLAGS_INTEL is {value:#x}, which is no valid set for this kind of memory"
        );
        flags = value;
        Ok(())
    })?;
    let address = context.usm_allocate(Unified { home, flags, device }, size, alignment as usize);
    address.map_err(|error| match Code::from(error) {
        code @ cl::MEM_OBJECT_ALLOCATION_FAILURE => code.into_code(cl::OUT_OF_RESOURCES),
        code => code,
    })
}

fn check_support(is_there: bool) -> Result {
    ensure!(is_there, cl::INVALID_OPERATION, "the device has no unified shared memory");
    Ok(())
}

pub extern "system" fn free(context: Handle<Context>, pointer: usize) -> i32 {
    status(|| release(&*context.get()?, pointer, false))
}

pub extern "system" fn blocking_free(context: Handle<Context>, pointer: usize) -> i32 {
    status(|| release(&*context.get()?, pointer, true))
}

fn release(context: &Context, pointer: usize, waits: bool) -> Result {
    if pointer == 0 { Ok(()) } else { context.usm_free(pointer, waits).about("ptr") }
}

pub unsafe extern "system" fn get_info(
    context: Handle<Context>,
    pointer: usize,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    let query = || {
        let (found, bytes) = context.get()?.usm_find(pointer).unzip();
        let bytes = bytes.unwrap_or_default();
        match name {
            cl::MEM_ALLOC_TYPE_INTEL => info::<u32>(match found.map(|it| it.home) {
                None => cl::MEM_TYPE_UNKNOWN_INTEL,
                Some(Home::Host) => cl::MEM_TYPE_HOST_INTEL,
                Some(Home::Device) => cl::MEM_TYPE_DEVICE_INTEL,
                Some(Home::Shared) => cl::MEM_TYPE_SHARED_INTEL,
            }),
            cl::MEM_ALLOC_BASE_PTR_INTEL => info::<usize>(bytes.start),
            cl::MEM_ALLOC_SIZE_INTEL => info::<usize>(bytes.len()),
            cl::MEM_ALLOC_DEVICE_INTEL => {
                info::<Handle<Device>>(found.and_then(|it| it.device).as_ref())
            }
            cl::MEM_ALLOC_FLAGS_INTEL => info::<u64>(found.map_or(0, |it| it.flags)),
            _ => unknown_query(name),
        }
    };
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &query) }
}

pub extern "system" fn set_kernel_arg(kernel: Handle<Kernel>, index: u32, pointer: usize) -> i32 {
    status(|| {
        let kernel = kernel.get()?;
        check_support(kernel.context().any_has(EXTENSION))?;
        svm::set_any_pointer(&kernel, index, pointer, Sharing::None)
    })
}

/// The part of `clSetKernelExecInfo` that says what a kernel may follow pointers to.
pub fn set_exec_info(kernel: &Kernel, name: u32, size: usize, given: Option<&[u8]>) -> Result {
    check_support(kernel.context().any_has(EXTENSION))?;
    let homes = [Home::Host, Home::Device, Home::Shared];
    kernel.declare(
        match homes.get((name - cl::KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL) as usize) {
            Some(&home) => Declared::All(home, svm::truth(size, given)?),
            None => Declared::Unified(svm::pointers(size, given)?),
        },
    );
    Ok(())
}

/// # Safety
/// As for [`Enqueue::new`].
unsafe fn enqueue_on(
    queue: Handle<Queue>,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> Result<Enqueue> {
    // SAFETY: the contract is the same.
    let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
    check_support(enqueue.queue.device().has(EXTENSION)).map(|()| enqueue)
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
    // SAFETY: the wait list, the memory and the pattern are as specified.
    status(|| unsafe {
        let enqueue = enqueue_on(queue, wait_count, waits, event)?;
        let command =
            svm::fill_any(&enqueue.queue, ("dst_ptr", target), pattern, pattern_size, size)?;
        enqueue.submit(cl::COMMAND_MEMFILL_INTEL, command)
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
    // SAFETY: the wait list and the memory are as specified.
    status(|| unsafe {
        let enqueue = enqueue_on(queue, wait_count, waits, event)?.blocking(blocking);
        let command = svm::copy_any(&enqueue.queue, target, source, size)?;
        enqueue.submit(cl::COMMAND_MEMCPY_INTEL, command)
    })
}

pub unsafe extern "system" fn enqueue_migrate(
    queue: Handle<Queue>,
    _pointer: usize,
    _size: usize,
    flags: MigrationFlags,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { enqueue_on(queue, wait_count, waits, event) }?;
        flags.check()?;
        enqueue.submit(cl::COMMAND_MIGRATEMEM_INTEL, Command::nothing())
    })
}

/// The specification defines no advice yet, so only 0 is taken.
pub unsafe extern "system" fn enqueue_advise(
    queue: Handle<Queue>,
    _pointer: usize,
    _size: usize,
    advice: u32,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { enqueue_on(queue, wait_count, waits, event) }?;
        if advice != 0 {
            return Err(refusal!(cl::INVALID_VALUE, "`advice` is {advice:#x}, which is not known"));
        }
        enqueue.submit(cl::COMMAND_MEMADVISE_INTEL, Command::nothing())
    })
}
