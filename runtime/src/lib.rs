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

// The floors, from the ground up. A module imports from no floor above its own, and no modules import
// each other in a circle: `scripts/check_floors.py` reads these headings.

// Floor: errors and names
mod error;
mod identity;
mod reason;

// Floor: the system
mod system;

// Floor: the scheduler
mod scheduler;

// Floor: the event graph, and storage
mod finding;
mod graph;
mod history;
mod storage;

// Floor: the runtime
mod profile;
mod runtime;
mod settings;

// Floor: the objects that commands work on
mod context;
mod device;
mod memory;
mod platform;
mod program;
mod sampler;

// Floor: commands
mod command;
mod launch;

// Floor: the objects that make and take commands
mod command_buffer;
mod device_enqueue;
mod kernel;
mod queue;

// Floor: the process
mod driver;
#[cfg(all(test, feature = "model"))]
mod model;

pub use command::Command;
pub use command_buffer::{CommandBuffer, Dispatch, Phase, Update};
pub use context::{Context, Notify};
pub use device::{Device, Partition};
pub use driver::Driver;
pub use error::{Error, Result};
pub use ferrocl_check::{Kind, Report};
pub use ferrocl_compile::{Binary, BinaryKind, Header};
pub use finding::{Finding, Trace};
pub use graph::{Event, Failure, Mode, Order, Request, Status, Times};
pub use identity::Identity;
pub use kernel::{ArgValue, Declared, Kernel};
pub use launch::WorkSize;
pub use memory::{Contents, HostMemory, MapAccess, Memory, PipeShape, Unified, View};
pub use platform::Platform;
pub use profile::{
    AnswerType, Answers, DeviceKind, FormatCodes, Profile, ProfileError, QUESTIONS, Question,
    Sharing, format_names,
};
pub use program::{Build, BuildStatus, Program};
pub use queue::Queue;
pub use reason::{are_reasons_wanted, take_reason};
pub use runtime::Runtime;
pub use sampler::Sampler;
pub use settings::{Settings, read_suppressions};
pub use storage::{Attributes, ChannelOrder, ChannelType, Format, Home, Image, Pitches};
pub use system::calls::Call;
pub use system::{Processor, now};
