//! Why a module is refused.

use std::fmt;

use ferrocl_ir::VerifyError;
use rspirv::spirv::Op;

use crate::words::{Id, Inst};

pub(crate) type Result<T> = std::result::Result<T, Problem>;

/// Why a module is refused, and where.
#[derive(Clone, Debug)]
pub struct Error {
    problem: Box<Problem>,
    /// The instruction, its result or 0, and its offset in bytes.
    at: Option<(Op, Id, u32)>,
    /// The source file and line that the module gives for the instruction.
    line: Option<(String, u32)>,
    /// The kernel that needs it.
    kernel: Option<Box<str>>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("malformed SPIR-V: {0}")]
    Malformed(&'static str),
    #[error("malformed SPIR-V: {0}, at byte {1:#x}")]
    Framing(&'static str, usize),
    #[error("malformed SPIR-V: %{0} is not {1}")]
    Expected(Id, &'static str),
    #[error("malformed SPIR-V: {0}")]
    Invalid(VerifyError),
    #[error("the device does not support this instruction with these types: {0}")]
    Builtin(String),
    #[error("the device does not support {0}")]
    Unsupported(String),
    #[error("{0}")]
    Memory(ferrocl_abi::memory::Shortage),
    #[error("the SPIR-V module exceeds the limit of {0} {1}")]
    Limit(u64, &'static str),
}

impl Problem {
    pub fn at(self, inst: &Inst<'_>) -> Error {
        let at = inst.unknown.is_none().then_some((inst.op, inst.id, inst.offset as u32));
        Error { at, ..self.into() }
    }

    pub fn unsupported(what: impl fmt::Display) -> Problem {
        Problem::Unsupported(what.to_string())
    }
}

/// Fails as malformed unless the condition holds.
pub(crate) fn require(condition: bool, otherwise: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(Problem::Malformed(otherwise)) }
}

impl Error {
    pub(crate) fn on_line(self, line: Option<(String, u32)>) -> Error {
        Error { line, ..self }
    }

    pub(crate) fn on_line_of(self, other: Error) -> Error {
        self.on_line(other.line)
    }

    pub(crate) fn in_kernel(self, name: &str) -> Error {
        Error { kernel: Some(name.into()), ..self }
    }

    pub(crate) fn problem(&self) -> &Problem {
        &self.problem
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Error {
        Error { problem: problem.into(), at: None, line: None, kernel: None }
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kernel.iter().try_for_each(|name| write!(f, "kernel `{name}`: "))?;
        self.problem.fmt(f)?;
        if let Some((op, id, offset)) = self.at {
            let result = if id == 0 { String::new() } else { format!("%{id} = ") };
            write!(f, "\n  --> {result}Op{op:?}, at byte {offset:#x}")?;
        }
        self.line.iter().try_for_each(|(file, line)| write!(f, "\n  --> {file}:{line}"))
    }
}
