//! The macros that every program starts with.

use ferrocl_abi::enqueue::{self, flags, status};
use ferrocl_abi::image::sampler;

use super::define::Computed;
use crate::options::{DEVICE_ENQUEUE, FP16, FP64, IMAGES};
use crate::{Options, Standard, sema};

pub enum Predefined {
    Number(u32),
    Negative(i32),
    /// Its own name, which sema knows as a constant that a program may declare anew.
    Itself,
    Text(&'static str),
    /// The parameter list and the body.
    Function(&'static str),
    Computed(Computed),
}

pub fn find(name: &str, options: &Options) -> Option<Predefined> {
    if !name.starts_with(|c: char| c.is_ascii_uppercase() || matches!(c, '_' | 'c' | 'k')) {
        return None;
    }
    let is_double = name.starts_with("DBL_")
        || matches!(name, "HUGE_VAL" | "FP_FAST_FMA")
        || (name.starts_with("M_") && !name.ends_with("_F"));
    if is_double && !options.features.has(FP64) {
        return None;
    }
    if options.is_nvidia() {
        if let "FP_FAST_FMA" | "FP_FAST_FMAF" | "CL_VERSION_3_1" | "cl_khr_device_uuid" = name {
            return None;
        }
        // These are no constant expressions there.
        match name {
            "INFINITY" | "HUGE_VALF" => {
                return Some(Predefined::Text("__builtin_astype(0x7f800000, float)"));
            }
            "NAN" => return Some(Predefined::Text("__builtin_astype(0x7fffffff, float)")),
            "HUGE_VAL" => {
                return Some(Predefined::Text("__builtin_astype(0x7ff0000000000000, double)"));
            }
            _ if name.starts_with("__opencl_c_") && options.standard < Standard::Cl30 => {
                return None;
            }
            _ => {}
        }
        if let Some(number) = nvidia_number(name, options) {
            return Some(Predefined::Number(number));
        }
    }
    if name == "ATOMIC_VAR_INIT" {
        return Some(Predefined::Function("(value) (value)"));
    }
    if matches!(name, "kernel_exec" | "__kernel_exec") {
        return Some(Predefined::Function(
            "(X, type) __kernel __attribute__((work_group_size_hint(X, 1, 1), vec_type_hint(type)))",
        ));
    }
    (number(name, options).or_else(|| image_constant(name)).map(Predefined::Number))
        .or_else(|| text(name).or_else(|| maths_constant(name)).map(Predefined::Text))
        .or_else(|| computed(name).map(Predefined::Computed))
}

/// The macros of features that many devices lack, whose names a program may have its own use for.
pub fn find_optional(name: &str, options: &Options) -> Option<Predefined> {
    if name == "NULL" && options.is_nvidia() {
        return Some(Predefined::Number(0));
    }
    if !name.starts_with(['C', 'H', 'M']) {
        return None;
    }
    let number = (half_number(name).filter(|_| options.features.has(FP16)))
        .or_else(|| enqueue_number(name).filter(|_| options.has_since_2(DEVICE_ENQUEUE)));
    match number {
        Some(number) => {
            Some(u32::try_from(number).map_or(Predefined::Negative(number), Predefined::Number))
        }
        None => sema::is_macro_constant(name, options).then_some(Predefined::Itself),
    }
}

/// What programs know NVIDIA's compiler by.
fn nvidia_number(name: &str, options: &Options) -> Option<u32> {
    Some(match name {
        "__NV_CL_C_VERSION" | "__OPENCL_VERSION__" => options.standard.number(),
        "__NVPTX__" | "__PTX__" | "__clang__" | "__llvm__" | "cl_nv_pragma_unroll" => 1,
        "__clang_major__" => 7,
        "__clang_minor__" => 0,
        _ => return None,
    })
}

fn half_number(name: &str) -> Option<i32> {
    Some(match name {
        "HALF_RADIX" => 2,
        "HALF_DIG" => 3,
        "HALF_MANT_DIG" => 11,
        "HALF_MAX_10_EXP" => 4,
        "HALF_MAX_EXP" => 16,
        "HALF_MIN_10_EXP" => -4,
        "HALF_MIN_EXP" => -13,
        _ => return None,
    })
}

fn enqueue_number(name: &str) -> Option<i32> {
    Some(match name {
        "CL_COMPLETE" => 0,
        "CL_RUNNING" => 1,
        "CL_SUBMITTED" => 2,
        "CL_QUEUED" => 3,

        "CLK_ENQUEUE_FLAGS_NO_WAIT" => flags::NO_WAIT as i32,
        "CLK_ENQUEUE_FLAGS_WAIT_KERNEL" => flags::WAIT_KERNEL as i32,
        "CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP" => flags::WAIT_WORK_GROUP as i32,
        "CLK_PROFILING_COMMAND_EXEC_TIME" => enqueue::PROFILING_EXEC_TIME as i32,
        "CLK_SUCCESS" => status::SUCCESS,
        "CLK_ENQUEUE_FAILURE" => status::ENQUEUE_FAILURE,
        "CLK_INVALID_QUEUE" => status::INVALID_QUEUE,
        "CLK_INVALID_NDRANGE" => status::INVALID_NDRANGE,
        "CLK_INVALID_EVENT_WAIT_LIST" => status::INVALID_EVENT_WAIT_LIST,
        "CLK_DEVICE_QUEUE_FULL" => status::DEVICE_QUEUE_FULL,
        "CLK_INVALID_ARG_SIZE" => status::INVALID_ARG_SIZE,
        "CLK_EVENT_ALLOCATION_FAILURE" => status::EVENT_ALLOCATION_FAILURE,
        "CLK_OUT_OF_RESOURCES" => status::OUT_OF_RESOURCES,
        _ => return None,
    })
}

fn computed(name: &str) -> Option<Computed> {
    Some(match name {
        "__FILE__" => Computed::File,
        "__LINE__" => Computed::Line,
        "__COUNTER__" => Computed::Counter,
        "_Pragma" => Computed::Pragma,
        "__has_include" => Computed::HasInclude,
        "__has_attribute" => Computed::HasAttribute,
        "__has_builtin" => Computed::HasBuiltin,
        "__has_feature" | "__has_extension" => Computed::HasFeature,
        _ => return None,
    })
}

fn number(name: &str, options: &Options) -> Option<u32> {
    Some(match name {
        "__OPENCL_VERSION__" => options.features.version(),
        "__OPENCL_C_VERSION__" => options.standard.number(),
        "CL_VERSION_1_0" => 100,
        "CL_VERSION_1_1" => 110,
        "CL_VERSION_1_2" => 120,
        "CL_VERSION_2_0" => 200,
        "CL_VERSION_3_0" => 300,
        "CL_VERSION_3_1" => 310,
        "__FERROCL__" | "__ENDIAN_LITTLE__" | "__STDC__" => 1,
        // Clang's. Without them, `#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__` would hold.
        "__LITTLE_ENDIAN__" | "__LP64__" | "_LP64" => 1,
        "__BYTE_ORDER__" | "__ORDER_LITTLE_ENDIAN__" => 1234,
        "__ORDER_BIG_ENDIAN__" => 4321,
        "__ORDER_PDP_ENDIAN__" => 3412,
        "__SIZEOF_SHORT__" => 2,
        "__SIZEOF_INT__" | "__SIZEOF_FLOAT__" => 4,
        "__SIZEOF_LONG__" | "__SIZEOF_DOUBLE__" | "__CHAR_BIT__" => 8,
        "__SIZEOF_POINTER__" | "__SIZEOF_SIZE_T__" | "__SIZEOF_PTRDIFF_T__" => 8,
        "__INT_MAX__" => 2_147_483_647,
        "__IMAGE_SUPPORT__" if options.features.has(IMAGES) => 1,
        "__FAST_RELAXED_MATH__" if options.fast_relaxed_math => 1,
        "__STDC_HOSTED__" => 0,
        "__FINITE_MATH_ONLY__" => options.finite_math.into(),
        // Programs are compiled before their CPU is known; nearly every one has the instruction.
        "FP_FAST_FMA" | "FP_FAST_FMAF" => 1,
        "CLK_LOCAL_MEM_FENCE" => 1,
        "CLK_GLOBAL_MEM_FENCE" => 2,
        "CLK_IMAGE_MEM_FENCE" => 4,
        "CHAR_BIT" => 8,
        "CHAR_MAX" | "SCHAR_MAX" => 127,
        "UCHAR_MAX" => 255,
        "SHRT_MAX" => 32767,
        "USHRT_MAX" => 65535,
        "INT_MAX" | "FP_ILOGBNAN" => 2_147_483_647,
        "FLT_RADIX" | "DBL_RADIX" => 2,
        "FLT_DIG" => 6,
        "FLT_MANT_DIG" => 24,
        "FLT_MAX_10_EXP" => 38,
        "FLT_MAX_EXP" => 128,
        "DBL_DIG" => 15,
        "DBL_MANT_DIG" => 53,
        "DBL_MAX_10_EXP" => 308,
        "DBL_MAX_EXP" => 1024,
        _ if name.starts_with("__opencl_c_") && options.standard < Standard::Cl20 => return None,
        _ if options.advertised.has(name) => 1,
        _ => return None,
    })
}

/// Channel orders and types have the values of the API's `CL_` constants, in sequence.
fn image_constant(name: &str) -> Option<u32> {
    const ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH \
        DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR";
    const TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 \
        UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 \
        UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2";
    let name = name.strip_prefix("CLK_")?;
    let among =
        |names: &str, first| names.split(' ').zip(first..).find(|(n, _)| *n == name).map(|n| n.1);
    Some(match name {
        "NORMALIZED_COORDS_FALSE" => 0,
        "NORMALIZED_COORDS_TRUE" => sampler::NORMALIZED_COORDS,
        "ADDRESS_NONE" => sampler::ADDRESS_NONE,
        "ADDRESS_CLAMP_TO_EDGE" => sampler::ADDRESS_CLAMP_TO_EDGE,
        "ADDRESS_CLAMP" => sampler::ADDRESS_CLAMP,
        "ADDRESS_REPEAT" => sampler::ADDRESS_REPEAT,
        "ADDRESS_MIRRORED_REPEAT" => sampler::ADDRESS_MIRRORED_REPEAT,
        "FILTER_NEAREST" => sampler::FILTER_NEAREST,
        "FILTER_LINEAR" => sampler::FILTER_LINEAR,
        _ => return among(ORDERS, 0x10b0u32).or_else(|| among(TYPES, 0x10d0)),
    })
}

fn text(name: &str) -> Option<&'static str> {
    Some(match name {
        "NULL" => "((void*)0)",
        "__STDC_VERSION__" => "199901L",
        // The same source always gives the same program, which C allows where there is no clock.
        "__DATE__" => "\"Jan  1 1970\"",
        "__TIME__" => "\"00:00:00\"",
        "ATOMIC_FLAG_INIT" => "0",
        "CHAR_MIN" | "SCHAR_MIN" => "(-127 - 1)",
        "SHRT_MIN" => "(-32767 - 1)",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffff",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MIN_EXP" => "(-125)",
        "FLT_MAX" | "MAXFLOAT" => "0x1.fffffep127f",
        "FLT_MIN" => "0x1.0p-126f",
        "FLT_EPSILON" => "0x1.0p-23f",
        "DBL_MIN_10_EXP" => "(-307)",
        "DBL_MIN_EXP" => "(-1021)",
        "DBL_MAX" => "0x1.fffffffffffffp1023",
        "DBL_MIN" => "0x1.0p-1022",
        "DBL_EPSILON" => "0x1.0p-52",
        "INFINITY" | "HUGE_VALF" => "__builtin_inff()",
        "HUGE_VAL" => "__builtin_inf()",
        "NAN" => "__builtin_nanf(\"\")",
        _ => return None,
    })
}

/// `M_PI` and its kin, and with `_F` the same digits as a `float`.
fn maths_constant(name: &str) -> Option<&'static str> {
    let name = name.strip_prefix("M_")?;
    let single = name.strip_suffix("_F");
    let digits = match single.unwrap_or(name) {
        "E" => "2.71828182845904523536f",
        "LOG2E" => "1.44269504088896340736f",
        "LOG10E" => "0.43429448190325182765f",
        "LN2" => "0.69314718055994530942f",
        "LN10" => "2.30258509299404568402f",
        "PI" => "3.14159265358979323846f",
        "PI_2" => "1.57079632679489661923f",
        "PI_4" => "0.78539816339744830962f",
        "1_PI" => "0.31830988618379067154f",
        "2_PI" => "0.63661977236758134308f",
        "2_SQRTPI" => "1.12837916709551257390f",
        "SQRT2" => "1.41421356237309504880f",
        "SQRT1_2" => "0.70710678118654752440f",
        _ => return None,
    };
    if single.is_some() { Some(digits) } else { digits.strip_suffix('f') }
}
