//! Turns the numbers that checked code passes into a report.

use std::{array, iter};

use ferrocl_abi::image::Image;
use ferrocl_abi::name::readable;
use ferrocl_ir::{Loc, Space};

use super::{Geometry, Monitor, Permit, arguments};
use crate::layout::{
    ARRIVAL_BITS, Alarm, BOUNDLESS, ITEM_MASK, ITEM_SHIFT, NULL, ObjectId, RECORD_WORDS, WILD,
};
use crate::plan::{self, Birth, End, Source};
use crate::{Call, Kind, Object, Report, Site, WorkItem};

/// One call of the service; see [`Alarm`].
pub(super) struct Fault {
    pub(super) alarm: Alarm,
    pub(super) site: usize,
    pub(super) object: u64,
    offset: i64,
    pub(super) detail: u64,
    group: u64,
    item: u64,
}

impl Fault {
    pub(super) fn read(record: &[u8]) -> Option<Fault> {
        let words: &[[u8; 8]; RECORD_WORDS] = record.as_chunks().0.try_into().ok()?;
        let [alarm, site, object, offset, detail, group, item] = words.map(u64::from_le_bytes);
        let (alarm, site) = (*Alarm::ALL.get(alarm as usize)?, site as usize);
        Some(Fault { alarm, site, object, offset: offset as i64, detail, group, item })
    }

    /// The position of the first of the events that the offset holds.
    pub(super) fn first_event(&self) -> usize {
        self.offset.trailing_zeros() as usize
    }

    /// The first of the marks that the detail holds.
    pub(super) fn mark(&self) -> u8 {
        self.detail.to_le_bytes().into_iter().find(|&mark| mark != 0).unwrap_or(u8::MAX)
    }
}

/// Why an access was refused.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    Unset,
    Dead,
    Null,
    Wild,
    Forbidden,
    Outside,
    Misaligned,
}

impl Monitor {
    pub(super) fn explain(&self, fault: &Fault) -> Report {
        let site = self.plan.sites[fault.site];
        let own = Some(self.site(&site, fault.group, fault.item));
        let report = match fault.alarm {
            Alarm::Access => self.refused(fault, &site),
            Alarm::Race | Alarm::SameValue | Alarm::Alias => self.race(fault, &site),
            Alarm::Unwritten => self.unwritten(fault),
            Alarm::Overflow => Report::new(Kind::Overflow, "signed arithmetic overflows"),
            Alarm::Conversion => Report::new(
                Kind::Conversion,
                "a float is outside the range of the integer that it is cast to",
            ),
            Alarm::Nan => Report::new(Kind::Nan, "an operation on numbers gives a NaN"),
            Alarm::Limits => Report::new(Kind::Domain, "the lower limit is above the upper one"),
            Alarm::Factor => Report::new(Kind::Domain, "a factor does not fit in 24 bits"),
            Alarm::Packet => Report::new(
                Kind::Pipe,
                format!(
                    "index {} is outside a reservation of {} packets",
                    fault.offset, fault.detail
                ),
            ),
            Alarm::PacketSize => Report::new(
                Kind::Pipe,
                format!(
                    "a packet has {} bytes, and the pipe's only {}",
                    fault.offset, fault.detail
                ),
            ),
            Alarm::Broadcast => Report::new(
                Kind::Barrier,
                "the sub-group's work-items name different sources for this broadcast",
            ),
            Alarm::Image => self.unsuited(fault),
            Alarm::Index => Report::new(
                Kind::Bounds,
                format!(
                    "index {} is outside this row or member of {} elements",
                    fault.offset, fault.detail
                ),
            ),
            Alarm::Wait => Report::new(Kind::Copy, "no event of this wait is that of a copy"),
            Alarm::Unawaited => Report::new(
                Kind::Copy,
                "the kernel ends before it has waited for this asynchronous copy",
            ),
            Alarm::Copy => Report::new(
                Kind::Copy,
                "the group's work-items do not all make, and wait for, the same asynchronous copies",
            ),
            Alarm::Division => Report::new(Kind::Division, "integer division by zero"),
            Alarm::Barrier => Report::new(Kind::Barrier, divergence(fault)),
            Alarm::SubGroup => Report::new(
                Kind::Barrier,
                format!(
                    "only {} of the sub-group's {} work-items make this call together",
                    fault.offset, fault.detail
                ),
            ),
            Alarm::Pixel => self.pixel(fault, &site),
        };
        Report { kernel: Some(self.plan.kernel.clone()), site: own, ..report }
    }

