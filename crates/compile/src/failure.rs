//! Why no machine code was made.

use std::panic::{self, AssertUnwindSafe};

use ferrocl_abi::memory::Shortage;
use ferrocl_ir::VerifyError;

use crate::thread::on_compile_thread_while;

/// What stopped the compilation of a kernel.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// The kernel is past a limit.
    #[error("{0}")]
    Limit(&'static str),
    /// The process has too little memory left.
    #[error(transparent)]
    Memory(#[from] Shortage),
    /// The system has refused something else.
    #[error("{0}")]
    System(String),
    /// The compiler is at fault.
    #[error("internal compiler error: {0}")]
    Bug(String),
}

impl From<ferrocl_codegen::Error> for Failure {
    fn from(error: ferrocl_codegen::Error) -> Failure {
        match error {
            ferrocl_codegen::Error::Backend(_) => Failure::Bug(error.to_string()),
            _ => Failure::System(error.to_string()),
        }
    }
}

impl From<VerifyError> for Failure {
    fn from(error: VerifyError) -> Failure {
        Failure::Bug(error.to_string())
    }
}

/// Runs a job on the compile thread. If it panics, only it fails, even within another job.
pub(crate) fn attempt<T: Send>(
    job: impl FnOnce() -> Result<T, Failure> + Send,
) -> Result<T, Failure> {
    attempt_while(job, &|| ())
}

/// The same, with [something to do](on_compile_thread_while) in the meantime.
pub(crate) fn attempt_while<T: Send>(
    job: impl FnOnce() -> Result<T, Failure> + Send,
    meanwhile: &dyn Fn(),
) -> Result<T, Failure> {
    let fenced = || {
        panic::catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            Err(Failure::Bug(text.to_owned()))
        })
    };
    on_compile_thread_while(fenced, meanwhile).map_err(Failure::System)?
}
