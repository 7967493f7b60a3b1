//! From vectorised IR to machine code in memory: the legaliser, which all back ends share, the
//! Cranelift back end, which serves every CPU, and the loader.
//!
//! Functions follow [`ferrocl_abi::launch`]. This crate knows nothing of work-items or of OpenCL.

pub mod cranelift;
mod disassemble;
mod legalise;
mod load;
mod object;

pub use disassemble::disassemble;
pub use legalise::{legalise, verify_legal};
pub use load::{Code, Sources, is_debugged, is_profiled};
pub use object::{Fixup, Frame, Object, Record, Routine, Symbol};

/// For a back end that meets what [`verify_legal`] refuses.
#[track_caller]
pub fn illegal(what: impl std::fmt::Debug) -> ! {
    panic!("{what:?} is not in legal IR")
}

/// What a back end tells of its work.
#[derive(Debug, Default)]
pub struct Listing {
    /// Cranelift IR.
    pub clif: String,
    /// Assembly.
    pub assembly: String,
    /// The place of each move of a register to the stack, if the back end knows them.
    pub spills: Vec<ferrocl_ir::Loc>,
}

/// Why there is no machine code.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The CPU is not one that Cranelift knows.
    #[error("this CPU is not supported: {0}")]
    Cpu(String),
    /// A back end gave up, which is a fault of ours or a sign of enormous code.
    #[error("the back end failed: {0}")]
    Backend(String),
    /// The system refused memory for the code.
    #[error("the code cannot be loaded: {0}")]
    Load(String),
}
