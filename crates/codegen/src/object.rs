//! Machine code that is not loaded yet.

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
