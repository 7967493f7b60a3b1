//! The one table of optional features. Device queries, extension strings and the front end's
//! predefined macros all derive from it, through the [`Features`] that a device has.

/// An extension or an optional OpenCL C feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature {
    /// The name in device queries, which is also the macro that kernels test.
    pub name: &'static str,
    /// Major, minor and patch version.
    pub version: (u32, u32, u32),
}

const fn extension(name: &'static str) -> Feature {
    Feature { name, version: (1, 0, 0) }
}

const fn language_feature(name: &'static str) -> Feature {
    Feature { name, version: (3, 0, 0) }
}

/// The driver's extensions.
pub const EXTENSIONS: &[Feature] = &[
    Feature { name: "cl_ext_buffer_device_address", version: (1, 0, 2) },
    extension("cl_ext_float_atomics"),
    extension("cl_intel_required_subgroup_size"),
    extension("cl_intel_spirv_subgroups"),
    extension("cl_intel_subgroup_local_block_io"),
    extension("cl_intel_subgroups"),
    extension("cl_intel_subgroups_char"),
    extension("cl_intel_subgroups_long"),
    Feature { name: "cl_intel_subgroups_short", version: (1, 1, 0) },
    Feature { name: "cl_intel_unified_shared_memory", version: (1, 2, 0) },
    extension("cl_khr_3d_image_writes"),
    extension("cl_khr_byte_addressable_store"),
    Feature { name: "cl_khr_command_buffer", version: (0, 9, 8) },
    Feature { name: "cl_khr_command_buffer_mutable_dispatch", version: (0, 9, 5) },
    extension("cl_khr_depth_images"),
    extension("cl_khr_device_uuid"),
    extension("cl_khr_expect_assume"),
    extension("cl_khr_extended_bit_ops"),
    extension("cl_khr_fp16"),
    extension("cl_khr_fp64"),
    extension("cl_khr_global_int32_base_atomics"),
    extension("cl_khr_global_int32_extended_atomics"),
    extension("cl_khr_icd"),
    extension("cl_khr_il_program"),
    extension("cl_khr_image2d_from_buffer"),
    extension("cl_khr_int64_base_atomics"),
    extension("cl_khr_int64_extended_atomics"),
    Feature { name: "cl_khr_integer_dot_product", version: (2, 0, 0) },
    extension("cl_khr_kernel_clock"),
    extension("cl_khr_local_int32_base_atomics"),
    extension("cl_khr_local_int32_extended_atomics"),
    extension("cl_khr_spirv_linkonce_odr"),
    extension("cl_khr_spirv_no_integer_wrap_decoration"),
    extension("cl_khr_spirv_queries"),
    extension("cl_khr_srgb_image_writes"),
    extension("cl_khr_subgroup_ballot"),
    extension("cl_khr_subgroup_clustered_reduce"),
    extension("cl_khr_subgroup_extended_types"),
    extension("cl_khr_subgroup_non_uniform_arithmetic"),
    extension("cl_khr_subgroup_non_uniform_vote"),
    extension("cl_khr_subgroup_rotate"),
    extension("cl_khr_subgroup_shuffle"),
    extension("cl_khr_subgroup_shuffle_relative"),
    extension("cl_khr_subgroups"),
    extension("cl_khr_suggested_local_work_size"),
];

