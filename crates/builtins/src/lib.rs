//! The OpenCL C library, compiled to IR.

use ferrocl_ir::Module;

/// The library's function or table of this name, if there is one. All such names start with `__`.
///
/// The module exports that one symbol, and imports the library's other symbols that it needs.
pub fn load(_name: &str) -> Option<Module> {
    None
}
