//! Kernel objects and their arguments.

use std::ffi::c_char;

use ferrocl_abi::kernel::{Access, ArgInfo, ArgKind};
use ferrocl_runtime::{ArgValue, Context, Device, Kernel, Memory, Program, Sampler};

use super::Query;
use crate::args::{Out, bytes, present, put_list, string};
use crate::cl;
use crate::handle::{Handle, Object};
use crate::info::{Info, answer, info, unknown_query};
use crate::status::{self, Code, Result, ensure, refusal, status};

pub unsafe extern "system" fn create(
    program: Handle<Program>,
    name: *const c_char,
    status: Out<i32>,
) -> Handle<Kernel> {
    // SAFETY: the name is as specified.
    let name = unsafe { string(name) };
    status::create(status, || Ok(Kernel::new(program.get()?, &present(name, "kernel_name")?)?))
}

pub unsafe extern "system" fn create_all(
    program: Handle<Program>,
    capacity: u32,
    kernels: *mut Handle<Kernel>,
    count: Out<u32>,
) -> i32 {
    status(|| {
        let program = program.get()?;
        let names = program.common_kernel_names()?;
        if !kernels.is_null() {
            ensure!(
                names.len() <= capacity as usize,
                cl::INVALID_VALUE,
                "`num_kernels` is {capacity}, and the program has {}",
                names.len()
            );
            let made = names.iter().map(|name| Ok(Kernel::new(program.clone(), name)?));
            let made = made.collect::<Result<Vec<_>>>()?;
            // SAFETY: the list's room is as specified.
            unsafe { put_list(kernels, capacity, made.into_iter().map(Handle::new)) };
        }
        count.put(names.len() as u32);
        Ok(())
    })
}

pub extern "system" fn clone(kernel: Handle<Kernel>, status: Out<i32>) -> Handle<Kernel> {
    status::create(status, || Ok(kernel.get()?.duplicate()?))
}

pub unsafe extern "system" fn set_arg(
    kernel: Handle<Kernel>,
    index: u32,
    size: usize,
    value: *const u8,
) -> i32 {
    // SAFETY: the value is as specified.
    status(|| unsafe { set_value(&*kernel.get()?, index, size, value) })
}

/// The work of `clSetKernelArg`.
///
/// # Safety
/// `value` is NULL or points to `size` bytes.
pub unsafe fn set_value(kernel: &Kernel, index: u32, size: usize, value: *const u8) -> Result {
    let kind = kernel.argument(index as usize)?.kind;
    // SAFETY: the contract is the same.
    let result = unsafe { set_of_kind(kernel, index as usize, kind, size, value) };
    result.map_err(|code| about_argument(code, kernel, index))
}

/// # Safety
/// As for [`set_value`].
unsafe fn set_of_kind(
    kernel: &Kernel,
    index: usize,
    kind: ArgKind,
    size: usize,
    value: *const u8,
) -> Result {
    let set = |value: ArgValue<'_>| Ok(kernel.set_arg(index, value)?);
    let expected = match kind {
        ArgKind::Value(size) | ArgKind::Aggregate(size) => size as usize,
        ArgKind::Local => {
            ensure!(value.is_null(), cl::INVALID_ARG_VALUE, "`arg_value` is not NULL");
            return set(ArgValue::Local(size));
        }
        _ => size_of::<Handle<Memory>>(),
    };
    ensure!(size == expected, cl::INVALID_ARG_SIZE, "`arg_size` is {size}, and must be {expected}");
    // SAFETY: as the caller promises.
    let value = unsafe { bytes(value, size) };
    let address = value.and_then(|bytes| bytes.try_into().ok()).map_or(0, usize::from_ne_bytes);
    match kind {
        ArgKind::Global | ArgKind::Constant if address == 0 => set(ArgValue::Memory(None)),
        ArgKind::Global | ArgKind::Constant | ArgKind::Image(..) | ArgKind::Pipe(_) => {
            let memory = Handle::<Memory>::from_address(address).get()?;
            check_context::<Memory>(kernel, memory.context())?;
            set(ArgValue::Memory(Some(&memory)))
        }
        ArgKind::Queue => {
            set(ArgValue::Bytes(&super::queue::argument(kernel, address)?.to_ne_bytes()))
        }
        ArgKind::Sampler => {
            let sampler = Handle::<Sampler>::from_address(address).get()?;
            check_context::<Sampler>(kernel, &sampler.context)?;
            set(ArgValue::Sampler(&sampler))
        }
        _ => {
            let value = value.ok_or_else(|| refusal!(cl::INVALID_ARG_VALUE, "`arg_value` is NULL"));
            set(ArgValue::Bytes(value?))
        }
    }
}

/// `clSetKernelArg` has no code for a wrong context, so another's object counts as none.
fn check_context<T: Object>(kernel: &Kernel, context: &Context) -> Result {
    kernel.context().check_same(context).map_err(|error| T::INVALID.for_error(error))
}

