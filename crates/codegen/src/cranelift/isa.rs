//! Sets Cranelift up for this CPU, or for as much of it as a target allows.

use std::sync::OnceLock;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use ferrocl_abi::target::{Isa, Target};

use crate::Error;

/// Cranelift's names for what x86-64 has gained, by the set that it came with. It has next to no use
/// for AVX-512, and gets none.
const SSE4: &[&str] = &["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"];
const AVX2: &[&str] = &["has_avx", "has_avx2", "has_fma", "has_bmi1", "has_bmi2", "has_lzcnt"];
const AVX512: &[&str] =
    &["has_avx512f", "has_avx512dq", "has_avx512vl", "has_avx512vbmi", "has_avx512bitalg"];

/// The features of this CPU that code may depend on.
pub fn cpu_features() -> &'static [u8] {
    static FEATURES: OnceLock<Vec<u8>> = OnceLock::new();
    let flags = || isa(Target::host()).iter().flat_map(|isa| isa.isa_flags()).collect::<Vec<_>>();
    FEATURES
        .get_or_init(|| flags().iter().map(|flag| flag.as_bool().unwrap_or(false).into()).collect())
}

pub(super) fn isa(target: Target) -> Result<&'static OwnedTargetIsa, Error> {
    static ISAS: [OnceLock<Result<OwnedTargetIsa, String>>; 4] = [const { OnceLock::new() }; 4];
    let withheld = match target.isa {
        _ if !cfg!(target_arch = "x86_64") => 0,
        Isa::Sse2 => 3,
        _ if !target.fma && Target::host().fma => 2,
        _ => 1,
    };
    let build = || {
        let (mut flags, mut cpu) = (settings::builder(), cranelift_native::builder()?);
        for (name, value) in [
            ("opt_level", "none"),
            ("enable_verifier", "false"),
            ("unwind_info", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ] {
            flags.set(name, value).map_err(|error| error.to_string())?;
        }
        for name in [AVX512, AVX2, SSE4][..withheld].concat() {
            cpu.set(name, "false").map_err(|error| error.to_string())?;
        }
        cpu.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
    };
    ISAS[withheld].get_or_init(build).as_ref().map_err(|reason| Error::Cpu(reason.clone()))
}
