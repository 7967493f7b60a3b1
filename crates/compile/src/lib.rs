//! The compiler as the runtime sees it: source to [`Binary`], binary to [`Executable`], and a
//! [`Kernel`] with its arguments to a [`Launch`] of machine code.
//!
//! Building yields only IR. Machine code is made when a launch is prepared, in a variant that suits
//! the launch. This crate knows nothing of OpenCL's objects, its error codes or the thread pool.

mod argument;
mod binary;
mod build;
mod cache;
mod checked;
mod compare;
mod constants;
mod container;
mod executable;
mod failure;
mod float_env;
mod grid;
mod launch;
mod link_log;
mod notices;
mod output;
mod settings;
mod source_folder;
mod summary;
mod switches;
mod thread;
mod variant;

pub use argument::{Arg, Member};
pub use binary::{Binary, BinaryError, BinaryKind};
pub use build::{
    BuildError, Built, Header, Input, build, build_binary, build_binary_for, build_named, compile,
    link, link_for,
};
pub use checked::Watch;
pub use compare::Verdict;
pub use executable::{Executable, Kernel, LimitError};
pub use launch::{Launch, LaunchError, NdRange};
pub use settings::{Backend, Settings, Streaming};
pub use switches::{Disabled, UnknownPass};
pub use thread::{STACK_SIZE, Threads, use_threads};
pub use variant::{Tracer, View};
