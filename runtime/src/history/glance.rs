//! Memory that the host has mapped for reading, and so must not change.

use std::ops::Range;
use std::sync::OnceLock;

use crate::system;

pub(crate) struct Glance {
    /// Where the host sees it.
    pub bytes: Range<u64>,
    hash: OnceLock<Option<u64>>,
}

impl Glance {
    pub fn new(bytes: Range<u64>) -> Glance {
        Glance { bytes, hash: OnceLock::new() }
    }

    /// The map has ended, so the memory is valid.
    pub fn begin(&self) {
        self.hash.get_or_init(|| self.hash_now());
    }

    pub fn has_changed(&self) -> bool {
        let before = self.hash.get().copied().flatten();
        before.is_some_and(|before| self.hash_now().is_some_and(|now| now != before))
    }

    fn hash_now(&self) -> Option<u64> {
        system::hash_memory(self.bytes.clone())?.ok()
    }
}
