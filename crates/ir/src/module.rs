//! Modules and their variables.

use serde::{Deserialize, Serialize};

use crate::op::named;
use crate::{FuncId, Function, GlobalId, Space, Table};

/// A compiled unit of source, or several linked together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    /// The functions, kernels among them.
    pub functions: Table<FuncId, Function>,
    /// The variables that outlive a call: constant and global ones, and kernels' local memory.
    pub globals: Table<GlobalId, Global>,
    /// The names of the source files that locations refer to.
    pub files: Vec<String>,
}

named! {
    /// How a name is matched across modules.
    Linkage {
        /// Defined here, and seen only here.
        Internal "internal",
        /// Defined here for all.
        Export "export",
        /// Defined here for all, unless another module defines it too (C's plain `inline`).
        Weak "weak",
        /// Defined in another module, or in the built-in library.
        Import "import",
    }
}

/// A variable of a module. A local one exists once for each work-group, and starts undefined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Global {
    /// The name that it is linked by.
    pub name: String,
    /// Who can see it.
    pub linkage: Linkage,
    /// Constant, global or local.
    pub space: Space,
    /// Bytes.
    pub size: u64,
    /// A power of two.
    pub align: u64,
    /// The first bytes of its contents; the rest are zero.
    pub init: Vec<u8>,
    /// The addresses among its contents.
    pub relocations: Vec<Relocation>,
}

/// The address of one variable, stored in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    /// Where the 8 bytes of the address go.
    pub offset: u64,
    /// The variable that it points into.
    pub target: GlobalId,
    /// How far into it.
    pub addend: i64,
}
