//! What checked mode keeps with a command.

use std::ops::Range;
use std::sync::Arc;

use super::Readback;
use crate::history::{Deed, Loan, Seal};
use crate::memory::Marking;
use crate::storage::Region;
use crate::system::sync::Lock;

#[derive(Default)]
pub(super) struct Notes {
    /// If it is a map: its region, and whether that is for writing.
    pub mapping: Option<(Region, bool)>,
    /// The shared memory that it frees.
    pub freed: Vec<Range<u64>>,
    /// What it closes when it ends.
    pub seals: Vec<Arc<Seal>>,
    /// If it is a non-blocking transfer: the host's memory.
    pub loan: Option<Arc<Loan>>,
    /// What its deed knows it by, until it has ended.
    pub life: Arc<()>,
    /// If it is a transfer to what has marks, and has yet to run.
    marking: Lock<Option<Marking>>,
    readback: Option<Readback>,
    /// If it opens a command buffer: each of the commands, and the positions of those that it follows.
    pub steps: Vec<(Deed, Vec<u32>)>,
}

impl Notes {
    pub fn of_map(region: Region, writes: bool, seal: Option<Arc<Seal>>) -> Box<Notes> {
        let seals = Vec::from_iter(seal);
        Box::new(Notes { mapping: Some((region, writes)), seals, ..Notes::default() })
    }

    /// Gives nothing unless there is something to keep.
    #[inline]
    pub fn of_transfer(marking: Option<Marking>, readback: Option<Readback>) -> Option<Box<Notes>> {
        (marking.is_some() || readback.is_some())
            .then(|| Box::new(Notes { marking: Lock::new(marking), readback, ..Notes::default() }))
    }

    /// Those of another run of a recorded transfer.
    pub fn again(&self) -> Option<Box<Notes>> {
        Notes::of_transfer(self.marking.lock().as_ref()?.again(), None)
    }

    /// Each thread calls this before it works on a transfer.
    pub fn begin(&self) {
        let marking = self.marking.lock().take();
        marking.into_iter().for_each(Marking::run);
        self.loan.as_deref().inspect(|loan| loan.begin());
        self.readback.as_ref().inspect(|readback| readback.begin());
    }

    /// The command has ended. The caller must hold no lock.
    pub fn end(&self) {
        self.loan.as_deref().inspect(|loan| loan.end());
        self.seals.iter().for_each(|seal| seal.close());
        self.readback.as_ref().inspect(|readback| readback.end());
    }
}
