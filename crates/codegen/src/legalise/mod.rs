//! Reduces IR to what a back end can select instructions for, almost one to one.
//!
//! In legal IR:
//! - Values are `bool`, `i32`, `i64`, `f32`, `f64` and pointers, or whole registers of the four
//!   numbers. A mask is a register too, with lanes of 32 or 64 bits that are all ones or all zeros.
//! - Smaller types occur only next to memory: an `i8` or `i16` scalar or vector between a `Load` and
//!   an extension, or a `Trunc` and a `Store`; half a 256-bit register between those and a `Concat`
//!   or `Slice`.
//! - Casts that change a vector's lane width are `Widen` and `Narrow`. No cast is unsigned, apart
//!   from `ZExt`, and no vector of `i64` is converted from or to floats.
//! - Vectors of integers are compared only by `Eq` and `LtS`. They have no division, high product,
//!   rotation or counting of bits, and those of `i64` no `Abs`, minimum, maximum or `ShrS`.
//! - A vector's shift count is in range, and is a constant or a `Splat` unless the target has AVX2.
//! - No divisor is zero, and no quotient overflows.
//! - There is no `Scatter`. If the target gathers, a `Gather` fills one register, from a register of
//!   indices with lanes of the same width; else there is none.
//! - Loads and stores have masks only with AVX2.
//! - Halves are held as `i32`s. With AVX2 there are `FromHalf` and `ToHalf`.
//! - A `Permute` is of one register with lanes of 32 bits.
//! - A `Select` of vectors has a mask, and none chooses between `bool`s.

mod divide;
mod half;
mod memory;
mod operations;
mod split;

use ferrocl_ir::Function;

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

/// The lanes of every vector in `func` must be a multiple of the `i32`s that a register holds.
pub fn legalise(func: &mut Function, target: Target) {
    memory::expand_accesses(func, target);
    operations::expand_operations(func, target);
    *func = split::split_into_registers(func, target);
}
