//! The host's memory that the host must not change: what it has mapped for reading, and what it has
//! given to an object with `CL_MEM_USE_HOST_PTR` and not mapped for writing.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ferrocl_check::{Kind, Report};

use super::deed::{Deed, overlap};
use crate::{Finding, system};

/// Each command hashes so many of an object's first bytes. Its first commands hash them all, and so do
/// as many of the later ones as cost no more than that on average.
const SAMPLE: u64 = 256 << 10;
const FIRST_COMMANDS: u64 = 16;

/// A hash of some memory, from when it was last known to be right.
pub(crate) struct Seal {
    bytes: Range<u64>,
    is_of_map: bool,
    /// How many of the bytes are hashed, once it is in use.
    length: OnceLock<u64>,
    hash: OnceLock<Option<u64>>,
}

/// The seals that no command has had the right to break.
#[derive(Default)]
pub(super) struct Seals {
    all: Vec<Arc<Seal>>,
    /// How many each object has had, by its address.
    counts: HashMap<u64, u64>,
}

impl Seal {
    pub fn of_map(bytes: Range<u64>) -> Arc<Seal> {
        Seal::new(bytes, true)
    }

    pub fn of_object(bytes: Range<u64>) -> Arc<Seal> {
        Seal::new(bytes, false)
    }

    fn new(bytes: Range<u64>, is_of_map: bool) -> Arc<Seal> {
        Arc::new(Seal { bytes, is_of_map, length: OnceLock::new(), hash: OnceLock::new() })
    }

    /// The memory is now as it has to stay.
    pub fn close(&self) {
        self.hash.get_or_init(|| self.hash_now());
    }

    fn is_broken(&self) -> bool {
        let before = self.hash.get().copied().flatten();
        before.is_some_and(|before| self.hash_now().is_some_and(|now| now != before))
    }

    fn hash_now(&self) -> Option<u64> {
        system::hash_memory(self.bytes.start..self.bytes.start + self.length.get()?)?.ok()
    }

    fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

impl Seals {
    /// Drops those of some memory.
    pub fn lift(&mut self, bytes: &Range<u64>) {
        self.all.retain(|seal| !overlap(&seal.bytes, bytes));
    }

    /// The same for an object that is gone.
    pub fn forget(&mut self, bytes: &Range<u64>) {
        self.lift(bytes);
        self.counts.remove(&bytes.start);
    }

    /// Puts one to use.
    pub fn add(&mut self, seal: Arc<Seal>) {
        let mut length = seal.size();
        if !seal.is_of_map && length > SAMPLE {
            let count = self.counts.entry(seal.bytes.start).or_default();
            if *count >= FIRST_COMMANDS && !count.is_multiple_of(length / SAMPLE) {
                length = SAMPLE;
            }
            *count += 1;
        }
        _ = seal.length.set(length);
        self.all.push(seal);
    }

    /// The host undoes the map that gave this address.
    pub fn end_map(&mut self, pointer: u64) -> Option<Finding> {
        let seal =
            self.all.extract_if(.., |it| it.is_of_map && it.bytes.start == pointer).next()?;
        let message =
            format!("the host has changed {} bytes that it mapped only for reading", seal.size());
        seal.is_broken().then(|| Finding::of_call(Report::new(Kind::Mapped, message)))
    }

    /// A command is enqueued. Its seals are kept unless another may be writing to that memory.
    /// `has_rival` tells whether a command that nothing orders with this one passes a test.
    pub fn pass(
        &mut self,
        deed: &Deed,
        has_rival: impl Fn(&dyn Fn(&Deed) -> bool) -> bool,
    ) -> Option<Finding> {
        let is_read = |seal: &&Arc<Seal>| !seal.is_of_map && deed.host_inputs.contains(&seal.bytes);
        let broken = self.all.iter().filter(is_read).find(|seal| seal.is_broken());
        let finding = broken.map(|seal| {
            let message = format!(
                "the host has changed an argument with CL_MEM_USE_HOST_PTR ({} bytes) without a map or a write",
                seal.size()
            );
            let report = Report { kernel: deed.kernel.clone(), ..Report::new(Kind::Mapped, message) };
            Finding::from(report).with("enqueued", deed.trace.as_ref())
        });
        // A kernel may write where its code does not plainly say so.
        let is_used = |seal: &Seal| deed.kernel.is_some() && deed.may_use(&seal.bytes);
        self.all.retain(|seal| !deed.may_write(&seal.bytes) && (seal.is_of_map || !is_used(seal)));
        // What a command that races with a map writes is not the host's doing.
        let is_racing = |seal: &Seal| {
            seal.is_of_map
                && seal.hash.get().is_none()
                && deed.may_use(&seal.bytes)
                && has_rival(&|other| other.may_write(&seal.bytes))
        };
        self.all.retain(|seal| !is_racing(seal));
        for seal in &deed.seals {
            let is_new = !self.all.iter().any(|kept| !kept.is_of_map && kept.bytes == seal.bytes);
            if is_new && !has_rival(&|other| other.may_use(&seal.bytes)) {
                self.add(seal.clone());
            }
        }
        finding
    }
}
