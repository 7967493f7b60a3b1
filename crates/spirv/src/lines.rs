//! Places in the source, from `OpLine` and from the sets of debug instructions.
//!
//! Most of a SYCL or HIP kernel's instructions come from the headers of its runtime, where a line
//! tells the programmer nothing. Such code gets the place of the nearest call outside those headers:
//! from the module's record of inlined calls, or else when we inline it ourselves.

use std::path::Path;

use ferrocl_ir::Loc;
use rustc_hash::FxHashMap;

use crate::error::{Problem, Result};
use crate::unit::{Item, Unit};
use crate::words::{Id, Inst};

// The instructions have the same numbers in all the sets.
const FUNCTION: u32 = 20;
const LEXICAL_BLOCK: u32 = 21;
const LEXICAL_BLOCK_DISCRIMINATOR: u32 = 22;
const SCOPE: u32 = 23;
const NO_SCOPE: u32 = 24;
const INLINED_AT: u32 = 25;
const SOURCE: u32 = 35;
const LINE: u32 = 103;
const NO_LINE: u32 = 104;

/// The folders in an `include` folder that hold a runtime's headers.
const RUNTIMES: &[&str] = &["sycl", "CL", "c++", "AdaptiveCpp", "hipSYCL", "hip"];

/// The linker compares all names of files with all, and locations are not worth much time.
const MAX_FILES: usize = 1024;

/// A set of extended instructions that mean nothing to the program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DebugSet {
    /// `OpenCL.DebugInfo.100`, whose numbers are literals.
    OpenCl,
    /// `NonSemantic.Shader.DebugInfo.100`, whose numbers are constants.
    Shader100,
    /// `NonSemantic.Shader.DebugInfo.200`, whose calls have columns too.
    Shader200,
    Other,
}

impl DebugSet {
    pub fn named(name: &str) -> Option<DebugSet> {
        match name {
            "OpenCL.DebugInfo.100" => Some(DebugSet::OpenCl),
            "NonSemantic.Shader.DebugInfo.100" => Some(DebugSet::Shader100),
            "NonSemantic.Shader.DebugInfo.200" => Some(DebugSet::Shader200),
            "DebugInfo" | "SPIRV.debug" => Some(DebugSet::Other),
            _ => name.starts_with("NonSemantic.").then_some(DebugSet::Other),
        }
    }
}

/// What a module's debug information has said so far.
#[derive(Default)]
pub(crate) struct Lines {
    /// The string that names the file of each source and scope.
    names: FxHashMap<Id, Id>,
    /// The index among the module's files of each string that has been used as one, if it has any.
    files: FxHashMap<Id, Option<u16>>,
    /// The place of each inlined call.
    calls: FxHashMap<Id, Loc>,
}

/// Where the instructions of a block come from, until it says otherwise.
#[derive(Clone, Copy, Default)]
pub(crate) struct Position {
    pub own: Loc,
    call: Loc,
}

impl Position {
    pub fn loc(self) -> Loc {
        if self.own.line == 0 { self.call } else { self.own }
    }
}

impl Unit<'_> {
    /// The place that an `OpLine` names.
    pub fn loc(&mut self, [file, line, column]: [u32; 3]) -> Result<Loc> {
        let Some(Item::String(name)) = self.items.get(&file) else {
            return Err(Problem::Expected(file, "a string"));
        };
        let files = &mut self.module.files;
        let index = *self.lines.files.entry(file).or_insert_with(|| {
            (files.len() < MAX_FILES && !is_of_runtime(name)).then(|| {
                files.push(name.clone());
                files.len() as u16 - 1
            })
        });
        let column = u16::try_from(column.max(1)).unwrap_or(u16::MAX);
        Ok(index.filter(|_| line != 0).map_or_else(Loc::default, |file| Loc { file, line, column }))
    }

    /// The set of an `OpExtInst`, if it is one of debug information.
    pub fn debug_set(&self, inst: &Inst<'_>) -> Option<DebugSet> {
        match self.items.get(inst.operands.first()?) {
            Some(&Item::DebugSet(set)) => Some(set),
            _ => None,
        }
    }

    /// Takes in an instruction of debug information. One that makes no sense is passed over.
    pub fn note_debug(&mut self, inst: &Inst<'_>, position: &mut Position) -> Option<()> {
        let set = self.debug_set(inst).filter(|&set| set != DebugSet::Other)?;
        let ([_, kind], operands) = inst.split().ok()?;
        match (kind, operands) {
            (SOURCE, &[name, ..]) => drop(self.lines.names.insert(inst.id, name)),
            (FUNCTION, &[_, _, source, ..])
            | (LEXICAL_BLOCK | LEXICAL_BLOCK_DISCRIMINATOR, &[source, ..]) => {
                let name = *self.lines.names.get(&source)?;
                self.lines.names.insert(inst.id, name);
            }
            (INLINED_AT, &[line, ref rest @ ..]) => {
                let (column, rest) = rest.split_at_checked((set == DebugSet::Shader200).into())?;
                let (&scope, outer) = rest.split_first()?;
                let own = self.place(set, scope, line, column.first()).unwrap_or_default();
                self.lines.calls.insert(inst.id, Position { own, call: self.call(outer) }.loc());
            }
            (SCOPE, [_, outer @ ..]) => position.call = self.call(outer),
            (NO_SCOPE, _) => position.call = Loc::default(),
            (LINE, &[source, line, _, ref columns @ ..]) => {
                position.own = self.place(set, source, line, columns.first()).unwrap_or_default();
            }
            (NO_LINE, _) => position.own = Loc::default(),
            _ => {}
        }
        Some(())
    }

    fn call(&self, optional: &[Id]) -> Loc {
        optional.first().and_then(|id| self.lines.calls.get(id)).copied().unwrap_or_default()
    }

    fn place(&mut self, set: DebugSet, scope: Id, line: u32, column: Option<&u32>) -> Option<Loc> {
        let number = |word: u32| match set {
            DebugSet::OpenCl => Some(word),
            _ => self.integer(word).ok().map(|number| number as u32),
        };
        let column = column.and_then(|&word| number(word)).unwrap_or(1);
        // Khronos' translator gives a line the file's name in place of its source.
        let name = self.lines.names.get(&scope).copied().unwrap_or(scope);
        self.loc([name, number(line)?, column]).ok()
    }
}

fn is_of_runtime(file: &str) -> bool {
    let folders: Vec<_> = Path::new(file).iter().collect();
    folders
        .windows(2)
        .any(|pair| pair[0] == "include" && RUNTIMES.iter().any(|&own| pair[1] == own))
}
