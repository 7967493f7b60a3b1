//! Copies and fills. Every read, write and copy of a buffer or image is a copy between two regions.

#![expect(unsafe_code)]

use std::ops::Range;
use std::ptr;
use std::time::Duration;

use smallvec::SmallVec;

use super::{Grid, Region};
use crate::scheduler::{BRIEF, Needs};

/// Bytes in a unit: a multiple of every pattern's size, and some microseconds of work.
const UNIT: usize = 128 << 10;

/// Narrow rows cost about as much as rows of this many bytes.
const ROW_COST: usize = 128;

/// Bytes in the largest pattern.
const PATTERN_LIMIT: usize = 128;

#[derive(Clone)]
pub(crate) struct Transfer {
    source: Source,
    target: Grid,
    size: [usize; 3],
}

#[derive(Clone)]
enum Source {
    Memory(Grid),
    Pattern(SmallVec<[u8; 16]>),
}

impl Transfer {
    pub const PATTERN_LIMIT: usize = PATTERN_LIMIT;

    pub fn copy(source: Grid, target: Region) -> Transfer {
        Transfer::new(Source::Memory(source), target)
    }

    /// The pattern's size divides both [`Transfer::PATTERN_LIMIT`] and the size of a row.
    pub fn fill(pattern: &[u8], target: Region) -> Transfer {
        Transfer::new(Source::Pattern(pattern.into()), target)
    }

    /// Treats a box with no gaps as one long row.
    fn new(source: Source, target: Region) -> Transfer {
        let [width, height, depth] = target.size;
        let is_dense = |Grid { pitches, .. }| {
            (height == 1 || pitches.row == width) && (depth == 1 || pitches.slice == width * height)
        };
        let is_dense =
            is_dense(target.grid) && !matches!(source, Source::Memory(grid) if !is_dense(grid));
        let size = if is_dense { [width * height * depth, 1, 1] } else { target.size };
        Transfer { source, target: target.grid, size }
    }

    /// Its source, if it has one, and its target.
    pub fn regions(&self) -> (Option<Region>, Region) {
        let region = |grid| Region { grid, size: self.size };
        let source = if let Source::Memory(grid) = self.source { Some(grid) } else { None };
        (source.map(region), region(self.target))
    }

    /// The addresses from the first to the last byte of each of those.
    pub fn spans(&self) -> [Option<Range<usize>>; 2] {
        let (source, target) = self.regions();
        [source, Some(target)].map(|region| region.map(|it| it.start()..it.start() + it.span()))
    }

    /// Gives its source and its target other starts.
    pub fn relocate(&mut self, moved: impl Fn(usize) -> usize) {
        if let Source::Memory(grid) = &mut self.source {
            grid.start = moved(grid.start);
        }
        self.target.start = moved(self.target.start);
    }

    /// Gives its target another start.
    pub fn redirect(&mut self, start: usize) {
        self.target.start = start;
    }

    fn bytes(&self) -> usize {
        self.size.iter().product()
    }

    fn unit(&self) -> usize {
        UNIT.min(self.size[0].max(1).saturating_mul(UNIT / ROW_COST))
    }

    /// A whole unit is just brief.
    pub fn needs(&self) -> Needs {
        let (bytes, unit) = (self.bytes() as u64, self.unit() as u64);
        let time = || Duration::from_nanos(BRIEF.as_nanos() as u64 * bytes / unit);
        Needs { units: bytes.div_ceil(unit), brief_time: (bytes <= unit).then(time), ..Needs::NONE }
    }

    /// Moves the bytes of some units.
    ///
    /// # Safety
    /// The memory of the regions that it was made from is still alive.
    pub unsafe fn run(&self, units: Range<u64>) {
        let [width, height, _] = self.size;
        let mut done = units.start as usize * self.unit();
        let end = self.bytes().min(units.end as usize * self.unit());
        while done < end {
            let (row, column) = (done / width, done % width);
            let length = (width - column).min(end - done);
            let at = |grid: Grid| ptr::with_exposed_provenance_mut(grid.row(row, height) + column);
            match &self.source {
                // The host may read a buffer into the very memory that the buffer is made of.
                Source::Memory(source) if at(*source) == at(self.target) => {}
                // SAFETY: both pieces lie within a row of their region.
                Source::Memory(source) => unsafe {
                    ptr::copy(at(*source), at(self.target), length)
                },
                // SAFETY: the piece lies within a row of the region.
                Source::Pattern(pattern) => unsafe { repeat(pattern, at(self.target), length) },
            }
            done += length;
        }
    }
}

/// Writes a whole number of patterns.
///
/// # Safety
/// `length` bytes at `target` are writable.
unsafe fn repeat(pattern: &[u8], target: *mut u8, length: usize) {
    if pattern.iter().all(|&byte| byte == pattern[0]) {
        // SAFETY: as the caller promises.
        return unsafe { target.write_bytes(pattern[0], length) };
    }
    let block: [u8; PATTERN_LIMIT] = std::array::from_fn(|i| pattern[i & (pattern.len() - 1)]);
    let whole = length - length % PATTERN_LIMIT;
    // SAFETY: the blocks and the rest together cover just the caller's bytes.
    unsafe {
        for offset in (0..whole).step_by(PATTERN_LIMIT) {
            target.add(offset).cast::<[u8; PATTERN_LIMIT]>().write(block);
        }
        ptr::copy_nonoverlapping(block.as_ptr(), target.add(whole), length - whole);
    }
}
