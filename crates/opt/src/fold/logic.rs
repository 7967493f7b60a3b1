//! Rules for bitwise operations, comparisons and selects.

use ferrocl_ir::{Binary, Cast, Cond, Form, Op, Scalar, Type, Unary, Value};

use crate::range::Range;
use crate::simplify::Simplifier;

const NOT: Op = Op::Unary(Unary::Not);

impl Simplifier<'_> {
    pub(super) fn fold_bitwise(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.func.ty(a);
        if a == b {
            return Some(if op == Binary::Xor { self.int(ty, 0) } else { a });
        }
        if self.operand_of(NOT, a) == Some(b) || self.operand_of(NOT, b) == Some(a) {
            return Some(self.int(ty, if op == Binary::And { 0 } else { -1 }));
        }
        // C's `&` and `|` on comparisons.
        for cast in [Cast::ZExt, Cast::SExt] {
            if let (Some(x), Some(y)) = (self.truth_in(cast, a), self.truth_in(cast, b)) {
                let both = self.binary(op, x, y);
                return Some(self.cast(cast, ty, both));
            }
        }
        self.as_rotation(op, a, b).or_else(|| self.as_rotation(op, b, a))
    }

    fn as_rotation(&mut self, op: Binary, left: Value, right: Value) -> Option<Value> {
        let (x, up) = self.with_constant(Binary::Shl, left)?;
        let (y, down) = self.with_constant(Binary::ShrU, right)?;
        let whole = up + down == i64::from(self.func.ty(x).scalar.bits());
        (x == y && whole && op != Binary::And && !self.facts.is_legal())
            .then(|| self.binary_imm(Binary::Rotl, x, up))
    }

    /// The `bool` that this value is the extension of.
    fn truth_in(&self, cast: Cast, value: Value) -> Option<Value> {
        self.operand_of(Op::Cast(cast), value).filter(|&x| self.func.ty(x).scalar == Scalar::Bool)
    }

    /// Most vector units have just "equal" and "greater", and negate the mask.
    pub(super) fn invert_cmp(&mut self, cond: Cond, cmp: Value) -> Option<Value> {
        let (ty, a, b) = (self.func.ty(cmp), self.func[cmp].args[0], self.func[cmp].args[1]);
        let inverse = match cond {
            _ if ty.is_vector() && !self.facts.target.has_every_comparison() => return None,
            Cond::Eq => Cond::Ne,
            Cond::Ne => Cond::Eq,
            Cond::LtS => Cond::LeS,
            Cond::LeS => Cond::LtS,
            Cond::LtU => Cond::LeU,
            Cond::LeU => Cond::LtU,
            Cond::FEq => Cond::FNe,
            Cond::FNe => Cond::FEq,
            Cond::FLt | Cond::FLe => return None,
        };
        Some(self.emit(Op::Cmp(inverse), ty, &[b, a]))
    }

    pub(super) fn fold_cmp(&mut self, cond: Cond, a: Value, b: Value) -> Option<Value> {
        let from = self.func.ty(a);
        let ty = from.of(Scalar::Bool);
        let symmetric = matches!(cond, Cond::Eq | Cond::Ne | Cond::FEq | Cond::FNe);
        if symmetric && self.func.is_floating(a) && !self.func.is_floating(b) {
            return Some(self.emit(Op::Cmp(cond), ty, &[b, a]));
        }
        if from.scalar == Scalar::Bool {
            let differ = self.binary(Binary::Xor, a, b);
            return Some(if cond == Cond::Ne { differ } else { self.unary(Unary::Not, differ) });
        }
        if !from.scalar.is_int() {
            return None;
        }
        let (ra, rb) = (self.range(a), self.range(b));
        let known = if a == b {
            Some(matches!(cond, Cond::Eq | Cond::LeS | Cond::LeU))
        } else {
            ra.compare(cond, rb)
        };
        if let Some(truth) = known {
            return Some(self.int(ty, truth.into()));
        }
        if self.func.as_const(b) == Some(0) {
            let truth = self.truth_in(Cast::SExt, a).or_else(|| self.truth_in(Cast::ZExt, a));
            match (cond, truth) {
                // For a zero extension, the bounds have decided `< 0` already.
                (Cond::Ne | Cond::LtS, Some(truth)) => return Some(truth),
                (Cond::Eq, Some(truth)) => return Some(self.unary(Unary::Not, truth)),
                _ => {}
            }
        }
        if self.facts.is_legal() {
            return None;
        }

        // By then, `resize` chooses the lanes of vectors.
        let is_settled = from.is_vector() && self.facts.form == Form::Bound;
        let both = |outer: Range| ra.within(outer) && rb.within(outer);
        let natural = ra.is_natural() && rb.is_natural();
        let (cond, narrow) = match cond {
            _ if is_settled && from.scalar == Scalar::I64 => return None,
            Cond::LtU if natural && both(Range::signed(Scalar::I32)) => (Cond::LtS, true),
            Cond::LeU if natural && both(Range::signed(Scalar::I32)) => (Cond::LeS, true),
            _ if from.scalar != Scalar::I64 => return None,
            _ if both(Range::signed(Scalar::I32)) => (cond, true),
            Cond::LtS => (Cond::LtU, both(Range::unsigned(Scalar::I32))),
            Cond::LeS => (Cond::LeU, both(Range::unsigned(Scalar::I32))),
            _ => (cond, both(Range::unsigned(Scalar::I32))),
        };
        narrow.then(|| {
            let to = if from.scalar == Scalar::I64 { from.of(Scalar::I32) } else { from };
            let operands = [a, b].map(|operand| self.cast(Cast::Trunc, to, operand));
            self.emit(Op::Cmp(cond), ty, &operands)
        })
    }

    pub(super) fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = self.func.ty(a);
        match (self.func[condition].op, self.func[a].op, self.func[b].op) {
            _ if a == b => return Some(a),
            (Op::Const(1), ..) | (_, _, Op::Undef) => return Some(a),
            (Op::Const(_) | Op::Undef, ..) | (_, Op::Undef, _) => return Some(b),
            (NOT, ..) => {
                return Some(self.emit(Op::Select, ty, &[self.func[condition].args[0], b, a]));
            }
            (_, Op::Select, _) if self.func[a].args[0] == condition => {
                return Some(self.emit(Op::Select, ty, &[condition, self.func[a].args[1], b]));
            }
            (_, _, Op::Select) if self.func[b].args[0] == condition => {
                return Some(self.emit(Op::Select, ty, &[condition, a, self.func[b].args[2]]));
            }
            _ => {}
        }
        if self.func.ty(condition).lanes != ty.lanes || self.facts.is_legal() {
            return None;
        }
        if ty.scalar == Scalar::Bool {
            let not = self.unary(Unary::Not, condition);
            return Some(match (self.func.as_const(a), self.func.as_const(b)) {
                (Some(1), _) => self.binary(Binary::Or, condition, b),
                (_, Some(1)) => self.binary(Binary::Or, not, a),
                _ => {
                    let first = self.binary(Binary::And, condition, a);
                    let second = self.binary(Binary::And, not, b);
                    self.binary(Binary::Or, first, second)
                }
            });
        }
        if ty.scalar.is_int() {
            match (self.func.as_signed(a), self.func.as_signed(b)) {
                (Some(1), Some(0)) => return Some(self.cast(Cast::ZExt, ty, condition)),
                (Some(-1), Some(0)) => return Some(self.cast(Cast::SExt, ty, condition)),
                _ => {}
            }
        }
        self.as_min_or_max(condition, ty, a, b)
    }

    fn as_min_or_max(&mut self, condition: Value, ty: Type, a: Value, b: Value) -> Option<Value> {
        let (min, max) = match self.func[condition].op {
            _ if ty.scalar.space().is_some() => return None,
            Op::Cmp(Cond::LtS | Cond::LeS) => (Binary::MinS, Binary::MaxS),
            Op::Cmp(Cond::LtU | Cond::LeU) => (Binary::MinU, Binary::MaxU),
            Op::Cmp(Cond::FLt) => (Binary::FMin, Binary::FMax),
            _ => return None,
        };
        match self.func[condition].args[..] {
            [x, y] if (x, y) == (a, b) => Some(self.binary(min, a, b)),
            [x, y] if (x, y) == (b, a) => Some(self.binary(max, a, b)),
            _ => None,
        }
    }
}
