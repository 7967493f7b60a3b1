//! Images and samplers as kernels see them.

/// An image argument. Kernels read its fields through the IR's `ImageField`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Image {
    /// The address of the first pixel.
    pub data: u64,
    /// Bytes from one row to the next.
    pub row_pitch: u64,
    /// Bytes from one slice of a 3D image, or one layer of an array (1D too), to the next.
    pub slice_pitch: u64,
    /// Pixels in a row.
    pub width: u32,
    /// Rows in a slice; 1 for 1D images and their arrays.
    pub height: u32,
    /// Slices of a 3D image or layers of an array, else 1.
    pub depth: u32,
    /// The `CL_R`, `CL_RGBA`, ... code, which OpenCL C's `CLK_` constants share.
    pub channel_order: u32,
    /// The `CL_UNORM_INT8`, ... code, which OpenCL C's `CLK_` constants share.
    pub channel_type: u32,
}

/// A sampler is the bitwise or of these, which are also the values of OpenCL C's `CLK_` constants.
pub mod sampler {
    /// Coordinates run from 0 to 1.
    pub const NORMALIZED_COORDS: u32 = 1;
    /// Coordinates are known to be inside the image.
    pub const ADDRESS_NONE: u32 = 0;
    /// Outside the image is the nearest edge pixel.
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
    /// Outside the image is the border colour.
    pub const ADDRESS_CLAMP: u32 = 4;
    /// The image tiles the plane.
    pub const ADDRESS_REPEAT: u32 = 6;
    /// The image tiles the plane, every other tile mirrored.
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 8;
    /// The nearest pixel.
    pub const FILTER_NEAREST: u32 = 0x10;
    /// A weighted mean of the neighbouring pixels.
    pub const FILTER_LINEAR: u32 = 0x20;
}
