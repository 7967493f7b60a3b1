//! The queries that every device answers.

use ferrocl_abi::features::Feature;
use ferrocl_abi::limits::{ALIGNMENT, PRINTF_BUFFER};
use ferrocl_runtime::{Device, DeviceKind, Driver};

use super::{QUEUE_PROPERTIES, is_divisible, optional, spell_partition, type_code};
use crate::api::Query;
use crate::api::platform::{self, version_parts};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, info, pack_version};
use crate::status::Result;

pub const FP_CONFIG: u64 = cl::FP_DENORM | cl::FP_INF_NAN | cl::FP_ROUND_TO_NEAREST | cl::FP_FMA;

const LANGUAGE_VERSIONS: [u32; 6] = [100, 110, 120, 200, 300, 310];

impl Query for Device {
    fn query(&self, handle: Handle<Device>, name: u32) -> Result<Info> {
        let profile = self.profile();
        let features = profile.features;
        if let Some(dictated) = profile.answers.get(name).filter(|_| name >= cl::DEVICE_TYPE) {
            return info(dictated);
        }
        match name {
            // Identity.
            cl::DEVICE_TYPE => info(type_code(self)),
            cl::DEVICE_PLATFORM => info(Driver::get().platform_of(self)),
            cl::DEVICE_NAME => info(match &profile.emulates {
                Some(model) => format!("{} ({model}, emulated)", platform::NAME),
                None => format!("{} ({})", platform::NAME, self.processor().name),
            }),
            cl::DEVICE_VENDOR => info(platform::VENDOR),
            // Programs choose code paths by the CPU maker's id, and we have none of our own.
            cl::DEVICE_VENDOR_ID => info(0u32),
            cl::DEVICE_PROFILE => info(platform::PROFILE),
            cl::DEVICE_VERSION => info(platform::version_text(features.version())),
            cl::DEVICE_NUMERIC_VERSION => info(pack_version(version_parts(features.version()))),
            cl::DRIVER_VERSION => info(env!("CARGO_PKG_VERSION")),
            cl::DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => info("v0000-01-01-00"),
            cl::DEVICE_EXTENSIONS => info(platform::names(profile.extensions())),
            cl::DEVICE_EXTENSIONS_WITH_VERSION => info(profile.extensions().collect::<Vec<_>>()),
            cl::DEVICE_REFERENCE_COUNT => info(handle.references()?),
            cl::DEVICE_AVAILABLE | cl::DEVICE_COMPILER_AVAILABLE | cl::DEVICE_LINKER_AVAILABLE => {
                info(true)
            }
            cl::DEVICE_BUILT_IN_KERNELS => info(""),
            cl::DEVICE_BUILT_IN_KERNELS_WITH_VERSION => info([0u8; 0]),

            // The language. The string names the one that a program gets without `-cl-std`.
            cl::DEVICE_OPENCL_C_VERSION => info("OpenCL C 1.2 FerroCL"),
            cl::DEVICE_OPENCL_C_ALL_VERSIONS => {
                let versions = LANGUAGE_VERSIONS.into_iter().filter(|&v| features.has_language(v));
                let named = |version| Feature { name: "OpenCL C", version: version_parts(version) };
                info(versions.map(named).collect::<Vec<_>>())
            }
            cl::DEVICE_OPENCL_C_FEATURES => info(features.language_features().collect::<Vec<_>>()),
            cl::DEVICE_SINGLE_FP_CONFIG => info(FP_CONFIG | cl::FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
            cl::DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | cl::DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
                info(u32::from(features.has("cl_khr_fp64")))
            }
            cl::DEVICE_PREFERRED_VECTOR_WIDTH_HALF | cl::DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
                info(u32::from(features.has("cl_khr_fp16")))
            }
            // Vectors are made across work-items, so scalar source is as good as any.
            cl::DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..cl::DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
            | cl::DEVICE_NATIVE_VECTOR_WIDTH_CHAR..cl::DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
                info(1u32)
            }
            cl::DEVICE_PRINTF_BUFFER_SIZE => info(PRINTF_BUFFER as usize),

