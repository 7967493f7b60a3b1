//! Transformations of a work-item's own loops.
//!
//! Each puts a *front* loop before the original one. Each round of the front does several passes that
//! are sure to happen, and the original loop does those that are left.
//!
//! - [`strip`] makes the passes of a round the lanes of a vector.
//! - [`sieve`] does so for just the test that decides whether a pass does anything.
//! - [`unroll`] puts them one after another, so that their loads can be joined.

mod carried;
mod counted;
mod dependence;
mod linear;
mod search;
mod selection;
mod sieve;
mod strip;
mod unroll;

pub(crate) use counted::{Counted, Front};
pub(crate) use sieve::Sieve;
pub(crate) use strip::Strip;
pub(crate) use unroll::unroll_rows;
