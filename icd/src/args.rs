//! The shapes in which C passes arguments.
//!
//! [`Out`], [`In`] and [`Properties`] cannot be made from a pointer. They arrive as arguments of
//! entry points, whose callers vouch for them, and that is why their methods are safe.

use std::ffi::{CStr, c_char, c_void};
use std::fmt::LowerHex;
use std::slice;

use ferrocl_abi::bytes_as_text::to_text;

use crate::cl;
use crate::status::{Code, Result, ensure, refusal};

/// Where the caller wants one result, if anywhere.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn put(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: a pointer for a result is NULL or writable, as specified.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// One value that the caller passes by its address, which may be NULL.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub fn get(&self) -> Option<T> {
        // SAFETY: a pointer to an argument is NULL or readable, as specified.
        (!self.0.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// A value that must be there.
    pub fn required(&self) -> Result<T> {
        self.get().ok_or_else(|| refusal!(cl::INVALID_VALUE, "a required pointer is NULL"))
    }
}

/// An argument that must not be NULL.
pub fn present<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| refusal!(cl::INVALID_VALUE, "`{name}` is NULL"))
}

/// What the application wants passed to its callback.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(*mut c_void);

// SAFETY: we never follow the pointer, and OpenCL makes callbacks answer for thread safety.
unsafe impl Send for UserData {}
// SAFETY: as for `Send`.
unsafe impl Sync for UserData {}

impl UserData {
    /// Refuses data that has no callback to go to.
    pub fn check<F>(self, callback: &Option<F>) -> Result {
        ensure!(
            callback.is_some() || self.0.is_null(),
            cl::INVALID_VALUE,
            "`user_data` is given, but `pfn_notify` is NULL"
        );
        Ok(())
    }
}

/// A list that may be absent, in which case it must be both NULL and empty.
///
/// # Safety
/// `items` is NULL or points to `count` values that outlive `'a`.
pub unsafe fn optional_list<'a, T>(count: u32, items: *const T) -> Result<&'a [T]> {
    ensure!(count == 0 || !items.is_null(), cl::INVALID_VALUE, "a list of {count} is NULL");
    ensure!(count > 0 || items.is_null(), cl::INVALID_VALUE, "an empty list is not NULL");
    // SAFETY: the pointer is not NULL, so the caller vouches for it.
    Ok(if count == 0 { &[] } else { unsafe { slice::from_raw_parts(items, count as usize) } })
}

/// A list of at least one item.
///
/// # Safety
/// As for [`optional_list`].
pub unsafe fn list<'a, T>(count: u32, items: *const T) -> Result<&'a [T]> {
    ensure!(count > 0, cl::INVALID_VALUE, "a required list is empty");
    // SAFETY: the contract is the same.
    unsafe { optional_list(count, items) }
}

/// Bytes, unless the pointer is NULL.
///
/// # Safety
/// `start` is NULL or points to `size` bytes that outlive `'a`.
pub unsafe fn bytes<'a>(start: *const u8, size: usize) -> Option<&'a [u8]> {
    // SAFETY: the pointer is not NULL, so the caller vouches for it.
    (!start.is_null() && size <= isize::MAX as usize)
        .then(|| unsafe { slice::from_raw_parts(start, size) })
}

/// A C string in any encoding, unless the pointer is NULL.
///
/// # Safety
/// `text` is NULL or a C string.
pub unsafe fn string(text: *const c_char) -> Option<String> {
    // SAFETY: the pointer is not NULL, so the caller vouches for it.
    (!text.is_null()).then(|| to_text(unsafe { CStr::from_ptr(text) }.to_bytes()))
}

/// Writes as many items as the caller has room for, unless `target` is NULL.
///
/// # Safety
/// `target` is NULL or has room for `capacity` values.
pub unsafe fn put_list<T>(target: *mut T, capacity: u32, items: impl IntoIterator<Item = T>) {
    if !target.is_null() {
        for (index, item) in (0..capacity as usize).zip(items) {
            // SAFETY: the index is below the capacity.
            unsafe { target.add(index).write_unaligned(item) };
        }
    }
}

/// A list of names and values that ends with a zero, or NULL.
#[repr(transparent)]
pub struct Properties<T>(*const T);

impl<T: Copy + Default + PartialEq + LowerHex> Properties<T> {
    pub const ABSENT: Self = Properties(std::ptr::null());

    /// Passes each name and value to `accept`, and gives the list as a query must return it.
    /// A name that comes twice is refused with `repeated`.
    pub fn read(&self, repeated: Code, mut accept: impl FnMut(T, T) -> Result) -> Result<Vec<T>> {
        let mut list = Vec::new();
        while !self.0.is_null() {
            // SAFETY: the list goes on until a name is zero, as specified.
            let name = unsafe { self.0.add(list.len()).read_unaligned() };
            if name == T::default() {
                list.push(name);
                break;
            }
            let is_new = list.iter().step_by(2).all(|&earlier| earlier != name);
            ensure!(is_new, repeated, "the property {name:#x} is given twice");
            // SAFETY: a value follows each name.
            let value = unsafe { self.0.add(list.len() + 1).read_unaligned() };
            accept(name, value)?;
            list.extend([name, value]);
        }
        Ok(list)
    }
}