/// The optional features of OpenCL C 3 that the driver has.
pub const LANGUAGE_FEATURES: &[Feature] = &[
    language_feature("__opencl_c_3d_image_writes"),
    language_feature("__opencl_c_atomic_order_acq_rel"),
    language_feature("__opencl_c_atomic_order_seq_cst"),
    language_feature("__opencl_c_atomic_scope_all_devices"),
    language_feature("__opencl_c_atomic_scope_device"),
    language_feature("__opencl_c_device_enqueue"),
    language_feature("__opencl_c_ext_fp16_global_atomic_add"),
    language_feature("__opencl_c_ext_fp16_global_atomic_load_store"),
    language_feature("__opencl_c_ext_fp16_global_atomic_min_max"),
    language_feature("__opencl_c_ext_fp16_local_atomic_add"),
    language_feature("__opencl_c_ext_fp16_local_atomic_load_store"),
    language_feature("__opencl_c_ext_fp16_local_atomic_min_max"),
    language_feature("__opencl_c_ext_fp32_global_atomic_add"),
    language_feature("__opencl_c_ext_fp32_global_atomic_min_max"),
    language_feature("__opencl_c_ext_fp32_local_atomic_add"),
    language_feature("__opencl_c_ext_fp32_local_atomic_min_max"),
    language_feature("__opencl_c_ext_fp64_global_atomic_add"),
    language_feature("__opencl_c_ext_fp64_global_atomic_min_max"),
    language_feature("__opencl_c_ext_fp64_local_atomic_add"),
    language_feature("__opencl_c_ext_fp64_local_atomic_min_max"),
    language_feature("__opencl_c_fp64"),
    language_feature("__opencl_c_generic_address_space"),
    language_feature("__opencl_c_images"),
    language_feature("__opencl_c_int64"),
    language_feature("__opencl_c_integer_dot_product_input_4x8bit"),
    language_feature("__opencl_c_integer_dot_product_input_4x8bit_packed"),
    language_feature("__opencl_c_kernel_clock_scope_device"),
    language_feature("__opencl_c_kernel_clock_scope_sub_group"),
    language_feature("__opencl_c_kernel_clock_scope_work_group"),
    language_feature("__opencl_c_pipes"),
    language_feature("__opencl_c_program_scope_global_variables"),
    language_feature("__opencl_c_read_write_images"),
    language_feature("__opencl_c_subgroups"),
    language_feature("__opencl_c_work_group_collective_functions"),
];

/// The features whose names contain the first text need the second.
const NEEDS: &[(&str, &str)] = &[
    ("image", "__opencl_c_images"),
    ("3d_image_writes", "cl_khr_3d_image_writes"),
    ("3d_image_writes", "__opencl_c_3d_image_writes"),
    ("fp16", "cl_khr_fp16"),
    ("fp64", "cl_khr_fp64"),
    ("fp64", "__opencl_c_fp64"),
    ("__opencl_c_ext_fp", "cl_ext_float_atomics"),
    ("__opencl_c_ext_fp64", "cl_khr_int64_base_atomics"),
    ("command_buffer", "cl_khr_command_buffer"),
    ("integer_dot_product", "cl_khr_integer_dot_product"),
    ("integer_dot_product", "__opencl_c_integer_dot_product_input_4x8bit_packed"),
    ("kernel_clock", "cl_khr_kernel_clock"),
    ("spirv", "cl_khr_il_program"),
    ("expect_assume", "cl_khr_il_program"),
    ("subgroup", "__opencl_c_subgroups"),
    ("sub_group", "__opencl_c_subgroups"),
    ("intel_subgroup", "cl_intel_subgroups"),
    ("intel_spirv_subgroups", "cl_intel_subgroups"),
    // SYCL takes sub-groups to be of 1 on a device that lists no sizes, and then overruns buffers.
    ("unified_shared_memory", "cl_intel_required_subgroup_size"),
    ("atomic_order_seq_cst", "__opencl_c_atomic_order_acq_rel"),
    ("atomic_scope_all_devices", "__opencl_c_atomic_scope_device"),
    ("pipes", "__opencl_c_generic_address_space"),
    ("device_enqueue", "__opencl_c_generic_address_space"),
    ("device_enqueue", "__opencl_c_program_scope_global_variables"),
];

/// What OpenCL C 2.0 demands, and 3.0 made optional.
const OPENCL_C_2: &[&str] = &[
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_generic_address_space",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_work_group_collective_functions",
];

