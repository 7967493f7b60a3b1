//! Queues on the device.
//!
//! Such a queue orders nothing, and its commands never pass through it. It is a number by which
//! kernels name it, and an allowance of bytes for the commands that have not ended.

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use super::Queue;
use crate::context::DeviceQueue;
use crate::{Context, Device, Mode, Result};

/// What only a queue on the device has.
pub(super) struct OnDevice {
    number: i32,
    size: u32,
    used: AtomicU64,
}

/// The queues that the kernels of one launch can name.
pub(crate) struct DeviceQueues {
    pub all: Vec<Arc<Queue>>,
    pub default: Option<Arc<Queue>>,
}

/// A command's share of its queue, until it is dropped.
pub(crate) struct Room {
    queue: Arc<Queue>,
    bytes: u64,
}

impl Queue {
    /// Makes a queue of `size` bytes that kernels enqueue to. If it is to be the default and there
    /// is one already, this gives that instead.
    pub fn on_device(
        context: Arc<Context>,
        device: Arc<Device>,
        mode: Mode,
        properties: Vec<u64>,
        size: u32,
        as_default: bool,
    ) -> Result<Arc<Queue>> {
        let mut queue = Queue::unshared(context.clone(), device.clone(), mode, properties)?;
        let mut listed = context.device_queues.lock();
        listed.retain(|entry| entry.queue.strong_count() > 0);
        if let Some(default) = as_default.then(|| default_of(&listed, &device)).flatten() {
            return Ok(default);
        }
        let number = context.runtime().number_device_queue()?;
        queue.on_device = Some(OnDevice { number, size, used: 0.into() });
        let queue = Arc::new(queue);
        let weak: Weak<Queue> = Arc::downgrade(&queue);
        listed.push(DeviceQueue { queue: weak, device, is_default: as_default });
        Ok(queue)
    }

    /// Its bytes, if it is on the device.
    #[inline]
    pub fn size(&self) -> Option<u32> {
        self.on_device.as_ref().map(|it| it.size)
    }

    /// What a kernel's `queue_t` holds for it, if it is on the device.
    pub fn number(&self) -> Option<u64> {
        self.on_device.as_ref().map(|it| it.number as u64)
    }

    /// Makes a queue on the device the one that later launches get from `get_default_queue`.
    pub fn make_default(&self) {
        for entry in self.context.device_queues.lock().iter_mut() {
            if Arc::ptr_eq(&entry.device, &self.device) {
                entry.is_default = ptr::addr_eq(entry.queue.as_ptr(), self);
            }
        }
    }

    /// The default queue on its device, in its context.
    pub fn default_on_device(&self) -> Option<Arc<Queue>> {
        default_of(&self.context.device_queues.lock(), &self.device)
    }

    /// Takes bytes of a queue on the device, unless it is too full.
    pub(crate) fn reserve(self: &Arc<Self>, bytes: u64) -> Option<Room> {
        let OnDevice { size, used, .. } = self.on_device.as_ref()?;
        let take = |used: u64| used.checked_add(bytes).filter(|&sum| sum <= u64::from(*size));
        used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).ok()?;
        Some(Room { queue: self.clone(), bytes })
    }
}

impl DeviceQueues {
    /// Those that there are now.
    pub fn of(context: &Context, device: &Device) -> DeviceQueues {
        let listed = context.device_queues.lock();
        let all = listed.iter().filter_map(|entry| queue_of(entry, device)).collect();
        DeviceQueues { all, default: default_of(&listed, device) }
    }
}

fn default_of(listed: &[DeviceQueue], device: &Device) -> Option<Arc<Queue>> {
    listed.iter().filter(|entry| entry.is_default).find_map(|entry| queue_of(entry, device))
}

/// An entry's queue, if it is alive and on this device.
fn queue_of(entry: &DeviceQueue, device: &Device) -> Option<Arc<Queue>> {
    ptr::eq(&*entry.device, device).then(|| entry.queue.upgrade()?.downcast().ok())?
}

impl Drop for Room {
    fn drop(&mut self) {
        if let Some(on_device) = &self.queue.on_device {
            on_device.used.fetch_sub(self.bytes, Ordering::Relaxed);
        }
    }
}
