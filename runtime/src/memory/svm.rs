//! Shared virtual memory: allocations that the host and kernels both know by their address.

use std::ops::Range;
use std::sync::Arc;

use super::{HostMemory, MapAccess, Memory, Storage, View, no_room};
use crate::storage::{Block, Home, Map, Marks, Origin, Place, Region};
use crate::system::sync::Lock;
use crate::{Attributes, Context, Error, Kind, Pitches, Result, Sharing, ensure, refusal};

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
        self.share(Origin::Virtual { is_coarse: grain == Sharing::Coarse }, attributes, size, 1)
    }

    pub(super) fn share(
        &self,
        origin: Origin,
        attributes: Attributes,
        size: usize,
        align: usize,
    ) -> Result<usize> {
        let home = if let Origin::Unified { home, .. } = origin { Some(home) } else { None };
        let charge = (home != Some(Home::Host)).then(|| self.budget.charge(size as u64));
        let charge = Lock::new(charge.transpose()?);
        let vault = self.vault.as_ref().filter(|_| home == Some(Home::Device));
        let find = || Place::new(size, align, self.fresh_byte(), vault);
        let find_again = || self.shared_memory.forget_freed().then(find).flatten();
        let mut place = find().or_else(find_again).ok_or_else(|| no_room(size))?;
        let needs_maps = matches!(origin, Origin::Virtual { is_coarse: true })
            && self.sharing() == Sharing::Coarse;
        if let Some(vault) = self.vault.as_ref().filter(|_| needs_maps) {
            place.veil(vault, self.fresh_byte());
        }
        // Libraries such as oneMKL write to a CPU device's own memory from the host.
        let has_marks = (needs_maps || vault.is_some()) && self.checks().has(Kind::Unwritten);
        let (maps, marks) = (Lock::default(), has_marks.then(|| Marks::new(size, false).into()));
        let block = Block { place, charge, attributes, origin, maps, marks, made: self.trace() };
        let address = block.bytes().start;
        self.shared_memory.insert(block);
        Ok(address)
    }

    /// Frees shared memory. Buffers on it, and commands that name it, keep its bytes until they end.
    pub fn svm_free(&self, address: usize) -> Result<()> {
        self.unshare(address, false)
    }

    pub(super) fn unshare(&self, address: usize, is_unified: bool) -> Result<()> {
        let block = self.shared_memory.find(address).filter(|it| it.is_unified() == is_unified);
        let block = block.and_then(|_| self.shared_memory.remove(address)).ok_or_else(|| {
            refusal!(Error::InvalidValue, "the pointer starts no live allocation of this context")
        })?;
        let Range { start, end } = block.bytes();
        self.review(|history| history.free(start as u64..end as u64));
        if self.checks().has(Kind::Released) {
            self.shared_memory.remember(block);
        }
        Ok(())
    }

    /// The allocation that checked mode knows an address to be in, and that has been freed.
    pub(crate) fn freed_at(&self, address: usize) -> Option<Arc<Block>> {
        self.checks().has(Kind::Released).then(|| self.shared_memory.find_freed(address)).flatten()
    }

    /// The bytes of the allocation that an address is in, or just after.
    pub fn svm_extent(&self, address: usize) -> Option<Range<usize>> {
        self.shared_memory.find(address).map(|block| block.bytes())
    }

    /// A buffer of the whole allocation that an address is in, or just after.
    pub(crate) fn svm_buffer(self: &Arc<Self>, address: usize) -> Option<Arc<Memory>> {
        let block = self.shared_memory.find(address)?;
        let (attributes, size) = (block.attributes.clone(), block.bytes().len());
        let storage = Storage::Shared { address: block.bytes().start, block };
        Some(Arc::new(Memory::new(self.clone(), attributes, storage, size)))
    }

    /// A run of shared memory, which must stay within its allocation, or else of the host's.
    pub fn svm_view(self: &Arc<Self>, start: HostMemory, size: usize) -> Result<View> {
        match self.svm_buffer(start.0) {
            Some(buffer) => buffer.bytes(start.0 - buffer.address, size),
            None if self.freed_at(start.0).is_some() => {
                Err(refusal!(Error::InvalidValue, "the memory has been freed"))
            }
            None => start.view([0; 3], [size, 1, 1], Pitches::default()),
        }
    }

    /// Notes that the host is using coarse-grained memory.
    pub fn svm_map(&self, pointer: usize, size: usize, access: MapAccess) -> Result<()> {
        let Some(block) = self.shared_memory.find(pointer) else { return Ok(()) };
        let (region, writes) = (Region::run(pointer, size), access != MapAccess::Read);
        block.place.allocation.expect_use(if writes { size as u64 } else { 0 });
        let map = Map { maker: Map::NO_OBJECT, pointer, region, writes };
        let is_coarse = matches!(block.origin, Origin::Virtual { is_coarse: true });
        if is_coarse {
            let mut maps = block.maps.lock();
            maps.add(map)?;
            note_map(&block, map);
            block.place.deposit.iter().for_each(|veil| veil.set_mapped(true));
        }
        Ok(())
    }

    /// Undoes [`Context::svm_map`].
    pub(crate) fn svm_unmap(&self, pointer: usize) {
        if let Some(block) = self.shared_memory.find(pointer) {
            let mut maps = block.maps.lock();
            maps.remove(Map::NO_OBJECT, pointer).inspect(|&map| note_map(&block, map));
            let is_mapped = maps.count(Map::NO_OBJECT) > 0;
            block.place.deposit.iter().for_each(|veil| veil.set_mapped(is_mapped));
        }
    }
}

/// What the host may write through a map counts as written.
fn note_map(block: &Block, map: Map) {
    let (Range { start, end }, first) = (block.bytes(), map.pointer);
    if let Some(marks) = block.marks.as_ref().filter(|_| map.writes) {
        marks.set(first - start..end.min(first + map.region.span()) - start);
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
        // The object's own maps give this address too.
        block.place.deposit.iter().for_each(|veil| veil.unveil());
        Ok(Some(Storage::Shared { block, address: host.0 }))
    }
}
