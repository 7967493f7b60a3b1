//! `cl_khr_command_buffer_mutable_dispatch`: changing recorded launches.
//!
//! A dispatch's flags are its updatable fields.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use ferrocl_runtime::{
    Attributes, CommandBuffer, Dispatch, Kernel, Phase, Queue, Update, WorkSize,
};

use super::{MUTABLE_DISPATCH, check_bits, unknown_property};
use crate::api::device::MUTABLE_FIELDS;
use crate::api::launch::sizes;
use crate::api::{Query, kernel, svm};
use crate::args::{In, Properties, optional_list};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, info, unknown_query};
use crate::status::{About, Result, ensure, refusal, status};

/// `cl_mutable_dispatch_config_khr`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Config {
    command: Handle<Dispatch>,
    arg_count: u32,
    pointer_count: u32,
    exec_info_count: u32,
    dims: u32,
    args: *const Setting,
    pointers: *const Setting,
    exec_infos: *const Setting,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
}

/// `cl_mutable_dispatch_arg_khr`, and `cl_mutable_dispatch_exec_info_khr`
#[repr(C)]
struct Setting {
    key: u32,
    size: usize,
    value: *const u8,
}

pub(super) fn check_asserts(asserts: u64) -> Result {
    check_bits(asserts, cl::MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR, "an assertion")
}

/// Checks the properties of a launch that is being recorded.
pub(super) fn attributes(
    buffer: &CommandBuffer,
    properties: &Properties<u64>,
    size: &WorkSize,
    wants_handle: bool,
) -> Result<Attributes> {
    let is_supported = buffer.queue().device().has(MUTABLE_DISPATCH);
    let (inherited, _) = buffer.attributes().properties.as_chunks::<2>();
    let mut has_asserts = inherited.iter().any(|&[name, asserts]| {
        name == cl::COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR && asserts != 0
    });
    let mut flags = if is_supported { MUTABLE_FIELDS } else { 0 };
    let properties = properties.read(cl::INVALID_VALUE, |name, value| match name {
        cl::MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR if is_supported => {
            flags = value;
            check_bits(value, MUTABLE_FIELDS, "CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR")
        }
        cl::MUTABLE_DISPATCH_ASSERTS_KHR if is_supported => {
            has_asserts |= value != 0;
            check_asserts(value)
        }
        _ => Err(unknown_property(name)),
    })?;
    ensure!(
        is_supported || !wants_handle,
        cl::INVALID_VALUE,
        "`mutable_handle` needs {MUTABLE_DISPATCH}, which the device lacks"
    );
    ensure!(
        size.local.is_some() || !has_asserts,
        cl::INVALID_VALUE,
        "`local_work_size` is NULL, but the number of work-groups is asserted"
    );
    Ok(Attributes { flags, properties, only: None })
}

/// Whether an update could give a launch the arguments that it lacks.
pub(super) fn can_set_args(buffer: &CommandBuffer, launch: &Attributes) -> bool {
    is_mutable(buffer) && launch.flags & cl::MUTABLE_DISPATCH_ARGUMENTS_KHR != 0
}

fn is_mutable(buffer: &CommandBuffer) -> bool {
    buffer.attributes().flags & cl::COMMAND_BUFFER_MUTABLE_KHR != 0
}

pub unsafe extern "system" fn update(
    buffer: Handle<CommandBuffer>,
    count: u32,
    types: *const u32,
    configs: *const In<Config>,
) -> i32 {
    status(|| {
        let buffer = buffer.get().about("command_buffer")?;
        let is_finalized = buffer.phase() != Phase::Recording;
        ensure!(is_finalized, cl::INVALID_OPERATION, "`command_buffer` is not finalized");
        ensure!(is_mutable(&buffer), cl::INVALID_OPERATION, "`command_buffer` is not mutable");
        // SAFETY: the lists are as specified.
        let (types, configs) =
            unsafe { (optional_list(count, types), optional_list(count, configs)) };
        let mut updates = BTreeMap::new();
        for (&kind, config) in types.about("config_types")?.iter().zip(configs.about("configs")?) {
            let is_known = kind == cl::STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
            ensure!(is_known, cl::INVALID_VALUE, "`config_types` has the unknown type {kind:#x}");
            let config = config.required().about("configs")?;
            let dispatch = config.command.get().about("command")?;
            ensure!(
                dispatch.buffer().is_some_and(|own| Arc::ptr_eq(&own, &buffer)),
                cl::INVALID_MUTABLE_COMMAND_KHR,
                "`command` is not of `command_buffer`"
            );
            let update = match updates.entry(dispatch.position()) {
                Entry::Occupied(earlier) => earlier.into_mut(),
                Entry::Vacant(place) => place.insert(dispatch.current()?),
            };
            // SAFETY: the lists in it are as specified.
            unsafe { config.apply_to(update) }?;
        }
        Ok(buffer.update(updates.into_values().collect())?)
    })
}

