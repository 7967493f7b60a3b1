//! What a SPIR-V module may declare. Device queries and the SPIR-V reader both derive from it.

use std::ffi::CStr;

use crate::features::Features;

/// The minor numbers of the versions of SPIR-V 1 that are read.
pub const MINOR_VERSIONS: std::ops::RangeInclusive<u32> = 0..=4;

/// The feature of a device that takes SPIR-V at all.
const IL: &str = "cl_khr_il_program";
const IMAGES: &str = "__opencl_c_images";
const INTEL: &str = "cl_intel_spirv_subgroups";
const VARIABLES: &str = "__opencl_c_program_scope_global_variables";
const COLLECTIVES: &str = "__opencl_c_work_group_collective_functions";
const SUB_GROUPS: &str = "__opencl_c_subgroups";

// In each table, an entry comes with the feature that brings it.

const INSTRUCTION_SETS: &[(&CStr, &str)] = &[(c"OpenCL.std", IL), (c"OpenCL.DebugInfo.100", IL)];

const EXTENSIONS: &[(&CStr, &str)] = &[
    (c"SPV_EXT_arithmetic_fence", IL),
    (c"SPV_EXT_optnone", IL),
    (c"SPV_EXT_relaxed_printf_string_address_space", IL),
    (c"SPV_EXT_shader_atomic_float16_add", "__opencl_c_ext_fp16_global_atomic_add"),
    (c"SPV_EXT_shader_atomic_float_add", "cl_ext_float_atomics"),
    (c"SPV_EXT_shader_atomic_float_min_max", "cl_ext_float_atomics"),
    (c"SPV_INTEL_arithmetic_fence", IL),
    (c"SPV_INTEL_cache_controls", IL),
    (c"SPV_INTEL_fp_fast_math_mode", IL),
    (c"SPV_INTEL_global_variable_decorations", VARIABLES),
    (c"SPV_INTEL_global_variable_host_access", VARIABLES),
    (c"SPV_INTEL_long_composites", IL),
    (c"SPV_INTEL_memory_access_aliasing", IL),
    (c"SPV_INTEL_optnone", IL),
    (c"SPV_INTEL_subgroups", INTEL),
    (c"SPV_INTEL_unstructured_loop_controls", IL),
    (c"SPV_KHR_bit_instructions", "cl_khr_extended_bit_ops"),
    (c"SPV_KHR_expect_assume", "cl_khr_expect_assume"),
    (c"SPV_KHR_integer_dot_product", "cl_khr_integer_dot_product"),
    (c"SPV_KHR_linkonce_odr", "cl_khr_spirv_linkonce_odr"),
    (c"SPV_KHR_no_integer_wrap_decoration", "cl_khr_spirv_no_integer_wrap_decoration"),
    (c"SPV_KHR_non_semantic_info", IL),
    (c"SPV_KHR_shader_clock", "cl_khr_kernel_clock"),
    (c"SPV_KHR_subgroup_rotate", "cl_khr_subgroup_rotate"),
    (c"SPV_KHR_uniform_group_instructions", COLLECTIVES),
];

