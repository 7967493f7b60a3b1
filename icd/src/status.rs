//! Error codes, and the fence that turns a result or a panic into one.

use std::any::type_name_of_val;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use ferrocl_runtime::{Driver, Error, are_reasons_wanted};
pub use ferrocl_runtime::{ensure, refusal};

use crate::args::Out;
use crate::handle::{Handle, Object};
pub use crate::reason::About;
use crate::{cl, misuse};

/// One of OpenCL's error codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(pub i32);

pub type Result<T = ()> = std::result::Result<T, Code>;

/// The body of an entry point that returns a status.
pub fn status(body: impl FnOnce() -> Result) -> i32 {
    code_of(&fence(type_name_of_val(&body), body))
}

/// The body of an entry point that returns a value, and its status through a pointer.
pub fn produce<T: Default>(status: Out<i32>, body: impl FnOnce() -> Result<T>) -> T {
    deliver(status, fence(type_name_of_val(&body), body))
}

/// The body of an entry point that makes an object.
pub fn create<T: Object>(status: Out<i32>, body: impl FnOnce() -> Result<Arc<T>>) -> Handle<T> {
    deliver(status, fence(type_name_of_val(&body), || body().map(Handle::new)))
}

fn deliver<T: Default>(status: Out<i32>, result: Result<T>) -> T {
    status.put(code_of(&result));
    result.unwrap_or_default()
}

pub fn code_of<T>(result: &Result<T>) -> i32 {
    result.as_ref().map_or_else(|code| code.0, |_| 0)
}

/// Runs an entry point's body. `origin` is the type name of a closure that is written in the entry
/// point, by which a report finds the function's name at no cost to other calls.
pub fn fence<T>(origin: &str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    let _call = Driver::enter();
    let result = panic::catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|_| Err(refusal!(cl::OUT_OF_HOST_MEMORY, "internal error in the driver")));
    if are_reasons_wanted() {
        let code = Code(code_of(&result));
        _ = panic::catch_unwind(|| misuse::end_call(origin, code));
    }
    result
}

/// Stops panics from printing. The hook belongs to this library's own copy of the standard
/// library, so a host that is written in Rust keeps its own.
pub fn silence_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| panic::set_hook(Box::new(|_| {})));
}

impl From<Error> for Code {
    fn from(error: Error) -> Code {
        let code = match error {
            Error::InvalidValue => cl::INVALID_VALUE,
            Error::InvalidOperation => cl::INVALID_OPERATION,
            Error::InvalidDevice => cl::INVALID_DEVICE,
            Error::InvalidContext => cl::INVALID_CONTEXT,
            Error::InvalidPartitionCount => cl::INVALID_DEVICE_PARTITION_COUNT,
            Error::PartitionFailed => cl::DEVICE_PARTITION_FAILED,
            Error::InvalidMemory => cl::INVALID_MEM_OBJECT,
            Error::InvalidBufferSize => cl::INVALID_BUFFER_SIZE,
            Error::MisalignedSubBuffer => cl::MISALIGNED_SUB_BUFFER_OFFSET,
            Error::InvalidImageSize => cl::INVALID_IMAGE_SIZE,
            Error::UnsupportedFormat => cl::IMAGE_FORMAT_NOT_SUPPORTED,
            Error::InvalidImagePitch => cl::INVALID_IMAGE_DESCRIPTOR,
            Error::CopyOverlap => cl::MEM_COPY_OVERLAP,
            Error::AllocationFailed => cl::MEM_OBJECT_ALLOCATION_FAILURE,
            Error::InvalidOptions => cl::INVALID_BUILD_OPTIONS,
            Error::BuildFailed => cl::BUILD_PROGRAM_FAILURE,
            Error::NoExecutable => cl::INVALID_PROGRAM_EXECUTABLE,
            Error::InvalidKernelName => cl::INVALID_KERNEL_NAME,
            Error::InvalidKernelDefinition => cl::INVALID_KERNEL_DEFINITION,
            Error::InvalidArgIndex => cl::INVALID_ARG_INDEX,
            Error::InvalidArgSize => cl::INVALID_ARG_SIZE,
            Error::InvalidArgValue => cl::INVALID_ARG_VALUE,
            Error::UnsetArgs => cl::INVALID_KERNEL_ARGS,
            Error::InvalidGlobalSize => cl::INVALID_GLOBAL_WORK_SIZE,
            Error::InvalidGlobalOffset => cl::INVALID_GLOBAL_OFFSET,
            Error::InvalidGroupSize => cl::INVALID_WORK_GROUP_SIZE,
            Error::InvalidItemSize => cl::INVALID_WORK_ITEM_SIZE,
            Error::OutOfResources => cl::OUT_OF_RESOURCES,
        };
        code.for_error(error)
    }
}
