//! Sets of open commands.

/// A bit for each slot of the window.
#[derive(Clone, Default)]
pub(super) struct Set(Vec<u64>);

impl Set {
    pub fn has(&self, slot: usize) -> bool {
        self.0.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 != 0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub fn first_absent(&self) -> usize {
        let full = self.0.iter().take_while(|&&word| word == u64::MAX).count();
        64 * full + self.0.get(full).map_or(0, |word| word.trailing_ones() as usize)
    }

    pub fn put(&mut self, slot: usize, is_in: bool) {
        if self.has(slot) != is_in {
            self.0.resize(self.0.len().max(slot / 64 + 1), 0);
            self.0[slot / 64] ^= 1 << (slot % 64);
        }
    }

    pub fn add_all(&mut self, others: &Set) {
        self.0.resize(self.0.len().max(others.0.len()), 0);
        self.0.iter_mut().zip(&others.0).for_each(|(word, other)| *word |= other);
    }
}