/// One that is listed twice needs only one of its features.
const CAPABILITIES: &[(u32, &str)] = &[
    (4, IL),                                               // Addresses
    (5, IL),                                               // Linkage
    (6, IL),                                               // Kernel
    (7, IL),                                               // Vector16
    (8, IL),                                               // Float16Buffer
    (9, "cl_khr_fp16"),                                    // Float16
    (10, "cl_khr_fp64"),                                   // Float64
    (11, IL),                                              // Int64
    (12, "cl_khr_int64_base_atomics"),                     // Int64Atomics
    (13, IMAGES),                                          // ImageBasic
    (14, "__opencl_c_read_write_images"),                  // ImageReadWrite
    (17, "__opencl_c_pipes"),                              // Pipes
    (18, SUB_GROUPS),                                      // Groups
    (18, COLLECTIVES),                                     // Groups
    (19, "__opencl_c_device_enqueue"),                     // DeviceEnqueue
    (20, IMAGES),                                          // LiteralSampler
    (22, IL),                                              // Int16
    (38, "__opencl_c_generic_address_space"),              // GenericPointer
    (39, IL),                                              // Int8
    (43, IMAGES),                                          // Sampled1D
    (44, IMAGES),                                          // Image1D
    (46, IMAGES),                                          // SampledBuffer
    (47, IMAGES),                                          // ImageBuffer
    (58, SUB_GROUPS),                                      // SubgroupDispatch
    (61, SUB_GROUPS),                                      // GroupNonUniform
    (62, "cl_khr_subgroup_non_uniform_vote"),              // GroupNonUniformVote
    (63, "cl_khr_subgroup_non_uniform_arithmetic"),        // GroupNonUniformArithmetic
    (64, "cl_khr_subgroup_ballot"),                        // GroupNonUniformBallot
    (65, "cl_khr_subgroup_shuffle"),                       // GroupNonUniformShuffle
    (66, "cl_khr_subgroup_shuffle_relative"),              // GroupNonUniformShuffleRelative
    (67, "cl_khr_subgroup_clustered_reduce"),              // GroupNonUniformClustered
    (5055, "cl_khr_kernel_clock"),                         // ShaderClockKHR
    (5568, INTEL),                                         // SubgroupShuffleINTEL
    (5569, INTEL),                                         // SubgroupBufferBlockIOINTEL
    (5570, INTEL),                                         // SubgroupImageBlockIOINTEL
    (5612, "__opencl_c_ext_fp32_global_atomic_min_max"),   // AtomicFloat32MinMaxEXT
    (5613, "__opencl_c_ext_fp64_global_atomic_min_max"),   // AtomicFloat64MinMaxEXT
    (5616, "__opencl_c_ext_fp16_global_atomic_min_max"),   // AtomicFloat16MinMaxEXT
    (5629, "cl_khr_expect_assume"),                        // ExpectAssumeKHR
    (5837, IL),                                            // FPFastMathModeINTEL
    (5886, IL),                                            // UnstructuredLoopControlsINTEL
    (5910, IL),                                            // MemoryAccessAliasingINTEL
    (6016, "cl_khr_integer_dot_product"),                  // DotProductInputAll
    (6017, "__opencl_c_integer_dot_product_input_4x8bit"), // DotProductInput4x8Bit
    (6018, "cl_khr_integer_dot_product"),                  // DotProductInput4x8BitPacked
    (6019, "cl_khr_integer_dot_product"),                  // DotProduct
    (6025, "cl_khr_extended_bit_ops"),                     // BitInstructions
    (6026, "cl_khr_subgroup_rotate"),                      // GroupNonUniformRotateKHR
    (6033, "__opencl_c_ext_fp32_global_atomic_add"),       // AtomicFloat32AddEXT
    (6034, "__opencl_c_ext_fp64_global_atomic_add"),       // AtomicFloat64AddEXT
    (6089, IL),                                            // LongCompositesINTEL
    (6094, IL),                                            // OptNoneEXT
    (6095, "__opencl_c_ext_fp16_global_atomic_add"),       // AtomicFloat16AddEXT
    (6144, IL),                                            // ArithmeticFenceEXT
    (6146, VARIABLES),                                     // GlobalVariableDecorationsINTEL
    (6187, VARIABLES),                                     // GlobalVariableHostAccessINTEL
    (6400, COLLECTIVES),                                   // GroupUniformArithmeticKHR
    (6441, IL),                                            // CacheControlsINTEL
];

/// The name of the constant that points to a variable, if the host knows that by another name than
/// the linker does.
pub fn host_alias(name: &str) -> String {
    format!("spirv.host.{name}")
}

/// Whether a device with these features takes SPIR-V.
pub fn is_supported(features: Features) -> bool {
    features.has(IL)
}

/// The extended instruction sets that a module may import, apart from the non-semantic ones.
pub fn instruction_sets(features: Features) -> Vec<&'static CStr> {
    select(INSTRUCTION_SETS, features)
}

/// The extensions of SPIR-V that a module may declare.
pub fn extensions(features: Features) -> Vec<&'static CStr> {
    select(EXTENSIONS, features)
}

/// The capabilities that a module may declare.
pub fn capabilities(features: Features) -> Vec<u32> {
    select(CAPABILITIES, features)
}

fn select<T: Copy + PartialEq>(table: &[(T, &str)], features: Features) -> Vec<T> {
    let present =
        table.iter().filter(|(_, feature)| is_supported(features) && features.has(feature));
    let mut entries: Vec<T> = present.map(|&(entry, _)| entry).collect();
    entries.dedup();
    entries
}
