//! The queries that every device answers.

use ferrocl_abi::features::Feature;
use ferrocl_abi::limits::{ALIGNMENT, PRINTF_BUFFER};
use ferrocl_abi::target::Target;
use ferrocl_runtime::{Device, DeviceKind, Driver, Platform};

use super::{is_divisible, optional, spell_partition, type_code};
use crate::api::Query;
use crate::api::platform::{self, version_parts};
use crate::cl;
use crate::flags::{DeviceTypes, QueueFlags};
use crate::handle::Handle;
use crate::info::{Info, info, pack_version};
use crate::status::Result;

pub const FP_CONFIG: u64 = cl::FP_DENORM | cl::FP_INF_NAN | cl::FP_ROUND_TO_NEAREST | cl::FP_FMA;

const LANGUAGE_VERSIONS: [u32; 6] = [100, 110, 120, 200, 300, 310];

/// The types that have a vector width, in the order of their queries: the bits of the lanes that they
/// are computed in, and the extension that they need.
const WIDTHS: [(u32, Option<&str>); 7] = [
    (8, None),
    (16, None),
    (32, None),
    (64, None),
    (32, None),
    (64, Some("cl_khr_fp64")),
    (32, Some("cl_khr_fp16")),
];
const INT: u32 = 2;
const LONG: u32 = 3;
const HALF: u32 = 6;

/// An emulated GPU has scalar lanes, as real ones do. Ints and longs stay scalar too: hashcat hashes in as
/// many as this says, and is quickest with one.
fn vector_width(device: &Device, number: u32, of_cpu: fn(Target, u32) -> u32) -> u32 {
    match WIDTHS[number as usize] {
        (_, Some(extension)) if !device.has(extension) => 0,
        _ if matches!(number, INT | LONG) => 1,
        (bits, _) if device.profile().kind == DeviceKind::Cpu => of_cpu(device.target(), bits),
        _ => 1,
    }
}

