//! Devices and sub-devices.

use ferrocl_abi::features::{self, EXTENSIONS, Feature, LANGUAGE_FEATURES};
use ferrocl_abi::kernel::ImageKind;
use ferrocl_abi::limits::{ALIGNMENT, LOCAL_MEMORY, PRINTF_BUFFER, WORK_GROUP_SIZE};
use ferrocl_runtime::{Device, Image, Partition, Platform, Processor, now};

use super::{Query, platform};
use crate::args::{Out, put_list};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, info, pack_version};
use crate::status::{Result, require, status};

pub const QUEUE_PROPERTIES: u64 =
    cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl::QUEUE_PROFILING_ENABLE;

const FP_CONFIG: u64 = cl::FP_DENORM | cl::FP_INF_NAN | cl::FP_ROUND_TO_NEAREST | cl::FP_FMA;

const ATOMIC_CAPABILITIES: u64 = cl::DEVICE_ATOMIC_ORDER_RELAXED
    | cl::DEVICE_ATOMIC_ORDER_ACQ_REL
    | cl::DEVICE_ATOMIC_ORDER_SEQ_CST
    | cl::DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | cl::DEVICE_ATOMIC_SCOPE_DEVICE
    | cl::DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

const LANGUAGE_VERSIONS: [(u32, u32, u32); 4] = [(1, 0, 0), (1, 1, 0), (1, 2, 0), (3, 0, 0)];

pub unsafe extern "system" fn get_ids(
    platform: Handle<Platform>,
    types: u64,
    capacity: u32,
    devices: *mut Handle<Device>,
    count: Out<u32>,
) -> i32 {
    status(|| {
        platform::check(platform)?;
        let found = is_among(types)?;
        platform::check_listing(capacity, devices.is_null(), &count)?;
        count.put(found.into());
        require(found, cl::DEVICE_NOT_FOUND)?;
        // SAFETY: the list's room is as specified.
        unsafe { put_list(devices, capacity, [Handle::lend(Platform::get().device())]) };
        Ok(())
    })
}

/// Whether our device is of one of these types.
pub fn is_among(types: u64) -> Result<bool> {
    let ours = cl::DEVICE_TYPE_DEFAULT | cl::DEVICE_TYPE_CPU;
    let known = ours | cl::DEVICE_TYPE_GPU | cl::DEVICE_TYPE_ACCELERATOR | cl::DEVICE_TYPE_CUSTOM;
    // Some bindings spell "all" as a 32-bit -1, which then gets its sign extended.
    let is_all = types == cl::DEVICE_TYPE_ALL || types == u64::MAX;
    require(is_all || types != 0 && types & !known == 0, cl::INVALID_DEVICE_TYPE)?;
    Ok(types & ours != 0)
}

