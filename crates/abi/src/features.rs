//! The one table of optional features. Device queries, extension strings and the front end's
//! predefined macros all derive from it.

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

/// The device's extensions.
pub const EXTENSIONS: &[Feature] = &[
    extension("cl_khr_3d_image_writes"),
    extension("cl_khr_byte_addressable_store"),
    extension("cl_khr_fp64"),
    extension("cl_khr_global_int32_base_atomics"),
    extension("cl_khr_global_int32_extended_atomics"),
    extension("cl_khr_icd"),
    extension("cl_khr_image2d_from_buffer"),
    extension("cl_khr_int64_base_atomics"),
    extension("cl_khr_int64_extended_atomics"),
    extension("cl_khr_local_int32_base_atomics"),
    extension("cl_khr_local_int32_extended_atomics"),
    extension("cl_khr_suggested_local_work_size"),
];

/// The optional features of OpenCL C 3.0 that the device has.
pub const LANGUAGE_FEATURES: &[Feature] = &[
    language_feature("__opencl_c_3d_image_writes"),
    language_feature("__opencl_c_atomic_order_acq_rel"),
    language_feature("__opencl_c_atomic_order_seq_cst"),
    language_feature("__opencl_c_atomic_scope_all_devices"),
    language_feature("__opencl_c_atomic_scope_device"),
    language_feature("__opencl_c_fp64"),
    language_feature("__opencl_c_images"),
    language_feature("__opencl_c_int64"),
    language_feature("__opencl_c_read_write_images"),
];

/// Whether the device has the extension or language feature of this name.
pub fn has(name: &str) -> bool {
    EXTENSIONS.iter().chain(LANGUAGE_FEATURES).any(|feature| feature.name == name)
}
