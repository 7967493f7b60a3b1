//! Finds the bytes that the host reads though nothing has written them.

use std::sync::{Arc, OnceLock};

use ferrocl_check::Report;

use crate::storage::Region;
use crate::{Finding, Kind, Memory, Trace};

pub(super) struct Readback {
    source: Arc<Memory>,
    region: Region,
    trace: Trace,
    /// The offset of the first such byte, once the read has run.
    first: OnceLock<Option<usize>>,
}

impl Readback {
    /// Gives nothing unless this is checked, and some of the source may be unwritten.
    #[inline]
    pub fn new(source: &Arc<Memory>, region: Region) -> Option<Readback> {
        let is_wanted = source.context().checks().has(Kind::Readback) && source.may_be_unwritten();
        is_wanted.then(|| Readback {
            source: source.clone(),
            region,
            trace: Trace::here(),
            first: OnceLock::new(),
        })
    }

    pub fn begin(&self) {
        self.first.get_or_init(|| self.source.first_unwritten(self.region));
    }

    /// The caller must hold no lock.
    pub fn end(&self) {
        let Some(Some(offset)) = self.first.get() else { return };
        let size = self.source.size();
        let message = format!(
            "the host reads bytes that nothing wrote, from offset {offset} of an object of {size} bytes"
        );
        let finding = Finding::from(Report::new(Kind::Readback, message));
        let finding =
            finding.with("enqueued", Some(&self.trace)).with("made", self.source.made.as_ref());
        self.source.context().report(&finding);
    }
}
