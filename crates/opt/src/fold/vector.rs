//! Rules for building and taking apart vectors and masks.

use ferrocl_ir::{Args, Binary, Cast, Inst, Op, Scalar, Type, Unary, Value};

use crate::known_mask;
use crate::simplify::Simplifier;

impl Simplifier<'_> {
    pub(super) fn fold_vector(&mut self, inst: &Inst) -> Option<Value> {
        let (ty, &first) = (inst.ty, inst.args.first()?);
        let source = self.func[first].clone();
        match (inst.op, source.op) {
            (Op::Splat | Op::Extract(_) | Op::Slice(_), op @ (Op::Const(_) | Op::Undef))
            | (Op::Any | Op::All, op @ Op::Const(_)) => Some(self.func.intern(op, ty)),
            (Op::MaskBits, Op::Const(set)) => {
                Some(self.func.constant(ty, (set << source.ty.lanes) - set))
            }
            (Op::Extract(_) | Op::Any | Op::All, Op::Splat) => Some(source.args[0]),
            (Op::Extract(lane), Op::Build) => Some(source.args[usize::from(lane)]),
            (Op::Extract(lane), Op::Insert(at)) if lane == at => Some(source.args[1]),
            (Op::Extract(_), Op::Insert(_)) => Some(self.emit(inst.op, ty, &source.args[..1])),
            (Op::Insert(lane), Op::Build | Op::Const(_) | Op::Undef | Op::Splat) => {
                let lanes: Args = (0..ty.lanes)
                    .map(|at| match at == lane {
                        true => inst.args[1],
                        false => self.emit(Op::Extract(at), ty.lane(), &[first]),
                    })
                    .collect();
                Some(self.emit(Op::Build, ty, &lanes))
            }
            (Op::Build, _) if inst.args.iter().all(|&arg| arg == first) => {
                Some(self.emit(Op::Splat, ty, &[first]))
            }
            (Op::Build, Op::Extract(0)) => {
                let whole = source.args[0];
                let in_place = inst.args.iter().enumerate().all(|(lane, &arg)| {
                    self.operand_of(Op::Extract(lane as u16), arg) == Some(whole)
                });
                (in_place && self.func.ty(whole) == ty).then_some(whole)
            }
            (Op::Any | Op::All, Op::Unary(Unary::Not)) if source.ty.is_vector() => {
                let dual = if inst.op == Op::Any { Op::All } else { Op::Any };
                let test = self.emit(dual, Type::BOOL, &source.args);
                Some(self.unary(Unary::Not, test))
            }
            _ => None,
        }
    }

    /// Decides what a mask of constants decides, and such a mask itself if its lanes agree.
    pub(super) fn fold_known_mask(&mut self, inst: &Inst) -> Option<Value> {
        let mask = match inst.op {
            _ if self.facts.is_legal() => return None,
            Op::Any | Op::All | Op::MaskBits | Op::Select => &self.func[inst.args[0]],
            _ => inst,
        };
        let (bits, lanes) = (known_mask(self.func, mask)?, mask.ty.lanes);
        let is_full = bits.count_ones() == lanes.into();
        let constant = match (inst.op, &inst.args[..]) {
            (Op::Any, _) => u64::from(bits != 0),
            (Op::All, _) => u64::from(is_full),
            (Op::MaskBits, _) => bits,
            (Op::Select, &[_, a, b]) => {
                let is_listed = inst.ty.lanes == lanes && inst.ty.scalar.is_int();
                let sides = self.func.constant_lanes(a)?.zip(self.func.constant_lanes(b)?);
                let pick = |(lane, (a, b))| if bits >> lane & 1 != 0 { a } else { b };
                let picked: Vec<u64> = is_listed.then(|| sides.enumerate().map(pick).collect())?;
                let picked: Args =
                    picked.into_iter().map(|it| self.func.constant(inst.ty.lane(), it)).collect();
                return Some(self.emit(Op::Build, inst.ty, &picked));
            }
            _ => (is_full || bits == 0).then_some(u64::from(is_full))?,
        };
        Some(self.func.constant(inst.ty, constant))
    }

    /// Works on one lane when all are alike, and on each when all are constants.
    pub(super) fn fold_splats(&mut self, inst: &Inst) -> Option<Value> {
        let ty = inst.ty;
        let reshapes =
            inst.op == Op::Cast(Cast::Bits) && self.func.ty(inst.args[0]).lanes != ty.lanes;
        let is_for_vectors = matches!(inst.op, Op::Binary(Binary::DotPairs | Binary::DotQuads));
        if !ty.is_vector() || reshapes || is_for_vectors || self.facts.is_legal() {
            return None;
        }
        let alike = |arg: &Value| matches!(self.func[*arg].op, Op::Splat | Op::Const(_));
        let constant = |arg: &Value| match self.func[*arg].op {
            Op::Build => self.func[*arg].args.iter().all(|&x| self.func.as_const(x).is_some()),
            op => matches!(op, Op::Const(_)),
        };
        let (op, lanes) = match () {
            () if inst.args.iter().all(alike) => (Op::Splat, 1),
            () if inst.args.iter().all(constant) && ty.scalar != Scalar::Bool => {
                (Op::Build, ty.lanes)
            }
            () => return None,
        };
        let results: Args = (0..lanes)
            .map(|lane| {
                let pick =
                    |&arg: &Value| self.emit(Op::Extract(lane), self.func.ty(arg).lane(), &[arg]);
                let args: Args = inst.args.iter().map(pick).collect();
                self.emit(inst.op, ty.lane(), &args)
            })
            .collect();
        Some(self.emit(op, ty, &results))
    }
}
