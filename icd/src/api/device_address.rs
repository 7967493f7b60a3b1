//! `cl_ext_buffer_device_address`

use ferrocl_abi::kernel::ArgKind;
use ferrocl_runtime::{Context, Kernel, Memory, Sharing};

use super::svm;
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, info};
use crate::status::{Result, ensure, status};

const EXTENSION: &str = "cl_ext_buffer_device_address";

pub fn check_support(context: &Context) -> Result {
    let is_there = context.any_has(EXTENSION);
    ensure!(is_there, cl::INVALID_OPERATION, "no device of the context has {EXTENSION}");
    Ok(())
}

/// The answer to `CL_MEM_DEVICE_ADDRESS_EXT`. All devices see a buffer at the same place.
pub fn query(memory: &Memory) -> Result<Info> {
    ensure!(
        memory.is_buffer() && memory.has_public_address(),
        cl::INVALID_OPERATION,
        "the buffer was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
    );
    info::<[u64]>(vec![memory.address(); memory.context().devices().len()])
}

pub extern "system" fn set_kernel_arg(kernel: Handle<Kernel>, index: u32, address: u64) -> i32 {
    status(|| {
        let kernel = kernel.get()?;
        check_support(kernel.context())?;
        ensure!(
            kernel.argument(index as usize)?.kind == ArgKind::Global,
            cl::INVALID_ARG_INDEX,
            "argument {index} is not a pointer to global memory"
        );
        svm::set_any_pointer(&kernel, index, address as usize, Sharing::None)
    })
}
