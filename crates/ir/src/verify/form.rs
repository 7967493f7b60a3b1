//! The forms that valid IR passes through, and which operations and types each has.

use serde::{Deserialize, Serialize};

use super::{VerifyError, error};
use crate::cfg::reverse_postorder;
use crate::op::named;
use crate::text::Printer;
use crate::{AtomicOp, Binary, Block, Cast, Function, Inst, Op, Terminator, Type};

named! {
    /// How far a function has come on its way to machine code. Each stage of the compiler takes one
    /// form and gives one, and may treat all that is not in it as impossible.
    #[derive(Default, PartialOrd, Ord)]
    Form {
        /// The code of one work-item, as a front end writes it.
        #[default]
        Linked "linked",
        /// No `Map`, `MulAdd`, `Unset` or `Promise` is left.
        Inlined "inlined",
        /// Short vectors, but for those that are [`Kept`], are only made, taken apart, and passed
        /// to and from memory, blocks, functions and sub-group operations.
        Scalarised "scalarised",
        /// The code of a vector of work-items. It has masks, gathers and scatters, and no `Switch`,
        /// `Copy`, `Zero` or sub-group operation. Atomic operations are on `i32` and `i64`.
        Widened "widened",
        /// The code of a row of work-groups. Nothing of OpenCL is left: no barrier, query, image or
        /// variable of the module.
        Bound "bound",
        /// All values fit registers. The legaliser has the rest of the rules, which depend on the
        /// target.
        Legal "legal",
    }
}

/// The short vectors that stay whole in [`Form::Scalarised`]: those with a multiple of so many lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kept(pub Option<u16>);

impl Kept {
    /// Whether this is a vector that stays whole.
    pub fn has(self, ty: Type) -> bool {
        ty.is_vector() && self.0.is_some_and(|lanes| ty.lanes.is_multiple_of(lanes))
    }

    /// Whether this is a vector that does not.
    pub fn splits(self, ty: Type) -> bool {
        ty.is_vector() && !self.has(ty)
    }
}

/// Checks that a valid function is in a form. It takes one walk, so releases do it too.
pub fn verify_form(func: &Function, form: Form, kept: Kept) -> Result<(), VerifyError> {
    let has_switches = form < Form::Widened;
    verify_each(func, |inst| {
        let (first, last) = lifetime(func, inst);
        (first..=last).contains(&form) && (form != Form::Scalarised || is_split(func, inst, kept))
    })?;
    let is_switch = |&block: &Block| matches!(func[block].term, Terminator::Switch(..));
    match !has_switches && reverse_postorder(func).iter().any(is_switch) {
        true => Err(error(&func.name, "a switch is not in this form", None)),
        false => Ok(()),
    }
}

/// Checks that every reachable instruction and parameter is one that a form allows.
pub fn verify_each(func: &Function, allows: impl Fn(&Inst) -> bool) -> Result<(), VerifyError> {
    let blocks = reverse_postorder(func);
    let mut values = blocks.iter().flat_map(|&at| func[at].params.iter().chain(&func[at].insts));
    values.find(|&&value| !allows(&func[value])).map_or(Ok(()), |&stray| {
        let line = Printer::new(None, func).inst_with_types(stray);
        Err(error(&func.name, "an instruction is not in this form", Some(line)))
    })
}

/// The first and the last form that may have an instruction.
fn lifetime(func: &Function, inst: &Inst) -> (Form, Form) {
    use Form::{Bound, Inlined, Legal, Linked, Scalarised, Widened};
    match inst.op {
        Op::Map(_) | Op::MulAdd | Op::Unset(_) | Op::Promise(_) => (Linked, Linked),
        Op::Copy(..) | Op::Zero(..) | Op::SubGroup(_) => (Linked, Scalarised),
        Op::Barrier | Op::WorkItem(..) | Op::Global(_) | Op::InSpace(_) | Op::ImageField(_) => {
            (Linked, Widened)
        }
        Op::Yield => (Scalarised, Widened),
        Op::Prefetch => (Scalarised, Legal),
        Op::Atomic(op, ..) => {
            let ty = if op == AtomicOp::Store { func.ty(inst.args[1]) } else { inst.ty };
            (Linked, if ty == Type::I32 || ty == Type::I64 { Legal } else { Scalarised })
        }
        Op::Load(_) => (if inst.args.len() > 1 { Widened } else { Linked }, Legal),
        Op::Store(_) => (if inst.args.len() > 2 { Widened } else { Linked }, Legal),
        Op::Index(_) | Op::Any | Op::All if func.ty(inst.args[0]).is_vector() => (Widened, Legal),
        Op::Slice(_) | Op::Concat | Op::Permute => (Scalarised, Legal),
        Op::MaskBits | Op::Gather(..) | Op::Scatter(..) => (Widened, Legal),
        Op::Packed(..) => (Inlined, Bound),
        Op::Binary(Binary::DotPairs | Binary::DotQuads) => (Bound, Legal),
        Op::Binary(Binary::MulLow52 | Binary::MulHigh52) => (Legal, Legal),
        Op::Binary(Binary::MulHalvesS | Binary::MulHalvesU) => (Legal, Legal),
        Op::Cast(Cast::FromHalf | Cast::ToHalf | Cast::SaturateS | Cast::SaturateU) => {
            (Legal, Legal)
        }
        Op::Shuffle(_) | Op::Widen(..) | Op::Narrow(_) => (Legal, Legal),
        Op::LookUp | Op::Compress => (Legal, Legal),
        Op::Param | Op::Const(_) | Op::Undef | Op::Slot(_) | Op::Index(_) => (Linked, Legal),
        Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Cmp(_) | Op::Select | Op::Cast(_) => {
            (Linked, Legal)
        }
        Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Any | Op::All => {
            (Linked, Legal)
        }
        Op::Fence(..) | Op::Call(_) | Op::Host(_) => (Linked, Legal),
    }
}

/// Whether an instruction computes nothing on a vector that should have been split.
fn is_split(func: &Function, inst: &Inst, kept: Kept) -> bool {
    let only_moves =
        matches!(inst.op, Op::Param | Op::Load(_) | Op::Store(_) | Op::Call(_) | Op::SubGroup(_))
            || matches!(inst.op, Op::Build | Op::Splat | Op::Extract(_));
    let mut types = inst.args.iter().map(|&arg| func.ty(arg)).chain([inst.ty]);
    let reshapes = inst.op == Op::Cast(Cast::Bits)
        && func.ty(inst.args[0]).lanes != inst.ty.lanes
        && !(kept.has(inst.ty) && kept.has(func.ty(inst.args[0])));
    only_moves || !(reshapes || types.any(|ty| kept.splits(ty)))
}
