//! What the numbers in a checked kernel's code stand for.

use ferrocl_ir::{GlobalId, Loc, Space};
use rustc_hash::FxHashMap;

use crate::Kinds;
use crate::layout::{FIRST_ARGUMENT, ObjectId, SITE_MASK, STEP};

/// The sites and objects of a checked kernel.
#[derive(Default)]
pub struct Plan {
    pub(crate) kinds: Kinds,
    pub(crate) kernel: String,
    /// Whether it runs a block that another has enqueued.
    pub(crate) is_block: bool,
    /// The module's files, and then one for each of the contexts.
    pub(crate) files: Vec<String>,
    contexts: Vec<Context>,
    pub(crate) sites: Vec<Site>,
    /// By their ids.
    pub(crate) objects: Vec<Object>,
    /// The bytes that one cell of a shadow stands for.
    pub(crate) local_granule: u64,
    pub(crate) global_granule: u64,
    /// Whether some write to global memory is through a pointer whose object is not known.
    pub(crate) writes_anywhere: bool,
    /// Whether any buffer may be read through a pointer that is not plainly its own.
    pub(crate) reads_anywhere: bool,
    /// Whether each access to an image is to one whole pixel of a known one, which then has a cell.
    /// Otherwise images are followed as buffers are.
    pub(crate) follows_pixels: bool,
    /// Whether constant arguments are followed as global ones are, since one may alias another.
    pub(crate) follows_constants: bool,
    /// Whether stamps count the barriers of sub-groups.
    pub(crate) has_steps: bool,
    /// Whether an asynchronous copy may be under way at a barrier that is no wait.
    pub(crate) has_long_copies: bool,
    /// If a `restrict` argument may be aliased: for each site that writes, its object if it has just one.
    pub(crate) writers: FxHashMap<u32, Option<ObjectId>>,
    /// The sites of asynchronous copies.
    pub(crate) copies: Vec<u32>,
    /// Whether the code finds the objects of some pointers by their addresses.
    pub(crate) searches: bool,
    /// Whether values that nothing wrote are followed. The *mark* of each byte of one is 1 more than
    /// the position of its birth here, or 255 if there are too many; that of any other byte is 0.
    pub(crate) follows_marks: bool,
    pub(crate) births: Vec<Birth>,
    /// A word of the mark of [`Birth::Allocation`], or 0.
    pub(crate) allocation_mark: u64,
    /// The births in the code, before it is optimised. Few of them are left afterwards.
    pub(crate) candidates: Vec<Birth>,
    numbers: FxHashMap<Site, u32>,
}

/// One function's code in a file, as it is reached by one way.
pub(crate) struct Context {
    pub(crate) file: u16,
    pub(crate) function: String,
    /// Where it is called, if that is known.
    pub(crate) call: Option<Loc>,
    /// Whether it is only the asynchronous copy that is at some place there.
    pub(crate) is_copy: bool,
}

/// Where a value that nothing wrote comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Birth {
    Declaration(Loc),
    /// A function that ends without `return`.
    Function(Loc),
    /// A shuffle or a broadcast from a work-item that is not there.
    Exchange(Loc),
    Object(ObjectId),
    /// Shared memory that a pointer in memory leads to.
    Allocation,
}

/// How the life of a private variable ends.
#[derive(Clone, Copy)]
pub(crate) enum End {
    /// With the place of its declaration.
    Block(Loc),
    Function,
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
    Arithmetic,
    Barrier,
    Branch,
    Call,
    Subscript,
}

