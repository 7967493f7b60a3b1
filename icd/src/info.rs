//! Answers to the `clGet...Info` queries.

use std::any::type_name_of_val;
use std::sync::Arc;

use ferrocl_abi::features::Feature;

use crate::args::Out;
use crate::handle::{Handle, Object};
use crate::status::{Result, code_of, ensure, fence, refusal};
use crate::{cl, misuse};

/// The bytes of an answer.
pub struct Info(Vec<u8>);

/// A value that has a C form.
pub trait Value {
    fn append_to(&self, bytes: &mut Vec<u8>);
}

/// A successful answer.
pub fn info(value: impl Value) -> Result<Info> {
    let mut bytes = Vec::new();
    value.append_to(&mut bytes);
    Ok(Info(bytes))
}

/// The answer to a query that the object does not have.
pub fn unknown_query(name: u32) -> Result<Info> {
    /// Vendors' extensions have the numbers from here on, and programs probe for them.
    const VENDORS: u32 = 0x4000;
    if name >= VENDORS {
        misuse::excuse();
    }
    Err(refusal!(cl::INVALID_VALUE, "`param_name` is {name:#x}, which is no query of this object"))
}

/// The body of a query's entry point.
///
/// # Safety
/// `value` is NULL or has room for `capacity` bytes.
pub unsafe fn answer(
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
    query: &impl Fn() -> Result<Info>,
) -> i32 {
    code_of(&fence(type_name_of_val(query), || {
        let Info(bytes) = query()?;
        if !value.is_null() {
            ensure!(
                bytes.len() <= capacity,
                cl::INVALID_VALUE,
                "`param_value_size` is {capacity}, and the answer has {} bytes",
                bytes.len()
            );
            // SAFETY: the bytes fit.
            unsafe { value.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        size.put(bytes.len());
        Ok(())
    }))
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Value for $number {
            fn append_to(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_ne_bytes());
            }
        }
    )*};
}

numbers!(u8, i32, u32, u64, isize, usize);

impl Value for bool {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        u32::from(*self).append_to(bytes);
    }
}

impl Value for str {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.bytes().chain([0]));
    }
}

impl Value for String {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.as_str().append_to(bytes);
    }
}

impl<T: Value> Value for [T] {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|item| item.append_to(bytes));
    }
}

impl<T: Value, const N: usize> Value for [T; N] {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self[..].append_to(bytes);
    }
}

impl<T: Value> Value for Vec<T> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self[..].append_to(bytes);
    }
}

impl<T: Value + ?Sized> Value for &T {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        (**self).append_to(bytes);
    }
}

/// An object is its handle.
impl<T: Object> Value for Arc<T> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        Some(self).append_to(bytes);
    }
}

impl<T: Object> Value for Option<&Arc<T>> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.map_or_else(Handle::default, Handle::lend).address().append_to(bytes);
    }
}

/// A feature is a `cl_name_version`.
impl Value for Feature {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        const NAME_SIZE: usize = 64;
        pack_version(self.version).append_to(bytes);
        bytes.extend(self.name.bytes().chain(std::iter::repeat(0)).take(NAME_SIZE));
    }
}

/// A `cl_version`.
pub fn pack_version((major, minor, patch): (u32, u32, u32)) -> u32 {
    major << 22 | minor << 12 | patch
}
