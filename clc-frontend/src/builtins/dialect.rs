//! What decides which built-ins a program sees.

use ferrocl_abi::features::Features;

use crate::Options;

/// The language that a program is written in, as far as built-ins depend on it.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// The value of `__OPENCL_C_VERSION__`, such as 120.
    pub version: u32,
    /// Whether the source is the library, which also sees the `__ir_*` intrinsics.
    pub library: bool,
    /// Whether the options allow less accurate maths (`-cl-unsafe-math-optimizations`).
    pub relaxed_math: bool,
    /// What the device has.
    pub features: Features,
}

impl Dialect {
    /// The version that the front ends of other languages ask for. It has the built-ins of every
    /// version of OpenCL C, and a work-group's reductions and scans take all types and operators.
    pub const FOREIGN: u32 = u32::MAX;

    /// The dialect of programs that are built with these options.
    pub fn of(options: &Options) -> Dialect {
        let (library, relaxed_math) = (options.library, options.unsafe_math);
        Dialect {
            version: options.standard.number(),
            library,
            relaxed_math,
            features: options.features,
        }
    }
}