/// Something that pointers point into.
pub(crate) struct Object {
    pub(crate) source: Source,
    pub(crate) name: String,
    pub(crate) space: Space,
    /// Its size, if that is the same in every launch.
    pub(crate) size: Option<u64>,
    /// Whether the kernel plainly reads it, and plainly writes to it.
    pub(crate) is_read: bool,
    pub(crate) is_written: bool,
    /// Whether it is plainly read or changed atomically, either of which leaves a reader's stamp.
    pub(crate) has_readers: bool,
    /// If it has marks: how far they are from it if it is private, and else a word of its own mark.
    pub(crate) marks: Option<u64>,
    /// Whether it is local memory of the library's. That hands marks on, and has no faults of its own.
    pub(crate) is_of_library: bool,
    pub(crate) is_restrict: bool,
    /// Present if it may be used after that.
    pub(crate) end: Option<End>,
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
        Plan { kinds, kernel, files, ..Plan::default() }
    }

    /// Whether the kernel follows pointers that have been in memory, or in integers.
    pub fn searches(&self) -> bool {
        self.searches
    }

    /// Whether the kernel may read, and may write to, what an argument points into.
    pub fn uses(&self, argument: usize) -> [bool; 2] {
        let Object { is_read, is_written, .. } = self.objects[FIRST_ARGUMENT as usize + argument];
        [is_read, is_written]
    }

    /// The file that stands for a context; or the real one, if there are too many.
    pub(crate) fn add_context(&mut self, context: Context) -> u16 {
        let Ok(file) = u16::try_from(self.files.len()) else { return context.file };
        self.files.push(self.files.get(usize::from(context.file)).cloned().unwrap_or_default());
        self.contexts.push(context);
        file
    }

    /// The context of a place. The kernel's own code has none.
    pub(crate) fn context(&self, loc: Loc) -> Option<&Context> {
        let position = usize::from(loc.file).checked_sub(self.files.len() - self.contexts.len())?;
        self.contexts.get(position).filter(|_| loc.line != 0)
    }

    /// The same place, for an asynchronous copy. A macro may have other accesses there too.
    pub(crate) fn for_copy(&mut self, loc: Loc) -> Loc {
        let own = self.context(loc);
        let (function, call) = own.map_or((&self.kernel, None), |it| (&it.function, it.call));
        let (file, function) = (self.bare(loc).file, function.clone());
        Loc { file: self.add_context(Context { file, function, call, is_copy: true }), ..loc }
    }

    pub(crate) fn is_of_copy(&self, loc: Loc) -> bool {
        self.context(loc).is_some_and(|context| context.is_copy)
    }

    /// A place as the program's own module has it.
    pub(crate) fn bare(&self, loc: Loc) -> Loc {
        Loc { file: self.context(loc).map_or(loc.file, |context| context.file), ..loc }
    }

    /// Whether the shadow of a buffer or an image may get the stamps of readers.
    pub(crate) fn keeps_readers(&self, id: ObjectId) -> bool {
        let has_readers = self.objects.get(id as usize).is_none_or(|object| object.has_readers);
        has_readers || self.reads_anywhere || self.writes_anywhere
    }

    /// The bits of a stamp that hold its site.
    pub(crate) fn site_mask(&self) -> u64 {
        if self.has_steps { STEP - 1 } else { SITE_MASK }
    }

    /// The object that the write with this stamp was through, if `restrict` forbids a read through `own`.
    pub(crate) fn forbidden_alias(&self, own: ObjectId, stamp: u64) -> Option<ObjectId> {
        let site = Some(stamp & self.site_mask()).filter(|&site| site != self.site_mask())?;
        let other = (*self.writers.get(&(site as u32 - 1))?)?;
        (other != own && [own, other].iter().any(|&id| self.object(id).is_restrict))
            .then_some(other)
    }

    /// A word with the mark of a birth in each byte.
    pub(crate) fn mark(&mut self, birth: Birth) -> u64 {
        const MOST: usize = 254;
        let known = self.births.iter().position(|&own| own == birth).unwrap_or(self.births.len());
        if known == self.births.len() && known < MOST {
            self.births.push(birth);
        }
        u64::from_le_bytes([known as u8 + 1; 8])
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
        let (name, (is_read, is_written, has_readers, marks, is_of_library, is_restrict, end)) =
            (name.to_owned(), Default::default());
        self.objects.push(Object {
            source,
            name,
            space,
            size,
            is_read,
            is_written,
            has_readers,
            marks,
            is_of_library,
            is_restrict,
            end,
        });
        self.objects.len() as ObjectId - 1
    }

    pub(crate) fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id as usize]
    }
}

impl Object {
    pub(crate) fn is_buffer_argument(&self) -> bool {
        matches!((self.source, self.space), (Source::Argument(_), Space::Global | Space::Constant))
    }

    /// Its [`crate::layout::Field::MarkKey`] and its mask.
    pub(crate) fn mark_code(&self) -> [u64; 2] {
        let own = self.marks.unwrap_or(0);
        match self.space {
            Space::Private | Space::Generic => [0, u64::MAX],
            Space::Local => [own, u64::MAX],
            Space::Global | Space::Constant | Space::Image => [u64::MAX, own],
        }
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
            Action::Arithmetic => "arithmetic",
            Action::Barrier => "barrier",
            Action::Branch => "branch",
            Action::Call => "call",
            Action::Subscript => "subscript",
        }
    }
}
