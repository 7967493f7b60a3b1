//! Where a launch's objects and their shadows lie, and the table that tells the kernel.

use std::cmp::Reverse;

use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_ir::Space;

use super::arguments::pixels;
use super::{Argument, Permit, Region, Surroundings};
use crate::instrument::checks_races;
use crate::layout::{
    ADDRESS_BITS, BOUNDLESS, CELL_BYTES, Field, HEADER_WORDS, Header, MIDDLE, NULL, OBJECT_WORDS,
    ObjectId, PLANES, STATE_BYTES, TRUSTED, WILD,
};
use crate::plan::{Object, Source};
use crate::{Kind, Plan};

/// An address below this is a null pointer, moved.
const NULL_PAGE: u64 = 4096;

const MAX_OBJECTS: usize = 1 << (64 - ADDRESS_BITS);

pub(super) struct Placement {
    /// By their ids: the plan's objects, and then the allocations.
    pub(super) objects: Vec<Placed>,
    /// Those of global memory.
    pub(super) shadows: Vec<Shadow>,
    pub(super) state_size: u64,
    /// The bytes of the state that are marks.
    local_marks: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub(super) space: Space,
    /// It starts at 0 if it has no fixed address.
    pub(super) region: Region,
    /// What the kernel is told, which is all of it unless that is unknown or needs no check.
    pub(super) room: u64,
    entry: u64,
    pub(super) skew: u64,
    is_written: bool,
    /// [`Field::Marks`], unless it is global.
    marks: u64,
    local_shadow: u64,
    plane: u64,
}

/// Objects that overlap share a shadow.
pub(super) struct Shadow {
    /// Each object, and its first cell.
    pub(super) members: Vec<(ObjectId, u64)>,
    pub(super) plane: u64,
    pub(super) planes: u64,
    /// Whether it is of an image. That has a cell for each pixel, and room for one for each byte.
    pub(super) is_of_pixels: bool,
}

impl Placement {
    pub(super) fn new(plan: &Plan, surroundings: &Surroundings<'_>) -> Placement {
        let mut objects: Vec<Placed> =
            plan.objects.iter().map(|object| place(object, surroundings)).collect();
        let allocations = if plan.searches { surroundings.allocations } else { &[] };
        let listed = allocations.iter().take(MAX_OBJECTS.saturating_sub(objects.len()));
        let is_open = surroundings.is_open
            || listed.len() < allocations.len()
            || objects
                .iter()
                .any(|object| object.space == Space::Global && object.room == BOUNDLESS);
        objects.extend(listed.map(|&region| Placed::new(Space::Global, region)));
        objects[TRUSTED as usize].room = BOUNDLESS;
        objects[WILD as usize].room = if is_open { BOUNDLESS } else { 0 };
        if !plan.kinds.has(Kind::Access) {
            objects.iter_mut().for_each(|object| object.region.permit = Permit::ReadWrite);
        }

        let (mut state_size, mut local_marks) = (STATE_BYTES, 0);
        // The library writes before it reads, so its marks lie past those that each group clears.
        let mut all: Vec<_> = objects.iter_mut().zip(&plan.objects).collect();
        all.sort_by_key(|(_, planned)| planned.is_of_library);
        for (object, planned) in all {
            match (planned.space, planned.marks) {
                (Space::Private, Some(distance)) => object.marks = distance,
                (Space::Local, Some(_)) => {
                    let size = object.room.next_multiple_of(STATE_BYTES);
                    (object.marks, state_size) = (state_size, state_size + size);
                    local_marks += if planned.is_of_library { 0 } else { size };
                }
                (_, Some(_)) => {}
                (_, None) => object.region.marks = 0,
            }
        }
        let mut placement = Placement { objects, shadows: Vec::new(), state_size, local_marks };
        if checks_races(plan.kinds) {
            placement.shadow_local_memory(plan);
            placement.shadow_global_memory(plan, surroundings.has_rivals && plan.reads_anywhere);
            if plan.follows_pixels {
                placement.shadow_images(plan);
            }
        }
        placement
    }

    fn shadow_local_memory(&mut self, plan: &Plan) {
        let all = self.objects.iter_mut().zip(&plan.objects);
        for (object, _) in all.filter(|(_, it)| it.space == Space::Local && !it.is_of_library) {
            (object.local_shadow, object.plane) =
                (self.state_size, object.room.div_ceil(plan.local_granule));
            self.state_size += (object.plane * PLANES * CELL_BYTES).next_multiple_of(STATE_BYTES);
        }
    }

    /// What nothing writes needs no shadow, unless it is an allocation and the launch `traces_reads`.
    fn shadow_global_memory(&mut self, plan: &Plan, traces_reads: bool) {
        let mut sorted = self.by_address();
        sorted.retain(|&(id, own)| match own.space {
            Space::Constant => plan.follows_constants && plan.object(id).is_buffer_argument(),
            space => space == Space::Global,
        });
        if !plan.follows_pixels {
            sorted.extend(self.images());
            sorted.sort_by_key(|(_, own)| own.region.start);
        }
        let mut rest = &sorted[..];
        while let [(_, first), ..] = rest {
            let (start, mut end) = (first.region.start, first.region.start + 1);
            let overlapping = rest.iter().take_while(|(_, Placed { region, .. })| {
                (region.start < end).then(|| end = end.max(region.start + region.size)).is_some()
            });
            let (cluster, after) = rest.split_at(overlapping.count());
            rest = after;
            let is_traced = |id: ObjectId| traces_reads && id as usize >= plan.objects.len();
            if plan.writes_anywhere
                || cluster.iter().any(|(_, object)| object.is_written)
                || cluster.iter().all(|&(id, _)| is_traced(id))
            {
                let cell = |address: u64| (address - start) / plan.global_granule;
                let members =
                    cluster.iter().map(|(id, own)| (*id, cell(own.region.start))).collect();
                self.add_shadow(plan, members, cell(end) + 1, false);
            }
        }
    }

