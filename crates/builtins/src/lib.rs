//! The library behind OpenCL C's built-in functions, compiled to IR when the driver is built.
//!
//! Its source is the OpenCL C under `library/`. The front end turns calls of built-ins into imports
//! of its symbols, and the linker loads them one by one, so a program pays only for what it uses.
//!
//! - Every symbol's name starts with `__`. Its code has no source locations.
//! - A function is meant to be inlined, unless it is a rare path marked `Inline::Never`.
//!
//! This crate knows nothing of any target, and at run time nothing of C.

use std::ops::Range;

use ferrocl_ir::Module;

/// Each symbol's name and its place in [`MODULES`], sorted by name.
static INDEX: &[(&str, Range<usize>)] = include!(concat!(env!("OUT_DIR"), "/index.rs"));
static MODULES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/modules.bin"));

/// The library's function or table of this name, if there is one.
///
/// The module exports that one symbol, and imports the library's other symbols that it needs.
pub fn load(name: &str) -> Option<Module> {
    let position = INDEX.binary_search_by_key(&name, |(name, _)| name).ok()?;
    postcard::from_bytes(&MODULES[INDEX[position].1.clone()]).ok()
}

#[cfg(test)]
mod tests {
    use ferrocl_ir::{Function, Linkage, Type};

    use super::{INDEX, load};

    fn signature(function: &Function) -> (Vec<Type>, Type) {
        (function.params().iter().map(|&param| function.ty(param)).collect(), function.result)
    }

    #[test]
    fn every_import_matches_its_definition() {
        for (name, _) in INDEX {
            let module = load(name).unwrap();
            for import in module.functions.values().filter(|f| f.linkage == Linkage::Import) {
                let home = load(&import.name).unwrap_or_else(|| panic!("no `{}`", import.name));
                let definition = home.functions.values().find(|f| f.linkage == Linkage::Export);
                assert_eq!(definition.map(signature), Some(signature(import)), "{}", import.name);
            }
            assert!(module.globals.values().all(|table| load(&table.name).is_some()));
        }
    }
}
