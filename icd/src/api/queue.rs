//! Command queues, markers and barriers.

use std::sync::Arc;

use ferrocl_runtime::{Command, Context, Device, Event, Mode, Order, Queue};
use smallvec::SmallVec;

use super::enqueue::Enqueue;
use super::{Query, device};
use crate::args::{Out, Properties, list};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, info};
use crate::status::{self, Result, require, status};

pub extern "system" fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: u64,
    status: Out<i32>,
) -> Handle<Queue> {
    status::create(status, || {
        Ok(Queue::new(context.get()?, device.get()?, to_mode(flags)?, Vec::new())?)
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
        let (mut flags, mut has_size) = (0, false);
        let properties = properties.read(cl::INVALID_VALUE, |name, value| {
            match u32::try_from(name) {
                Ok(cl::QUEUE_PROPERTIES) => flags = value,
                Ok(cl::QUEUE_SIZE) => has_size = true,
                _ => return Err(cl::INVALID_VALUE),
            }
            Ok(())
        })?;
        let on_device = cl::QUEUE_ON_DEVICE | cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let is_on_device =
            flags & !(cl::QUEUE_ON_DEVICE_DEFAULT | cl::QUEUE_PROFILING_ENABLE) == on_device;
        require(!is_on_device, cl::INVALID_QUEUE_PROPERTIES)?;
        require(!has_size, cl::INVALID_VALUE)?;
        Ok(Queue::new(context, device, to_mode(flags)?, properties)?)
    })
}

pub extern "system" fn set_property(
    queue: Handle<Queue>,
    flags: u64,
    enable: u32,
    old: Out<u64>,
) -> i32 {
    status(|| {
        let queue = queue.get()?;
        to_mode(flags)?;
        let before = to_flags(queue.mode());
        queue.set_mode(to_mode(if enable == 0 { before & !flags } else { before | flags })?);
        old.put(before);
        Ok(())
    })
}

fn to_mode(flags: u64) -> Result<Mode> {
    require(flags & !device::QUEUE_PROPERTIES == 0, cl::INVALID_VALUE)?;
    Ok(Mode {
        out_of_order: flags & cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        profiling: flags & cl::QUEUE_PROFILING_ENABLE != 0,
    })
}

fn to_flags(mode: Mode) -> u64 {
    let flag = |is_set, flag| if is_set { flag } else { 0 };
    flag(mode.out_of_order, cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        | flag(mode.profiling, cl::QUEUE_PROFILING_ENABLE)
}

impl Query for Queue {
    fn query(&self, handle: Handle<Queue>, name: u32) -> Result<Info> {
        match name {
            cl::QUEUE_CONTEXT => info(self.context()),
            cl::QUEUE_DEVICE => info(self.device()),
            cl::QUEUE_REFERENCE_COUNT => info(handle.references()?),
            cl::QUEUE_PROPERTIES => info(to_flags(self.mode())),
            cl::QUEUE_PROPERTIES_ARRAY => info(self.properties()),
            cl::QUEUE_DEVICE_DEFAULT => info(None::<&Arc<Queue>>),
            // Only a queue on the device has a size.
            cl::QUEUE_SIZE => Err(cl::INVALID_COMMAND_QUEUE),
            _ => Err(cl::INVALID_VALUE),
        }
    }
}

pub extern "system" fn flush(queue: Handle<Queue>) -> i32 {
    status(|| queue.get().map(|queue| queue.flush()))
}

pub extern "system" fn finish(queue: Handle<Queue>) -> i32 {
    status(|| {
        let queue = queue.get()?;
        queue.finish();
        Ok(queue.check_unseen_failure()?)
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
        require(is_wanted, cl::INVALID_VALUE)?;
        marker(enqueue)
    })
}

pub extern "system" fn enqueue_barrier(queue: Handle<Queue>) -> i32 {
    status(|| barrier(Enqueue::after(queue.get()?, SmallVec::new())?))
}

pub unsafe extern "system" fn enqueue_wait_for_events(
    queue: Handle<Queue>,
    count: u32,
    events: *const Handle<Event>,
) -> i32 {
    status(|| {
        // SAFETY: the list is as specified.
        let (queue, events) = (queue.get()?, unsafe { list(count, events) }?);
        barrier(Enqueue::after(queue, Handle::get_all(events)?)?)
    })
}

fn marker(enqueue: Enqueue) -> Result {
    enqueue.order(Order::Marker).submit(cl::COMMAND_MARKER, Command::nothing())
}

fn barrier(enqueue: Enqueue) -> Result {
    enqueue.order(Order::Barrier).submit(cl::COMMAND_BARRIER, Command::nothing())
}