    pub(super) fn refusal(&self, fault: &Fault) -> Refusal {
        let (site, placed) =
            (&self.plan.sites[fault.site], &self.placement.objects[fault.object as usize]);
        let region = placed.region;
        let is_buffer = matches!(placed.space, Space::Global | Space::Constant);
        let end = u64::try_from(fault.offset).map(|start| start + site.size);
        match (fault.object as ObjectId, region.permit, site.action.writes()) {
            (NULL, ..) if fault.offset.unsigned_abs() >= BOUNDLESS => Refusal::Unset,
            (id, ..) if id == NULL || (is_buffer && region.start == 0) => Refusal::Null,
            (_, Permit::ReadOnly, true)
            | (_, Permit::WriteOnly, false)
            | (_, Permit::Undeclared, _) => Refusal::Forbidden,
            _ if end.is_ok_and(|end| end <= placed.room) => {
                let is_aligned = (fault.offset as u64 + placed.skew).is_multiple_of(site.align);
                match (is_aligned, placed.space) {
                    (false, _) => Refusal::Misaligned,
                    (true, Space::Private) => Refusal::Dead,
                    // An atomic operation reads too.
                    (true, _) => Refusal::Forbidden,
                }
            }
            (WILD, ..) => Refusal::Wild,
            _ => Refusal::Outside,
        }
    }

    fn refused(&self, fault: &Fault, site: &plan::Site) -> Report {
        let action = format!("{} of {}", site.action.name(), bytes(site.size));
        let of_access = |kind: Kind, remark: &str| self.of_access(fault, site, kind, remark);
        let placed = &self.placement.objects[fault.object as usize];
        match self.refusal(fault) {
            Refusal::Unset => {
                Report::new(Kind::Bounds, format!("{action} through a pointer that was never set"))
            }
            Refusal::Dead => match self.plan.object(fault.object as ObjectId).end {
                Some(End::Block(loc)) => Report {
                    other: (loc.line != 0).then(|| self.place(loc, "declaration")),
                    ..of_access(Kind::Bounds, ", whose block has ended")
                },
                _ => of_access(Kind::Bounds, ", whose function has returned"),
            },
            Refusal::Null if fault.object == u64::from(NULL) => {
                Report::new(Kind::Null, format!("{action} through a null pointer"))
            }
            Refusal::Null => {
                let (name, object) = self.object(fault.object as ObjectId, Some(fault.offset));
                let message =
                    format!("{action} at offset {} of {name}, which is null", fault.offset);
                Report { object: Some(object), ..Report::new(Kind::Null, message) }
            }
            Refusal::Wild => Report::new(
                Kind::Bounds,
                format!("{action} at {:#x}, which is in no buffer", fault.offset),
            ),
            Refusal::Forbidden => of_access(
                Kind::Access,
                match placed.region.permit {
                    Permit::ReadOnly => ", which is read-only",
                    Permit::WriteOnly | Permit::ReadWrite => ", which is write-only",
                    Permit::Undeclared => ", which `clSetKernelExecInfo` has not declared",
                },
            ),
            Refusal::Outside if self.is_dangling(fault) => {
                let (name, object) = self.object(fault.object as ObjectId, Some(fault.offset));
                let message = format!("{action} through {name}, which points into no allocation");
                Report { object: Some(object), ..Report::new(Kind::Bounds, message) }
            }
            Refusal::Outside => of_access(Kind::Bounds, " is out of bounds"),
            Refusal::Misaligned => {
                let is_of_host = !placed.skew.is_multiple_of(site.align);
                let cause = if is_of_host { ", and neither is the host's pointer" } else { "" };
                of_access(
                    Kind::Alignment,
                    &format!(" is not aligned to {}{cause}", bytes(site.align)),
                )
            }
        }
    }

    /// Whether the object stands for a pointer to memory that is gone, or is not the device's.
    fn is_dangling(&self, fault: &Fault) -> bool {
        let placed = &self.placement.objects[fault.object as usize];
        placed.space == Space::Global && placed.room == 0
    }