impl Query for Device {
    fn query(&self, handle: Handle<Device>, name: u32) -> Result<Info> {
        let profile = self.profile();
        let features = profile.features;
        if let Some(dictated) = profile.answers.get(name).filter(|_| name >= cl::DEVICE_TYPE) {
            return info::<[u8]>(dictated);
        }
        match name {
            // Identity.
            cl::DEVICE_TYPE => info::<DeviceTypes>(type_code(self)),
            cl::DEVICE_PLATFORM => info::<Handle<Platform>>(Driver::get().platform_of(self)),
            cl::DEVICE_NAME => info::<str>(match &profile.emulates {
                Some(model) => format!("{} ({model}, emulated)", platform::NAME),
                None => format!("{} ({})", platform::NAME, self.processor().name),
            }),
            cl::DEVICE_VENDOR => info::<str>(platform::VENDOR),
            // Programs choose code paths by the CPU maker's id, and we have none of our own.
            cl::DEVICE_VENDOR_ID => info::<u32>(0),
            cl::DEVICE_PROFILE => info::<str>(platform::PROFILE),
            cl::DEVICE_VERSION => info::<str>(platform::version_text(features.version())),
            cl::DEVICE_NUMERIC_VERSION => {
                info::<u32>(pack_version(version_parts(features.version())))
            }
            cl::DRIVER_VERSION => info::<str>(env!("CARGO_PKG_VERSION")),
            cl::DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => info::<str>("v0000-01-01-00"),
            cl::DEVICE_EXTENSIONS => info::<str>(platform::names(profile.extensions())),
            cl::DEVICE_EXTENSIONS_WITH_VERSION => info::<[Feature]>(profile.extensions()),
            cl::DEVICE_REFERENCE_COUNT => info::<u32>(handle.references()?),
            cl::DEVICE_AVAILABLE | cl::DEVICE_COMPILER_AVAILABLE | cl::DEVICE_LINKER_AVAILABLE => {
                info::<bool>(true)
            }
            cl::DEVICE_BUILT_IN_KERNELS => info::<str>(""),
            cl::DEVICE_BUILT_IN_KERNELS_WITH_VERSION => info::<[Feature]>(None::<Feature>),

            // The language. The string names the one that a program gets without `-cl-std`.
            cl::DEVICE_OPENCL_C_VERSION => info::<str>("OpenCL C 1.2 FerroCL"),
            cl::DEVICE_OPENCL_C_ALL_VERSIONS => {
                let versions = LANGUAGE_VERSIONS.into_iter().filter(|&v| features.has_language(v));
                let named = |version| Feature { name: "OpenCL C", version: version_parts(version) };
                info::<[Feature]>(versions.map(named))
            }
            cl::DEVICE_OPENCL_C_FEATURES => info::<[Feature]>(features.language_features()),
            cl::DEVICE_SINGLE_FP_CONFIG => {
                info::<u64>(FP_CONFIG | cl::FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
            }
            cl::DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=cl::DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => {
                let number = name - cl::DEVICE_PREFERRED_VECTOR_WIDTH_CHAR;
                info::<u32>(vector_width(self, number, Target::preferred_width))
            }
            cl::DEVICE_PREFERRED_VECTOR_WIDTH_HALF => {
                info::<u32>(vector_width(self, HALF, Target::preferred_width))
            }
            cl::DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=cl::DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
                let number = name - cl::DEVICE_NATIVE_VECTOR_WIDTH_CHAR;
                info::<u32>(vector_width(self, number, Target::native_width))
            }
            cl::DEVICE_PRINTF_BUFFER_SIZE => info::<usize>(PRINTF_BUFFER),

            // Execution.
            cl::DEVICE_MAX_COMPUTE_UNITS => info::<u32>(self.compute_units()),
            cl::DEVICE_MAX_CLOCK_FREQUENCY => info::<u32>(self.processor().megahertz),
            cl::DEVICE_MAX_WORK_ITEM_DIMENSIONS => info::<u32>(3),
            cl::DEVICE_MAX_WORK_ITEM_SIZES => info::<[usize]>(profile.work_item_sizes),
            cl::DEVICE_MAX_WORK_GROUP_SIZE => info::<usize>(profile.work_group_size),
            cl::DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                info::<usize>(profile.work_group_size.min(32))
            }
            cl::DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => info::<bool>(profile.non_uniform_groups),
            cl::DEVICE_MAX_PARAMETER_SIZE => info::<usize>(profile.parameter_size),
            cl::DEVICE_EXECUTION_CAPABILITIES if profile.native_kernels => {
                info::<u64>(cl::EXEC_KERNEL | cl::EXEC_NATIVE_KERNEL)
            }
            cl::DEVICE_EXECUTION_CAPABILITIES => info::<u64>(cl::EXEC_KERNEL),
            cl::DEVICE_QUEUE_ON_HOST_PROPERTIES => info::<QueueFlags>(QueueFlags::MODES),
            cl::DEVICE_PROFILING_TIMER_RESOLUTION => info::<usize>(1),
            cl::DEVICE_PREFERRED_INTEROP_USER_SYNC => info::<bool>(true),

            // Memory.
            cl::DEVICE_ADDRESS_BITS => info::<u32>(usize::BITS),
            cl::DEVICE_ENDIAN_LITTLE => info::<bool>(cfg!(target_endian = "little")),
            cl::DEVICE_HOST_UNIFIED_MEMORY => info::<bool>(!profile.separate_memory),
            cl::DEVICE_ERROR_CORRECTION_SUPPORT => info::<bool>(false),
            cl::DEVICE_GLOBAL_MEM_SIZE => info::<u64>(self.global_memory()),
            cl::DEVICE_MAX_MEM_ALLOC_SIZE => info::<u64>(self.allocation_size()),
            cl::DEVICE_MEM_BASE_ADDR_ALIGN => info::<u32>(8 * profile.alignment),
            cl::DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => info::<u32>(ALIGNMENT),
            cl::DEVICE_GLOBAL_MEM_CACHE_TYPE => info::<u32>(cl::READ_WRITE_CACHE),
            cl::DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info::<u32>(64),
            cl::DEVICE_GLOBAL_MEM_CACHE_SIZE => info::<u64>(self.processor().cache_size),
            cl::DEVICE_MAX_CONSTANT_BUFFER_SIZE => info::<u64>(profile.constant_memory),
            cl::DEVICE_MAX_CONSTANT_ARGS => info::<u32>(profile.constant_args),
            cl::DEVICE_LOCAL_MEM_TYPE if profile.kind == DeviceKind::Cpu => info::<u32>(cl::GLOBAL),
            cl::DEVICE_LOCAL_MEM_TYPE => info::<u32>(cl::LOCAL),
            cl::DEVICE_LOCAL_MEM_SIZE => info::<u64>(profile.local_memory),
            // Zero stands for the alignment of the type.
            cl::DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
            | cl::DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
            | cl::DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => info::<u32>(0),

            // Sub-devices.
            cl::DEVICE_PARENT_DEVICE => info::<Handle<Device>>(self.parent()),
            cl::DEVICE_PARTITION_MAX_SUB_DEVICES if is_divisible(self) => {
                info::<u32>(self.compute_units())
            }
            cl::DEVICE_PARTITION_MAX_SUB_DEVICES => info::<u32>(0),
            cl::DEVICE_PARTITION_PROPERTIES if is_divisible(self) => {
                info::<[isize]>([cl::DEVICE_PARTITION_EQUALLY, cl::DEVICE_PARTITION_BY_COUNTS])
            }
            cl::DEVICE_PARTITION_PROPERTIES => info::<[isize]>([0]),
            cl::DEVICE_PARTITION_AFFINITY_DOMAIN => info::<u64>(0),
            cl::DEVICE_PARTITION_TYPE => {
                info::<[isize]>(self.partition().map_or(vec![0], spell_partition))
            }

            _ => optional::query(self, name),
        }
    }
}
