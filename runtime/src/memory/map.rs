//! Maps. With one memory a map is only an address. A device with a memory of its own has a *mirror*
//! of each mapped object on the host, laid out alike: a map copies into that, and its end back.

use std::sync::Arc;

use super::{HostMemory, Memory, View};
use crate::storage::{Allocation, Map, Region};
use crate::{Error, Result, refusal};

/// What the host may do with a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapAccess {
    /// Only read.
    Read,
    /// Read and write.
    Write,
    /// Write, with no need of what is there.
    Overwrite,
}

/// The host's copy of an object in a device's own memory.
pub(super) enum Mirror {
    Own(Allocation),
    Borrowed(HostMemory),
}

impl Memory {
    /// Maps one of its views. Gives the address for the host, and the source and the target of the
    /// copy that makes it valid, if that needs one.
    pub(crate) fn begin_map(
        &self,
        view: View,
        access: MapAccess,
    ) -> Result<(usize, Option<[View; 2]>)> {
        let (region, writes) = (view.region(), access != MapAccess::Read);
        let pointer = self.host_address()? + view.offset();
        self.maps().lock().add(Map { maker: self.maker(), pointer, region, writes })?;
        if writes {
            view.expect_use();
            self.note_written(region);
        }
        let copies = pointer != view.address() && access != MapAccess::Overwrite;
        Ok((pointer, copies.then(|| [view, View::of_region(None, region.moved_to(pointer))])))
    }

    /// Undoes the map that gave this address. Gives the copy back to the device, if there is one.
    pub(crate) fn end_map(self: &Arc<Self>, pointer: usize) -> Result<Option<[View; 2]>> {
        let Map { region, writes, .. } = self.take_map(pointer)?;
        if writes {
            // A copy may have unset its marks since the map was enqueued.
            self.note_written(region);
        }
        let host = View::of_region(None, region.moved_to(pointer));
        let copies = writes && pointer != region.start();
        Ok(copies.then(|| [host, View::of_region(Some(self.clone()), region)]))
    }

    /// Forgets the map that gave this address, and copies nothing.
    pub fn unmap(&self, address: usize) -> Result<()> {
        self.take_map(address).map(drop)
    }

    fn take_map(&self, pointer: usize) -> Result<Map> {
        self.maps().lock().remove(self.maker(), pointer).ok_or_else(|| {
            refusal!(Error::InvalidValue, "`mapped_ptr` is not an open map of this object")
        })
    }

    /// How many of its maps have not been undone.
    pub fn map_count(&self) -> usize {
        self.maps().lock().count(self.maker())
    }

    /// How the host has mapped it, or any of its bytes through another object.
    pub(crate) fn mapped_access(&self) -> Option<MapAccess> {
        let bytes = Region::run(self.address, self.size);
        let kinds = [(true, MapAccess::Write), (false, MapAccess::Read)];
        kinds.into_iter().find(|it| self.is_mapped(&bytes, it.0)).map(|(_, access)| access)
    }

    /// Whether a map that writes, or else one that does not, has any bytes of a region.
    pub(crate) fn is_mapped(&self, region: &Region, writes: bool) -> bool {
        self.maps().lock().overlap(region, writes)
    }

    /// Where the host sees its first byte.
    pub fn host_address(&self) -> Result<usize> {
        let root = self.root();
        let Some(mirror) = &root.mirror else { return Ok(self.address) };
        if mirror.get().is_none() {
            let made = Allocation::filled(root.size, root.context.fresh_byte());
            _ = mirror.set(Mirror::Own(made.ok_or(Error::AllocationFailed)?));
        }
        let start = match mirror.wait() {
            Mirror::Own(allocation) => allocation.address(),
            Mirror::Borrowed(host) => host.0,
        };
        Ok(start + (self.address - root.address))
    }

    pub(super) fn maker(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}
