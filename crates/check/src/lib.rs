//! Checked mode: checks that are compiled into kernels, and the reports that they lead to.
//!
//! [`instrument()`] rewrites a kernel's IR before it is vectorised, so that the checks run in lanes
//! like all other code. A [`Monitor`] gives one launch of that code its table of objects and its
//! shadow memory, and turns each failed check into a [`Report`]. A [`Reporter`] folds repeats and
//! delivers the rest, and serves the checks of the host's calls too.
//!
//! - A kernel with no fault computes the same bits with checks as without.
//! - Checked code touches no memory outside the objects that the launch knows of, except through
//!   pointers that the launch says are to be trusted.
//! - It calls the driver only when a check fails.
//! - Where a check cannot be sure, it stays silent.
//!
//! This crate reads no environment, and knows nothing of OpenCL's objects or of the target.

mod instrument;
mod kind;
mod layout;
mod monitor;
mod plan;
mod report;
mod reporter;
mod suppression;

pub use instrument::{Instrumented, Purpose, instrument};
pub use kind::{Kind, Kinds, UnknownKind};
pub use monitor::{
    Argument, Footprint, Geometry, Monitor, Permit, Region, Surroundings, Touch, Usage, Witness,
    has_aliases, marked_arguments, shares_pixels,
};
pub use plan::Plan;
pub use report::{Call, Object, Report, Site, Stack, WorkItem};
pub use reporter::{Reporter, Reporting};
pub use suppression::Suppression;
