//! The arguments of a launch, and the memory that they name.

use std::ops::Range;

use ferrocl_abi::image::Image;
use smallvec::SmallVec;

/// The value of a kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    /// A scalar or vector.
    Bytes(SmallVec<[u8; 16]>),
    /// A struct or union, and those of its words that are known to point into objects, in order.
    Struct(SmallVec<[u8; 16]>, Vec<Member>),
    /// Global or constant memory; all are 0 for a null pointer.
    Memory {
        /// Where it points.
        address: u64,
        /// The bytes of its object before that place, which the kernel can reach too.
        before: u64,
        /// The bytes of its object from that place on.
        size: u64,
    },
    /// This many bytes of local memory.
    Local(u64),
    /// An image.
    Image(Image),
    /// A sampler, as [`ferrocl_abi::image::sampler`] describes it.
    Sampler(u32),
}

/// A word of a struct that holds an address in global memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its place in the struct.
    pub offset: u32,
    /// The object that it points into, or just after.
    pub object: Range<u64>,
}

const WORD: usize = size_of::<u64>();

impl Arg {
    /// A pointer to the start of an object of `size` bytes.
    pub fn buffer(address: u64, size: u64) -> Arg {
        Arg::Memory { address, before: 0, size }
    }

    /// A pointer into an object of unknown extent, which may overlap all others.
    pub fn anywhere(address: u64) -> Arg {
        Arg::Memory { address, before: address, size: u64::MAX - address }
    }

    /// Whether it is [`Arg::anywhere`].
    pub fn is_anywhere(&self) -> bool {
        self.object() == Some(0..u64::MAX)
    }

    /// The words of a struct that point into objects.
    pub fn members(&self) -> &[Member] {
        if let Arg::Struct(_, members) = self { members } else { &[] }
    }

    /// Finds the members of a struct anew, given the object at an address. A number may be taken
    /// for one, which does no harm.
    #[inline]
    pub fn find_members(&mut self, object_at: impl Fn(u64) -> Option<Range<u64>>) {
        const ADDRESSES: Range<u64> = 1 << 16..1 << 57;
        let Arg::Struct(bytes, members) = self else { return };
        let words = (0..).step_by(WORD).zip(bytes.chunks_exact(WORD).map(little_endian));
        let likely = words.filter(|(_, word)| ADDRESSES.contains(word));
        members.clear();
        members.extend(
            likely.filter_map(|(offset, word)| Some(Member { offset, object: object_at(word)? })),
        );
    }

    /// Moves what it points into. `moved` gives the new place of an address in an object, if any.
    pub(crate) fn relocate(&mut self, mut moved: impl FnMut(u64, &Range<u64>) -> Option<u64>) {
        match (self.object(), self) {
            (Some(own), Arg::Memory { address, .. } | Arg::Image(Image { data: address, .. })) => {
                *address = moved(*address, &own).unwrap_or(*address);
            }
            (_, Arg::Struct(bytes, members)) => {
                for Member { offset, object } in members {
                    let word = &mut bytes[*offset as usize..][..WORD];
                    let old = little_endian(word);
                    let new = moved(old, object).unwrap_or(old);
                    word.copy_from_slice(&new.to_le_bytes());
                    *object = new - (old - object.start)..new + (object.end - old);
                }
            }
            _ => {}
        }
    }

    /// All that it or its members point into.
    pub(crate) fn objects(&self) -> impl Iterator<Item = Range<u64>> {
        self.object().into_iter().chain(self.members().iter().map(|member| member.object.clone()))
    }

    /// The addresses that a kernel can reach through it.
    pub(crate) fn object(&self) -> Option<Range<u64>> {
        match *self {
            Arg::Memory { address, before, size } => Some(address - before..address + size),
            Arg::Image(Image { data, row_pitch, slice_pitch, height, depth, .. }) => {
                Some(data..data + slice_pitch.max(row_pitch * u64::from(height)) * u64::from(depth))
            }
            Arg::Bytes(_) | Arg::Struct(..) | Arg::Local(_) | Arg::Sampler(_) => None,
        }
    }
}

/// The number that up to eight bytes of an argument stand for.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
