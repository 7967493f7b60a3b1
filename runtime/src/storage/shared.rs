//! The allocations that the host and kernels both know by their address.

#![expect(unsafe_code)]

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ferrocl_abi::limits::ALIGNMENT;

use super::quarantine::Quarantine;
use super::vault::Deposit;
use super::{Allocation, Attributes, Charge, Maps, Marks, Vault};
use crate::Trace;
use crate::system::sync::Lock;

/// A context's allocations. They do not hold the context, and go when it does.
#[derive(Default)]
pub(crate) struct SharedMemory {
    /// By their addresses.
    live: Lock<BTreeMap<usize, Arc<Block>>>,
    /// Those that were freed in checked mode.
    freed: Lock<Quarantine<Block>>,
}

pub(crate) struct Block {
    pub place: Place,
    pub charge: Lock<Option<Charge>>,
    pub attributes: Attributes,
    pub origin: Origin,
    pub maps: Lock<Maps>,
    /// In checked mode, if a call shows each of the host's writes.
    pub marks: Option<Arc<Marks>>,
    /// Where it was made, in checked mode.
    pub made: Option<Trace>,
}

/// The bytes of a block.
pub(crate) struct Place {
    // It must go before the allocation does.
    pub deposit: Option<Deposit>,
    pub allocation: Allocation,
    bytes: Range<usize>,
}

/// How a block was asked for.
pub(crate) enum Origin {
    /// As shared virtual memory, which the host may have to map.
    Virtual { is_coarse: bool },
    /// As unified shared memory, perhaps for a device.
    Unified { home: Home, flags: u64, device: Option<Arc<dyn Any + Send + Sync>> },
}

/// Whose unified shared memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// The host's, though kernels can use it.
    Host,
    /// A device's. The host can only enqueue copies and fills.
    Device,
    /// Both the host's and the devices'.
    Shared,
}

impl Place {
    /// Finds room for `size` bytes, which hold `byte` and perhaps lie in a vault.
    pub fn new(size: usize, align: usize, byte: u8, vault: Option<&Arc<Vault>>) -> Option<Place> {
        let unit = vault.map_or(1, |_| Vault::UNIT);
        let align = align.max(unit).max(ALIGNMENT as usize);
        // The spare byte keeps the address after the end from starting any other memory.
        let padded = size.checked_add(1)?.checked_next_multiple_of(unit)?;
        let allocation = Allocation::filled(padded.checked_add(align - ALIGNMENT as usize)?, byte)?;
        let start = allocation.address().next_multiple_of(align);
        // SAFETY: the pages lie in the allocation, which outlives the deposit, and only commands use
        // a device's memory.
        let deposit = vault.and_then(|vault| unsafe { vault.deposit(start..start + padded) });
        Some(Place { deposit, allocation, bytes: start..start + size })
    }

    /// Shows the host `pattern` in the place of its bytes, whenever they are not mapped.
    pub fn veil(&mut self, vault: &Arc<Vault>, pattern: u8) {
        // SAFETY: the bytes lie in the allocation, which outlives the deposit.
        self.deposit = unsafe { vault.veil(self.bytes.clone(), pattern) };
    }
}

impl Block {
    pub fn bytes(&self) -> Range<usize> {
        self.place.bytes.clone()
    }

    pub fn is_unified(&self) -> bool {
        matches!(self.origin, Origin::Unified { .. })
    }

    /// Whether an address is in it, or just after.
    fn reaches(&self, address: usize) -> bool {
        (self.bytes().start..=self.bytes().end).contains(&address)
    }
}

impl SharedMemory {
    pub fn insert(&self, block: Block) {
        self.live.lock().insert(block.bytes().start, Arc::new(block));
    }

    /// Takes out the allocation that starts at an address.
    pub fn remove(&self, address: usize) -> Option<Arc<Block>> {
        self.live.lock().remove(&address)
    }

    /// The allocation that an address is in, or just after.
    pub fn find(&self, address: usize) -> Option<Arc<Block>> {
        let blocks = self.live.lock();
        let (_, block) = blocks.range(..=address).next_back()?;
        block.reaches(address).then(|| block.clone())
    }

    /// All of them, in the order of their addresses.
    pub fn blocks(&self) -> Vec<Arc<Block>> {
        self.live.lock().values().cloned().collect()
    }

    /// Keeps one that has been taken out for a while, so that pointers into it can be told.
    pub fn remember(&self, mut block: Arc<Block>) {
        /// A vault's deposits cost each command time, so few are kept.
        const DEPOSIT: usize = 256 << 10;
        *block.charge.lock() = None;
        let (bytes, has_deposit) = (block.bytes(), block.place.deposit.is_some());
        // A command may still be using it.
        let unused = Arc::get_mut(&mut block).filter(|_| !has_deposit);
        let resident = match unused.is_some_and(|block| block.place.allocation.discard()) {
            true => 0,
            false => bytes.len().max(if has_deposit { DEPOSIT } else { 0 }),
        };
        self.freed.lock().add(bytes, resident, block);
    }

    /// The remembered one that an address is in, or just after.
    pub fn find_freed(&self, address: usize) -> Option<Arc<Block>> {
        self.freed.lock().before(address).filter(|block| block.reaches(address)).cloned()
    }

    /// Gives back all that is remembered, and says whether there was any.
    pub fn forget_freed(&self) -> bool {
        !std::mem::take(&mut *self.freed.lock()).is_empty()
    }
}
