//! Unified shared memory: shared virtual memory that has a home, and needs no maps.

use std::ops::Range;

use std::sync::Arc;

use crate::storage::{Home, Origin};
use crate::{Attributes, Context, Device, Error, Result, ensure, refusal};

/// An allocation of unified shared memory.
pub struct Unified {
    /// Whose it is.
    pub home: Home,
    /// The hints that it was made with. They are only kept for queries.
    pub flags: u64,
    /// The device that it was made for.
    pub device: Option<Arc<Device>>,
}

impl Context {
    /// Allocates unified shared memory, aligned at least for any type, and gives its address.
    pub fn usm_allocate(&self, wanted: Unified, size: usize, align: usize) -> Result<usize> {
        let Unified { home, flags, device } = wanted;
        let asked = device.as_ref().map_or(self.devices(), std::slice::from_ref);
        if let Some(lesser) = asked.iter().find(|device| !device.can_allocate(size as u64)) {
            let limit = lesser.allocation_size();
            return Err(refusal!(
                Error::InvalidBufferSize,
                "`size` is {size}, and CL_DEVICE_MAX_MEM_ALLOC_SIZE is {limit}"
            ));
        }
        ensure!(size > 0, Error::InvalidBufferSize, "`size` is 0");
        self.users.begin();
        let origin = Origin::Unified { home, flags, device: device.map(|device| device as _) };
        self.share(origin, Attributes::default(), size, align)
    }

    /// The allocation that an address is in, and its bytes.
    pub fn usm_find(&self, address: usize) -> Option<(Unified, Range<usize>)> {
        let block = self.shared_memory.find(address).filter(|it| it.bytes().contains(&address))?;
        let Origin::Unified { home, flags, ref device } = block.origin else { return None };
        let device = device.clone().and_then(|device| device.downcast().ok());
        Some((Unified { home, flags, device }, block.bytes()))
    }

    /// Frees unified shared memory, perhaps after waiting for the commands that may use it.
    pub fn usm_free(&self, address: usize, waits: bool) -> Result<()> {
        if waits && self.usm_find(address).is_some_and(|(_, bytes)| bytes.start == address) {
            self.users.wait_for(address);
            let bytes = self.svm_extent(address).unwrap_or_default();
            self.history.iter().for_each(|it| it.forget(bytes.start as u64..bytes.end as u64));
        }
        self.unshare(address, true)
    }
}