    /// Images that start at one address share a shadow.
    fn shadow_images(&mut self, plan: &Plan) {
        let mut images: Vec<_> = self.images().collect();
        images.sort_by_key(|(_, own)| (own.region.start, Reverse(own.region.size)));
        for cluster in images.chunk_by(|(_, a), (_, b)| a.region.start == b.region.start) {
            if cluster.iter().any(|(_, image)| image.is_written) {
                let members = cluster.iter().map(|&(id, _)| (id, 0)).collect();
                self.add_shadow(plan, members, cluster[0].1.region.size, true);
            }
        }
    }

    fn images(&self) -> impl Iterator<Item = (ObjectId, Placed)> {
        (0..).zip(self.objects.iter().copied()).filter(|(_, own)| own.space == Space::Image)
    }

    fn add_shadow(
        &mut self,
        plan: &Plan,
        members: Vec<(ObjectId, u64)>,
        plane: u64,
        is_of_pixels: bool,
    ) {
        members.iter().for_each(|&(id, _)| self.objects[id as usize].plane = plane);
        let planes = if members.iter().any(|&(id, _)| plan.keeps_readers(id)) { PLANES } else { 1 };
        self.shadows.push(Shadow { members, plane, planes, is_of_pixels });
    }

    /// The objects that have a known extent at a fixed address, each before those inside it.
    fn by_address(&self) -> Vec<(ObjectId, Placed)> {
        let all = (0..).zip(self.objects.iter().copied());
        let mut sorted: Vec<_> =
            all.filter(|(_, own)| own.region.start != 0 && own.room != BOUNDLESS).collect();
        sorted.sort_by_key(|(_, own)| (own.region.start, Reverse(own.region.size)));
        sorted
    }

    pub(super) fn table(&self, plan: &Plan, group_shift: u32) -> Vec<u64> {
        let mut table = vec![0; HEADER_WORDS + self.objects.len() * OBJECT_WORDS];
        for (id, object) in (0..).zip(&self.objects) {
            let room =
                |only: Permit| match [only, Permit::ReadWrite].contains(&object.region.permit) {
                    true => object.room,
                    false => 0,
                };
            let planned = plan.objects.get(id as usize);
            let [key, mask] = planned.map_or([u64::MAX, plan.allocation_mark], Object::mark_code);
            let fields = [
                (Field::Readable, room(Permit::ReadOnly)),
                (Field::Writable, room(Permit::WriteOnly)),
                (Field::Entry, object.entry),
                (Field::Shadow, object.local_shadow),
                (Field::Plane, object.plane),
                (Field::IsLocal, (object.space == Space::Local).into()),
                (Field::IsMortal, planned.is_some_and(|it| it.end.is_some()).into()),
                (Field::Marks, object.marks),
                (Field::MarkKey, key),
                (Field::MarkMask, mask),
                (Field::Skew, object.skew),
            ];
            fields.into_iter().for_each(|(field, value)| table[field.word(id)] = value);
        }
        let mut addresses = vec![[0, NULL_PAGE, NULL.into()]];
        for (id, Placed { region, .. }) in self.by_address() {
            let end = region.start + region.size;
            if addresses.last().is_some_and(|&[_, covered, _]| covered < end) {
                addresses.push([region.start, end, id.into()]);
            }
        }
        table[Header::GroupShift as usize] = group_shift.into();
        table[Header::LocalMarks as usize] = self.local_marks;
        table[Header::Addresses as usize] = table.len() as u64;
        table[Header::AddressCount as usize] = addresses.len() as u64;
        table.extend(addresses.as_flattened());
        table
    }
}

impl Placed {
    fn new(space: Space, region: Region) -> Placed {
        let room = region.size;
        let (entry, skew, is_written, marks, local_shadow, plane) = Default::default();
        Placed { space, region, room, entry, skew, is_written, marks, local_shadow, plane }
    }
}

fn place(object: &Object, surroundings: &Surroundings<'_>) -> Placed {
    let at = |start: u64, size: u64| {
        Placed::new(object.space, Region::new(start, size, Permit::ReadWrite))
    };
    let (size, (base, offsets)) = (object.size.unwrap_or(0), surroundings.variables);
    let placed = match object.source {
        Source::Variable(id) if object.space == Space::Constant => {
            Placed::new(object.space, Region::new(base + offsets[id], size, Permit::ReadOnly))
        }
        Source::Variable(id) if object.space != Space::Local => at(base + offsets[id], size),
        Source::Nothing | Source::Variable(_) | Source::Slot => at(0, size),
        Source::Argument(index) => match surroundings.arguments[index] {
            Argument::Other | Argument::Memory(0, _) => at(0, size),
            Argument::Local(size) => at(0, size),
            Argument::Memory(address, Some(region)) => {
                let (entry, skew) = (address - region.start, region.start % ALIGNMENT);
                Placed { entry, skew, ..Placed::new(object.space, region) }
            }
            Argument::Memory(address, None) => {
                Placed { room: BOUNDLESS, entry: MIDDLE + address % ALIGNMENT, ..at(address, 0) }
            }
            Argument::Image(image, permit, marks) => {
                let region = Region { marks, ..pixels(image, permit) };
                Placed { room: BOUNDLESS, ..Placed::new(object.space, region) }
            }
        },
    };
    Placed { is_written: object.is_written, ..placed }
}
