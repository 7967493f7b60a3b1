//! Choices of how code is made. Only the size of sub-groups, and a target without FMA, can change a
//! valid kernel's results.

use std::path::Path;

use ferrocl_abi::target::Target;
use serde::{Deserialize, Serialize};

use crate::Disabled;

/// How an [`crate::Executable`] makes machine code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Work-items that run in step: 1, 4, 8, 16 or 32. Without it, each kernel gets what suits it.
    pub width: Option<u16>,
    /// The work-items in a full sub-group, if not the usual number: 4, 8, 16 or 32. A kernel that
    /// uses sub-groups runs at this width, whatever the other says.
    pub sub_group_size: Option<u16>,
    /// Whether every kernel runs as if it used sub-groups, so that each is in step, as a GPU's warp is.
    pub warps: bool,
    /// What private and local memory hold before they are written. Without it, anything.
    pub fresh_byte: Option<u8>,
    /// The one back end to use, if the CPU has it. Without it, kernels move up as they get hot.
    pub backend: Option<Backend>,
    /// What code is made for, if not this CPU. To run, it must be no more than this CPU has.
    pub target: Option<Target>,
    /// When stores go past the CPU's caches.
    pub streaming: Streaming,
    /// The folder of the disk cache, which is made if it is missing. Without it, nothing is cached.
    pub cache: Option<&'static Path>,
    /// The parts of the optimiser that are turned off.
    pub disabled: Disabled,
    /// Whether all code is plain, as if the program was built with `-cl-opt-disable`.
    pub plain: bool,
    /// Whether debuggers and profilers are told of the code, as they are if one is there already.
    pub describes: bool,
    /// Whether to verify the IR after every pass.
    pub verify_ir: bool,
    /// Where a launch that differs from plain code is saved as a test.
    pub verify_folder: Option<&'static Path>,
    /// The file that gets a line for each launch that is compared with plain code.
    pub verify_log: Option<&'static Path>,
}

impl Settings {
    /// These, for a program that is built with some options.
    pub fn with_options(self, options: &str) -> Settings {
        let has = |option| options.split_whitespace().any(|word| word == option);
        let (plain, describes) =
            (self.plain || has("-cl-opt-disable"), self.describes || has("-g"));
        Settings { plain, describes, ..self }
    }

    /// All of the CPU that code may use.
    pub fn cpu(&self) -> Target {
        self.target.unwrap_or_else(Target::host)
    }
}

/// When a kernel's stores go past the CPU's caches, if they can.
#[derive(Clone, Copy, Debug, Default)]
pub enum Streaming {
    /// In no launch.
    #[default]
    Never,
    /// In launches whose memory is well beyond the size of those, which this gives in bytes. Only
    /// large launches ask.
    Beyond(fn() -> u64),
    /// In every launch, for tests.
    Always,
}

/// A maker of machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Backend {
    /// Cranelift, on 128-bit vectors. It serves every CPU.
    Cranelift,
    /// Our own emitter, on vectors of 256 or 512 bits. It needs AVX2 or AVX-512.
    Wide,
}
