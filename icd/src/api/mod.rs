//! The entry points, in one module for each kind of object. `dispatch` gives their C names.

pub mod absent;
pub mod buffer;
pub mod command_buffer;
pub mod context;
pub mod device;
pub mod device_address;
mod enqueue;
pub mod event;
pub mod image;
pub mod image_transfer;
pub mod kernel;
pub mod launch;
pub mod memory;
pub mod pipe;
pub mod platform;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod sub_group;
pub mod svm;
pub mod unified;
pub mod variable;

use crate::args::Out;
use crate::handle::{Handle, Object};
use crate::info::{Info, answer};
use crate::status::{Result, status};

/// An object with a `clGet...Info` query.
pub trait Query: Object + Sized {
    fn query(&self, handle: Handle<Self>, name: u32) -> Result<Info>;
}

pub unsafe extern "system" fn get_info<T: Query>(
    object: Handle<T>,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &|| object.get()?.query(object, name)) }
}

pub extern "system" fn retain<T: Object>(object: Handle<T>) -> i32 {
    status(|| object.retain())
}

pub extern "system" fn release<T: Object>(object: Handle<T>) -> i32 {
    status(|| object.release())
}
