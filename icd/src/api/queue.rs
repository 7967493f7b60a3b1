//! Command queues, markers and barriers.

use std::sync::Arc;

use ferrocl_abi::enqueue::limits;
use ferrocl_runtime::{Command, Context, Device, Event, Kernel, Order, Queue};
use smallvec::SmallVec;

use super::Query;
use super::enqueue::{Enqueue, check_unseen_failure, host_queue};
use crate::args::{Out, Properties, list};
use crate::cl;
use crate::flags::QueueFlags;
use crate::handle::Handle;
use crate::info::{Info, info, unknown_query};
use crate::status::{self, About, Result, ensure, refusal, status};

const ENQUEUE: &str = "__opencl_c_device_enqueue";

pub extern "system" fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: QueueFlags,
    status: Out<i32>,
) -> Handle<Queue> {
    status::create(status, || {
        Ok(Queue::new(context.get()?, device.get()?, flags.mode()?, Vec::new())?)
    })
}

pub extern "system" fn create_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<u64>,
    status: Out<i32>,
) -> Handle<Queue> {
    status::create(status, || {
        let (context, device) = (context.get()?, device.get()?);
        let (mut flags, mut size) = (QueueFlags::empty(), None);
        let properties = properties.read(cl::INVALID_VALUE, |name, value| {
            match u32::try_from(name) {
                Ok(cl::QUEUE_PROPERTIES) => flags = QueueFlags::from_bits_retain(value),
                Ok(cl::QUEUE_SIZE) => size = Some(value),
                _ => {
                    return Err(refusal!(
                        cl::INVALID_VALUE,
                        "`properties` has the unknown name {name:#x}"
                    ));
                }
            }
            Ok(())
        })?;
        if flags.contains(QueueFlags::ON_DEVICE) {
            return create_on_device(context, device, flags, size, properties);
        }
        ensure!(size.is_none(), cl::INVALID_VALUE, "CL_QUEUE_SIZE needs CL_QUEUE_ON_DEVICE");
        Ok(Queue::new(context, device, flags.mode()?, properties)?)
    })
}

fn create_on_device(
    context: Arc<Context>,
    device: Arc<Device>,
    flags: QueueFlags,
    size: Option<u64>,
    properties: Vec<u64>,
) -> Result<Arc<Queue>> {
    let mode = (flags - QueueFlags::ON_DEVICE - QueueFlags::ON_DEVICE_DEFAULT).mode()?;
    ensure!(mode.out_of_order, cl::INVALID_VALUE, "CL_QUEUE_ON_DEVICE needs out-of-order mode");
    ensure!(
        device.has(ENQUEUE),
        cl::INVALID_QUEUE_PROPERTIES,
        "`device` has no device-side enqueue"
    );
    let size = size.filter(|&size| size > 0).unwrap_or(limits::PREFERRED_QUEUE_SIZE.into());
    ensure!(
        size <= u64::from(limits::QUEUE_SIZE),
        cl::INVALID_VALUE,
        "CL_QUEUE_SIZE is {size}, and the device allows {}",
        limits::QUEUE_SIZE
    );
    let as_default = flags.contains(QueueFlags::ON_DEVICE_DEFAULT);
    Ok(Queue::on_device(context, device, mode, properties, size as u32, as_default)?)
}

pub extern "system" fn set_default_on_device(
    context: Handle<Context>,
    device: Handle<Device>,
    queue: Handle<Queue>,
) -> i32 {
    status(|| {
        let (context, device) = (context.get()?, device.get()?);
        context.check_devices(std::slice::from_ref(&device))?;
        ensure!(device.has(ENQUEUE), cl::INVALID_OPERATION, "`device` has no device-side enqueue");
        let queue = queue.get()?;
        ensure!(
            Arc::ptr_eq(queue.context(), &context) && Arc::ptr_eq(queue.device(), &device),
            cl::INVALID_COMMAND_QUEUE,
            "`command_queue` is not of `context` and `device`"
        );
        let is_on_device = queue.size().is_some();
        ensure!(is_on_device, cl::INVALID_COMMAND_QUEUE, "`command_queue` is not on the device");
        queue.make_default();
        Ok(())
    })
}

/// The number by which a kernel knows the queue behind an argument's handle.
pub fn argument(kernel: &Kernel, address: usize) -> Result<u64> {
    let queue = Handle::<Queue>::from_address(address).get();
    let queue =
        queue.map_err(|code| code.into_code(cl::INVALID_DEVICE_QUEUE)).about("arg_value")?;
    let number = queue.number().filter(|_| Arc::ptr_eq(queue.context(), kernel.context()));
    number.ok_or_else(|| {
        refusal!(
            cl::INVALID_DEVICE_QUEUE,
            "`arg_value` is not a device queue of the kernel's context"
        )
    })
}

