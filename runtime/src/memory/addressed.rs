//! What a pointer that is given to a kernel leads to.

use std::ops::Range;
use std::sync::Arc;

use super::{HostMemory, Memory, Storage};
use crate::context::Addressed;
use crate::storage::{Marks, Origin};
use crate::{Attributes, Context, Home, Kind, Sharing};

/// Memory that kernels can reach by pointers.
pub(crate) struct Reachable {
    pub bytes: Range<usize>,
    pub attributes: Attributes,
    pub marks: Option<Arc<Marks>>,
    /// If it is unified shared memory.
    pub home: Option<Home>,
}

impl Memory {
    /// Lets kernels be given pointers into a buffer, as well as the buffer itself.
    pub fn publish_address(self: &Arc<Self>) {
        let is_whole = matches!(self.storage, Storage::Own { .. });
        let entry = Addressed {
            bytes: self.address..self.address + self.size,
            attributes: self.attributes.clone(),
            marks: self.marks.clone(),
            whole: is_whole.then(|| Arc::downgrade(self) as _),
        };
        self.context.addressed.lock().insert(self.key(), entry);
    }

    /// Whether kernels can be given pointers into it.
    pub fn has_public_address(&self) -> bool {
        self.context.addressed.lock().contains_key(&self.root().key())
    }

    pub(super) fn withdraw_address(&self) {
        if !self.attributes.properties.is_empty() {
            self.context.addressed.lock().remove(&self.key());
        }
    }

    /// Buffers on the host's memory may have the same address.
    fn key(&self) -> [usize; 2] {
        [self.address, std::ptr::from_ref(self).addr()]
    }
}

impl Context {
    /// A buffer of the whole object that an address is in, or just after, if that is known.
    pub(crate) fn memory_at(self: &Arc<Self>, address: usize) -> Option<Arc<Memory>> {
        let addressed = || {
            let all = self.addressed.lock();
            let (_, before) = all.range(..=[address, usize::MAX]).next_back()?;
            before
                .whole
                .as_ref()
                .filter(|_| address <= before.bytes.end)?
                .upgrade()?
                .downcast()
                .ok()
        };
        self.svm_buffer(address).or_else(addressed)
    }

    /// In checked mode, a buffer of no bytes for an address that [`Context::memory_at`] does not know,
    /// unless the devices can use what may be there.
    pub(crate) fn nothing_at(self: &Arc<Self>, address: usize) -> Option<Arc<Memory>> {
        let is_listed = || self.reachable().iter().any(|it| it.bytes.contains(&address));
        let is_wrong =
            || self.freed_at(address).is_some() || self.sharing() < Sharing::System && !is_listed();
        (self.checks().has(Kind::Bounds) && is_wrong()).then(|| {
            let storage = Storage::Host(HostMemory(address));
            Arc::new(Memory::new(self.clone(), Attributes::default(), storage, 0))
        })
    }

    pub(crate) fn reachable(&self) -> Vec<Reachable> {
        let blocks = self.shared_memory.blocks();
        let blocks = blocks.iter().map(|it| Reachable {
            bytes: it.bytes(),
            attributes: it.attributes.clone(),
            marks: it.marks.clone(),
            home: if let Origin::Unified { home, .. } = it.origin { Some(home) } else { None },
        });
        let buffers = self.addressed.lock();
        let buffers = buffers.values().map(|it| Reachable {
            bytes: it.bytes.clone(),
            attributes: it.attributes.clone(),
            marks: it.marks.clone(),
            home: None,
        });
        blocks.chain(buffers).collect()
    }
}
