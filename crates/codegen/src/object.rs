//! Machine code that is not loaded yet.

use std::ops::Range;

use ferrocl_ir::{GlobalId, Loc};
use serde::{Deserialize, Serialize};

/// A kernel and the functions that it calls. It holds no address, and is entered at its first byte.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Object {
    /// Instructions, and the constants that they read.
    pub bytes: Vec<u8>,
    /// What the loader must fill in.
    pub fixups: Vec<Fixup>,
    /// Bytes of stack that it needs, at most.
    pub stack_size: usize,
    /// Its functions, if it is to be described to debuggers and profilers.
    pub routines: Vec<Routine>,
    /// Where those show their variables.
    pub records: Vec<Record>,
}

/// Where a routine keeps the address of a record of [`ferrocl_abi::variables`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The routine's position in the object.
    pub routine: usize,
    /// The variable of the module that describes the record.
    pub description: GlobalId,
    /// The file that the lines there are in.
    pub file: u16,
    /// Bytes from the frame pointer.
    pub place: i32,
    /// The offsets in the object at which the function's statements start, in order.
    pub statements: Vec<(u32, Loc)>,
}

/// A function of an [`Object`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routine {
    /// Its symbol.
    pub name: String,
    /// Where it lies in the object.
    pub bytes: Range<u32>,
    /// How its caller is found.
    pub frame: Frame,
    /// The offsets in the object at which the code of another source line starts, in order.
    pub lines: Vec<(u32, Loc)>,
}

/// The stack frame of a function on x86-64.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Frame {
    /// It leaves the stack pointer alone.
    None,
    /// It starts with [`Frame::LINK`].
    Linked,
    /// It pushes registers, and then aligns the stack pointer.
    Realigned {
        /// The bytes of its prologue.
        ready: u32,
        /// Where in the frame the stack pointer is kept, as it was after the pushes.
        old_stack_pointer: u32,
        /// The registers' numbers.
        pushed: Vec<u8>,
    },
}

impl Frame {
    /// `push rbp; mov rbp, rsp`
    pub const LINK: [u8; 4] = [0x55, 0x48, 0x89, 0xe5];
}

impl Routine {
    /// Notes where the code from this offset on comes from, if that is known.
    pub fn locate(&mut self, offset: u32, loc: Loc) {
        let is_new = |&(_, last): &(u32, Loc)| (last.file, last.line) != (loc.file, loc.line);
        if loc.line != 0 && self.lines.last().is_none_or(is_new) {
            self.lines.pop_if(|(start, _)| *start == offset);
            self.lines.push((offset, loc));
        }
    }

    /// The ranges of the object that hold its code for some places.
    pub fn code_where(&self, is_wanted: impl Fn(Loc) -> bool) -> Vec<Range<u32>> {
        let ends = self.lines.iter().skip(1).map(|&(start, _)| start).chain([self.bytes.end]);
        let mut ranges: Vec<Range<u32>> = Vec::new();
        for (&(start, _), end) in self.lines.iter().zip(ends).filter(|(it, _)| is_wanted(it.1)) {
            let joined = ranges.pop_if(|last| last.end == start);
            ranges.push(joined.map_or(start, |last| last.start)..end);
        }
        ranges
    }

    /// Its name in the source.
    pub fn readable_name(&self) -> String {
        ferrocl_abi::name::readable(&self.name).replace(char::is_control, "?")
    }
}

impl Object {
    /// The alignment of the first byte once loaded.
    pub const ALIGNMENT: usize = 64;
}

/// A reference from code to a function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fixup {
    /// Where in the code it is.
    pub at: u32,
    /// What it refers to.
    pub symbol: Symbol,
    /// Added to the function's address.
    pub addend: i64,
}

/// A function that code refers to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Symbol {
    /// A direct call of the function at this offset of the same object.
    Own(u32),
    /// The address of one of Cranelift's stand-ins for an instruction that an old CPU lacks.
    Library(String),
}

impl Fixup {
    /// Whether its place and its target are inside the object, which may have come from a file.
    pub(crate) fn lies_within(&self, object: &Object) -> bool {
        let (size, target) = match self.symbol {
            Symbol::Own(offset) => (4, offset as usize),
            Symbol::Library(_) => (8, 0),
        };
        self.at as usize + size <= object.bytes.len()
            && target < object.bytes.len()
            && self.addend.unsigned_abs() <= 8
    }
}
