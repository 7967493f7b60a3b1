//! Checked mode: the [`Kind`]s of fault, the [`Report`] of one, and the [`Reporter`] that folds
//! repeats and delivers the rest.
//!
//! This crate reads no environment, and knows nothing of OpenCL's objects.

mod kind;
mod report;
mod reporter;

pub use kind::{Kind, Kinds, UnknownKind};
pub use report::{Object, Report, Site, WorkItem};
pub use reporter::Reporter;
