//! The shapes of images.

use ferrocl_abi::kernel::ImageKind;

use super::{Format, Pitches};

/// The shape of an image. Whatever its kind it has three dimensions, and the layers of an array,
/// even of a 1D array, are the third.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// Which of OpenCL C's image types it is.
    pub kind: ImageKind,
    /// What a pixel holds.
    pub format: Format,
    /// Pixels in a row, rows in a slice, and slices or layers.
    pub extent: [usize; 3],
    /// How its rows and slices lie. A copy of the host's memory keeps its pitches.
    pub pitches: Pitches,
}

impl Image {
    /// The largest extent of each kind of image.
    pub const fn limits(kind: ImageKind) -> [usize; 3] {
        const SIDE: usize = 1 << 14;
        const LAYERS: usize = 2048;
        match kind {
            ImageKind::D1 => [SIDE, 1, 1],
            ImageKind::D1Buffer => [1 << 26, 1, 1],
            ImageKind::D1Array => [SIDE, 1, LAYERS],
            ImageKind::D2 => [SIDE, SIDE, 1],
            ImageKind::D2Array => [SIDE, SIDE, LAYERS],
            ImageKind::D3 => [2048; 3],
        }
    }
}
