//! Serves one launch of a checked kernel: fills its table, lends it shadows, and hears its alarms.

mod arguments;
mod explain;
mod footprint;
mod placement;
mod zeroed;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use ferrocl_abi::image::Image;
use ferrocl_ir::{GlobalId, Table};
use rustc_hash::FxHashSet;

pub use self::arguments::{has_aliases, marked_arguments, shares_pixels};
use self::explain::Fault;
pub use self::footprint::{Footprint, Touch, Usage};
use self::placement::Placement;
use self::zeroed::Zeroed;
use crate::layout::{ADDRESS_BITS, Alarm, CELL_BYTES, FIRST_ARGUMENT, Field, Header, ObjectId};
use crate::{Kind, Plan, Report};

/// A launch is taken to touch much of a shadow that has at most so many cells for each work-item.
const DENSE: u64 = 256;

/// What a kernel may do with some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permit {
    /// Anything.
    ReadWrite,
    /// Read it.
    ReadOnly,
    /// Write to it.
    WriteOnly,
    /// Nothing: it is no argument's, and the application has not said that the kernel reaches it.
    Undeclared,
}

/// A buffer, or an allocation of shared virtual memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// Its address.
    pub start: u64,
    /// Its length in bytes.
    pub size: u64,
    /// What kernels may do with it.
    pub permit: Permit,
    /// If some of it may be unwritten, the address of a byte for each of its own: 0 until that is
    /// written, and then 255. Else 0.
    pub marks: u64,
}

impl Region {
    /// A launch is sure to know so many allocations. It trusts pointers into any others.
    pub const MOST: usize = 1 << (u64::BITS - ADDRESS_BITS - 1);

    /// One that is all written.
    pub fn new(start: u64, size: u64, permit: Permit) -> Region {
        Region { start, size, permit, marks: 0 }
    }
}

/// What an argument is set to, as far as the checks care.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// Nothing that points to the program's memory.
    Other,
    /// An address, and what it points into. That is not known of the host's own memory.
    Memory(u64, Option<Region>),
    /// This many bytes of local memory.
    Local(u64),
    /// An image, with its [`Region::marks`].
    Image(Image, Permit, u64),
}

/// The memory that a launch can reach.
pub struct Surroundings<'a> {
    /// The kernel's own arguments.
    pub arguments: &'a [Argument],
    /// The address of the program's variables, and the offset of each from there.
    pub variables: (u64, &'a Table<GlobalId, u64>),
    /// What pointers in memory may point into, apart from those.
    pub allocations: &'a [Region],
    /// Whether they may also point anywhere else.
    pub is_open: bool,
    /// Whether other commands may run beside it, so that its [`Footprint`] matters.
    pub has_rivals: bool,
}

/// The work-items of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// The first global id.
    pub offset: [u64; 3],
    /// The number of work-items.
    pub global: [u64; 3],
    /// The size of the work-groups that run.
    pub local: [u64; 3],
    /// The size that the program knows of, which is another if its kernel cannot tell.
    pub nominal_local: [u64; 3],
}

/// Takes a launch's reports.
pub trait Witness: Send + Sync {
    /// The text of a line of one of the module's files.
    fn source_line(&self, file: u16, line: u32) -> Option<String>;

    /// Called at once, on the thread that runs the kernel, since a faulty kernel may never end.
    fn report(&self, report: &Report);

    /// Called when the launch has ended.
    fn finish(&self);
}

/// What a launch of a checked kernel needs beside its code. It may serve one run after another.
pub struct Monitor {
    plan: Arc<Plan>,
    geometry: Geometry,
    witness: Arc<dyn Witness>,
    placement: Placement,
    images: Vec<(ObjectId, Image)>,
    table: Box<[AtomicU64]>,
    /// Launches that only wait in a queue have none.
    shadows: Mutex<Option<Arc<[Zeroed]>>>,
    /// The faults that have been reported, and for each site the latest. That spares the lock when
    /// a million work-items make the same mistake.
    seen: Mutex<FxHashSet<u64>>,
    latest: Box<[AtomicU64]>,
    footprint: OnceLock<Footprint>,
}