/// What OpenCL C 2.0 demands of a device that has images.
const OPENCL_C_2_IMAGES: &[&str] =
    &["__opencl_c_3d_image_writes", "__opencl_c_read_write_images", "cl_khr_depth_images"];

/// The rest of what OpenCL 1.2 cannot have.
const AFTER_1_2: &[&str] = &[
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "cl_ext_buffer_device_address",
    "cl_ext_float_atomics",
    "cl_khr_kernel_clock",
];

/// What OpenCL 3.1 demands, and 3.0 does not.
const OPENCL_3_1: &[&str] = &[
    "__opencl_c_subgroups",
    "cl_khr_device_uuid",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_spirv_queries",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_suggested_local_work_size",
];

/// What every device of the full profile has.
const ALWAYS: &[&str] = &[
    "__opencl_c_int64",
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_icd",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

const COUNT: usize = EXTENSIONS.len() + LANGUAGE_FEATURES.len();

const _: () = assert!(COUNT <= u128::BITS as usize);

/// Whether the driver has the extension or language feature of this name.
pub fn has(name: &str) -> bool {
    Features::ALL.has(name)
}

/// The features that a device of OpenCL 2.x has without listing them.
pub fn opencl_c_2(has_images: bool) -> impl Iterator<Item = &'static str> {
    OPENCL_C_2.iter().chain(OPENCL_C_2_IMAGES.iter().filter(move |_| has_images)).copied()
}

/// Whose rules a device's compiler follows, where real drivers differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compiler {
    /// Builds what any real driver builds.
    Ferrocl,
    /// A recent Clang, as in most drivers.
    Clang,
    /// NVIDIA's, with its options.
    Nvidia,
}

impl Compiler {
    /// Each with the name that profiles and binaries store.
    pub const ALL: [(&str, Compiler); 3] =
        [("ferrocl", Compiler::Ferrocl), ("clang", Compiler::Clang), ("nvidia", Compiler::Nvidia)];
}

/// The version, the compiler and the optional features of one device. A set never holds a feature without those
/// that it needs. Its bits follow the tables' order, so it must not be stored.
///
/// Versions are numbered as `__OPENCL_VERSION__` is: 120, 300 or 310.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    missing: u128,
    version: u32,
    compiler: Compiler,
}

impl Default for Features {
    fn default() -> Features {
        Features::ALL
    }
}

impl Features {
    /// All that the driver can do.
    pub const ALL: Features = Features { missing: 0, version: 310, compiler: Compiler::Ferrocl };

    /// Whether it has the extension or language feature of this name. A device of OpenCL 1.2 has no
    /// `__opencl_c_` macros, but still answers for images, `fp64` and the like by those names.
    pub fn has(self, name: &str) -> bool {
        bit(name).is_some_and(|bit| self.missing & bit == 0)
    }

    /// The device's version of OpenCL, which is also its highest of OpenCL C.
    pub fn version(self) -> u32 {
        self.version
    }

    /// Whose rules its compiler follows.
    pub fn compiler(self) -> Compiler {
        self.compiler
    }

    /// The set for a device with that compiler.
    pub fn with_compiler(self, compiler: Compiler) -> Features {
        Features { compiler, ..self }
    }

    /// Whether `-cl-std` may name this version of OpenCL C.
    pub fn has_language(self, version: u32) -> bool {
        let has_all = |names: &[&str]| names.iter().all(|name| self.has(name));
        match version {
            200 => {
                has_all(OPENCL_C_2)
                    && (has_all(OPENCL_C_2_IMAGES) || !self.has("__opencl_c_images"))
            }
            100 | 110 | 120 | 300 | 310 => version <= self.version,
            _ => false,
        }
    }

    /// Its extensions.
    pub fn extensions(self) -> impl Iterator<Item = Feature> {
        EXTENSIONS.iter().copied().filter(move |feature| self.has(feature.name))
    }

