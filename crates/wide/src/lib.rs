//! The back end for hot kernels: x86-64 with AVX2, FMA, F16C and BMI2, on 256-bit registers.
//!
//! It takes the same legal IR as the Cranelift back end and must give the same bits. [`select`] turns
//! it into [`machine`] instructions on virtual registers, regalloc2 assigns real ones, and [`emit`]
//! encodes the result with iced-x86. It does not optimise, beyond choosing instructions well.

mod convention;
mod emit;
mod fence;
mod layout;
mod machine;
mod select;
mod unpack;

use ferrocl_codegen::{Error, Listing, Object, Target};
use ferrocl_ir::{FuncId, Function, Table};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use regalloc2::{Edit, RegallocOptions};

use crate::emit::Assembler;
use crate::machine::Pool;

/// What functions must be legalised for. The code is right with or without `gathers`.
pub fn target(gathers: bool) -> Target {
    Target { register_bytes: 32, avx2: true, gathers }
}

/// Whether this CPU's gather instructions are worth using.
///
/// On Intel's cores from Skylake to Tiger Lake, the microcode against Gather Data Sampling makes a
/// gather about three times as slow as a load for each lane. A process cannot ask for that, so this
/// goes by features that those cores lack: Intel's later ones have AVX-VNNI, and AMD's have SSE4a.
pub fn gathers_well() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        is_x86_feature_detected!("avxvnni") || is_x86_feature_detected!("sse4a")
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Whether this CPU can run the code.
pub fn is_supported() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        has!("avx2")
            && has!("fma")
            && has!("f16c")
            && has!("bmi1")
            && has!("bmi2")
            && has!("lzcnt")
            && has!("popcnt")
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Compiles legal functions, of which the first is the kernel.
pub fn compile(
    functions: &Table<FuncId, Function>,
    mut listing: Option<&mut Listing>,
) -> Result<Object, Error> {
    let mut pool = Pool::default();
    let selected: Vec<_> = functions
        .values()
        .cloned()
        .map(|mut func| {
            unpack::unpack_through_memory(&mut func);
            fence::fence_loops(&mut func);
            select::select(&func, &mut pool)
        })
        .collect();
    let mut assembler = Assembler::new(&pool);
    let registers = machine::registers();
    for code in &selected {
        let allocation = regalloc2::run(code, &registers, &RegallocOptions::default());
        let allocation = allocation.map_err(|error| Error::Backend(error.to_string()))?;
        assembler.function(code, &allocation)?;
        if let Some(listing) = &mut listing {
            let spills = allocation.edits.iter().filter(|(_, Edit::Move { to, .. })| to.is_stack());
            listing.spills.extend(spills.map(|(point, _)| code.groups[point.inst().index()].loc));
        }
    }
    let (object, starts) = assembler.finish();
    if let Some(Listing { assembly: text, .. }) = listing {
        let ends = starts.iter().skip(1).copied().chain([object.bytes.len()]);
        for ((func, &start), end) in functions.values().zip(&starts).zip(ends) {
            *text += &format!("{}:\n", func.name);
            disassemble(&object.bytes[start..end], start, text);
        }
    }
    Ok(object)
}

fn disassemble(bytes: &[u8], start: usize, text: &mut String) {
    let mut formatter = IntelFormatter::new();
    formatter.options_mut().set_branch_leading_zeros(false);
    for instruction in Decoder::with_ip(64, bytes, start as u64, DecoderOptions::NONE) {
        *text += &format!("{:6X}  ", instruction.ip());
        formatter.format(&instruction, text);
        text.push('\n');
    }
}