impl Monitor {
    /// Readies a launch of the kernel that `plan` was made with.
    pub fn new(
        plan: Arc<Plan>,
        geometry: Geometry,
        surroundings: &Surroundings<'_>,
        witness: Arc<dyn Witness>,
    ) -> Monitor {
        let placement = Placement::new(&plan, surroundings);
        let words = placement.table(&plan, geometry.group_shift());
        let table: Box<[AtomicU64]> = words.into_iter().map(AtomicU64::new).collect();
        for (id, object) in (0..).zip(&placement.objects).filter(|it| it.1.region.marks != 0) {
            let distance = object.region.marks.wrapping_sub(table.as_ptr() as u64);
            table[Field::Marks.word(id)].store(distance, Ordering::Relaxed);
        }
        let latest = plan.sites.iter().map(|_| AtomicU64::new(u64::MAX)).collect();
        let images = (FIRST_ARGUMENT..).zip(surroundings.arguments).filter_map(|(id, argument)| {
            if let Argument::Image(image, ..) = argument { Some((id, *image)) } else { None }
        });
        let (images, (shadows, seen, footprint)) = (images.collect(), Default::default());
        Monitor {
            plan,
            geometry,
            witness,
            placement,
            images,
            table,
            shadows,
            seen,
            latest,
            footprint,
        }
    }

    /// The address of the kernel's last argument but one.
    pub fn table(&self) -> u64 {
        self.table.as_ptr() as u64
    }

    /// The bytes of local memory for the kernel's last argument. They must be zero when a thread
    /// starts on the launch, and again if it has run other code since.
    pub fn state_size(&self) -> u64 {
        self.placement.state_size
    }

    /// A thread must hold what this gives while it runs work-groups.
    #[must_use]
    pub fn begin(&self) -> impl Sized + use<> {
        let mut shadows = lock(&self.shadows);
        let shadows = shadows.get_or_insert_with(|| {
            let make = |shadow: &placement::Shadow| {
                let items = self.geometry.global.into_iter().fold(1, u64::saturating_mul);
                let is_dense = items.saturating_mul(DENSE) >= shadow.plane;
                let memory = Zeroed::new(shadow.plane * shadow.planes, is_dense);
                for &(object, cell) in &shadow.members {
                    let address = memory.as_ref().map(|own| own.address() + cell * CELL_BYTES);
                    let distance = address.map_or(0, |address| address.wrapping_sub(self.table()));
                    self.table[Field::Shadow.word(object)].store(distance, Ordering::Relaxed);
                }
                if memory.is_none() {
                    self.report(Kind::Race, "there is not enough memory to check for races");
                }
                memory
            };
            self.placement.shadows.iter().filter_map(make).collect()
        });
        shadows.clone()
    }

    /// Answers the service that checked code calls.
    pub fn hear(&self, record: &[u8]) {
        let Some(mut fault) = Fault::read(record) else { return };
        if fault.alarm == Alarm::Unawaited {
            let Some(&site) = self.plan.copies.get(fault.first_event()) else { return };
            fault.site = site as usize;
        }
        // A kernel can overwrite a record through a pointer that is trusted.
        let Some(latest) = self.latest.get(fault.site) else { return };
        if fault.alarm == Alarm::Alias
            && self.plan.forbidden_alias(fault.object as ObjectId, fault.detail).is_none()
        {
            return;
        }
        let key = match fault.alarm {
            // Once the group is out of step, every later barrier would complain.
            Alarm::Barrier => 0,
            alarm => {
                let (cause, object) = match alarm {
                    Alarm::Access => (self.refusal(&fault) as u64, fault.object),
                    Alarm::Unwritten => (fault.mark().into(), fault.object),
                    Alarm::Race | Alarm::SameValue | Alarm::Alias | Alarm::Image => {
                        (fault.detail & self.plan.site_mask(), fault.object)
                    }
                    _ => (0, 0),
                };
                (alarm as u64 + 1) << 59 | cause << 44 | object << 28 | fault.site as u64
            }
        };
        if latest.load(Ordering::Relaxed) != key {
            latest.store(key, Ordering::Relaxed);
            if lock(&self.seen).insert(key) {
                self.witness.report(&self.explain(&fault));
            }
        }
    }

    /// Must be called after the last work-group has run.
    pub fn finish(&self) {
        // A command buffer may be running the launch a second time.
        let shadows = lock(&self.shadows).take_if(|shadows| Arc::strong_count(shadows) == 1);
        shadows.inspect(|shadows| self.leave_footprint(shadows));
        if self.table[Header::OpenPackets as usize].swap(0, Ordering::Relaxed) != 0 {
            self.report(Kind::Pipe, "the kernel does not commit each reservation in a pipe once");
        }
        self.witness.finish();
    }

    /// Reports what has no site.
    fn report(&self, kind: Kind, message: &str) {
        let kernel = Some(self.plan.kernel.clone());
        self.witness.report(&Report { kernel, ..Report::new(kind, message) });
    }
}

impl Geometry {
    fn groups(&self) -> [u64; 3] {
        std::array::from_fn(|dim| self.global[dim].div_ceil(self.local[dim]))
    }

    /// Groups get the bits of a stamp that they need, up to half, and barriers the rest.
    fn group_shift(&self) -> u32 {
        let count = self.groups().into_iter().fold(1, u64::saturating_mul);
        count.leading_zeros().max(32)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
