//! What a launch's arguments ask of the code that checks it; see [`crate::Purpose`].

use ferrocl_abi::image::Image;

use super::{Argument, Permit, Region};
use crate::Plan;
use crate::instrument::checks_races;
use crate::layout::FIRST_ARGUMENT;

/// Whether the kernel writes through one argument to memory that it reads through another.
pub fn has_aliases(plan: &Plan, arguments: &[Argument]) -> bool {
    let objects = || {
        let objects = plan.objects[FIRST_ARGUMENT as usize..].iter().zip(arguments).enumerate();
        objects.filter_map(|(index, (object, argument))| match *argument {
            Argument::Memory(_, region) => Some((index, object, region?)),
            Argument::Image(image, permit, _) => Some((index, object, pixels(image, permit))),
            _ => None,
        })
    };
    let is_read_beside = |own: usize, written: Region| {
        let mut read = objects().filter(|(_, it, _)| it.has_readers || !it.is_written);
        read.any(|(index, _, read)| index != own && overlap(written, read))
    };
    checks_races(plan.kinds)
        && objects()
            .any(|(index, object, region)| object.is_written && is_read_beside(index, region))
}

/// Whether an image shares memory with a buffer, or with an image that starts elsewhere.
pub fn shares_pixels(arguments: &[Argument]) -> bool {
    let is_shared = |own: Region| {
        arguments.iter().any(|other| match *other {
            Argument::Memory(_, Some(region)) => overlap(own, region),
            Argument::Image(image, permit, _) => {
                image.data != own.start && overlap(own, pixels(image, permit))
            }
            _ => false,
        })
    };
    arguments.iter().any(
        |it| matches!(*it, Argument::Image(image, permit, _) if is_shared(pixels(image, permit))),
    )
}

fn overlap(a: Region, b: Region) -> bool {
    a.start < b.start + b.size && b.start < a.start + a.size
}

pub(super) fn pixels(image: Image, permit: Permit) -> Region {
    Region::new(image.data, slice_size(&image) * u64::from(image.depth), permit)
}

pub(super) fn slice_size(image: &Image) -> u64 {
    image.slice_pitch.max(image.row_pitch * u64::from(image.height))
}

/// A bit for each argument that has marks. The last bit stands for all later ones too.
pub fn marked_arguments(arguments: &[Argument]) -> u64 {
    let has_marks = |it: &Argument| {
        matches!(
            it,
            Argument::Memory(_, Some(Region { marks: 1.., .. })) | Argument::Image(_, _, 1..)
        )
    };
    let marked = (0..).zip(arguments).filter(|(_, argument)| has_marks(argument));
    marked.fold(0, |bits, (index, _): (u32, _)| bits | 1 << index.min(63))
}
