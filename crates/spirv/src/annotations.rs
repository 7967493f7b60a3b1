//! The names and decorations of ids.

use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::error::Result;
use crate::limits::Budget;
use crate::words::{self, Id, Inst};

/// The decorations that change anything here.
const HEEDED: &[Decoration] = &[
    Decoration::Alignment,
    Decoration::AlignmentId,
    Decoration::BuiltIn,
    Decoration::CPacked,
    Decoration::FPFastMathMode,
    Decoration::FPRoundingMode,
    Decoration::FuncParamAttr,
    Decoration::HostAccessINTEL,
    Decoration::LinkageAttributes,
    Decoration::NoContraction,
    Decoration::NoSignedWrap,
    Decoration::Restrict,
    Decoration::SaturatedConversion,
    Decoration::SpecId,
    Decoration::Volatile,
];

/// Those of `SPV_INTEL_global_variable_decorations`, which is in no grammar. The first is an older
/// number for `HostAccessINTEL`, and the others are hints.
pub(crate) const INTEL_VARIABLE_DECORATIONS: [u32; 3] = [6147, 6148, 6149];

/// A longer name only helps diagnostics, and would be copied often.
const NAME_WORDS: usize = 1024;

#[derive(Default)]
pub(crate) struct Annotations<'a> {
    names: FxHashMap<Id, &'a [u32]>,
    /// The words of each decoration, from its kind on. No kind is listed twice, and no attribute of
    /// a parameter, so the lists are short.
    decorations: FxHashMap<Id, SmallVec<[&'a [u32]; 1]>>,
}

impl<'a> Annotations<'a> {
    /// Takes in an instruction, if it is an annotation.
    pub fn note(&mut self, inst: &Inst<'a>, budget: &mut Budget) -> Result<()> {
        match inst.op {
            Op::Name => {
                let ([target], name) = inst.split()?;
                budget.spend(1)?;
                self.names.extend((name.len() <= NAME_WORDS).then_some((target, name)));
            }
            Op::Decorate | Op::DecorateId => {
                let ([target], decoration) = inst.split()?;
                self.add(target, decoration, budget)?;
            }
            Op::GroupDecorate => {
                let ([group], targets) = inst.split()?;
                for decoration in self.decorations.get(&group).cloned().unwrap_or_default() {
                    targets.iter().try_for_each(|&target| self.add(target, decoration, budget))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, target: Id, decoration: &'a [u32], budget: &mut Budget) -> Result<()> {
        let key = match *decoration {
            [kind, attribute] if kind == Decoration::FuncParamAttr as u32 => {
                FunctionParameterAttribute::from_u32(attribute).map(|_| decoration)
            }
            [kind, ..] if HEEDED.iter().any(|&heeded| heeded as u32 == kind) => decoration.get(..1),
            [kind, ..] if kind == INTEL_VARIABLE_DECORATIONS[0] => decoration.get(..1),
            _ => None,
        };
        if let Some(key) = key {
            budget.spend(decoration.len().div_ceil(4) as u64)?;
            let known = self.decorations.entry(target).or_default();
            if !known.iter().any(|other| other.starts_with(key)) {
                known.push(decoration);
            }
        }
        Ok(())
    }

    pub fn name(&self, id: Id) -> Option<String> {
        words::string(self.names.get(&id)?).ok().map(|(name, _)| name)
    }

    /// The operands of a decoration of `id`.
    pub fn get(&self, id: Id, kind: Decoration) -> Option<&'a [u32]> {
        self.numbered(id, kind as u32)
    }

    fn numbered(&self, id: Id, kind: u32) -> Option<&'a [u32]> {
        self.decorations.get(&id)?.iter().find_map(|words| words.strip_prefix(&[kind]))
    }

    /// The name by which the host reads and writes a variable.
    pub fn host_name(&self, id: Id) -> Option<String> {
        let kinds = [Decoration::HostAccessINTEL as u32, INTEL_VARIABLE_DECORATIONS[0]];
        let operands = kinds.into_iter().find_map(|kind| self.numbered(id, kind))?;
        words::string(operands.get(1..)?).ok().map(|(name, _)| name)
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.get(id, kind).is_some()
    }

    /// The first operand of a decoration of `id`.
    pub fn literal(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.get(id, kind)?.first().copied()
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        let wanted = [Decoration::FuncParamAttr as u32, attribute as u32];
        self.decorations.get(&id).is_some_and(|known| known.contains(&&wanted[..]))
    }
}
