//! Linked programs and their kernels.

use std::sync::Arc;

use ferrocl_abi::kernel::Signature;
use ferrocl_ir::Module;

use crate::{Arg, Launch, LaunchError, NdRange, Settings};

/// A fully linked program.
pub struct Executable {
    kernels: Vec<Arc<Kernel>>,
}

/// Why the device cannot run a program.
#[derive(Debug, thiserror::Error)]
pub enum LimitError {
    /// A kernel needs more private memory than the device has.
    #[error("kernel `{0}` needs {1} bytes of private memory for each work-item")]
    PrivateMemory(String, u64),
}

impl Executable {
    /// Takes a verified module that has no imports left and no recursion.
    pub fn new(_module: Arc<Module>, _settings: Settings) -> Result<Executable, LimitError> {
        todo!()
    }

    /// The kernels, in the order of the source.
    pub fn kernels(&self) -> &[Arc<Kernel>] {
        &self.kernels
    }
}

/// A kernel and the machine code made for it so far. It keeps alive all that it needs.
pub struct Kernel {}

impl Kernel {
    /// The name in the source.
    pub fn name(&self) -> &str {
        todo!()
    }

    /// Its arguments and attributes.
    pub fn signature(&self) -> &Signature {
        todo!()
    }

    /// Bytes of local memory that it declares, apart from its arguments.
    pub fn local_memory(&self) -> u64 {
        todo!()
    }

    /// Bytes of private memory for each work-item, at most.
    pub fn private_memory(&self) -> u64 {
        todo!()
    }

    /// The largest work-group that it can run in.
    pub fn max_group_size(&self) -> u64 {
        todo!()
    }

    /// Work-groups run best if their first dimension is a multiple of this.
    pub fn preferred_multiple(&self) -> u64 {
        todo!()
    }

    /// The local size that a launch gets if it names none, on `threads` threads.
    pub fn suggested_local_size(&self, _global: [u64; 3], _threads: usize) -> [u64; 3] {
        todo!()
    }

    /// Readies a launch for `threads` threads, compiling a variant if none suits it. The range and
    /// the arguments must have been checked against the signature and the limits.
    pub fn prepare(
        self: &Arc<Self>,
        _range: &NdRange,
        _args: &[Arg],
        _threads: usize,
    ) -> Result<Launch, LaunchError> {
        todo!()
    }
}
