//! Copies of a launch's memory, which code can run on again and again.

#![expect(unsafe_code)]

use std::ops::Range;
use std::slice;

use ferrocl_abi::kernel::{ArgKind, Signature};
use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_ir::{Scalar, eval};

use crate::argument::little_endian;
use crate::{Arg, Launch};

/// Copies keep their place within so many bytes, and have as many zeros around them, which the many
/// kernels that read a little too far then find.
const PAGE: usize = 4096;

/// The bytes of each piece.
pub(super) type Contents = Vec<Vec<u8>>;

/// Objects that overlap, as one.
pub(super) struct Piece {
    /// What they held when the launch was to start.
    pub(super) original: Vec<u8>,
    /// The copy that code runs on is at `start` in these.
    padded: Vec<u8>,
    start: usize,
}

pub(super) struct Copies {
    pub(super) pieces: Vec<Piece>,
    /// The launch's arguments, pointing into the copies.
    args: Vec<Arg>,
    /// For each of those, the pieces that it or its members point into, and the offsets there.
    pub(super) places: Vec<Vec<(usize, usize)>>,
}

/// The first aligned word in which two runs differ.
pub(super) struct Difference {
    /// The argument that points nearest before it, and the bytes from there.
    pub(super) argument: usize,
    pub(super) offset: i64,
    pub(super) plain: u64,
    pub(super) optimised: u64,
}

fn copy_of(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(bytes.len()).ok()?;
    copy.extend_from_slice(bytes);
    Some(copy)
}

fn zeros(size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).ok()?;
    bytes.resize(size, 0);
    Some(bytes)
}

impl Piece {
    fn current(&self) -> &[u8] {
        &self.padded[self.start..][..self.original.len()]
    }
}

impl Copies {
    /// Gives nothing if an object's extent is not known, or there is too little memory.
    ///
    /// # Safety
    /// The memory that the arguments name is alive, and the kernel that is run stays within it.
    pub(super) unsafe fn of(args: &[Arg]) -> Option<Copies> {
        let mut objects: Vec<Range<u64>> = args.iter().flat_map(Arg::objects).collect();
        objects.retain(|object| !object.is_empty());
        if args.iter().any(Arg::is_anywhere) {
            return None;
        }
        objects.sort_by_key(|object| object.start);
        objects.dedup_by(|next, joined| {
            let overlaps = next.start < joined.end;
            joined.end = if overlaps { joined.end.max(next.end) } else { joined.end };
            overlaps
        });
        let piece = |object: &Range<u64>| {
            let size = (object.end - object.start) as usize;
            // SAFETY: the caller's promise.
            let original =
                copy_of(unsafe { slice::from_raw_parts(object.start as *const u8, size) })?;
            let padded = zeros(size + 3 * PAGE)?;
            let start = PAGE + (object.start as usize).wrapping_sub(padded.as_ptr().addr()) % PAGE;
            Some(Piece { original, padded, start })
        };
        let mut pieces: Vec<Piece> = objects.iter().map(piece).collect::<Option<_>>()?;

        let (mut args, mut places) = (args.to_vec(), vec![Vec::new(); args.len()]);
        for (arg, places) in args.iter_mut().zip(&mut places) {
            arg.relocate(|address, own| {
                let index =
                    objects.iter().position(|it| !own.is_empty() && it.contains(&own.start))?;
                let (piece, offset) =
                    (&mut pieces[index], (address - objects[index].start) as usize);
                places.push((index, offset));
                Some((piece.padded.as_mut_ptr().expose_provenance() + piece.start + offset) as u64)
            });
        }
        Some(Copies { pieces, args, places })
    }

    pub(super) fn args(&self) -> &[Arg] {
        &self.args
    }

    /// Runs a launch on [`Copies::args`], from the original contents. With `fill`, each work-group finds
    /// that byte in its local memory.
    pub(super) fn run(&mut self, launch: &Launch, fill: Option<u8>) {
        for Piece { original, padded, start } in &mut self.pieces {
            padded[*start..][..original.len()].copy_from_slice(original);
        }
        let mut scratch = vec![0u8; launch.scratch_size() + ALIGNMENT as usize];
        let step = if fill.is_some() { 1 } else { launch.units() };
        for first in (0..launch.units()).step_by(step as usize) {
            fill.inspect(|&byte| scratch.fill(byte));
            let aligned = scratch.as_ptr().align_offset(ALIGNMENT as usize);
            // SAFETY: the scratch memory is large enough, aligned and ours. The arguments name the copies,
            // which are as large as the objects that `Copies::of` was promised the kernel stays within.
            unsafe { launch.run(first..first + step, scratch[aligned..].as_mut_ptr()) };
        }
        launch.finish();
    }

    pub(super) fn contents(&self) -> Option<Contents> {
        self.pieces.iter().map(|piece| copy_of(piece.current())).collect()
    }

    /// Where the last run has left other bits than `plain`. Which NaN an operation gives is open.
    pub(super) fn difference(&self, plain: &Contents, signature: &Signature) -> Option<Difference> {
        let mut pieces = self.pieces.iter().zip(plain).enumerate();
        pieces.find_map(|(index, (piece, plain))| {
            let own = piece.current();
            if own == plain {
                return None;
            }
            let nearest = |at: usize| {
                let places = self.places.iter().enumerate();
                let inside = places.flat_map(|(arg, places)| {
                    places.iter().filter(|it| it.0 == index).map(move |it| (arg, it.1))
                });
                inside.min_by_key(|&(_, offset)| at.wrapping_sub(offset))
            };
            (0..own.len()).filter(|&at| own[at] != plain[at]).find_map(|at| {
                let (argument, start) = nearest(at)?;
                let word = |size: usize| {
                    let first = at.saturating_sub(at.wrapping_sub(start) % size);
                    let range = first..own.len().min(first + size);
                    (first, [&plain[..], own].map(|bytes| little_endian(&bytes[range.clone()])))
                };
                let info = &signature.args[argument];
                let are_nans = |(name, scalar): (&str, Scalar)| {
                    let words = word(scalar.bytes() as usize).1;
                    // In memory of another type, only the NaN that arithmetic makes is taken for one.
                    let is_made =
                        |bits| (bits ^ eval::round(scalar, f64::NAN)) & scalar.ones() >> 1 == 0;
                    let is_typed =
                        info.type_name.contains(name) || matches!(info.kind, ArgKind::Image(..));
                    words.iter().all(|&bits| eval::float(scalar, bits).is_nan())
                        && (is_typed || words.into_iter().any(is_made))
                };
                let floats =
                    [("half", Scalar::F16), ("float", Scalar::F32), ("double", Scalar::F64)];
                let (first, [plain, optimised]) = word(4);
                let offset = first as i64 - start as i64;
                (!floats.into_iter().any(are_nans)).then_some(Difference {
                    argument,
                    offset,
                    plain,
                    optimised,
                })
            })
        })
    }
}
