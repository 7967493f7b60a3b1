//! Asking for memory before it is needed.
//!
//! Rust ends a process in which an allocation fails. So each step of the compiler that may take much
//! first asks whether the process could get as much as its input could need.

use std::fmt;
use std::hint::black_box;

/// So many bytes cannot be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage(usize);

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.0 >> 20;
        write!(f, "compiling needs up to {size} MiB of memory, which the process cannot get")
    }
}

impl std::error::Error for Shortage {}

/// Checks that the process could get this much more memory.
pub fn ensure(bytes: usize) -> Result<(), Shortage> {
    /// A process that cannot get this much is beyond saving, and most programs need less.
    const LITTLE: usize = 4 << 20;
    let mut trial = Vec::<u8>::new();
    if bytes > LITTLE {
        trial.try_reserve_exact(bytes).map_err(|_| Shortage(bytes))?;
        black_box(&mut trial);
    }
    Ok(())
}
