//! Samplers.

use std::sync::Arc;

use crate::{Context, Identity};

/// How a kernel reads an image.
pub struct Sampler {
    /// Its handle.
    pub identity: Identity,
    /// The context that it belongs to.
    pub context: Arc<Context>,
    /// Its modes, as [`ferrocl_abi::image::sampler`] describes them.
    pub bits: u32,
    /// The properties that it was made with, which are only kept for queries.
    pub properties: Vec<u64>,
}
