//! A kernel's signature, as the front end finds it and the API reports it.

use serde::{Deserialize, Serialize};

/// What a program says about one of its kernels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// The arguments, in order.
    pub args: Vec<ArgInfo>,
    /// The `reqd_work_group_size` attribute.
    pub required_size: Option<[u64; 3]>,
    /// The kernel's attributes as `CL_KERNEL_ATTRIBUTES` spells them.
    pub attributes: String,
    /// Whether the local size must divide the global size (OpenCL C 1.x, or by build option).
    pub uniform_groups: bool,
    /// Whether it runs a block for other kernels, and the host is not to see it.
    pub hidden: bool,
    /// The size of its sub-groups, if it names one: 4, 8, 16 or 32.
    pub sub_group_size: Option<u16>,
    /// The sub-groups that each work-group must have, if it names a number.
    pub sub_group_count: Option<u32>,
}

/// One kernel argument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArgInfo {
    /// The name in the source.
    pub name: String,
    /// The type as `CL_KERNEL_ARG_TYPE_NAME` spells it.
    pub type_name: String,
    /// What the host must pass.
    pub kind: ArgKind,
    /// Whether it points to `const` or to constant memory.
    pub is_const: bool,
    /// Whether it points to `volatile`.
    pub is_volatile: bool,
    /// Whether it is a `restrict` pointer.
    pub is_restrict: bool,
    /// Whether it is an image of depths.
    pub is_depth: bool,
}

/// What the host passes for an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgKind {
    /// A scalar or vector of this many bytes. The IR parameter is the value.
    Value(u64),
    /// A struct or union of this many bytes. The IR parameter points to it in constant memory.
    Aggregate(u64),
    /// A buffer, seen as global memory.
    Global,
    /// A buffer, seen as constant memory.
    Constant,
    /// A size of local memory.
    Local,
    /// An image.
    Image(ImageKind, Access),
    /// A sampler. The IR parameter is the `i32` that [`crate::image::sampler`] describes.
    Sampler,
    /// A pipe. The IR parameter points to it in global memory.
    Pipe(Access),
    /// A queue on the device. The IR parameter is an `i64` that only the driver understands.
    Queue,
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageKind {
    /// `image1d_t`
    D1,
    /// `image1d_buffer_t`
    D1Buffer,
    /// `image1d_array_t`
    D1Array,
    /// `image2d_t`
    D2,
    /// `image2d_array_t`
    D2Array,
    /// `image3d_t`
    D3,
}

/// The access qualifier of an image or a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Access {
    /// `read_only`
    Read,
    /// `write_only`
    Write,
    /// `read_write`
    ReadWrite,
}
