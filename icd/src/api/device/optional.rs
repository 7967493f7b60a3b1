//! The queries about optional features. A device that lacks a core feature answers with zero, as
//! the specification's appendix H says. One that lacks an extension does not know its queries.

use std::ffi::CStr;

use ferrocl_abi::enqueue::limits;
use ferrocl_abi::features::Feature;
use ferrocl_abi::kernel::ImageKind;
use ferrocl_abi::launch::SUB_GROUP_SIZE;
use ferrocl_abi::limits::{GLOBAL_VARIABLE, SUB_GROUP_SIZES};
use ferrocl_abi::spirv;
use ferrocl_runtime::{Device, Sharing};

use super::query::FP_CONFIG;
use crate::api::pipe::MAX_PACKET_SIZE;
use crate::api::unified;
use crate::cl;
use crate::flags::QueueFlags;
use crate::info::{Fits, Info, info, unknown_query};
use crate::status::Result;

const IMAGES: &str = "__opencl_c_images";
const REQUIRED_SIZE: &str = "cl_intel_required_subgroup_size";
const PIPES: &str = "__opencl_c_pipes";
const ENQUEUE: &str = "__opencl_c_device_enqueue";

pub fn query(device: &Device, name: u32) -> Result<Info> {
    let profile = device.profile();
    let image_limit =
        |kind, axis: usize| given::<usize>(device, IMAGES, profile.image_limits(kind)[axis]);
    let spirv_versions = || spirv::MINOR_VERSIONS.filter(|_| spirv::is_supported(profile.features));
    let addresses = |names: Vec<&CStr>| {
        info::<[usize]>(names.iter().map(|name| name.as_ptr().expose_provenance()))
    };
    match name {
        // The directed roundings can be selected only in conversions.
        cl::DEVICE_DOUBLE_FP_CONFIG => given::<u64>(
            device,
            "cl_khr_fp64",
            FP_CONFIG | cl::FP_ROUND_TO_ZERO | cl::FP_ROUND_TO_INF,
        ),
        cl::DEVICE_HALF_FP_CONFIG => given::<u64>(device, "cl_khr_fp16", FP_CONFIG),
        cl::DEVICE_ATOMIC_MEMORY_CAPABILITIES => info::<u64>(atomic_capabilities(device)),
        cl::DEVICE_ATOMIC_FENCE_CAPABILITIES => info::<u64>(
            atomic_capabilities(device)
                | cl::DEVICE_ATOMIC_ORDER_ACQ_REL
                | cl::DEVICE_ATOMIC_SCOPE_WORK_ITEM,
        ),
        cl::DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => {
            info::<bool>(device.has("__opencl_c_generic_address_space"))
        }
        cl::DEVICE_MAX_GLOBAL_VARIABLE_SIZE | cl::DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            given::<usize>(device, "__opencl_c_program_scope_global_variables", GLOBAL_VARIABLE)
        }
        cl::DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            info::<bool>(device.has("__opencl_c_work_group_collective_functions"))
        }
        cl::DEVICE_MAX_NUM_SUB_GROUPS => {
            let usual = profile.sub_group_size.unwrap_or(SUB_GROUP_SIZE);
            let width = if device.has(REQUIRED_SIZE) { SUB_GROUP_SIZES[0] } else { usual }.into();
            given::<u32>(device, "__opencl_c_subgroups", profile.work_group_size.div_ceil(width))
        }
        cl::DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            info::<bool>(device.has("cl_khr_subgroups"))
        }
        cl::DEVICE_SVM_CAPABILITIES => info::<u64>(svm_capabilities(profile.svm)),

        cl::DEVICE_IL_VERSION => {
            let names = spirv_versions().map(|minor| format!("SPIR-V_1.{minor}"));
            info::<str>(names.collect::<Vec<_>>().join(" "))
        }
        cl::DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => {
            addresses(spirv::instruction_sets(profile.features))
        }
        cl::DEVICE_SPIRV_EXTENSIONS => addresses(spirv::extensions(profile.features)),
        cl::DEVICE_SPIRV_CAPABILITIES => info::<[u32]>(spirv::capabilities(profile.features)),
        cl::DEVICE_ILS_WITH_VERSION => {
            let named = |minor| Feature { name: "SPIR-V", version: (1, minor, 0) };
            info::<[Feature]>(spirv_versions().map(named))
        }

        cl::DEVICE_IMAGE_SUPPORT => info::<bool>(device.has(IMAGES)),
        cl::DEVICE_MAX_READ_IMAGE_ARGS => given::<u32>(device, IMAGES, profile.read_image_args),
        cl::DEVICE_MAX_WRITE_IMAGE_ARGS => given::<u32>(device, IMAGES, profile.write_image_args),
        cl::DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            given::<u32>(device, "__opencl_c_read_write_images", profile.write_image_args)
        }
        cl::DEVICE_MAX_SAMPLERS => given::<u32>(device, IMAGES, profile.samplers),
        cl::DEVICE_IMAGE2D_MAX_WIDTH => image_limit(ImageKind::D2, 0),
        cl::DEVICE_IMAGE2D_MAX_HEIGHT => image_limit(ImageKind::D2, 1),
        cl::DEVICE_IMAGE3D_MAX_WIDTH => image_limit(ImageKind::D3, 0),
        cl::DEVICE_IMAGE3D_MAX_HEIGHT => image_limit(ImageKind::D3, 1),
        cl::DEVICE_IMAGE3D_MAX_DEPTH => image_limit(ImageKind::D3, 2),
        cl::DEVICE_IMAGE_MAX_BUFFER_SIZE => image_limit(ImageKind::D1Buffer, 0),
        cl::DEVICE_IMAGE_MAX_ARRAY_SIZE => image_limit(ImageKind::D2Array, 2),
        cl::DEVICE_IMAGE_PITCH_ALIGNMENT | cl::DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            given::<u32>(device, "cl_khr_image2d_from_buffer", 1)
        }

        cl::DEVICE_PIPE_SUPPORT => info::<bool>(device.has(PIPES)),
        cl::DEVICE_MAX_PIPE_ARGS => given::<u32>(device, PIPES, 128),
        cl::DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => given::<u32>(device, PIPES, 1024),
        cl::DEVICE_PIPE_MAX_PACKET_SIZE => given::<u32>(device, PIPES, MAX_PACKET_SIZE),

        cl::DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            let capabilities = cl::DEVICE_QUEUE_SUPPORTED | cl::DEVICE_QUEUE_REPLACEABLE_DEFAULT;
            given::<u64>(device, ENQUEUE, capabilities)
        }
        cl::DEVICE_QUEUE_ON_DEVICE_PROPERTIES => {
            given::<QueueFlags>(device, ENQUEUE, QueueFlags::MODES)
        }
        cl::DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => {
            given::<u32>(device, ENQUEUE, limits::PREFERRED_QUEUE_SIZE)
        }
        cl::DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => given::<u32>(device, ENQUEUE, limits::QUEUE_SIZE),
        cl::DEVICE_MAX_ON_DEVICE_QUEUES => given::<u32>(device, ENQUEUE, limits::QUEUES),
        cl::DEVICE_MAX_ON_DEVICE_EVENTS => given::<u32>(device, ENQUEUE, limits::EVENTS),

        _ => match query_extension(device, name) {
            Some((extension, answer)) if device.has(extension) => answer,
            _ => unknown_query(name),
        },
    }
}

