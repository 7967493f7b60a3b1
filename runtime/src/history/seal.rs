//! The host's memory that the host must not change: what it has mapped for reading, and what it has
//! given to an object with `CL_MEM_USE_HOST_PTR` and not mapped for writing.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ferrocl_check::{Kind, Report};

use super::{Deed, overlap};
use crate::{Finding, system};

/// An object is looked at for each launch, so only this many of its first bytes are.
const SAMPLE: u64 = 64 << 10;

/// A hash of some memory, from when it was last known to be right.
pub(crate) struct Seal {
    bytes: Range<u64>,
    is_of_map: bool,
    hash: OnceLock<Option<u64>>,
}

/// The seals that no command has had the right to break.
#[derive(Default)]
pub(super) struct Seals(Vec<Arc<Seal>>);

impl Seal {
    pub fn of_map(bytes: Range<u64>) -> Arc<Seal> {
        Arc::new(Seal { bytes, is_of_map: true, hash: OnceLock::new() })
    }

    pub fn of_object(bytes: Range<u64>) -> Arc<Seal> {
        Arc::new(Seal { bytes, is_of_map: false, hash: OnceLock::new() })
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
        let Range { start, end } = self.bytes;
        system::hash_memory(start..if self.is_of_map { end } else { end.min(start + SAMPLE) })?.ok()
    }

    fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

impl Seals {
    /// Drops those of some memory.
    pub fn lift(&mut self, bytes: &Range<u64>) {
        self.0.retain(|seal| !overlap(&seal.bytes, bytes));
    }

    pub fn add(&mut self, seal: Arc<Seal>) {
        self.lift(&seal.bytes);
        self.0.push(seal);
    }

    /// The host undoes the map that gave this address.
    pub fn end_map(&mut self, pointer: u64) -> Option<Finding> {
        let seal = self.0.extract_if(.., |it| it.is_of_map && it.bytes.start == pointer).next()?;
        let message =
            format!("the host has changed {} bytes that it mapped only for reading", seal.size());
        seal.is_broken().then(|| Finding::of_call(Report::new(Kind::Mapped, message)))
    }

    /// A command is enqueued.
    pub fn pass(&mut self, deed: &Deed) -> Option<Finding> {
        let is_read = |seal: &&Arc<Seal>| !seal.is_of_map && deed.host_inputs.contains(&seal.bytes);
        let broken = self.0.iter().filter(is_read).find(|seal| seal.is_broken());
        let finding = broken.map(|seal| {
            let message = format!(
                "the host has changed an argument with CL_MEM_USE_HOST_PTR ({} bytes) without a map or a write",
                seal.size()
            );
            let report = Report { kernel: deed.kernel.clone(), ..Report::new(Kind::Mapped, message) };
            Finding::from(report).with("enqueued", deed.trace.as_ref())
        });
        // A kernel may write where its code does not plainly say so.
        let is_used = |seal: &Seal| {
            deed.kernel.is_some() && deed.extent.iter().any(|it| overlap(it, &seal.bytes))
        };
        self.0.retain(|seal| !deed.may_write(&seal.bytes) && (seal.is_of_map || !is_used(seal)));
        for seal in &deed.seals {
            if !self.0.iter().any(|kept| !kept.is_of_map && kept.bytes == seal.bytes) {
                self.0.push(seal.clone());
            }
        }
        finding
    }
}
