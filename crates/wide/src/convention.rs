//! How this system's C functions are called. Generated functions take their arguments in the same
//! registers.

use std::ops::Range;

use ferrocl_abi::target::Target;
use regalloc2::{PReg, PRegSet, RegClass};

use crate::machine::{RCX, RDI, RDX, RSI, general, mask_registers};

/// The registers of the first four arguments.
pub(crate) const ARGUMENTS: [PReg; 4] =
    if cfg!(windows) { [RCX, RDX, general(8), general(9)] } else { [RDI, RSI, RDX, RCX] };

/// Bytes above the return address that a C function may use.
pub(crate) const SHADOW_SPACE: i64 = if cfg!(windows) { 32 } else { 0 };

/// The general registers that a C function may overwrite.
const SCRATCH: &[usize] =
    if cfg!(windows) { &[0, 1, 2, 8, 9, 10, 11] } else { &[0, 1, 2, 6, 7, 8, 9, 10, 11] };

/// What the kernel may overwrite without saving it.
pub(crate) fn free_for_kernel(target: Target) -> PRegSet {
    let mut free = lost_in_call(target);
    free.intersect_from(set(&[], if cfg!(windows) { 6..16 } else { 0..0 }).invert());
    free
}

/// What is lost in a call of a C function. No system keeps the upper half of a vector register.
pub(crate) fn lost_in_call(target: Target) -> PRegSet {
    let mut lost = set(SCRATCH, 0..target.registers().into());
    lost.union_from(mask_registers(target));
    lost
}

/// These general and vector registers.
pub(crate) fn set(general_numbers: &[usize], vectors: Range<usize>) -> PRegSet {
    let vectors = vectors.map(|number| PReg::new(number, RegClass::Float));
    let all = general_numbers.iter().map(|&number| general(number)).chain(vectors);
    all.fold(PRegSet::empty(), PRegSet::with)
}
