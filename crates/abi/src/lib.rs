//! What generated code, the compiler and the runtime agree on: the device's features and limits,
//! the CPU that code is for, kernel signatures, and the layout of the records that cross between them.
//!
//! This crate depends on no other part of FerroCL and knows nothing of the C API.

pub mod bytes_as_text;
pub mod enqueue;
pub mod features;
pub mod image;
pub mod kernel;
pub mod launch;
pub mod limits;
pub mod memory;
pub mod name;
pub mod pipe;
pub mod printf;
pub mod service;
pub mod spirv;
pub mod target;
pub mod variables;