impl Config {
    /// # Safety
    /// Each pointer is NULL or points to as much as the specification says.
    unsafe fn apply_to(&self, update: &mut Update) -> Result {
        let Update { dispatch, kernel, size } = update;
        self.check_fields(dispatch.attributes.flags)?;
        ensure!(
            self.dims == 0 || self.dims == size.dims,
            cl::INVALID_OPERATION,
            "`work_dim` is {}, and the command was recorded with {}",
            self.dims,
            size.dims
        );
        let was_uniform = is_uniform(size);
        // SAFETY: as the caller promises.
        unsafe {
            for arg in optional_list(self.arg_count, self.args).about("arg_list")? {
                kernel::set_value(kernel, arg.key, arg.size, arg.value)?;
            }
            for arg in optional_list(self.pointer_count, self.pointers).about("arg_svm_list")? {
                svm::set_pointer(kernel, arg.key, arg.value)?;
            }
            let exec_infos = optional_list(self.exec_info_count, self.exec_infos);
            for info in exec_infos.about("exec_info_list")? {
                svm::set_exec_info(kernel, info.key, info.size, info.value)?;
            }
            size.offset = sizes(size.dims, self.offset, 0).unwrap_or(size.offset);
            size.global = sizes(size.dims, self.global, 1).unwrap_or(size.global);
            size.local = sizes(size.dims, self.local, 1).or(size.local);
        }
        kernel.check_size(buffer_of(dispatch)?.queue().device(), size)?;
        ensure!(
            is_uniform(size) == was_uniform,
            cl::INVALID_OPERATION,
            "the new sizes change whether all work-groups are of one size"
        );
        Ok(())
    }

    fn check_fields(&self, updatable: u64) -> Result {
        let changes = [
            (!self.offset.is_null(), cl::MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global_work_offset"),
            (!self.global.is_null(), cl::MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global_work_size"),
            (!self.local.is_null(), cl::MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local_work_size"),
            (self.arg_count > 0, cl::MUTABLE_DISPATCH_ARGUMENTS_KHR, "arg_list"),
            (self.pointer_count > 0, cl::MUTABLE_DISPATCH_ARGUMENTS_KHR, "arg_svm_list"),
            (self.exec_info_count > 0, cl::MUTABLE_DISPATCH_EXEC_INFO_KHR, "exec_info_list"),
        ];
        for (is_given, field, name) in changes {
            ensure!(
                !is_given || updatable & field != 0,
                cl::INVALID_OPERATION,
                "`{name}` is not among the command's updatable fields"
            );
        }
        Ok(())
    }
}

fn is_uniform(size: &WorkSize) -> bool {
    let divides = |(global, local): (u64, u64)| global.is_multiple_of(local);
    size.local.is_none_or(|local| size.global.into_iter().zip(local).all(divides))
}

fn buffer_of(dispatch: &Dispatch) -> Result<Arc<CommandBuffer>> {
    let gone = || refusal!(cl::INVALID_MUTABLE_COMMAND_KHR, "its command buffer is released");
    dispatch.buffer().ok_or_else(gone)
}

impl Query for Dispatch {
    fn query(&self, _: Handle<Dispatch>, name: u32) -> Result<Info> {
        let (buffer, size) = (buffer_of(self)?, self.size()?);
        let used = |sizes: [u64; 3]| info::<[usize]>(&sizes[..size.dims as usize]);
        match name {
            cl::MUTABLE_COMMAND_COMMAND_QUEUE_KHR => info::<Handle<Queue>>(buffer.queue()),
            cl::MUTABLE_COMMAND_COMMAND_BUFFER_KHR => info::<Handle<CommandBuffer>>(&buffer),
            cl::MUTABLE_COMMAND_COMMAND_TYPE_KHR => info::<u32>(cl::COMMAND_NDRANGE_KERNEL),
            cl::MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => info::<[u64]>(&self.attributes.properties),
            cl::MUTABLE_DISPATCH_KERNEL_KHR => info::<Handle<Kernel>>(&self.kernel),
            cl::MUTABLE_DISPATCH_DIMENSIONS_KHR => info::<u32>(size.dims),
            cl::MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => used(size.offset),
            cl::MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => used(size.global),
            cl::MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => used(size.local.unwrap_or_default()),
            _ => unknown_query(name),
        }
    }
}
