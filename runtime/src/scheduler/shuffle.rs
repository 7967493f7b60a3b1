//! Orders that look random, and follow from a key.

/// Scrambles a number. No two numbers give the same.
#[inline]
pub(crate) fn mix(number: u64) -> u64 {
    /// The golden ratio's fraction, which is odd and spreads neighbours far apart.
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let round = |bits: u64| (bits ^ bits >> 32).wrapping_mul(GOLDEN);
    let bits = round(round(number.wrapping_add(GOLDEN)));
    bits ^ bits >> 32
}

/// An order of the numbers below a count, which takes no memory however many they are.
///
/// It is a Feistel network on the fewest pairs of bits that hold them. A result that is too large
/// goes through it again, which ends since the network is a permutation.
pub(super) struct Shuffle {
    key: u64,
    count: u64,
    half_bits: u32,
}

impl Shuffle {
    const ROUNDS: u64 = 6;

    pub fn new(key: u64, count: u64) -> Shuffle {
        Shuffle { key, count, half_bits: (u64::BITS - count.leading_zeros()).div_ceil(2) }
    }

    /// The number in this position, which must be below the count.
    pub fn at(&self, position: u64) -> u64 {
        let mask = (1 << self.half_bits) - 1;
        let mut number = position;
        loop {
            let (mut high, mut low) = (number >> self.half_bits, number & mask);
            for round in 0..Shuffle::ROUNDS {
                (high, low) = (low, high ^ mix(self.key ^ round << 32 ^ low) & mask);
            }
            number = high << self.half_bits | low;
            if number < self.count {
                return number;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Shuffle, mix};

    fn order(key: u64, count: u64) -> Vec<u64> {
        let shuffle = Shuffle::new(mix(key), count);
        (0..count).map(|position| shuffle.at(position)).collect()
    }

    #[test]
    fn every_number_comes_once() {
        for count in (1..70).chain([1023, 1024, 1025]) {
            let mut numbers = order(count, count);
            numbers.sort();
            assert!(numbers.into_iter().eq(0..count));
        }
    }

    #[test]
    fn keys_reach_every_order() {
        let orders: std::collections::BTreeSet<_> = (0..500).map(|key| order(key, 4)).collect();
        assert_eq!(orders.len(), 24);
    }
}