    /// Its optional features of OpenCL C.
    pub fn language_features(self) -> impl Iterator<Item = Feature> {
        LANGUAGE_FEATURES.iter().copied().filter(move |feature| self.has(feature.name))
    }

    /// What every device of a version has.
    pub fn least(version: u32) -> Features {
        Features { missing: u128::MAX >> (u128::BITS as usize - COUNT), version, ..Features::ALL }
            .at_version(version)
    }

    /// The set for a device of at most this version.
    pub fn up_to(self, version: u32) -> Features {
        self.at_version(self.version.min(version))
    }

    /// The set for a device of this version: with what that demands, and without what it cannot have.
    pub fn at_version(self, version: u32) -> Features {
        let demanded = ALWAYS.iter().chain(OPENCL_3_1.iter().filter(|_| version >= 310));
        let too_new = OPENCL_C_2.iter().chain(AFTER_1_2).filter(|_| version < 200);
        let full =
            demanded.fold(Features { version, ..self }, |features, name| features.with(name));
        too_new.fold(full, |features, name| features.without(name))
    }

    /// The set with a feature, and with all that it needs.
    pub fn with(self, name: &str) -> Features {
        let Some(bit) = bit(name).filter(|bit| self.missing & bit != 0) else { return self };
        let needs = NEEDS.iter().filter(|(part, _)| name.contains(part));
        let more = Features { missing: self.missing & !bit, ..self };
        needs.fold(more, |features, (_, needed)| features.with(needed))
    }

    /// The set without a feature, and without all that need it.
    pub fn without(self, name: &str) -> Features {
        let Some(bit) = bit(name).filter(|bit| self.missing & bit == 0) else { return self };
        let dependants = (NEEDS.iter().filter(|(_, needed)| *needed == name))
            .flat_map(|(part, _)| all().filter(move |feature| feature.name.contains(part)));
        let rest = Features { missing: self.missing | bit, ..self };
        dependants.fold(rest, |features, dependant| features.without(dependant.name))
    }

    /// The features that both sets have, with the compiler of `other`.
    pub fn shared_with(self, other: Features) -> Features {
        let version = self.version.min(other.version);
        Features { missing: self.missing | other.missing, version, ..other }
    }
}

fn all() -> impl Iterator<Item = &'static Feature> {
    EXTENSIONS.iter().chain(LANGUAGE_FEATURES)
}

fn bit(name: &str) -> Option<u128> {
    all().position(|feature| feature.name == name).map(|index| 1 << index)
}

#[cfg(test)]
mod tests {
    use super::{AFTER_1_2, ALWAYS, Features, NEEDS, OPENCL_3_1, OPENCL_C_2, OPENCL_C_2_IMAGES};

    #[test]
    fn the_rules_name_only_features_of_the_tables() {
        let needed: Vec<&str> = NEEDS.iter().map(|(_, needed)| *needed).collect();
        let lists = [AFTER_1_2, ALWAYS, OPENCL_3_1, OPENCL_C_2, OPENCL_C_2_IMAGES, &needed];
        for name in lists.concat() {
            assert!(super::has(name), "{name}");
        }
    }

    #[test]
    fn a_feature_takes_its_dependants_with_it() {
        let single = Features::ALL.without("cl_khr_fp64");
        assert!(!single.has("__opencl_c_fp64"));
        assert!(!single.has("__opencl_c_ext_fp64_local_atomic_add"));
        assert!(single.has("cl_khr_fp16") && single.has_language(200));

        let named = Features::ALL.without("__opencl_c_generic_address_space");
        assert!(!named.has("__opencl_c_pipes") && !named.has_language(200));

        let old = Features::ALL.up_to(120);
        assert!(!old.has("cl_khr_subgroup_ballot") && old.has("__opencl_c_images"));
        assert!(old.has_language(120) && !old.has_language(200) && !old.has_language(300));
    }
}
