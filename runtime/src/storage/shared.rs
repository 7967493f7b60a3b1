//! The allocations that the host and kernels both know by their address.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Allocation, Attributes, Charge, Maps};
use crate::system::sync::Lock;

/// A context's allocations, by address. They do not hold the context, and go when it does.
#[derive(Default)]
pub(crate) struct SharedMemory(Lock<BTreeMap<usize, Arc<Block>>>);

pub(crate) struct Block {
    pub allocation: Allocation,
    pub _charge: Charge,
    pub size: usize,
    pub attributes: Attributes,
    /// Whether the host must map it to use it.
    pub is_coarse: bool,
    pub maps: Lock<Maps>,
}

impl Block {
    pub fn bytes(&self) -> Range<usize> {
        self.allocation.address()..self.allocation.address() + self.size
    }
}

impl SharedMemory {
    pub fn insert(&self, block: Block) {
        self.0.lock().insert(block.allocation.address(), Arc::new(block));
    }

    /// Takes out the allocation that starts at an address.
    pub fn remove(&self, address: usize) -> Option<Arc<Block>> {
        self.0.lock().remove(&address)
    }

    /// The allocation that an address is in, or just after.
    pub fn find(&self, address: usize) -> Option<Arc<Block>> {
        let blocks = self.0.lock();
        let (_, block) = blocks.range(..=address).next_back()?;
        (address <= block.bytes().end).then(|| block.clone())
    }

    /// All of them, in the order of their addresses.
    pub fn blocks(&self) -> Vec<Arc<Block>> {
        self.0.lock().values().cloned().collect()
    }
}
