//! How much memory a context's devices allow.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Allocation;
use crate::{Context, Device, Error, Result, ensure, refusal};

/// The bytes that a context may still allocate, if its devices' profiles set a limit.
pub(crate) struct Budget(Option<Arc<AtomicU64>>);

/// Bytes that go back to a budget when this is dropped.
pub(super) struct Charge(Option<(Arc<AtomicU64>, u64)>);

impl Budget {
    /// An object need only be on one device, so their memories add up.
    pub fn of(devices: &[Arc<Device>]) -> Budget {
        let total = devices.iter().try_fold(0, |total: u64, device| {
            Some(total.saturating_add(device.profile().global_memory?))
        });
        Budget(total.map(|total| Arc::new(AtomicU64::new(total))))
    }

    fn charge(&self, size: u64) -> Result<Charge> {
        let Some(left) = &self.0 else { return Ok(Charge(None)) };
        match left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |n| n.checked_sub(size)) {
            Ok(_) => Ok(Charge(Some((left.clone(), size)))),
            Err(left) => Err(refusal!(
                Error::AllocationFailed,
                "the object needs {size} bytes, and the device has {left} left"
            )),
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if let Some((left, size)) = &self.0 {
            left.fetch_add(*size, Ordering::Relaxed);
        }
    }
}

impl Context {
    /// Refuses with `error` a size that none of its devices allows for one object.
    pub(super) fn check_allocation_size(&self, size: usize, error: Error) -> Result<()> {
        ensure!(size > 0, error, "`size` is 0");
        ensure!(
            self.devices().iter().any(|device| device.can_allocate(size as u64)),
            error,
            "the object has {size} bytes, and CL_DEVICE_MAX_MEM_ALLOC_SIZE is {}",
            self.devices().iter().map(|device| device.allocation_size()).max().unwrap_or(0)
        );
        Ok(())
    }

    /// Allocates `size` copies of `byte`, of which `charged` count as the device's memory.
    pub(super) fn allocate(
        &self,
        size: usize,
        charged: usize,
        byte: u8,
    ) -> Result<(Allocation, Charge)> {
        let charge = self.budget.charge(charged as u64)?;
        let allocation = Allocation::filled(size, byte).ok_or_else(|| {
            refusal!(Error::AllocationFailed, "the system has no room for {charged} bytes")
        })?;
        Ok((allocation, charge))
    }
}
