//! What checked mode knows of an object's bytes: which are unwritten, and whether they are still there.
//!
//! The host's writes count from when they are enqueued. So does a copy, unless some of its source may
//! be unwritten: then it carries the marks along when it runs.

use super::{Memory, Storage};
use crate::storage::{Marks, Region};
use crate::{Kind, system};

impl Memory {
    /// Without room for them, it counts as written.
    pub(super) fn add_marks(&mut self) {
        if self.context.checks().has(Kind::Unwritten) {
            self.marks = Marks::new(self.size).map(Box::new);
        }
    }

    #[inline]
    pub(super) fn note_written(&self, region: Region) {
        let root = self.root();
        if let Some(marks) = &root.marks {
            region
                .rows()
                .for_each(|row| marks.set(row.start - root.address..row.end - root.address));
        }
    }

    /// The offset of the first byte of one of its regions that nothing has written.
    pub(crate) fn first_unwritten(&self, region: Region) -> Option<usize> {
        let (marks, start) = (self.root().marks.as_ref()?, self.root().address);
        let first =
            region.rows().find_map(|row| marks.first_unset(row.start - start..row.end - start));
        first.map(|offset| start + offset - self.address)
    }

    /// For when it may be written in a way that leaves no marks.
    pub(crate) fn count_as_written(&self) {
        self.note_written(Region::run(self.address, self.size));
    }

    /// Where the marks of its bytes start, if any may be unwritten.
    pub(crate) fn marks(&self) -> Option<usize> {
        let root = self.root();
        Some(root.marks.as_ref()?.address()? + (self.address - root.address))
    }

    /// Whether it is made of the host's memory.
    pub(crate) fn is_of_host(&self) -> bool {
        matches!(self.root().storage, Storage::Host(_))
    }

    /// Whether it is made of the host's memory, and that has gone back to the system.
    pub(crate) fn has_lost_host(&self) -> bool {
        let is_gone =
            |at: usize| system::hash_memory(at as u64..at as u64 + 1).is_some_and(|it| it.is_err());
        self.is_of_host()
            && self.size > 0
            && (is_gone(self.address) || is_gone(self.address + self.size - 1))
    }
}
