//! Kernel `printf`: how its arguments are packed, and how they become text.
//!
//! Each argument after the format is a [`Header`] of 8 bytes, then its components back to back
//! (three for a 3-vector), padded to a multiple of 8 bytes. Scalars have had C's default
//! promotions; vectors have not.

/// What kind of value an argument holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// An integer of either sign.
    Integer = 0,
    /// A `float` or `double`.
    Float = 1,
    /// An address, which `%s` follows.
    Pointer = 2,
}

/// Describes one packed argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The kind of value.
    pub class: Class,
    /// Bytes in one component.
    pub size: u8,
    /// The number of components.
    pub lanes: u8,
}

impl Header {
    /// The little-endian word that stands before the argument.
    pub fn to_word(self) -> u64 {
        self.class as u64 | u64::from(self.size) << 8 | u64::from(self.lanes) << 16
    }
}

/// Appends to `out` what `printf` prints for `format` and the packed `args`, and says whether they
/// were well-formed. `string_at` gives the bytes before the first NUL at an address.
pub fn format(
    _format: &[u8],
    _args: &[u8],
    _string_at: &dyn Fn(u64) -> Vec<u8>,
    _out: &mut Vec<u8>,
) -> bool {
    todo!()
}