    fn race(&self, fault: &Fault, site: &plan::Site) -> Report {
        let (stamp, mask) = (fault.detail, self.plan.site_mask());
        let earlier = self.plan.sites.get(((stamp & mask) as usize).wrapping_sub(1));
        let earlier = earlier.filter(|_| stamp & mask != mask);
        let other = earlier.map(|own| {
            let stamp = if self.plan.is_of_copy(own.loc) { stamp ^ ITEM_MASK } else { stamp };
            let group = (stamp >> self.geometry.group_shift()).saturating_sub(1);
            self.site(own, group, (stamp & ITEM_MASK) >> ITEM_SHIFT)
        });
        let action = earlier.map_or("access", |own| own.action.name());
        let report = match fault.alarm {
            Alarm::Race => self.of_access(
                fault,
                site,
                Kind::Race,
                &format!(" races with another work-item's {action}"),
            ),
            Alarm::Alias => {
                let alias = self.plan.forbidden_alias(fault.object as ObjectId, stamp);
                let name = alias.map_or_else(String::new, |id| self.object(id, None).0);
                let remark = format!(" follows a write through {name}, which `restrict` forbids");
                self.of_access(fault, site, Kind::Race, &remark)
            }
            _ => self.of_access(
                fault,
                site,
                Kind::SameValue,
                " races with a write of the same value",
            ),
        };
        Report { other, ..report }
    }

    fn unwritten(&self, fault: &Fault) -> Report {
        /// By their [`crate::layout::Use`].
        const USES: [&str; 5] = [
            "decides a branch",
            "decides an address",
            "is stored in global memory",
            "is printed",
            "is used in an atomic operation",
        ];
        let message = |origin: &str| {
            format!("a value that nothing wrote{origin} {}", USES[fault.object as usize])
        };
        let born_at = |loc: Loc, action: &str, origin: &str| Report {
            other: (loc.line != 0).then(|| self.place(loc, action)),
            ..Report::new(Kind::Unwritten, message(origin))
        };
        match self.plan.births.get(usize::from(fault.mark()) - 1) {
            Some(&Birth::Object(id)) => {
                let (name, object) = self.object(id, None);
                let report = Report::new(Kind::Unwritten, message(&format!(", from {name},")));
                Report { object: Some(object), ..report }
            }
            Some(&Birth::Declaration(loc)) => {
                born_at(loc, "declaration", ", from a private variable,")
            }
            Some(&Birth::Function(loc)) => {
                born_at(loc, "declaration", ", from a function that ended without `return`,")
            }
            Some(Birth::Allocation) => {
                Report::new(Kind::Unwritten, message(", from an SVM allocation,"))
            }
            Some(&Birth::Exchange(loc)) => {
                born_at(loc, "call", ", from a work-item that is not there,")
            }
            None => Report::new(Kind::Unwritten, message("")),
        }
    }

    fn unsuited(&self, fault: &Fault) -> Report {
        /// In the order of `__check_image`.
        const RULES: [&str; 7] = [
            "holds integers, and this function is for floats",
            "holds floats or normalised integers, and this function is for integers",
            "is read as integers with CLK_FILTER_LINEAR",
            "is read at integer coordinates with a sampler that is normalised, linear or repeating",
            "is read with a sampler that repeats, and whose coordinates are not normalised",
            "holds unsigned integers, and this function is for signed ones",
            "holds signed integers, and this function is for unsigned ones",
        ];
        self.of_image(fault, Kind::Image, |name, _| {
            format!("{name} {}", RULES[fault.object as usize])
        })
    }

    fn pixel(&self, fault: &Fault, site: &plan::Site) -> Report {
        let (x, y, z) = (fault.offset as i32, (fault.offset >> 32) as i32, fault.object as i32);
        self.of_image(fault, Kind::Bounds, |name, image| {
            let size = image.map(|it| format!(" ({} by {} by {})", it.width, it.height, it.depth));
            let (action, size) = (site.action.name(), size.unwrap_or_default());
            format!("{action} of pixel ({x},{y},{z}) of {name}{size} is out of bounds")
        })
    }

    /// A report about the image whose address is the fault's detail.
    fn of_image(
        &self,
        fault: &Fault,
        kind: Kind,
        message: impl FnOnce(&str, Option<&Image>) -> String,
    ) -> Report {
        let found = self.images.iter().find(|(_, image)| image.data == fault.detail);
        let (name, object) = found.map(|&(id, _)| self.object(id, None)).unzip();
        let message = message(name.as_deref().unwrap_or("an image"), found.map(|it| &it.1));
        Report { object, ..Report::new(kind, message) }
    }