            // Execution.
            cl::DEVICE_MAX_COMPUTE_UNITS => info(self.compute_units() as u32),
            cl::DEVICE_MAX_CLOCK_FREQUENCY => info(self.processor().megahertz),
            cl::DEVICE_MAX_WORK_ITEM_DIMENSIONS => info(3u32),
            cl::DEVICE_MAX_WORK_ITEM_SIZES => info(profile.work_item_sizes.map(|n| n as usize)),
            cl::DEVICE_MAX_WORK_GROUP_SIZE => info(profile.work_group_size as usize),
            cl::DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                info(profile.work_group_size.min(32) as usize)
            }
            cl::DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => info(profile.non_uniform_groups),
            cl::DEVICE_MAX_PARAMETER_SIZE => info(profile.parameter_size as usize),
            cl::DEVICE_EXECUTION_CAPABILITIES if profile.native_kernels => {
                info(cl::EXEC_KERNEL | cl::EXEC_NATIVE_KERNEL)
            }
            cl::DEVICE_EXECUTION_CAPABILITIES => info(cl::EXEC_KERNEL),
            cl::DEVICE_QUEUE_ON_HOST_PROPERTIES => info(QUEUE_PROPERTIES),
            cl::DEVICE_PROFILING_TIMER_RESOLUTION => info(1usize),
            cl::DEVICE_PREFERRED_INTEROP_USER_SYNC => info(true),

            // Memory.
            cl::DEVICE_ADDRESS_BITS => info(usize::BITS),
            cl::DEVICE_ENDIAN_LITTLE => info(cfg!(target_endian = "little")),
            cl::DEVICE_HOST_UNIFIED_MEMORY => info(!profile.separate_memory),
            cl::DEVICE_ERROR_CORRECTION_SUPPORT => info(false),
            cl::DEVICE_GLOBAL_MEM_SIZE => info(self.global_memory()),
            cl::DEVICE_MAX_MEM_ALLOC_SIZE => info(self.allocation_size()),
            cl::DEVICE_MEM_BASE_ADDR_ALIGN => info(8 * profile.alignment as u32),
            cl::DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => info(ALIGNMENT as u32),
            cl::DEVICE_GLOBAL_MEM_CACHE_TYPE => info(cl::READ_WRITE_CACHE),
            cl::DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info(64u32),
            cl::DEVICE_GLOBAL_MEM_CACHE_SIZE => info(self.processor().cache_size),
            cl::DEVICE_MAX_CONSTANT_BUFFER_SIZE => info(profile.constant_memory),
            cl::DEVICE_MAX_CONSTANT_ARGS => info(profile.constant_args),
            cl::DEVICE_LOCAL_MEM_TYPE if profile.kind == DeviceKind::Cpu => info(cl::GLOBAL),
            cl::DEVICE_LOCAL_MEM_TYPE => info(cl::LOCAL),
            cl::DEVICE_LOCAL_MEM_SIZE => info(profile.local_memory),
            // Zero stands for the alignment of the type.
            cl::DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
            | cl::DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
            | cl::DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => info(0u32),

            // Sub-devices.
            cl::DEVICE_PARENT_DEVICE => info(self.parent()),
            cl::DEVICE_PARTITION_MAX_SUB_DEVICES if is_divisible(self) => {
                info(self.compute_units() as u32)
            }
            cl::DEVICE_PARTITION_MAX_SUB_DEVICES => info(0u32),
            cl::DEVICE_PARTITION_PROPERTIES if is_divisible(self) => {
                info([cl::DEVICE_PARTITION_EQUALLY, cl::DEVICE_PARTITION_BY_COUNTS])
            }
            cl::DEVICE_PARTITION_PROPERTIES => info(0isize),
            cl::DEVICE_PARTITION_AFFINITY_DOMAIN => info(0u64),
            cl::DEVICE_PARTITION_TYPE => info(self.partition().map_or(vec![0], spell_partition)),

            _ => optional::query(self, name),
        }
    }
}
