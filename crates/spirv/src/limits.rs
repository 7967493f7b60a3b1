//! Bounds on what a module can cost. `docs/spirv.md` lists them.

use crate::error::{Problem, Result};

pub(crate) const MODULE_BYTES: u64 = 64 << 20;

/// The specification's own bound on ids.
pub(crate) const IDS: u64 = (1 << 22) - 1;

/// How deeply arrays and structs may nest, which also bounds recursion over constants.
pub(crate) const NESTING: u64 = 255;

pub(crate) const TYPE_BYTES: u64 = 1 << 40;

/// The greatest alignment that a variable may ask for.
pub(crate) const ALIGNMENT: u64 = 1 << 16;

/// What is left of an amount that a few words can ask much of.
pub(crate) struct Budget {
    left: u64,
    limit: u64,
    unit: &'static str,
}

impl Budget {
    /// Instructions of the IR, and other small things that are made one by one.
    pub fn code() -> Budget {
        Budget::new(2 << 20, "instructions and declarations")
    }

    /// The contents of variables, apart from the zeros at their ends.
    pub fn data() -> Budget {
        Budget::new(64 << 20, "bytes of initialised data")
    }

    fn new(limit: u64, unit: &'static str) -> Budget {
        Budget { left: limit, limit, unit }
    }

    pub fn spend(&mut self, amount: u64) -> Result<()> {
        self.left = self.left.checked_sub(amount).ok_or(Problem::Limit(self.limit, self.unit))?;
        Ok(())
    }
}
