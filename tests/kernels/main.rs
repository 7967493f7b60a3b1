//! Kernels with the results that they must give.

fn main() {}
