//! Memory as separate objects. An address is an object's number above an offset into it, and the
//! objects lie so far apart that no 32-bit index leads from one into another.

use std::collections::VecDeque;
use std::ops::Range;

use super::Trap;
use crate::{Scalar, Space};

/// Every byte of undefined memory and undefined values.
pub(super) const UNDEFINED: u8 = 0xa5;

const OFFSET_BITS: u32 = 40;
const MAX_OBJECTS: usize = (1 << (63 - OFFSET_BITS)) - 1;
const MAX_OBJECT_SIZE: u64 = 1 << 30;

/// A freed address is not given out again before this many others, so that stale pointers trap.
const QUARANTINE: usize = 1024;

#[derive(Default)]
struct Object {
    bytes: Vec<u8>,
    read_only: bool,
    space: Option<Space>,
}

#[derive(Default)]
pub(super) struct Memory {
    objects: Vec<Object>,
    freed: VecDeque<usize>,
}

impl Memory {
    /// Global and constant memory starts out zero, and the rest undefined.
    pub fn allocate(&mut self, size: u64, space: Space) -> Result<u64, Trap> {
        if size > MAX_OBJECT_SIZE || self.objects.len() == MAX_OBJECTS {
            return Err(Trap::OutOfMemory);
        }
        let reused = if self.freed.len() > QUARANTINE { self.freed.pop_front() } else { None };
        let index = reused.unwrap_or_else(|| {
            self.objects.push(Object::default());
            self.objects.len() - 1
        });
        let fill = if matches!(space, Space::Global | Space::Constant) { 0 } else { UNDEFINED };
        let bytes = vec![fill; size as usize];
        self.objects[index] = Object { bytes, read_only: false, space: Some(space) };
        Ok((index as u64 + 1) << OFFSET_BITS)
    }

    pub fn free(&mut self, address: u64) {
        self.objects[object_of(address)] = Object::default();
        self.freed.push_back(object_of(address));
    }

    /// The space of the object that an address is in. What is in none counts as global.
    pub fn space_of(&self, address: u64) -> Space {
        self.objects.get(object_of(address)).and_then(|o| o.space).unwrap_or(Space::Global)
    }

    /// Makes an object read-only.
    pub fn protect(&mut self, address: u64) {
        self.objects[object_of(address)].read_only = true;
    }

    pub fn read(&self, address: u64, size: u64) -> Result<&[u8], Trap> {
        let object = self.objects.get(object_of(address));
        let bytes = object.and_then(|object| object.bytes.get(range_of(address, size)));
        bytes.ok_or(Trap::OutOfBounds { address, size })
    }

    pub fn bytes_mut(&mut self, address: u64, size: u64) -> Result<&mut [u8], Trap> {
        match self.objects.get_mut(object_of(address)) {
            Some(object) if object.read_only => Err(Trap::ReadOnly),
            object => object
                .and_then(|object| object.bytes.get_mut(range_of(address, size)))
                .ok_or(Trap::OutOfBounds { address, size }),
        }
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Trap> {
        self.bytes_mut(address, bytes.len() as u64)?.copy_from_slice(bytes);
        Ok(())
    }

    /// The bytes before the next NUL, or before the end of the object.
    pub fn string(&self, address: u64) -> Vec<u8> {
        let byte = |address| self.read(address, 1).ok().map(|bytes| bytes[0]).filter(|&b| b != 0);
        (address..=u64::MAX).map_while(byte).collect()
    }
}

fn object_of(address: u64) -> usize {
    ((address >> OFFSET_BITS) as usize).wrapping_sub(1)
}

fn range_of(address: u64, size: u64) -> Range<usize> {
    let offset = address & ((1 << OFFSET_BITS) - 1);
    offset as usize..offset.saturating_add(size) as usize
}

/// The little-endian lanes that the bytes hold.
pub(super) fn lanes_of(bytes: &[u8], scalar: Scalar) -> impl Iterator<Item = u64> {
    let join = |lane: &[u8]| lane.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks_exact(scalar.bytes() as usize).map(join)
}

/// The reverse of [`lanes_of`].
pub(super) fn put_lanes(bytes: &mut [u8], scalar: Scalar, lanes: &[u64]) {
    for (to, lane) in bytes.chunks_exact_mut(scalar.bytes() as usize).zip(lanes) {
        to.copy_from_slice(&lane.to_le_bytes()[..to.len()]);
    }
}