impl Query for Device {
    fn query(&self, handle: Handle<Device>, name: u32) -> Result<Info> {
        let image_limit = |kind, axis: usize| info(Image::limits(kind)[axis]);
        let is_divisible = || self.compute_units() > 1;
        match name {
            // Identity.
            cl::DEVICE_TYPE => info(cl::DEVICE_TYPE_CPU),
            cl::DEVICE_PLATFORM => info(Platform::get()),
            cl::DEVICE_NAME => info(format!("{} ({})", platform::NAME, Processor::get().name)),
            cl::DEVICE_VENDOR => info(platform::VENDOR),
            // Programs choose code paths by the CPU maker's id, and we have none of our own.
            cl::DEVICE_VENDOR_ID => info(0u32),
            cl::DEVICE_PROFILE => info(platform::PROFILE),
            cl::DEVICE_VERSION => info(platform::VERSION),
            cl::DEVICE_NUMERIC_VERSION => info(pack_version(platform::NUMERIC_VERSION)),
            cl::DRIVER_VERSION => info(env!("CARGO_PKG_VERSION")),
            cl::DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => info("v0000-01-01-00"),
            cl::DEVICE_EXTENSIONS => info(platform::extension_names()),
            cl::DEVICE_EXTENSIONS_WITH_VERSION => info(EXTENSIONS),
            cl::DEVICE_REFERENCE_COUNT => info(handle.references()?),
            cl::DEVICE_AVAILABLE | cl::DEVICE_COMPILER_AVAILABLE | cl::DEVICE_LINKER_AVAILABLE => {
                info(true)
            }

            // The language. The string names the last version that has no optional parts.
            cl::DEVICE_OPENCL_C_VERSION => info("OpenCL C 1.2 FerroCL"),
            cl::DEVICE_OPENCL_C_ALL_VERSIONS => {
                info(LANGUAGE_VERSIONS.map(|version| Feature { name: "OpenCL C", version }))
            }
            cl::DEVICE_OPENCL_C_FEATURES => info(LANGUAGE_FEATURES),
            cl::DEVICE_SINGLE_FP_CONFIG => info(FP_CONFIG | cl::FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
            // `cl_khr_fp64` demands the directed roundings, which only conversions can select.
            cl::DEVICE_DOUBLE_FP_CONFIG => {
                info(FP_CONFIG | cl::FP_ROUND_TO_ZERO | cl::FP_ROUND_TO_INF)
            }
            cl::DEVICE_ATOMIC_MEMORY_CAPABILITIES => info(ATOMIC_CAPABILITIES),
            cl::DEVICE_ATOMIC_FENCE_CAPABILITIES => {
                info(ATOMIC_CAPABILITIES | cl::DEVICE_ATOMIC_SCOPE_WORK_ITEM)
            }
            // Vectors are made across work-items, so scalar source is as good as any.
            cl::DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=cl::DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
            | cl::DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=cl::DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
                info(1u32)
            }
            cl::DEVICE_PREFERRED_VECTOR_WIDTH_HALF | cl::DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
                info(u32::from(features::has("cl_khr_fp16")))
            }
            cl::DEVICE_PRINTF_BUFFER_SIZE => info(PRINTF_BUFFER as usize),

            // Execution.
            cl::DEVICE_MAX_COMPUTE_UNITS => info(self.compute_units() as u32),
            cl::DEVICE_MAX_CLOCK_FREQUENCY => info(Processor::get().megahertz),
            cl::DEVICE_MAX_WORK_ITEM_DIMENSIONS => info(3u32),
            cl::DEVICE_MAX_WORK_ITEM_SIZES => info([WORK_GROUP_SIZE as usize; 3]),
            cl::DEVICE_MAX_WORK_GROUP_SIZE => info(WORK_GROUP_SIZE as usize),
            cl::DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => info(32usize),
            cl::DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => info(true),
            cl::DEVICE_MAX_PARAMETER_SIZE => info(4096usize),
            cl::DEVICE_EXECUTION_CAPABILITIES => info(cl::EXEC_KERNEL | cl::EXEC_NATIVE_KERNEL),
            cl::DEVICE_QUEUE_ON_HOST_PROPERTIES => info(QUEUE_PROPERTIES),
            cl::DEVICE_PROFILING_TIMER_RESOLUTION => info(1usize),
            cl::DEVICE_PREFERRED_INTEROP_USER_SYNC => info(true),

            // Memory.
            cl::DEVICE_ADDRESS_BITS => info(usize::BITS),
            cl::DEVICE_ENDIAN_LITTLE => info(cfg!(target_endian = "little")),
            cl::DEVICE_HOST_UNIFIED_MEMORY => info(true),
            cl::DEVICE_ERROR_CORRECTION_SUPPORT => info(false),
            cl::DEVICE_GLOBAL_MEM_SIZE => info(Device::memory_size()),
            cl::DEVICE_MAX_MEM_ALLOC_SIZE => info(Device::allocation_limit()),
            cl::DEVICE_MEM_BASE_ADDR_ALIGN => info(8 * ALIGNMENT as u32),
            cl::DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => info(ALIGNMENT as u32),
            cl::DEVICE_GLOBAL_MEM_CACHE_TYPE => info(cl::READ_WRITE_CACHE),
            cl::DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info(64u32),
            cl::DEVICE_GLOBAL_MEM_CACHE_SIZE => info(Processor::get().cache_size),
            // Constant memory is global memory, and nothing enforces these two.
            cl::DEVICE_MAX_CONSTANT_BUFFER_SIZE => info(16u64 << 20),
            cl::DEVICE_MAX_CONSTANT_ARGS => info(128u32),
            cl::DEVICE_LOCAL_MEM_TYPE => info(cl::GLOBAL),
            cl::DEVICE_LOCAL_MEM_SIZE => info(LOCAL_MEMORY),
            // Zero stands for the alignment of the type.
            cl::DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
            | cl::DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
            | cl::DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => info(0u32),

            // Images.
            cl::DEVICE_IMAGE_SUPPORT => info(features::has("__opencl_c_images")),
            cl::DEVICE_MAX_READ_IMAGE_ARGS
            | cl::DEVICE_MAX_WRITE_IMAGE_ARGS
            | cl::DEVICE_MAX_READ_WRITE_IMAGE_ARGS => info(128u32),
            cl::DEVICE_MAX_SAMPLERS => info(32u32),
            cl::DEVICE_IMAGE2D_MAX_WIDTH => image_limit(ImageKind::D2, 0),
            cl::DEVICE_IMAGE2D_MAX_HEIGHT => image_limit(ImageKind::D2, 1),
            cl::DEVICE_IMAGE3D_MAX_WIDTH => image_limit(ImageKind::D3, 0),
            cl::DEVICE_IMAGE3D_MAX_HEIGHT => image_limit(ImageKind::D3, 1),
            cl::DEVICE_IMAGE3D_MAX_DEPTH => image_limit(ImageKind::D3, 2),
            cl::DEVICE_IMAGE_MAX_BUFFER_SIZE => image_limit(ImageKind::D1Buffer, 0),
            cl::DEVICE_IMAGE_MAX_ARRAY_SIZE => image_limit(ImageKind::D2Array, 2),
            cl::DEVICE_IMAGE_PITCH_ALIGNMENT | cl::DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
                info(1u32)
            }