/// The extension that a query belongs to, and the answer.
fn query_extension(device: &Device, name: u32) -> Option<(&'static str, Result<Info>)> {
    const UUID: &str = "cl_khr_device_uuid";
    const DOT: &str = "cl_khr_integer_dot_product";
    const ATOMICS: &str = "cl_ext_float_atomics";
    const COMMANDS: &str = "cl_khr_command_buffer";
    Some(match name {
        cl::DEVICE_UUID => (UUID, info::<[u8]>(device_uuid(device))),
        cl::DRIVER_UUID => (UUID, info::<[u8]>(uuid(env!("CARGO_PKG_VERSION").as_bytes()))),
        cl::DEVICE_LUID_VALID => (UUID, info::<bool>(false)),
        cl::DEVICE_LUID => (UUID, info::<[u8]>([0u8; 8])),
        cl::DEVICE_NODE_MASK => (UUID, info::<u32>(0)),

        cl::DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => {
            let vectors = "__opencl_c_integer_dot_product_input_4x8bit";
            let vectors = flags(device, &[(vectors, cl::DEVICE_INTEGER_DOT_PRODUCT_INPUT_4X8BIT)]);
            (DOT, info::<u64>(cl::DEVICE_INTEGER_DOT_PRODUCT_INPUT_4X8BIT_PACKED | vectors))
        }
        cl::DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | cl::DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4X8BIT_PACKED => {
            (DOT, info::<[bool]>([false; 6]))
        }

        cl::DEVICE_SUB_GROUP_SIZES_INTEL => (REQUIRED_SIZE, info::<[usize]>(SUB_GROUP_SIZES)),

        cl::DEVICE_HOST_MEM_CAPABILITIES_INTEL
            ..=cl::DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            (unified::EXTENSION, info::<u64>(unified_capabilities(device.profile().svm, name)))
        }

        cl::DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => {
            ("cl_khr_kernel_clock", info::<u64>(clocks(device)))
        }

        cl::DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => {
            (ATOMICS, info::<u64>(float_atomics(device, 16)))
        }
        cl::DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => {
            (ATOMICS, info::<u64>(float_atomics(device, 32)))
        }
        cl::DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            (ATOMICS, info::<u64>(float_atomics(device, 64)))
        }

        cl::DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            (COMMANDS, info::<u64>(command_buffers(device)))
        }
        cl::DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
            (COMMANDS, info::<QueueFlags>(QueueFlags::MODES))
        }
        cl::DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => {
            (COMMANDS, info::<QueueFlags>(QueueFlags::empty()))
        }
        cl::DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => {
            ("cl_khr_command_buffer_mutable_dispatch", info::<u64>(MUTABLE_FIELDS))
        }
        _ => return None,
    })
}

