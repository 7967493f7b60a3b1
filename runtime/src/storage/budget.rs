//! How much memory a context's devices allow.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Error, Result, refusal};

/// The bytes that a context may still allocate, if its devices' profiles set a limit.
pub(crate) struct Budget(Option<Arc<AtomicU64>>);

/// Bytes that go back to a budget when this is dropped.
pub(crate) struct Charge(Option<(Arc<AtomicU64>, u64)>);

impl Budget {
    /// Takes the memory of each device. An object need only be on one, so those add up.
    pub fn of(mut memories: impl Iterator<Item = Option<u64>>) -> Budget {
        let total = memories.try_fold(0, |total: u64, size| Some(total.saturating_add(size?)));
        Budget(total.map(|total| Arc::new(AtomicU64::new(total))))
    }

    pub fn charge(&self, size: u64) -> Result<Charge> {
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
