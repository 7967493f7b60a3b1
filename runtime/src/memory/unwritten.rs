//! What checked mode knows of an object's bytes: which are unwritten, and whether they are still there.

use std::ops::Range;
use std::sync::Arc;

use super::{Memory, Storage, View};
use crate::storage::{Marks, Region};
use crate::{Kind, system};

/// What a copy or a fill does to marks when it runs.
pub(crate) struct Marking {
    source: Option<(Arc<Memory>, Region)>,
    target: (Arc<Memory>, Region),
    /// Whether it may unset some.
    is_doubtful: bool,
}

impl Marking {
    /// Gives nothing unless the target has marks. A fill has no source.
    #[inline]
    pub fn new(source: Option<&View>, target: &View) -> Option<Marking> {
        let context = target.owner().or(source.and_then(View::owner))?.context();
        if !context.checks().has(Kind::Unwritten) {
            return None;
        }
        // What is given as the host's memory may be shared.
        let side = |view: &View| {
            let owner = view.owner().cloned().or_else(|| context.memory_at(view.address()))?;
            owner.marks().is_some().then(|| (owner, view.region()))
        };
        Marking::of(source.and_then(side), side(target)?)
    }

    /// The same for another run of its command.
    pub fn again(&self) -> Option<Marking> {
        Marking::of(self.source.clone(), self.target.clone())
    }

    fn of(source: Option<(Arc<Memory>, Region)>, target: (Arc<Memory>, Region)) -> Option<Marking> {
        let is_doubtful = source.as_ref().is_some_and(|(memory, _)| memory.may_be_unwritten());
        let (marks, mut rows) = target.0.marks_of(target.1)?;
        if is_doubtful {
            marks.begin_doubt();
        } else if let Some(row) = rows.next() {
            marks.promise(row);
        }
        drop(rows);
        Some(Marking { source, target, is_doubtful })
    }

    pub fn run(self) {
        let Some((marks, rows)) = self.target.0.marks_of(self.target.1) else { return };
        match self.source.as_ref().and_then(|(memory, region)| memory.marks_of(*region)) {
            Some((source, from)) => {
                rows.zip(from).for_each(|(to, from)| marks.copy(to.start, source, from));
            }
            None => rows.for_each(|row| marks.set(row)),
        }
    }
}

impl Drop for Marking {
    fn drop(&mut self) {
        self.target.0.marks().filter(|_| self.is_doubtful).inspect(|(marks, _)| marks.end_doubt());
    }
}

impl Memory {
    /// The marks of its storage, and the address that the first is for.
    fn marks(&self) -> Option<(&Arc<Marks>, usize)> {
        let root = self.root();
        match &root.storage {
            Storage::Shared { block, .. } => Some((block.marks.as_ref()?, block.bytes().start)),
            _ => Some((root.marks.as_ref()?, root.address)),
        }
    }

    /// Its marks, and those among them of each row of a region, as far as it has them.
    fn marks_of(&self, region: Region) -> Option<(&Marks, impl Iterator<Item = Range<usize>>)> {
        let ((marks, start), end) = (self.marks()?, self.address + self.size);
        let rows = region.rows().take_while(move |row| row.end <= end);
        Some((&**marks, rows.map(move |row| row.start - start..row.end - start)))
    }

    pub(crate) fn may_be_unwritten(&self) -> bool {
        self.marks().is_some_and(|(marks, _)| marks.may_be_unset())
    }

    pub(super) fn note_written(&self, region: Region) {
        if let Some((marks, rows)) = self.marks_of(region) {
            rows.for_each(|row| marks.set(row));
        }
    }

    /// For when it may have been written in a way that leaves no marks.
    pub(crate) fn count_as_written(&self) {
        self.note_written(Region::run(self.address, self.size));
    }

    /// The offset of the first byte of one of its regions that nothing has written.
    pub(crate) fn first_unwritten(&self, region: Region) -> Option<usize> {
        let ((marks, mut rows), (_, start)) = self.marks_of(region).zip(self.marks())?;
        rows.find_map(|row| marks.first_unset(row)).map(|offset| start + offset - self.address)
    }

    /// The marks of its storage, and which of them are its own.
    pub(crate) fn own_marks(&self) -> Option<(Arc<Marks>, Range<usize>)> {
        let (marks, start) = self.marks()?;
        Some((marks.clone(), self.address - start..self.address - start + self.size))
    }

    /// Whether it is made of the host's memory.
    pub(crate) fn is_of_host(&self) -> bool {
        matches!(self.root().storage, Storage::Host(_))
    }

    /// Whether it is made of the host's memory, and that has gone back to the system.
    pub(crate) fn has_lost_host(&self) -> bool {
        let bytes = self.address as u64..(self.address + self.size) as u64;
        self.is_of_host() && system::is_gone(&bytes)
    }
}
