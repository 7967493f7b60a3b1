//! What checked mode keeps with a command.

use std::sync::Arc;

use super::Readback;
use crate::history::{Deed, Loan, Seal};
use crate::storage::{Carriage, Region};
use crate::system::sync::Lock;

#[derive(Default)]
pub(super) struct Notes {
    /// If it is a map: its region, and whether that is for writing.
    pub mapping: Option<(Region, bool)>,
    /// What it closes when it ends.
    pub seals: Vec<Arc<Seal>>,
    /// If it is a non-blocking transfer: the host's memory.
    pub loan: Option<Arc<Loan>>,
    /// If it is a copy of what may be unwritten, and has yet to run.
    pub carriage: Lock<Option<Carriage>>,
    readback: Option<Readback>,
    /// If it opens a command buffer: each of the commands, and the positions of those that it follows.
    pub steps: Vec<(Deed, Vec<u32>)>,
}

impl Notes {
    pub fn of_map(region: Region, writes: bool, seal: Option<Arc<Seal>>) -> Box<Notes> {
        let seals = Vec::from_iter(seal);
        Box::new(Notes { mapping: Some((region, writes)), seals, ..Notes::default() })
    }

    pub fn of_copy(carriage: Carriage) -> Box<Notes> {
        Box::new(Notes { carriage: Lock::new(Some(carriage)), ..Notes::default() })
    }

    pub fn of_read(readback: Readback) -> Box<Notes> {
        Box::new(Notes { readback: Some(readback), ..Notes::default() })
    }

    /// Each thread calls this before it works on a transfer.
    pub fn begin(&self) {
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
