//! What the numbers in a checked kernel's code stand for.

use ferrocl_ir::{GlobalId, Loc, Space};
use rustc_hash::FxHashMap;

use crate::Kinds;
use crate::layout::ObjectId;

/// The sites and objects of a checked kernel.
pub struct Plan {
    pub(crate) kinds: Kinds,
    pub(crate) kernel: String,
    pub(crate) files: Vec<String>,
    pub(crate) sites: Vec<Site>,
    /// By their ids.
    pub(crate) objects: Vec<Object>,
    /// The bytes that one cell of a shadow stands for.
    pub(crate) local_granule: u64,
    pub(crate) global_granule: u64,
    /// Whether some write to global memory is through a pointer whose object is not known.
    pub(crate) writes_anywhere: bool,
    /// Whether the code finds the objects of some pointers by their addresses.
    pub(crate) searches: bool,
    numbers: FxHashMap<Site, u32>,
}

/// A place in the source, and what is done there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub(crate) loc: Loc,
    pub(crate) action: Action,
    /// The bytes of an access, and the alignment that is asked of it.
    pub(crate) size: u64,
    pub(crate) align: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    Division,
    Barrier,
}

/// Something that pointers point into.
pub(crate) struct Object {
    pub(crate) source: Source,
    pub(crate) name: String,
    pub(crate) space: Space,
    /// Its size, if that is the same in every launch.
    pub(crate) size: Option<u64>,
    /// Whether the kernel plainly writes to it.
    pub(crate) is_written: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// One of the objects that stand for none.
    Nothing,
    Argument(usize),
    Variable(GlobalId),
    /// Private memory, which has no name in the IR.
    Slot,
}

impl Plan {
    pub(crate) fn new(kinds: Kinds, kernel: String, files: Vec<String>) -> Plan {
        Plan {
            kinds,
            kernel,
            files,
            sites: Vec::new(),
            objects: Vec::new(),
            local_granule: u64::MAX,
            global_granule: u64::MAX,
            writes_anywhere: false,
            searches: false,
            numbers: FxHashMap::default(),
        }
    }

    /// The number of a site. Copies of one instruction share it.
    pub(crate) fn site(&mut self, site: Site) -> u32 {
        *self.numbers.entry(site).or_insert_with(|| {
            self.sites.push(site);
            self.sites.len() as u32 - 1
        })
    }

    pub(crate) fn add_object(
        &mut self,
        source: Source,
        name: &str,
        space: Space,
        size: Option<u64>,
    ) -> ObjectId {
        self.objects.push(Object { source, name: name.to_owned(), space, size, is_written: false });
        self.objects.len() as ObjectId - 1
    }

    pub(crate) fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id as usize]
    }
}

impl Site {
    /// A site that is no access to memory.
    pub(crate) fn at(loc: Loc, action: Action) -> Site {
        Site { loc, action, size: 0, align: 1 }
    }
}

impl Action {
    pub(crate) fn writes(self) -> bool {
        matches!(self, Action::Write | Action::AtomicWrite)
    }

    pub(crate) fn is_atomic(self) -> bool {
        matches!(self, Action::AtomicRead | Action::AtomicWrite)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Action::Read => "read",
            Action::Write => "write",
            Action::AtomicRead => "atomic read",
            Action::AtomicWrite => "atomic write",
            Action::Division => "division",
            Action::Barrier => "barrier",
        }
    }
}
