//! What a launch touches of the memory that other commands can reach too.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ferrocl_ir::Space;

use super::Monitor;
use super::placement::Shadow;
use super::zeroed::Zeroed;
use crate::layout::{ATOMIC, BOUNDLESS, FIRST_ARGUMENT, ObjectId, WILD};

/// What a command does with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// It only reads them.
    Read,
    /// It changes them by atomic operations.
    Atomic,
    /// It writes to them.
    Write,
}

/// Some bytes that a command uses.
#[derive(Clone, Debug)]
pub struct Touch {
    /// Their addresses.
    pub bytes: Range<u64>,
    /// How.
    pub usage: Usage,
    /// The name of the kernel's argument that leads to them.
    pub name: Option<Arc<str>>,
}

/// What a launch has touched, once it has ended.
pub type Footprint = Arc<OnceLock<Vec<Touch>>>;

impl Touch {
    /// The most that are listed for one range of memory.
    pub const MOST: usize = 1024;

    /// Whether it shares a byte with these.
    pub fn overlaps(&self, bytes: &Range<u64>) -> bool {
        self.bytes.start < bytes.end && bytes.start < self.bytes.end
    }

    /// Whether the two need an order.
    pub fn conflicts(&self, other: &Touch) -> bool {
        (self.usage != other.usage || self.usage == Usage::Write) && self.overlaps(&other.bytes)
    }
}

impl Monitor {
    /// The whole of each object that the kernel's code plainly uses.
    pub fn reach(&self) -> Vec<Touch> {
        (FIRST_ARGUMENT..self.plan.objects.len() as ObjectId)
            .filter_map(|id| self.whole(id))
            .collect()
    }

    /// Whether it may also use allocations that only its footprint will show.
    pub fn strays(&self) -> bool {
        self.placement.objects.len() > self.plan.objects.len()
    }

    /// Whether the kernel's code plainly reads the object at this address.
    pub fn reads(&self, start: u64) -> bool {
        let mut objects = self.plan.objects.iter().zip(&self.placement.objects);
        objects.any(|(object, placed)| object.is_read && placed.region.start == start)
    }

    /// All the memory that it may use in any way, unless that has no bounds.
    pub fn extent(&self) -> Option<Vec<Range<u64>>> {
        let objects = &self.placement.objects;
        let is_open = self.plan.searches && objects[WILD as usize].room == BOUNDLESS;
        let placed = objects.iter().filter(|object| object.region.start != 0);
        let regions = placed.map(|it| {
            let is_known = it.room != BOUNDLESS || it.space == Space::Image;
            is_known.then(|| it.region.start..it.region.start + it.region.size)
        });
        regions.collect::<Option<_>>().filter(|_| !is_open)
    }

    /// Asks for what the launch really touches, which takes a pass over its shadows.
    pub fn footprint(&self) -> Footprint {
        self.footprint.get_or_init(Footprint::default).clone()
    }

    pub(super) fn leave_footprint(&self, shadows: &[Zeroed]) {
        /// Cells past which a pass costs too much, if the launch has used few of them.
        const LONGEST: u64 = 1 << 25;
        let Some(footprint) = self.footprint.get() else { return };
        let planned = &self.placement.shadows;
        let of_buffers = || planned.iter().filter(|shadow| !shadow.is_of_pixels);
        let is_shadowed = |id| of_buffers().flat_map(|it| &it.members).any(|it| it.0 == id);
        let others =
            (FIRST_ARGUMENT..self.plan.objects.len() as ObjectId).filter(|&id| !is_shadowed(id));
        let mut touches: Vec<Touch> = others.filter_map(|id| self.whole(id)).collect();
        for (shadow, cells) in planned.iter().zip(shadows).filter(|(it, _)| !it.is_of_pixels) {
            if shadows.len() == planned.len() && shadow.plane <= LONGEST {
                touches.extend(self.runs(shadow, cells.words()));
            }
        }
        _ = footprint.set(touches);
    }

    fn whole(&self, id: ObjectId) -> Option<Touch> {
        let (object, region) = (self.plan.object(id), self.placement.objects[id as usize].region);
        let is_shared = matches!(object.space, Space::Global | Space::Constant | Space::Image);
        (is_shared && region.start != 0 && (object.is_read || object.is_written)).then(|| Touch {
            bytes: region.start..region.start + region.size,
            usage: if object.is_written { Usage::Write } else { Usage::Read },
            name: self.name(id),
        })
    }

    fn name(&self, id: ObjectId) -> Option<Arc<str>> {
        self.plan.objects.get(id as usize).map(|it| it.name.as_str().into())
    }

    fn runs(&self, shadow: &Shadow, cells: &[u64]) -> Vec<Touch> {
        let (id, granule) = (shadow.members[0].0, self.plan.global_granule);
        let (start, name) = (self.placement.objects[id as usize].region.start, self.name(id));
        let (writers, readers) = cells.split_at(shadow.plane as usize);
        let mut runs: Vec<Touch> = Vec::new();
        let readers = readers.iter().chain(std::iter::repeat(&0));
        for (cell, (&writer, &reader)) in (0..).zip(writers.iter().zip(readers)) {
            let usage = match if writer != 0 { writer } else { reader } {
                0 => continue,
                stamp if stamp & ATOMIC != 0 => Usage::Atomic,
                _ if writer != 0 => Usage::Write,
                _ => Usage::Read,
            };
            let (at, is_full) = (start + cell * granule, runs.len() == Touch::MOST);
            match runs.last_mut().filter(|last| last.bytes.end == at && last.usage == usage) {
                Some(last) => last.bytes.end += granule,
                None if is_full => break,
                None => runs.push(Touch { bytes: at..at + granule, usage, name: name.clone() }),
            }
        }
        runs
    }
}
