//! SPIR-V, as OpenCL's environment defines it, to FerroCL's IR.
//!
//! | Module | Reads |
//! |---|---|
//! | `words` | the header, and the bounds of instructions |
//! | `unit` | all that precedes the functions, with `annotations`, `types`, `constant` and `fold` |
//! | `lines` | debug information |
//! | `body` | the functions |
//! | `kernel` | the entry points |
//! | `gaps` | nothing; it leaves out what needs more than the device has |
//!
//! - Any bytes give a verified module or an error, within the budgets in `limits`. This is no
//!   validator: an invalid module whose meaning is plain may be accepted.
//! - Built-in functions are the front end's own, and functions pass structs as its functions do. So
//!   results match those of source, and the two kinds of unit link with each other.
//! - It does no I/O. It knows nothing of targets or of the OpenCL API.

mod annotations;
mod body;
mod constant;
mod error;
mod fold;
mod gaps;
mod kernel;
mod limits;
mod lines;
mod mangling;
mod types;
mod unit;
mod words;

use std::collections::BTreeMap;

use clc_frontend::Options;
use ferrocl_abi::features::Features;
use ferrocl_ir::Module;
use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use annotations::Annotations;
pub use error::Error;
use error::Problem;
use limits::Budget;
use words::Words;

/// How to translate.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// Those of the device.
    pub features: Features,
    /// The build options, which choose among versions of the built-in functions.
    pub options: &'a Options,
    /// Whether local sizes must divide global sizes.
    pub uniform_groups: bool,
    /// The bits of specialisation constants, by their ids. The others keep their defaults.
    pub constants: &'a BTreeMap<u32, u64>,
}

/// Whether the bytes start as a SPIR-V module does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    words::decoder(bytes).is_some()
}

/// Checks that the bytes are a header and whole instructions, and gives the size of each
/// specialisation constant by its id.
pub fn specialisation_constants(bytes: &[u8]) -> Result<BTreeMap<u32, usize>, Error> {
    let words = Words::new(bytes)?;
    let (mut annotations, mut budget) = (Annotations::default(), Budget::code());
    let (mut type_sizes, mut sizes) = (FxHashMap::default(), BTreeMap::new());
    for inst in words.instructions() {
        let inst = inst?;
        let size = match inst.op {
            Op::TypeInt | Op::TypeFloat => {
                type_sizes.extend(inst.operands.first().map(|bits| (inst.id, *bits as usize / 8)));
                continue;
            }
            Op::SpecConstantTrue | Op::SpecConstantFalse => 1,
            Op::SpecConstant => type_sizes.get(&inst.ty).copied().unwrap_or(0),
            _ => {
                annotations.note(&inst, &mut budget).map_err(|problem| problem.at(&inst))?;
                continue;
            }
        };
        sizes.extend(annotations.literal(inst.id, Decoration::SpecId).map(|id| (id, size)));
    }
    Ok(sizes)
}

/// Translates a module, and also gives the warnings: one for each kernel that is left out.
pub fn translate(bytes: &[u8], settings: Settings<'_>) -> Result<(Module, String), Error> {
    /// The most memory that a byte of a module takes until it is linked.
    const MEMORY_PER_BYTE: usize = 24;
    let words = Words::new(bytes)?;
    ferrocl_abi::memory::ensure(bytes.len() * MEMORY_PER_BYTE).map_err(Problem::Memory)?;
    let (module, log) = unit::translate(&words, settings)?;
    // Types and dominance are checked here once, and before only where that is needed to go on.
    ferrocl_ir::verify(&module).map_err(Problem::Invalid)?;
    Ok((module, log))
}