/// What can be changed in a recorded launch.
pub const MUTABLE_FIELDS: u64 = cl::MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | cl::MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | cl::MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | cl::MUTABLE_DISPATCH_ARGUMENTS_KHR
    | cl::MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// A value if the device has a feature, and otherwise zero.
fn given<T>(device: &Device, feature: &str, value: impl Fits<T> + Default) -> Result<Info> {
    info(if device.has(feature) { value } else { Default::default() })
}

/// The flags of those features that the device has.
fn flags(device: &Device, table: &[(impl AsRef<str>, u64)]) -> u64 {
    let present = table.iter().filter(|(feature, _)| device.has(feature.as_ref()));
    present.fold(0, |flags, (_, flag)| flags | flag)
}

fn atomic_capabilities(device: &Device) -> u64 {
    let optional = [
        ("__opencl_c_atomic_order_acq_rel", cl::DEVICE_ATOMIC_ORDER_ACQ_REL),
        ("__opencl_c_atomic_order_seq_cst", cl::DEVICE_ATOMIC_ORDER_SEQ_CST),
        ("__opencl_c_atomic_scope_device", cl::DEVICE_ATOMIC_SCOPE_DEVICE),
        ("__opencl_c_atomic_scope_all_devices", cl::DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
    ];
    cl::DEVICE_ATOMIC_ORDER_RELAXED | cl::DEVICE_ATOMIC_SCOPE_WORK_GROUP | flags(device, &optional)
}

fn svm_capabilities(sharing: Sharing) -> u64 {
    let levels = [
        (Sharing::Coarse, cl::DEVICE_SVM_COARSE_GRAIN_BUFFER),
        (Sharing::Fine, cl::DEVICE_SVM_FINE_GRAIN_BUFFER | cl::DEVICE_SVM_ATOMICS),
        (Sharing::System, cl::DEVICE_SVM_FINE_GRAIN_SYSTEM),
    ];
    levels.into_iter().filter(|(level, _)| *level <= sharing).map(|(_, flags)| flags).sum()
}

/// The host and a device can use memory at once only if they can do so with shared virtual memory.
fn unified_capabilities(sharing: Sharing, name: u32) -> u64 {
    const ALONE: u64 =
        cl::UNIFIED_SHARED_MEMORY_ACCESS_INTEL | cl::UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    const AT_ONCE: u64 = cl::UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
        | cl::UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
    match name {
        cl::DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL if sharing < Sharing::System => 0,
        _ if sharing < Sharing::Fine => ALONE,
        _ => ALONE | AT_ONCE,
    }
}

fn clocks(device: &Device) -> u64 {
    let scopes = [
        ("device", cl::DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR),
        ("work_group", cl::DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR),
        ("sub_group", cl::DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR),
    ];
    flags(
        device,
        &scopes.map(|(name, flag)| (format!("__opencl_c_kernel_clock_scope_{name}"), flag)),
    )
}

fn float_atomics(device: &Device, bits: u32) -> u64 {
    let operations = [
        ("global_atomic_load_store", cl::DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT),
        ("global_atomic_add", cl::DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT),
        ("global_atomic_min_max", cl::DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT),
        ("local_atomic_load_store", cl::DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT),
        ("local_atomic_add", cl::DEVICE_LOCAL_FP_ATOMIC_ADD_EXT),
        ("local_atomic_min_max", cl::DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT),
    ];
    flags(device, &operations.map(|(name, flag)| (format!("__opencl_c_ext_fp{bits}_{name}"), flag)))
}

fn command_buffers(device: &Device) -> u64 {
    let optional = [
        (ENQUEUE, cl::COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR),
        (
            "cl_khr_command_buffer_mutable_dispatch",
            cl::COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR,
        ),
    ];
    cl::COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | flags(device, &optional)
}

/// It is the same in every process and version, and differs between the devices of a process.
fn device_uuid(device: &Device) -> [u8; 16] {
    uuid(device.place().map(|index| (index as u16).to_be_bytes()).as_flattened())
}

/// A UUID of version 8, whose layout is the maker's own: our name, then up to 7 bytes of `tail`.
fn uuid(tail: &[u8]) -> [u8; 16] {
    let mut bytes = *b"FerroC\x84L\x80\0\0\0\0\0\0\0";
    bytes[9..].iter_mut().zip(tail).for_each(|(byte, given)| *byte = *given);
    bytes
}
