//! OpenCL C to FerroCL's IR.

mod options;

use ferrocl_ir::Module;

pub use options::{Define, OptionError, Options, Standard};

/// Where `#include` finds its files.
pub trait Includes {
    /// The contents of the file at `path`, which may be relative to the working directory.
    fn read(&self, path: &str) -> Option<Vec<u8>>;

    /// The header that was given to `clCompileProgram` under this name.
    fn embedded(&self, _name: &str) -> Option<Vec<u8>> {
        None
    }
}

/// Finds no file.
pub struct NoIncludes;

impl Includes for NoIncludes {
    fn read(&self, _path: &str) -> Option<Vec<u8>> {
        None
    }
}

/// The result of [`compile`].
pub struct Output {
    /// The compiled unit, unless there were errors.
    pub module: Option<Module>,
    /// Errors and warnings, as the build log shows them.
    pub log: String,
    /// Source that needs no includes and compiles to the same module under the same options.
    /// It is empty if there were errors.
    pub preprocessed: Vec<u8>,
}

/// Compiles one unit of source, which diagnostics call `name`.
///
/// The calling thread needs a stack of 256 MiB for the most deeply nested programs.
pub fn compile(
    _source: &[u8],
    _name: &str,
    _options: &Options,
    _includes: &dyn Includes,
) -> Output {
    todo!()
}
