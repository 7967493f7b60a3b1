//! How this system's C functions are called. Generated functions take their arguments in the same
//! registers.

use std::ops::Range;

use regalloc2::{PReg, PRegSet, RegClass};

use crate::machine::{RCX, RDI, RDX, RSI, general};

/// The registers of the first four arguments.
pub(crate) const ARGUMENTS: [PReg; 4] =
    if cfg!(windows) { [RCX, RDX, general(8), general(9)] } else { [RDI, RSI, RDX, RCX] };

/// Bytes above the return address that a C function may use.
pub(crate) const SHADOW_SPACE: i64 = if cfg!(windows) { 32 } else { 0 };

/// The general registers that a C function may overwrite.
const SCRATCH: &[usize] =
    if cfg!(windows) { &[0, 1, 2, 8, 9, 10, 11] } else { &[0, 1, 2, 6, 7, 8, 9, 10, 11] };

/// What the kernel may overwrite without saving it.
pub(crate) fn free_for_kernel() -> PRegSet {
    set(SCRATCH, if cfg!(windows) { 0..6 } else { 0..16 })
}

/// What is lost in a call of a C function. No system keeps the upper half of a vector register.
pub(crate) fn lost_in_call() -> PRegSet {
    set(SCRATCH, 0..16)
}

/// These general and vector registers.
pub(crate) fn set(general_numbers: &[usize], vectors: Range<usize>) -> PRegSet {
    let vectors = vectors.map(|number| PReg::new(number, RegClass::Float));
    let all = general_numbers.iter().map(|&number| general(number)).chain(vectors);
    all.fold(PRegSet::empty(), PRegSet::with)
}
