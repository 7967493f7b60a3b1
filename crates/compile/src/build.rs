//! Compiling and linking programs.

use crate::Binary;

/// A header that `#include` finds by its name, before it looks for a file.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    /// The name in the directive.
    pub name: &'a str,
    /// The contents.
    pub source: &'a [u8],
}

/// A successful build.
#[derive(Clone, Debug)]
pub struct Built {
    /// What it made.
    pub binary: Binary,
    /// Its warnings.
    pub log: String,
}

/// Why a build made nothing. Each variant holds the build log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    /// The option string is wrong.
    #[error("{0}")]
    InvalidOptions(String),
    /// The program is wrong or exceeds a limit, or the compiler has a bug.
    #[error("{0}")]
    Failed(String),
}

impl BuildError {
    /// The build log.
    pub fn log(&self) -> &str {
        let (BuildError::InvalidOptions(log) | BuildError::Failed(log)) = self;
        log
    }
}

/// Compiles source to an object.
pub fn compile(_source: &[u8], _options: &str, _headers: &[Header]) -> Result<Built, BuildError> {
    todo!()
}

/// Links objects and libraries to an executable, or with `-create-library` to a library.
pub fn link(_inputs: &[Binary], _options: &str) -> Result<Built, BuildError> {
    todo!()
}

/// Compiles and links source to an executable.
pub fn build(_source: &[u8], _options: &str) -> Result<Built, BuildError> {
    todo!()
}

/// Makes an executable of a binary of any kind. The options are those of [`build`]: they are
/// checked, but the code is compiled already.
pub fn build_binary(_binary: &Binary, _options: &str) -> Result<Built, BuildError> {
    todo!()
}
