//! Maps. With one memory a map is only an address. A device with a memory of its own has a *mirror*
//! of each mapped object on the host, laid out alike: a map copies into that, and its end back.

use std::sync::Arc;

use super::view::Region;
use super::{Allocation, HostMemory, Memory, View};
use crate::sync::Lock;
use crate::{Command, Error, Result, ensure, refusal};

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

/// The maps of one allocation that have not been undone, whichever object they were made through.
#[derive(Default)]
pub(super) struct Maps(Lock<Vec<Map>>);

#[derive(Clone, Copy)]
pub(super) struct Map {
    /// Tells the object that it was made through from others.
    pub maker: usize,
    /// What the host was given.
    pub pointer: usize,
    pub region: Region,
    pub writes: bool,
}

/// The maker of a map of shared virtual memory.
pub(super) const NO_OBJECT: usize = 0;

/// The host's copy of an object in a device's own memory.
pub(super) enum Mirror {
    Own(Allocation),
    Borrowed(HostMemory),
}

impl Maps {
    /// Only maps of memory objects exclude each other.
    pub fn add(&self, map: Map) -> Result<()> {
        let is_exclusive = |map: &Map| map.writes && map.maker != NO_OBJECT;
        let mut maps = self.0.lock();
        let clashes = |other: &Map| is_exclusive(other) && other.region.overlaps(&map.region);
        ensure!(
            !is_exclusive(&map) || !maps.iter().any(clashes),
            Error::InvalidOperation,
            "the region overlaps one that is already mapped for writing"
        );
        maps.push(map);
        Ok(())
    }

    pub fn remove(&self, maker: usize, pointer: usize) -> Option<Map> {
        let mut maps = self.0.lock();
        let index = maps.iter().rposition(|map| (map.maker, map.pointer) == (maker, pointer))?;
        Some(maps.remove(index))
    }

    pub fn remove_all(&self, maker: usize) {
        self.0.lock().retain(|map| map.maker != maker);
    }
}

impl Memory {
    /// Maps one of its views. Gives the address for the host, and the command that makes it valid.
    pub fn begin_map(self: &Arc<Self>, view: View, access: MapAccess) -> Result<(usize, Command)> {
        let (region, writes) = (view.region(), access != MapAccess::Read);
        let pointer = self.host_address()? + view.offset();
        self.maps().add(Map { maker: self.maker(), pointer, region, writes })?;
        let command = match pointer == view.address() || access == MapAccess::Overwrite {
            true => Command::nothing().keeping([self.clone()]),
            false => Command::copy(view, View::of_region(None, region.moved_to(pointer)))?,
        };
        Ok((pointer, command))
    }

    /// Undoes the map that gave this address. The command hands the region back to the device.
    pub fn end_map(self: &Arc<Self>, pointer: usize) -> Result<Command> {
        let Map { region, writes, .. } = self.take_map(pointer)?;
        if !writes || pointer == region.start() {
            return Ok(Command::nothing().keeping([self.clone()]));
        }
        let host = View::of_region(None, region.moved_to(pointer));
        Command::copy(host, View::of_region(Some(self.clone()), region))
    }

    /// Notes that the host has been given the address of one of its views, to read.
    pub fn map(&self, view: &View) {
        let (pointer, region) = (view.address(), view.region());
        _ = self.maps().add(Map { maker: self.maker(), pointer, region, writes: false });
    }

    /// Forgets the map that gave this address, and copies nothing.
    pub fn unmap(&self, address: usize) -> Result<()> {
        self.take_map(address).map(drop)
    }

    fn take_map(&self, pointer: usize) -> Result<Map> {
        self.maps().remove(self.maker(), pointer).ok_or_else(|| {
            refusal!(Error::InvalidValue, "`mapped_ptr` is not an open map of this object")
        })
    }

    /// How many of its maps have not been undone.
    pub fn map_count(&self) -> usize {
        self.maps().0.lock().iter().filter(|map| map.maker == self.maker()).count()
    }

    /// How the host has mapped it, or any of its bytes through another object.
    pub(crate) fn mapped_access(&self) -> Option<MapAccess> {
        let bytes = Region::run(self.address, self.size);
        let maps = self.maps().0.lock();
        let writes = maps.iter().filter(|map| map.region.overlaps(&bytes)).map(|map| map.writes);
        writes.max().map(|writes| if writes { MapAccess::Write } else { MapAccess::Read })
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
