//! The open maps of one allocation, whichever object they were made through.

use std::collections::BTreeMap;

use super::Region;
use crate::{Error, Result, ensure};

#[derive(Clone, Copy)]
pub(crate) struct Map {
    /// Tells the object that it was made through from others.
    pub maker: usize,
    /// What the host was given.
    pub pointer: usize,
    pub region: Region,
    pub writes: bool,
}

/// Each key ends with a map's serial number.
#[derive(Default)]
pub(crate) struct Maps {
    by_pointer: BTreeMap<(usize, usize, u64), Map>,
    /// By whether they write, the bits in their span, and their start. Among maps of about one span,
    /// only those that start near a region can overlap it.
    by_place: BTreeMap<(bool, u32, usize, u64), Map>,
    count: u64,
}

impl Map {
    /// The maker of a map of shared virtual memory.
    pub const NO_OBJECT: usize = 0;

    /// Only maps of memory objects exclude each other.
    fn is_exclusive(&self) -> bool {
        self.writes && self.maker != Map::NO_OBJECT
    }

    fn place(&self, serial: u64) -> (bool, u32, usize, u64) {
        (self.writes, usize::BITS - self.region.span().leading_zeros(), self.region.start(), serial)
    }
}

impl Maps {
    pub fn add(&mut self, map: Map) -> Result<()> {
        ensure!(
            !map.is_exclusive() || !self.any_over(&map.region, true, Map::is_exclusive),
            Error::InvalidOperation,
            "the region overlaps one that is already mapped for writing"
        );
        let serial = self.count;
        self.count += 1;
        self.by_pointer.insert((map.maker, map.pointer, serial), map);
        self.by_place.insert(map.place(serial), map);
        Ok(())
    }

    /// Takes out the latest map that gave this pointer.
    pub fn remove(&mut self, maker: usize, pointer: usize) -> Option<Map> {
        let keys = (maker, pointer, 0)..=(maker, pointer, u64::MAX);
        let (&key, &map) = self.by_pointer.range(keys).next_back()?;
        self.by_pointer.remove(&key);
        self.by_place.remove(&map.place(key.2))
    }

    pub fn remove_all(&mut self, maker: usize) {
        let Maps { by_pointer, by_place, .. } = self;
        for (key, map) in by_pointer.extract_if((maker, 0, 0)..(maker + 1, 0, 0), |_, _| true) {
            by_place.remove(&map.place(key.2));
        }
    }

    pub fn count(&self, maker: usize) -> usize {
        self.by_pointer.range((maker, 0, 0)..(maker + 1, 0, 0)).count()
    }

    /// Whether a map that writes, or else one that does not, shares a byte with a region.
    pub fn overlap(&self, region: &Region, writes: bool) -> bool {
        self.any_over(region, writes, |_| true)
    }

    fn any_over(&self, region: &Region, writes: bool, counts: impl Fn(&Map) -> bool) -> bool {
        let next_class = |least: u32| {
            let (key, _) = self.by_place.range((writes, least, 0, 0)..).next()?;
            (key.0 == writes).then_some(key.1)
        };
        std::iter::successors(next_class(0), |bits| next_class(bits + 1)).any(|bits| {
            let first = region.start().saturating_sub(2usize.saturating_pow(bits));
            let near = (writes, bits, first, 0)..(writes, bits, region.start() + region.span(), 0);
            self.by_place.range(near).any(|(_, map)| counts(map) && map.region.overlaps(region))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Grid, Pitches};
    use super::{Map, Maps, Region};
    use crate::scheduler::mix;

    #[test]
    fn the_index_agrees_with_a_plain_list() {
        let (mut maps, mut list) = (Maps::default(), Vec::<Map>::new());
        for step in 0..4000 {
            let random = |salt: u64, below: usize| mix(step * 8 + salt) as usize % below;
            let size = [1 + random(0, 1 << random(1, 8)), 1 + random(2, 3), 1];
            let grid = Grid { start: random(3, 4000), pitches: Pitches { row: 200, slice: 600 } };
            let (region, writes) = (Region { grid, size }, random(4, 4) > 0);
            let clashes = list.iter().any(|it| it.writes && it.region.overlaps(&region));
            assert_eq!(maps.overlap(&region, true), clashes);
            let map = Map { maker: 1, pointer: step as usize, region, writes };
            assert_eq!(maps.add(map).is_err(), writes && clashes);
            list.extend((!(writes && clashes)).then_some(map));
            if list.len() > 30 {
                assert!(maps.remove(1, list.swap_remove(random(5, 30)).pointer).is_some());
            }
            assert_eq!(maps.count(1), list.len());
        }
        maps.remove_all(1);
        assert!(!maps.overlap(&Region::run(0, 5000), true));
    }
}
