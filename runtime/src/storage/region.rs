//! Where boxes of bytes lie.

use std::ops::Range;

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

    pub(crate) fn offset(self, [x, y, z]: [usize; 3]) -> Option<usize> {
        x.checked_add(y.checked_mul(self.row)?)?.checked_add(z.checked_mul(self.slice)?)
    }
}

/// Where the rows of a box are.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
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
pub(crate) struct Region {
    pub grid: Grid,
    pub size: [usize; 3],
}

impl Region {
    pub fn run(start: usize, size: usize) -> Region {
        Region { grid: Grid { start, pitches: Pitches::default() }, size: [size, 1, 1] }
    }

    pub fn start(&self) -> usize {
        self.grid.start
    }

    /// Bytes from its first to its last.
    pub fn span(&self) -> usize {
        let [width, height, depth] = self.size;
        self.grid.row(height * depth - 1, height) + width - self.grid.start
    }

    /// Whether it has no gaps.
    pub fn is_dense(&self) -> bool {
        self.span() == self.size.iter().product::<usize>()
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

    pub fn rows(self) -> impl Iterator<Item = Range<usize>> {
        (0..).map_while(move |index| self.row(index))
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
