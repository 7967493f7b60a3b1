//! Queues on the device.
//!
//! Such a queue orders nothing, and its commands never pass through it. It is a number by which
//! kernels name it, and an allowance of bytes for the commands that have not ended.

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use super::{Mode, Queue};
use crate::sync::Lock;
use crate::threads::global;
use crate::{Context, Device, Error, Result};

global! {
    /// Numbers are unique in the process, so that no kernel takes another context's for its own.
    static REGISTER: Lock<Register> = Lock::new(Register { entries: Vec::new(), last_number: 0 });
}

struct Register {
    entries: Vec<Entry>,
    last_number: i32,
}

struct Entry {
    queue: Weak<Queue>,
    owner: Owner,
    is_default: bool,
}

/// The addresses of a context and a device, which their queues keep alive.
type Owner = [usize; 2];

fn owner(context: &Context, device: &Device) -> Owner {
    [ptr::from_ref(context).addr(), ptr::from_ref(device).addr()]
}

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
        let owner = owner(&context, &device);
        let mut queue = Queue::unshared(context, device, mode, properties)?;
        let mut register = REGISTER.lock();
        register.entries.retain(|entry| entry.queue.strong_count() > 0);
        if let Some(default) = as_default.then(|| register.default(owner)).flatten() {
            return Ok(default);
        }
        register.last_number = register.last_number.checked_add(1).ok_or(Error::OutOfResources)?;
        queue.on_device = Some(OnDevice { number: register.last_number, size, used: 0.into() });
        let queue = Arc::new(queue);
        register.entries.push(Entry {
            queue: Arc::downgrade(&queue),
            owner,
            is_default: as_default,
        });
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
        let owner = owner(&self.context, &self.device);
        for entry in REGISTER.lock().entries.iter_mut().filter(|entry| entry.owner == owner) {
            entry.is_default = ptr::eq(entry.queue.as_ptr(), self);
        }
    }

    /// The default queue on its device, in its context.
    pub fn default_on_device(&self) -> Option<Arc<Queue>> {
        REGISTER.lock().default(owner(&self.context, &self.device))
    }

    /// Takes bytes of a queue on the device, unless it is too full.
    pub(crate) fn reserve(self: &Arc<Self>, bytes: u64) -> Option<Room> {
        let OnDevice { size, used, .. } = self.on_device.as_ref()?;
        let take = |used: u64| used.checked_add(bytes).filter(|&sum| sum <= u64::from(*size));
        used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).ok()?;
        Some(Room { queue: self.clone(), bytes })
    }
}

impl Register {
    fn default(&self, owner: Owner) -> Option<Arc<Queue>> {
        let mut defaults =
            self.entries.iter().filter(|entry| entry.is_default && entry.owner == owner);
        defaults.find_map(|entry| entry.queue.upgrade())
    }
}

impl DeviceQueues {
    /// Those that there are now.
    pub fn of(context: &Context, device: &Device) -> DeviceQueues {
        let (owner, register) = (owner(context, device), REGISTER.lock());
        let entries = register.entries.iter().filter(|entry| entry.owner == owner);
        let all = entries.filter_map(|entry| entry.queue.upgrade()).collect();
        DeviceQueues { all, default: register.default(owner) }
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        if let Some(on_device) = &self.queue.on_device {
            on_device.used.fetch_sub(self.bytes, Ordering::Relaxed);
        }
    }
}
