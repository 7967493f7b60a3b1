//! Reduces IR to what a back end can select instructions for, almost one to one. [`form`] says what
//! that is.

mod divide;
mod form;
mod half;
mod memory;
mod operations;
mod split;

use ferrocl_ir::Function;

pub use self::form::verify_legal;

/// What a back end can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The size of a vector register: 16 or 32.
    pub register_bytes: u16,
    /// Whether there are masked moves, shifts by a count for each lane, and conversions of halves.
    pub avx2: bool,
    /// Whether to use AVX2's gather instructions, and not a load for each lane.
    pub gathers: bool,
}

/// Takes a function from the bound form to the legal one. The lanes of every vector must be a multiple
/// of the `i32`s that a register holds.
pub fn legalise(func: &mut Function, target: Target) {
    memory::expand_accesses(func, target);
    operations::expand_operations(func, target);
    *func = split::split_into_registers(func, target);
}
