//! Why a call is refused.

/// The result of a call that can be refused.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call is refused. Each has its own error code in the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A size, offset or pitch does not suit the object.
    #[error("a value is out of range")]
    InvalidValue,
    /// The object's state forbids the call.
    #[error("the object is in the wrong state")]
    InvalidOperation,
    /// A device is not one of the context's or the program's.
    #[error("the device does not belong here")]
    InvalidDevice,
    /// Objects of different contexts were mixed.
    #[error("the objects belong to different contexts")]
    InvalidContext,
    /// A partition asks for more compute units than there are.
    #[error("the device has too few compute units")]
    InvalidPartitionCount,
    /// A partition would not divide the device.
    #[error("the device cannot be divided in this way")]
    PartitionFailed,
    /// A memory object is of the wrong kind, or is gone.
    #[error("not a suitable memory object")]
    InvalidMemory,
    /// A buffer is empty or larger than the device allows.
    #[error("the buffer's size is out of range")]
    InvalidBufferSize,
    /// A sub-buffer's origin is not aligned.
    #[error("the sub-buffer is not aligned")]
    MisalignedSubBuffer,
    /// An image is empty, or larger than the device or its buffer allows.
    #[error("the image's size is out of range")]
    InvalidImageSize,
    /// An image's format is not one of the device's.
    #[error("the device does not have the image's format")]
    UnsupportedFormat,
    /// An image's pitches do not suit its size.
    #[error("the image's pitches are wrong")]
    InvalidImagePitch,
    /// The source and the target of a copy share bytes.
    #[error("the regions overlap")]
    CopyOverlap,
    /// The system has no memory for a buffer or image.
    #[error("out of memory")]
    AllocationFailed,
    /// The options of a build are wrong.
    #[error("the options are wrong")]
    InvalidOptions,
    /// The build failed, and the log says why.
    #[error("the build failed")]
    BuildFailed,
    /// The program has not been built for the device.
    #[error("the program is not built")]
    NoExecutable,
    /// The program has no kernel of this name.
    #[error("no such kernel")]
    InvalidKernelName,
    /// A kernel's arguments differ between devices.
    #[error("the kernel differs between devices")]
    InvalidKernelDefinition,
    /// The kernel has no argument at this index.
    #[error("no such argument")]
    InvalidArgIndex,
    /// An argument's size is wrong.
    #[error("the argument's size is wrong")]
    InvalidArgSize,
    /// An argument is of the wrong kind.
    #[error("the argument's value is wrong")]
    InvalidArgValue,
    /// An argument has not been set.
    #[error("an argument is not set")]
    UnsetArgs,
    /// The number of work-items overflows.
    #[error("the global size is too large")]
    InvalidGlobalSize,
    /// The last global id overflows.
    #[error("the global offset is too large")]
    InvalidGlobalOffset,
    /// The local size suits neither the kernel nor the global size.
    #[error("the local size is wrong")]
    InvalidGroupSize,
    /// One dimension of the local size is too large.
    #[error("a dimension of the local size is too large")]
    InvalidItemSize,
    /// The launch needs more than the device has. The context's callback is told what.
    #[error("out of resources")]
    OutOfResources,
}
