//! Shared virtual memory: allocations that the host and kernels both know by their address.

use std::ops::Range;
use std::sync::Arc;

use super::{HostMemory, MapAccess, Memory, Storage, View};
use crate::storage::{Block, Map, Region};
use crate::{Attributes, Context, Error, Pitches, Result, Sharing, ensure, refusal};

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
        let (is_coarse, maps) = (grain == Sharing::Coarse, Default::default());
        self.shared_memory.insert(Block { allocation, _charge, size, attributes, is_coarse, maps });
        Ok(address)
    }

    /// Frees shared memory. Buffers on it, and commands that name it, keep its bytes until they end.
    pub fn svm_free(&self, address: usize) -> Result<()> {
        self.shared_memory.remove(address).map(drop).ok_or_else(|| {
            refusal!(Error::InvalidValue, "the pointer starts no live allocation of this context")
        })
    }

    /// The bytes of the allocation that an address is in, or just after.
    pub fn svm_extent(&self, address: usize) -> Option<Range<usize>> {
        self.shared_memory.find(address).map(|block| block.bytes())
    }

    /// The bytes and the attributes of each live allocation, in the order of their addresses.
    pub fn svm_allocations(&self) -> Vec<(Range<usize>, Attributes)> {
        let blocks = self.shared_memory.blocks();
        blocks.iter().map(|block| (block.bytes(), block.attributes.clone())).collect()
    }

    /// A buffer of the whole allocation that an address is in, or just after.
    pub(crate) fn svm_buffer(self: &Arc<Self>, address: usize) -> Option<Arc<Memory>> {
        let block = self.shared_memory.find(address)?;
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
        let Some(block) = self.shared_memory.find(pointer) else { return Ok(()) };
        let (region, writes) = (Region::run(pointer, size), access != MapAccess::Read);
        block.allocation.expect_use(if writes { size as u64 } else { 0 });
        let map = Map { maker: Map::NO_OBJECT, pointer, region, writes };
        if block.is_coarse { block.maps.lock().add(map) } else { Ok(()) }
    }

    /// Undoes [`Context::svm_map`].
    pub fn svm_unmap(&self, pointer: usize) {
        if let Some(block) = self.shared_memory.find(pointer) {
            block.maps.lock().remove(Map::NO_OBJECT, pointer);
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
        let Some(block) = context.shared_memory.find(host.0) else { return Ok(None) };
        let room = block.bytes().end - host.0;
        ensure!(
            size <= room,
            Error::InvalidBufferSize,
            "the object has {size} bytes, and the shared memory at `host_ptr` only {room}"
        );
        Ok(Some(Storage::Shared { block, address: host.0 }))
    }
}
