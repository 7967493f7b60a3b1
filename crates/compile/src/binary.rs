//! Compiled programs.

use crate::{BuildError, Executable, Settings};

/// A compiled program, as target-neutral IR. Clones share their contents.
#[derive(Clone, Debug)]
pub struct Binary {}

/// How far a [`Binary`] is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryKind {
    /// One compiled unit of source.
    Object,
    /// Several objects, which may still use undefined symbols.
    Library,
    /// A whole program.
    Executable,
}

/// Why bytes are no program binary.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    /// They were not written by FerroCL.
    #[error("not a FerroCL program binary")]
    Foreign,
}

impl Binary {
    /// How far it is linked.
    pub fn kind(&self) -> BinaryKind {
        todo!()
    }

    /// The stored form, which is made on first use.
    pub fn to_bytes(&self) -> &[u8] {
        todo!()
    }

    /// Reads the stored form, of this release or an earlier one.
    pub fn from_bytes(_bytes: &[u8]) -> Result<Binary, BinaryError> {
        todo!()
    }

    /// The kernels of a binary of the kind [`BinaryKind::Executable`]. It fails if the program
    /// exceeds a limit of the device, and the error's log then belongs after that of the build.
    pub fn executable(&self, _settings: Settings) -> Result<Executable, BuildError> {
        todo!()
    }
}