/// Names the kernel's argument in the reason for a code.
#[cold]
pub fn about_argument(code: Code, kernel: &Kernel, index: u32) -> Code {
    let Some((arg, reason)) = kernel.signature().args.get(index as usize).zip(code.take_reason())
    else {
        return code;
    };
    let (name, type_name, kernel) = (&arg.name, &arg.type_name, kernel.name());
    refusal!(code, "argument {index} (`{type_name} {name}`) of kernel `{kernel}`: {reason}")
}

impl Query for Kernel {
    fn query(&self, handle: Handle<Kernel>, name: u32) -> Result<Info> {
        match name {
            cl::KERNEL_FUNCTION_NAME => info::<str>(self.name()),
            cl::KERNEL_NUM_ARGS => info::<u32>(self.signature().args.len()),
            cl::KERNEL_REFERENCE_COUNT => info::<u32>(handle.references()?),
            cl::KERNEL_CONTEXT => info::<Handle<Context>>(self.context()),
            cl::KERNEL_PROGRAM => info::<Handle<Program>>(self.program()),
            cl::KERNEL_ATTRIBUTES => info::<str>(self.attributes()),
            _ => unknown_query(name),
        }
    }
}

pub unsafe extern "system" fn get_arg_info(
    kernel: Handle<Kernel>,
    index: u32,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    let query = || {
        let kernel = kernel.get()?;
        let arg = kernel.argument(index as usize)?;
        if !kernel.program().has_arg_info() {
            return Err(cl::KERNEL_ARG_INFO_NOT_AVAILABLE);
        }
        query_argument(arg, name)
    };
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &query) }
}

fn query_argument(arg: &ArgInfo, name: u32) -> Result<Info> {
    let flag = |is_set, flag| if is_set { flag } else { 0 };
    match name {
        cl::KERNEL_ARG_ADDRESS_QUALIFIER => info::<u32>(match arg.kind {
            ArgKind::Global | ArgKind::Image(..) | ArgKind::Pipe(_) => {
                cl::KERNEL_ARG_ADDRESS_GLOBAL
            }
            ArgKind::Constant => cl::KERNEL_ARG_ADDRESS_CONSTANT,
            ArgKind::Local => cl::KERNEL_ARG_ADDRESS_LOCAL,
            ArgKind::Value(_) | ArgKind::Aggregate(_) | ArgKind::Sampler | ArgKind::Queue => {
                cl::KERNEL_ARG_ADDRESS_PRIVATE
            }
        }),
        cl::KERNEL_ARG_ACCESS_QUALIFIER => info::<u32>(match arg.kind {
            ArgKind::Image(_, access) | ArgKind::Pipe(access) => match access {
                Access::Read => cl::KERNEL_ARG_ACCESS_READ_ONLY,
                Access::Write => cl::KERNEL_ARG_ACCESS_WRITE_ONLY,
                Access::ReadWrite => cl::KERNEL_ARG_ACCESS_READ_WRITE,
            },
            _ => cl::KERNEL_ARG_ACCESS_NONE,
        }),
        cl::KERNEL_ARG_TYPE_QUALIFIER => info::<u64>(
            flag(arg.is_const, cl::KERNEL_ARG_TYPE_CONST)
                | flag(arg.is_restrict, cl::KERNEL_ARG_TYPE_RESTRICT)
                | flag(arg.is_volatile, cl::KERNEL_ARG_TYPE_VOLATILE)
                | flag(matches!(arg.kind, ArgKind::Pipe(_)), cl::KERNEL_ARG_TYPE_PIPE),
        ),
        cl::KERNEL_ARG_TYPE_NAME => info::<str>(&arg.type_name),
        cl::KERNEL_ARG_NAME => info::<str>(&arg.name),
        _ => unknown_query(name),
    }
}

pub unsafe extern "system" fn get_work_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &|| query_work_group(&*kernel.get()?, device, name)) }
}

fn query_work_group(kernel: &Kernel, device: Handle<Device>, name: u32) -> Result<Info> {
    let device = match kernel.program().devices() {
        [only] if device.is_null() => only.clone(),
        _ => device.get()?,
    };
    let code = kernel
        .code(&device)
        .map_err(|_| refusal!(cl::INVALID_DEVICE, "the kernel is not built for `device`"))?;
    match name {
        cl::KERNEL_WORK_GROUP_SIZE => info::<usize>(device.profile().group_limit(code)),
        cl::KERNEL_COMPILE_WORK_GROUP_SIZE => {
            info::<[usize]>(code.signature().required_size.unwrap_or_default())
        }
        cl::KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            info::<usize>(device.profile().preferred_multiple(code))
        }
        cl::KERNEL_LOCAL_MEM_SIZE => info::<u64>(kernel.local_memory(&device)?),
        cl::KERNEL_PRIVATE_MEM_SIZE => info::<u64>(code.private_memory()),
        // Registers are allocated at a launch, and 0 would promise that they suffice.
        cl::KERNEL_SPILL_MEM_SIZE_INTEL if device.has("cl_intel_required_subgroup_size") => {
            info::<u64>(code.private_memory().max(1))
        }
        _ => unknown_query(name),
    }
}
