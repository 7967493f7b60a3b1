//! Boxes of bytes, in memory objects or in the host's memory.

#![expect(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use crate::{Error, Memory, Result, refusal};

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

/// Bytes from one row to the next, and from one slice to the next. Zero means no gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pitches {
    /// From row to row.
    pub row: usize,
    /// From slice to slice.
    pub slice: usize,
}

impl Pitches {
    /// Fills in the zeros for a box of this size, unless rows or slices would overlap.
    pub fn resolve(self, [width, height, _]: [usize; 3]) -> Option<Pitches> {
        let at_least =
            |least, given| if given == 0 { Some(least) } else { (given >= least).then_some(given) };
        let row = at_least(width, self.row)?;
        Some(Pitches { row, slice: at_least(row.checked_mul(height)?, self.slice)? })
    }

    pub(super) fn offset(self, [x, y, z]: [usize; 3]) -> Option<usize> {
        x.checked_add(y.checked_mul(self.row)?)?.checked_add(z.checked_mul(self.slice)?)
    }
}

/// A box of bytes that is known to lie within its memory.
pub struct View {
    owner: Option<Arc<Memory>>,
    pub(super) grid: Grid,
    /// Bytes in a row, rows in a slice, and slices.
    pub(super) size: [usize; 3],
}

/// Where the rows of a box are.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub start: usize,
    pub pitches: Pitches,
}

impl Grid {
    /// The address of a row, counted through all slices.
    pub fn row(self, index: usize, height: usize) -> usize {
        self.start + index % height * self.pitches.row + index / height * self.pitches.slice
    }
}

/// Where a box is, apart from whose it is.
#[derive(Clone, Copy)]
pub(super) struct Region {
    grid: Grid,
    size: [usize; 3],
}

impl Region {
    pub fn run(start: usize, size: usize) -> Region {
        Region { grid: Grid { start, pitches: Pitches::default() }, size: [size, 1, 1] }
    }

    pub fn start(&self) -> usize {
        self.grid.start
    }

    pub fn moved_to(self, start: usize) -> Region {
        Region { grid: Grid { start, ..self.grid }, ..self }
    }

    /// The bytes of a row, counted through all slices, if there are so many.
    fn row(&self, index: usize) -> Option<Range<usize>> {
        let [width, height, depth] = self.size;
        let start = (index < height * depth && width > 0).then(|| self.grid.row(index, height))?;
        Some(start..start + width)
    }

    /// Whether two boxes share a byte.
    pub fn overlaps(&self, other: &Region) -> bool {
        // The rows of each ascend, so one merging pass meets every pair that could touch.
        let (mut i, mut j) = (0, 0);
        while let Some((a, b)) = self.row(i).zip(other.row(j)) {
            if a.start < b.end && b.start < a.end {
                return true;
            }
            *(if a.start < b.start { &mut i } else { &mut j }) += 1;
        }
        false
    }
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

    pub(super) fn region(&self) -> Region {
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

    pub(crate) fn into_owner(self) -> Option<Arc<Memory>> {
        self.owner
    }

    /// How far its first byte is into its memory object.
    pub(super) fn offset(&self) -> usize {
        self.owner.as_ref().map_or(0, |owner| self.grid.start - owner.address())
    }

    /// Whether two views share a byte of a memory object.
    pub(super) fn overlaps(&self, other: &View) -> bool {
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
