//! Boxes of bytes, in memory objects or in the host's memory.

#![expect(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use super::Memory;
use crate::storage::{Grid, Region, Transfer};
use crate::{Error, Pitches, Result, ensure, refusal};

/// The application's own memory.
#[derive(Clone, Copy, Debug)]
pub struct HostMemory(pub(super) usize);

impl HostMemory {
    /// Vouches for the memory at `start`.
    ///
    /// # Safety
    /// Every byte that a view or a memory object made from this covers must stay valid, and be
    /// writable if it is written, for as long as that object or a command made from the view lives.
    pub unsafe fn new(start: *mut u8) -> HostMemory {
        HostMemory(start.expose_provenance())
    }

    /// A box of `size` bytes, rows and slices.
    pub fn view(self, origin: [usize; 3], size: [usize; 3], pitches: Pitches) -> Result<View> {
        View::new(None, self.0..usize::MAX, origin, size, pitches)
    }
}

/// A box of bytes that is known to lie within its memory.
pub struct View {
    owner: Option<Arc<Memory>>,
    pub(super) grid: Grid,
    /// Bytes in a row, rows in a slice, and slices.
    pub(super) size: [usize; 3],
}

impl View {
    pub(super) fn new(
        owner: Option<Arc<Memory>>,
        bounds: Range<usize>,
        origin: [usize; 3],
        size: [usize; 3],
        pitches: Pitches,
    ) -> Result<View> {
        let pitches = pitches.resolve(size).ok_or_else(|| {
            let Pitches { row, slice } = pitches;
            refusal!(Error::InvalidValue, "pitches of {row} and {slice} are too small for {size:?}")
        })?;
        let start = || {
            let start = bounds.start.checked_add(pitches.offset(origin)?)?;
            let span =
                pitches.offset([size[0], size[1].checked_sub(1)?, size[2].checked_sub(1)?])?;
            (start.checked_add(span)? <= bounds.end).then_some(start)
        };
        let start = start().ok_or_else(|| outside(origin, size, bounds.len()))?;
        Ok(View { owner, grid: Grid { start, pitches }, size })
    }

    /// A view of a box that has been checked before.
    pub(super) fn of_region(owner: Option<Arc<Memory>>, Region { grid, size }: Region) -> View {
        View { owner, grid, size }
    }

    pub(crate) fn region(&self) -> Region {
        Region { grid: self.grid, size: self.size }
    }

    /// Bytes in a row, rows in a slice, and slices.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// The address of its first byte.
    pub fn address(&self) -> usize {
        self.grid.start
    }

    pub(crate) fn owner(&self) -> Option<&Arc<Memory>> {
        self.owner.as_ref()
    }

    pub(crate) fn into_owner(self) -> Option<Arc<Memory>> {
        self.owner
    }

    /// How far its first byte is into its memory object.
    pub(super) fn offset(&self) -> usize {
        self.owner.as_ref().map_or(0, |owner| self.grid.start - owner.address())
    }

    /// Readies a copy to a view of the same size, with which it shares no byte of a memory object.
    pub(crate) fn copy_to(&self, target: &View) -> Result<Transfer> {
        ensure!(self.size == target.size, Error::InvalidValue, "the regions differ in size");
        ensure!(!self.overlaps(target), Error::CopyOverlap, "the source and the target overlap");
        target.expect_use();
        Ok(Transfer::copy(self.grid, target.region()))
    }

    /// Readies a fill with a pattern whose size divides the offset and the size of the rows.
    pub(crate) fn fill_with(&self, pattern: &[u8]) -> Result<Transfer> {
        let (length, limit) = (pattern.len(), Transfer::PATTERN_LIMIT);
        let is_whole = |bytes: usize| bytes.is_multiple_of(length);
        ensure!(
            is_whole(limit),
            Error::InvalidValue,
            "`pattern_size` is {length}, and must be a power of two up to {limit}"
        );
        ensure!(
            is_whole(self.offset()) && is_whole(self.size[0]),
            Error::InvalidValue,
            "`offset` and `size` must be multiples of `pattern_size`, which is {length}"
        );
        self.expect_use();
        Ok(Transfer::fill(pattern, self.region()))
    }

    /// Notes that all its bytes are about to be written.
    pub(super) fn expect_use(&self) {
        let bytes = self.size.iter().product::<usize>() as u64;
        if let Some(owner) = &self.owner {
            owner.expect_use(bytes);
        }
    }

    fn overlaps(&self, other: &View) -> bool {
        let owners = self.owner.as_ref().zip(other.owner.as_ref());
        owners.is_some_and(|(ours, theirs)| std::ptr::eq(ours.maps(), theirs.maps()))
            && self.region().overlaps(&other.region())
    }
}

#[cold]
fn outside(origin: [usize; 3], size: [usize; 3], room: usize) -> Error {
    let error = Error::InvalidValue;
    match (origin, size) {
        ([offset, 0, 0], [size, 1, 1]) => {
            refusal!(error, "{size} bytes at offset {offset} do not fit in {room} bytes")
        }
        _ if size.contains(&0) => refusal!(error, "the region {size:?} is empty"),
        _ => refusal!(error, "the region {size:?} at {origin:?} does not fit in {room} bytes"),
    }
}