    /// A report whose message describes the access, and goes on with `remark`.
    fn of_access(&self, fault: &Fault, site: &plan::Site, kind: Kind, remark: &str) -> Report {
        let placed = &self.placement.objects[fault.object as usize];
        let access = format!("{} of {}", site.action.name(), bytes(site.size));
        if placed.region.size == 0 {
            return Report::new(kind, format!("{access} in the host's memory{remark}"));
        }
        let (name, object) = self.object(fault.object as ObjectId, Some(fault.offset));
        let image = self.images.iter().find(|&&(id, _)| u64::from(id) == fault.object);
        let message = match image {
            Some((_, image)) => {
                let slice = arguments::slice_size(image);
                let (z, rest) = (fault.offset as u64 / slice, fault.offset as u64 % slice);
                let (x, y) = (rest % image.row_pitch / site.size, rest / image.row_pitch);
                format!("{} of pixel ({x},{y},{z}) of {name}{remark}", site.action.name())
            }
            None => {
                let size = bytes(object.size);
                format!("{access} at offset {} of {name} ({size}){remark}", fault.offset)
            }
        };
        Report { object: Some(object), ..Report::new(kind, message) }
    }

    /// An object, and the words for it.
    fn object(&self, id: ObjectId, offset: Option<i64>) -> (String, Object) {
        let placed = &self.placement.objects[id as usize];
        let (planned, space) = (self.plan.objects.get(id as usize), placed.space.name());
        let name = planned.map(|object| object.name.clone()).filter(|name| !name.is_empty());
        let words = match (planned.map(|object| object.source), &name) {
            (None, _) if self.plan.is_block => "memory that the block has captured".to_owned(),
            (None, _) => "an SVM allocation".to_owned(),
            (Some(Source::Argument(_)), Some(name)) => format!("{space} argument `{name}`"),
            (Some(Source::Argument(index)), None) => format!("{space} argument {index}"),
            (_, Some(name)) => format!("{space} variable `{name}`"),
            (_, None) => format!("a {space} variable"),
        };
        (words, Object { name, space: space.to_owned(), size: placed.region.size, offset })
    }

    fn site(&self, site: &plan::Site, group: u64, item: u64) -> Site {
        let work_item = Some(self.geometry.work_item(group, item));
        Site { work_item, ..self.place(site.loc, site.action.name()) }
    }

    fn place(&self, loc: Loc, action: &str) -> Site {
        let plan = &self.plan;
        let file = |loc: Loc| plan.files.get(usize::from(loc.file)).cloned().unwrap_or_default();
        let call = |loc: Loc| {
            let function = plan.context(loc).map_or(&plan.kernel, |context| &context.function);
            let function = Some(readable(function).into_owned());
            Call { function, file: file(loc), line: loc.line, column: loc.column.into() }
        };
        let places = iter::successors(Some(loc), |&loc| plan.context(loc)?.call);
        Site {
            action: action.to_owned(),
            file: file(loc),
            line: loc.line,
            column: loc.column.into(),
            source: self.witness.source_line(plan.bare(loc).file, loc.line),
            calls: places.skip(1).map(call).collect(),
            work_item: None,
        }
    }
}

impl Geometry {
    /// The work-item with these linear ids among the groups that run.
    fn work_item(&self, group: u64, item: u64) -> WorkItem {
        let split = |id: u64, [x, y, _]: [u64; 3]| [id % x, id / x % y, id / x / y];
        let group = split(group, self.groups());
        let first: [u64; 3] = array::from_fn(|dim| group[dim] * self.local[dim]);
        let local =
            split(item, array::from_fn(|dim| self.local[dim].min(self.global[dim] - first[dim])));
        let id = |dim: usize| first[dim] + local[dim];
        WorkItem {
            global: array::from_fn(|dim| self.offset[dim] + id(dim)),
            local: array::from_fn(|dim| id(dim) % self.nominal_local[dim]),
            group: array::from_fn(|dim| id(dim) / self.nominal_local[dim]),
        }
    }
}

fn divergence(fault: &Fault) -> String {
    let (size, missing) = (fault.detail, fault.offset as u64 & ((1 << ARRIVAL_BITS) - 1));
    match size.checked_sub(missing) {
        Some(arrived) if arrived < size => {
            format!("only {arrived} of the group's {size} work-items reach this barrier together")
        }
        _ => {
            "the group's work-items wait at different barriers, or in different passes of a loop, \
              or for different broadcasts"
                .to_owned()
        }
    }
}

fn bytes(count: u64) -> String {
    if count == 1 { "1 byte".to_owned() } else { format!("{count} bytes") }
}
