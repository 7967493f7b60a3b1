//! Shared virtual memory: allocations that the host and kernels both know by their address.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::budget::Charge;
use super::map::{Map, Maps, NO_OBJECT};
use super::view::Region;
use super::{Allocation, Attributes, HostMemory, MapAccess, Memory, Pitches, Storage, View};
use crate::sync::Lock;
use crate::{Context, Error, Kind, Report, Result, Sharing, ensure, refusal};

/// A context's allocations, by address. They do not hold the context, and go when it does.
#[derive(Default)]
pub(crate) struct SharedMemory(Lock<BTreeMap<usize, Arc<Block>>>);

pub(super) struct Block {
    allocation: Allocation,
    _charge: Charge,
    size: usize,
    attributes: Attributes,
    grain: Sharing,
    pub maps: Maps,
}

impl Block {
    fn bytes(&self) -> Range<usize> {
        self.allocation.address()..self.allocation.address() + self.size
    }
}

impl Context {
    /// Allocates shared memory, aligned for any type, and gives its address.
    pub fn svm_allocate(
        &self,
        attributes: Attributes,
        size: usize,
        grain: Sharing,
    ) -> Result<usize> {
        ensure!(
            grain <= self.sharing(),
            Error::InvalidOperation,
            "`flags` ask for a kind of sharing that the context's devices lack"
        );
        self.check_allocation_size(size, Error::InvalidBufferSize)?;
        // The spare byte keeps the address after the end from starting any other memory.
        let (allocation, _charge) = self.allocate(size + 1, size, self.fresh_byte())?;
        let address = allocation.address();
        let block = Block { allocation, _charge, size, attributes, grain, maps: Maps::default() };
        self.shared_memory.0.lock().insert(address, Arc::new(block));
        Ok(address)
    }

    /// Frees shared memory. Buffers on it, and commands that name it, keep its bytes until they end.
    pub fn svm_free(&self, address: usize) -> Result<()> {
        let block = self.shared_memory.0.lock().remove(&address);
        block.map(drop).ok_or_else(|| {
            refusal!(Error::InvalidValue, "the pointer starts no live allocation of this context")
        })
    }

    /// The allocation that an address is in, or just after.
    pub(super) fn svm_block(&self, address: usize) -> Option<Arc<Block>> {
        let blocks = self.shared_memory.0.lock();
        let (_, block) = blocks.range(..=address).next_back()?;
        (address <= block.bytes().end).then(|| block.clone())
    }

    /// The bytes of the allocation that an address is in, or just after.
    pub fn svm_extent(&self, address: usize) -> Option<Range<usize>> {
        self.svm_block(address).map(|block| block.bytes())
    }

    /// The bytes and the attributes of each live allocation, in the order of their addresses.
    pub fn svm_allocations(&self) -> Vec<(Range<usize>, Attributes)> {
        let blocks = self.shared_memory.0.lock();
        blocks.values().map(|block| (block.bytes(), block.attributes.clone())).collect()
    }

    /// The report of its live allocations as leaks, if there are any.
    pub fn svm_leak(&self) -> Option<Report> {
        let blocks = self.shared_memory.0.lock();
        let size: usize = blocks.values().map(|block| block.size).sum();
        let message = match blocks.len() {
            0 => return None,
            1 => format!("1 allocation of clSVMAlloc ({size} bytes) was never freed"),
            count => format!("{count} allocations of clSVMAlloc ({size} bytes) were never freed"),
        };
        Some(Report::new(Kind::Leak, message))
    }

    /// A buffer of the whole allocation that an address is in, or just after.
    pub(crate) fn svm_buffer(self: &Arc<Self>, address: usize) -> Option<Arc<Memory>> {
        let block = self.svm_block(address)?;
        let (attributes, size) = (block.attributes.clone(), block.size);
        let storage = Storage::Shared { address: block.bytes().start, block };
        Some(Arc::new(Memory::new(self.clone(), attributes, storage, size)))
    }

    /// A run of shared memory, which must stay within its allocation, or else of the host's.
    pub fn svm_view(self: &Arc<Self>, start: HostMemory, size: usize) -> Result<View> {
        match self.svm_buffer(start.0) {
            Some(buffer) => buffer.bytes(start.0 - buffer.address, size),
            None => start.view([0; 3], [size, 1, 1], Pitches::default()),
        }
    }

    /// Notes that the host is using coarse-grained memory.
    pub fn svm_map(&self, pointer: usize, size: usize, access: MapAccess) -> Result<()> {
        let block = self.svm_block(pointer).filter(|block| block.grain == Sharing::Coarse);
        let (region, writes) = (Region::run(pointer, size), access != MapAccess::Read);
        block.map_or(Ok(()), |it| it.maps.add(Map { maker: NO_OBJECT, pointer, region, writes }))
    }

    /// Undoes [`Context::svm_map`].
    pub fn svm_unmap(&self, pointer: usize) {
        if let Some(block) = self.svm_block(pointer) {
            block.maps.remove(NO_OBJECT, pointer);
        }
    }
}

impl Storage {
    /// The storage of an object that is made of `size` bytes at `host`, if those are shared.
    pub(super) fn shared(
        context: &Context,
        host: HostMemory,
        size: usize,
    ) -> Result<Option<Storage>> {
        let Some(block) = context.svm_block(host.0) else { return Ok(None) };
        let room = block.bytes().end - host.0;
        ensure!(
            size <= room,
            Error::InvalidBufferSize,
            "the object has {size} bytes, and the shared memory at `host_ptr` only {room}"
        );
        Ok(Some(Storage::Shared { block, address: host.0 }))
    }
}
