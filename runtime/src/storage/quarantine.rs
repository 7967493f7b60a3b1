//! Keeps what has been freed, so that nothing else gets its addresses and pointers into it can be told.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use crate::system;

/// The bytes of memory that are kept, and what an entry's records count for.
const MEMORY: usize = 256 << 20;
const RECORDS: usize = 1 << 10;

/// The bytes of addresses that are kept. A process can have only so many mappings, so this also
/// bounds their number.
const ADDRESSES: u64 = 32 << 30;

/// The latest that were freed. The oldest go when there are too many.
pub(super) struct Quarantine<T> {
    by_address: BTreeMap<usize, Arc<T>>,
    /// The bytes of each, and how much memory it holds.
    by_age: VecDeque<(Range<usize>, usize)>,
    memory: usize,
    addresses: u64,
}

impl<T> Default for Quarantine<T> {
    fn default() -> Self {
        let (by_address, by_age) = Default::default();
        Quarantine { by_address, by_age, memory: 0, addresses: 0 }
    }
}

impl<T> Quarantine<T> {
    /// Adds what has these bytes, of which so many are `resident`.
    pub fn add(&mut self, bytes: Range<usize>, resident: usize, owner: Arc<T>) {
        let room = ADDRESSES.min(system::address_space() / 8);
        while (self.memory > MEMORY || self.addresses > room)
            && let Some((bytes, memory)) = self.by_age.pop_front()
        {
            self.by_address.remove(&bytes.start);
            self.memory -= memory;
            self.addresses -= bytes.len() as u64;
        }
        self.memory += resident + RECORDS;
        self.addresses += bytes.len() as u64;
        self.by_address.insert(bytes.start, owner);
        self.by_age.push_back((bytes, resident + RECORDS));
    }

    /// The last that starts at or before an address.
    pub fn before(&self, address: usize) -> Option<&Arc<T>> {
        self.by_address.range(..=address).next_back().map(|(_, owner)| owner)
    }

    pub fn is_empty(&self) -> bool {
        self.by_age.is_empty()
    }
}
