//! Where each device of a context has an object, if each has a [copy](crate::storage::Copies).

#![expect(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use ferrocl_abi::kernel::Access;

use super::{Memory, Storage, no_room};
use crate::storage::{Copies, Epochs, Horizon};
use crate::{Context, Device, Result};

/// The device that runs a command, in a context whose devices have copies.
#[derive(Clone)]
pub(crate) struct Site {
    epochs: Arc<Epochs>,
    horizon: Horizon,
}

impl Memory {
    /// Gives the other devices their copies. The only property is for a public address, and an
    /// object that has that has just the one.
    pub(super) fn add_copies(&mut self) -> Result<()> {
        let has_properties = self.attributes.properties.len() > 1;
        let is_plain = matches!(self.storage, Storage::Own { .. }) && !has_properties;
        if is_plain && self.context.epochs.is_some() {
            // SAFETY: the storage has these bytes, and is dropped with the copies.
            let copies =
                unsafe { Copies::new(self.address, self.size, self.context.devices().len()) };
            self.copies = Some(Box::new(copies.ok_or_else(|| no_room(self.size))?));
        }
        Ok(())
    }

    /// The address of its first byte, as a device sees it.
    pub fn address_for(&self, device: &Device) -> usize {
        self.address_on(self.context.copy_of(device).unwrap_or(0))
    }

    /// The address of its first byte in the copy of the context's device at this index.
    pub(crate) fn address_on(&self, device: usize) -> usize {
        let root = self.root();
        root.copies
            .as_ref()
            .map_or(self.address, |it| it.start(device) + (self.address - root.address))
    }

    /// Where an address of the first device lies on another, if it is in this object.
    pub(crate) fn translate(&self, address: usize, device: usize) -> Option<usize> {
        let offset = address.checked_sub(self.address).filter(|&offset| offset < self.size)?;
        Some(self.address_on(device) + offset)
    }

    /// Readies all of it for a kernel.
    pub(crate) fn acquire_whole(&self, horizon: &Horizon) {
        let writes = self.attributes.kernel_access() != Access::Read;
        self.acquire(self.address..self.address + self.size, horizon, writes);
    }

    /// Readies those of some addresses of the first device that are in this object.
    pub(crate) fn acquire(&self, bytes: Range<usize>, horizon: &Horizon, writes: bool) {
        let root = self.root();
        if let Some(copies) = &root.copies
            && self.translate(bytes.start, 0).is_some()
        {
            copies.acquire(bytes.start - root.address..bytes.end - root.address, horizon, writes);
        }
    }
}

impl Site {
    pub fn device(&self) -> usize {
        self.horizon.device
    }

    /// What a command knows of that starts now.
    pub fn horizon(&self) -> Horizon {
        self.epochs.at_start(&self.horizon)
    }
}

impl Context {
    /// The index of the device whose copies `device` uses, if they have any.
    #[inline]
    pub(crate) fn copy_of(&self, device: &Device) -> Option<usize> {
        self.epochs.as_ref().and_then(|_| device.position_in(self.devices()).ok())
    }

    /// The site of a command that is enqueued now.
    #[inline]
    pub(crate) fn site(&self, device: &Device) -> Option<Site> {
        let epochs = self.epochs.clone()?;
        Some(Site { horizon: epochs.horizon(self.copy_of(device)?), epochs })
    }

    /// Lets the other devices see what the commands of one have written so far.
    #[inline]
    pub(crate) fn publish(&self, device: &Device) {
        if let Some((epochs, index)) = self.epochs.as_ref().zip(self.copy_of(device)) {
            epochs.publish(index);
        }
    }
}
