//! Sources with the diagnostics that they must get.

fn main() {}