pub extern "system" fn set_property(
    queue: Handle<Queue>,
    flags: QueueFlags,
    enable: u32,
    old: Out<QueueFlags>,
) -> i32 {
    status(|| {
        let queue = host_queue(queue)?;
        flags.mode()?;
        let before = QueueFlags::of_mode(queue.mode());
        queue.set_mode(if enable == 0 { before - flags } else { before | flags }.mode()?);
        old.put(before);
        Ok(())
    })
}

/// The flags of a queue on the device, which never change.
fn given_flags(queue: &Queue) -> Option<QueueFlags> {
    let (pairs, _) = queue.properties().as_chunks::<2>();
    let flags = pairs.iter().find(|[name, _]| *name == u64::from(cl::QUEUE_PROPERTIES));
    let flags = QueueFlags::from_bits_retain(flags?[1]);
    flags.contains(QueueFlags::ON_DEVICE).then_some(flags)
}

impl Query for Queue {
    fn query(&self, handle: Handle<Queue>, name: u32) -> Result<Info> {
        match name {
            cl::QUEUE_CONTEXT => info::<Handle<Context>>(self.context()),
            cl::QUEUE_DEVICE => info::<Handle<Device>>(self.device()),
            cl::QUEUE_REFERENCE_COUNT => info::<u32>(handle.references()?),
            cl::QUEUE_PROPERTIES => {
                info::<QueueFlags>(given_flags(self).unwrap_or(QueueFlags::of_mode(self.mode())))
            }
            cl::QUEUE_PROPERTIES_ARRAY => info::<[u64]>(self.properties()),
            cl::QUEUE_DEVICE_DEFAULT => info::<Handle<Queue>>(self.default_on_device().as_ref()),
            cl::QUEUE_SIZE => info::<u32>(self.size().ok_or_else(|| {
                refusal!(cl::INVALID_COMMAND_QUEUE, "only a queue on the device has a size")
            })?),
            _ => unknown_query(name),
        }
    }
}

/// A release flushes the queue.
pub extern "system" fn release(queue: Handle<Queue>) -> i32 {
    status(|| {
        queue.get()?.flush();
        queue.release()
    })
}

pub extern "system" fn flush(queue: Handle<Queue>) -> i32 {
    status(|| host_queue(queue).map(|queue| queue.flush()))
}

pub extern "system" fn finish(queue: Handle<Queue>) -> i32 {
    status(|| {
        let queue = host_queue(queue)?;
        queue.finish();
        check_unseen_failure(&queue)
    })
}

pub unsafe extern "system" fn enqueue_marker_with_wait_list(
    queue: Handle<Queue>,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    // SAFETY: the wait list is as specified.
    status(|| marker(unsafe { Enqueue::new(queue, wait_count, waits, event) }?))
}

pub unsafe extern "system" fn enqueue_barrier_with_wait_list(
    queue: Handle<Queue>,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    // SAFETY: the wait list is as specified.
    status(|| barrier(unsafe { Enqueue::new(queue, wait_count, waits, event) }?))
}

pub extern "system" fn enqueue_marker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> i32 {
    status(|| {
        let is_wanted = event.is_wanted();
        // SAFETY: there is no wait list.
        let enqueue = unsafe { Enqueue::new(queue, 0, std::ptr::null(), event) }?;
        ensure!(is_wanted, cl::INVALID_VALUE, "`event` is NULL");
        marker(enqueue)
    })
}

pub extern "system" fn enqueue_barrier(queue: Handle<Queue>) -> i32 {
    status(|| barrier(Enqueue::after(host_queue(queue)?, SmallVec::new())?))
}

pub unsafe extern "system" fn enqueue_wait_for_events(
    queue: Handle<Queue>,
    count: u32,
    events: *const Handle<Event>,
) -> i32 {
    status(|| {
        // SAFETY: the list is as specified.
        let (queue, events) = (host_queue(queue)?, unsafe { list(count, events) });
        barrier(Enqueue::after(queue, events.and_then(Handle::get_all).about("event_list")?)?)
    })
}

fn marker(enqueue: Enqueue) -> Result {
    enqueue.order(Order::Marker).submit(cl::COMMAND_MARKER, Command::nothing())
}

fn barrier(enqueue: Enqueue) -> Result {
    enqueue.order(Order::Barrier).submit(cl::COMMAND_BARRIER, Command::nothing())
}
