//! OpenCL's objects, the event graph and the scheduler.
//!
//! Objects are shared through `Arc`, and any thread may call any method. `docs/runtime.md` explains
//! how a command gets from a [`Queue`] to a core. Throughout the crate:
//!
//! - no lock is held while the application's code runs;
//! - workers never wait for events;
//! - the graph is walked in loops, so a chain of any length fits the stack;
//! - no thread starts until there is work that the caller cannot do at once.
//!
//! This crate knows nothing of C's types, handles, the API's reference counts or error numbers.

mod callbacks;
mod command;
mod context;
mod device;
mod error;
mod event;
mod identity;
mod kernel;
mod memory;
mod misuse;
#[cfg(all(test, feature = "model"))]
mod model;
mod os;
mod platform;
mod profile;
mod program;
mod queue;
mod reason;
mod reports;
mod resources;
mod sampler;
mod scheduler;
mod settings;
mod sync;
#[cfg_attr(all(test, feature = "model"), path = "model/threads.rs")]
mod threads;
mod watch;
mod work_size;

pub use command::{Command, CommandBuffer, Dispatch, Phase, Update};
pub use context::{Context, Notify};
pub use device::{Device, Partition};
pub use error::{Error, Result};
pub use event::{Event, Failure, Status, Times};
pub use ferrocl_check::{Kind, Report};
pub use ferrocl_compile::{Binary, BinaryKind, Header};
pub use identity::Identity;
pub use kernel::{ArgValue, Kernel};
pub use memory::{
    Attributes, ChannelOrder, ChannelType, Contents, Format, HostMemory, Image, MapAccess, Memory,
    PipeShape, Pitches, View,
};
pub use os::{Processor, now};
pub use platform::Platform;
pub use profile::{DeviceKind, Profile, ProfileError, Sharing};
pub use program::{Build, BuildStatus, Program};
pub use queue::{Mode, Order, Queue, Request};
pub use reason::{are_reasons_wanted, take_reason, want_reasons};
pub use reports::{checks, report};
pub use sampler::Sampler;
pub use scheduler::Call;
pub use work_size::WorkSize;