            // Sub-devices.
            cl::DEVICE_PARENT_DEVICE => info(self.parent()),
            cl::DEVICE_PARTITION_MAX_SUB_DEVICES if is_divisible() => {
                info(self.compute_units() as u32)
            }
            cl::DEVICE_PARTITION_MAX_SUB_DEVICES => info(0u32),
            cl::DEVICE_PARTITION_PROPERTIES if is_divisible() => {
                info([cl::DEVICE_PARTITION_EQUALLY, cl::DEVICE_PARTITION_BY_COUNTS])
            }
            cl::DEVICE_PARTITION_PROPERTIES => info(0isize),
            cl::DEVICE_PARTITION_AFFINITY_DOMAIN => info(0u64),
            cl::DEVICE_PARTITION_TYPE => info(self.partition().map_or(vec![0], spell_partition)),

            _ => query_absent_feature(name),
        }
    }
}

/// The answers that the specification's appendix H gives for features that a device lacks.
fn query_absent_feature(name: u32) -> Result<Info> {
    match name {
        cl::DEVICE_BUILT_IN_KERNELS | cl::DEVICE_IL_VERSION => info(""),
        cl::DEVICE_BUILT_IN_KERNELS_WITH_VERSION | cl::DEVICE_ILS_WITH_VERSION => info([0u8; 0]),
        cl::DEVICE_PIPE_SUPPORT
        | cl::DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | cl::DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | cl::DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => info(false),
        cl::DEVICE_MAX_NUM_SUB_GROUPS
        | cl::DEVICE_MAX_PIPE_ARGS
        | cl::DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | cl::DEVICE_PIPE_MAX_PACKET_SIZE
        | cl::DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | cl::DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | cl::DEVICE_MAX_ON_DEVICE_QUEUES
        | cl::DEVICE_MAX_ON_DEVICE_EVENTS => info(0u32),
        cl::DEVICE_MAX_GLOBAL_VARIABLE_SIZE | cl::DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            info(0usize)
        }
        cl::DEVICE_SVM_CAPABILITIES
        | cl::DEVICE_HALF_FP_CONFIG
        | cl::DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | cl::DEVICE_DEVICE_ENQUEUE_CAPABILITIES => info(0u64),
        _ => Err(cl::INVALID_VALUE),
    }
}

pub unsafe extern "system" fn create_sub_devices(
    device: Handle<Device>,
    properties: *const isize,
    capacity: u32,
    devices: *mut Handle<Device>,
    count: Out<u32>,
) -> i32 {
    status(|| {
        let device = device.get()?;
        require(!properties.is_null() && device.compute_units() > 1, cl::INVALID_VALUE)?;
        // SAFETY: the list ends with a zero, as specified, and reading stops there.
        let words = (0..).map(|index| unsafe { properties.add(index).read_unaligned() });
        let words: Vec<isize> = words.take_while(|&word| word != 0).collect();
        let partition = match words[..] {
            [cl::DEVICE_PARTITION_EQUALLY, each] if each > 0 => Partition::Equally(each as usize),
            [cl::DEVICE_PARTITION_BY_COUNTS, ref counts @ ..] => {
                Partition::ByCounts(counts.iter().map(|&count| count as usize).collect())
            }
            _ => return Err(cl::INVALID_VALUE),
        };
        let parts = device.divide(&partition)?;
        require(devices.is_null() || parts.len() <= capacity as usize, cl::INVALID_VALUE)?;
        count.put(parts.len() as u32);
        // SAFETY: the list's room is as specified.
        unsafe { put_list(devices, capacity, parts.into_iter().map(Handle::new)) };
        Ok(())
    })
}

fn spell_partition(partition: &Partition) -> Vec<isize> {
    match partition {
        Partition::Equally(each) => vec![cl::DEVICE_PARTITION_EQUALLY, *each as isize, 0],
        Partition::ByCounts(counts) => {
            let counts = counts.iter().map(|&count| count as isize);
            [cl::DEVICE_PARTITION_BY_COUNTS].into_iter().chain(counts).chain([0, 0]).collect()
        }
    }
}

pub extern "system" fn get_device_and_host_timer(
    device: Handle<Device>,
    device_time: Out<u64>,
    host_time: Out<u64>,
) -> i32 {
    status(|| read_clock(device, &[device_time, host_time]))
}

pub extern "system" fn get_host_timer(device: Handle<Device>, host_time: Out<u64>) -> i32 {
    status(|| read_clock(device, &[host_time]))
}

fn read_clock(device: Handle<Device>, times: &[Out<u64>]) -> Result {
    device.get()?;
    require(times.iter().all(Out::is_wanted), cl::INVALID_VALUE)?;
    let now = now();
    times.iter().for_each(|time| time.put(now));
    Ok(())
}
