//! Answers to the `clGet...Info` queries.

use std::any::type_name_of_val;
use std::sync::Arc;

use ferrocl_abi::features::Feature;

use crate::args::Out;
use crate::flags::{DeviceTypes, MemFlags, QueueFlags};
use crate::handle::{Handle, Object};
use crate::status::{Result, code_of, ensure, fence, refusal};
use crate::{cl, misuse};

/// The bytes of an answer.
pub struct Info(Vec<u8>);

/// A value that can be given as the C type that `T` stands for: an integer of that size, `bool` for
/// `cl_bool`, `str` for a C string, a [`Handle`], flags, or a slice of one of those.
pub trait Fits<T: ?Sized> {
    fn append_to(self, bytes: &mut Vec<u8>);
}

/// A successful answer, in the type that the specification has for its query.
pub fn info<T: ?Sized>(value: impl Fits<T>) -> Result<Info> {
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

/// Any integer fits any integer type, as the nearest value that this has.
pub trait Integer: Copy {
    fn widened(self) -> i128;
}

impl<T: Integer> Integer for &T {
    fn widened(self) -> i128 {
        (*self).widened()
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Integer for $integer {
            fn widened(self) -> i128 {
                self as i128
            }
        }

        impl<V: Integer> Fits<$integer> for V {
            fn append_to(self, bytes: &mut Vec<u8>) {
                let (least, most) = (<$integer>::MIN.widened(), <$integer>::MAX.widened());
                bytes.extend((self.widened().clamp(least, most) as $integer).to_ne_bytes());
            }
        }
    )*};
}

integers!(u8, u16, i32, u32, u64, isize, usize);

impl Fits<bool> for bool {
    fn append_to(self, bytes: &mut Vec<u8>) {
        bytes.extend(u32::from(self).to_ne_bytes());
    }
}

macro_rules! bitfields {
    ($($flags:ty),*) => {$(
        impl Fits<$flags> for $flags {
            fn append_to(self, bytes: &mut Vec<u8>) {
                bytes.extend(self.bits().to_ne_bytes());
            }
        }
    )*};
}

bitfields!(DeviceTypes, MemFlags, QueueFlags);

impl<V: AsRef<[u8]>> Fits<str> for V {
    fn append_to(self, bytes: &mut Vec<u8>) {
        bytes.extend(self.as_ref().iter().chain(&[0]));
    }
}

impl<T, V: IntoIterator<Item: Fits<T>>> Fits<[T]> for V {
    fn append_to(self, bytes: &mut Vec<u8>) {
        self.into_iter().for_each(|item| item.append_to(bytes));
    }
}

impl<T: Object> Fits<Handle<T>> for &Arc<T> {
    fn append_to(self, bytes: &mut Vec<u8>) {
        bytes.extend(Handle::lend(self).address().to_ne_bytes());
    }
}

impl<T: Object> Fits<Handle<T>> for Option<&Arc<T>> {
    fn append_to(self, bytes: &mut Vec<u8>) {
        bytes.extend(self.map_or_else(Handle::default, Handle::lend).address().to_ne_bytes());
    }
}

/// A feature is a `cl_name_version`.
impl Fits<Feature> for Feature {
    fn append_to(self, bytes: &mut Vec<u8>) {
        const NAME_SIZE: usize = 64;
        bytes.extend(pack_version(self.version).to_ne_bytes());
        bytes.extend(self.name.bytes().chain(std::iter::repeat(0)).take(NAME_SIZE));
    }
}

/// A `cl_version`.
pub fn pack_version((major, minor, patch): (u32, u32, u32)) -> u32 {
    major << 22 | minor << 12 | patch
}
