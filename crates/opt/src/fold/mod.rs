//! Local rules that replace an instruction with something simpler and equal to the bit.
//!
//! Canonical forms: a constant is the second operand, and the last term of a sum or an address, where
//! back ends can fold it; multiplying by a power of two is a shift.

mod address;
mod arithmetic;
mod casts;
mod logic;
mod vector;

use ferrocl_ir::{Binary, Cast, Inst, Op, Type, Unary, Value, eval};
use smallvec::SmallVec;

use crate::simplify::Simplifier;

impl Simplifier<'_> {
    /// The value that replaces `inst`, if any. It may instead bring `inst` into canonical form.
    pub(crate) fn fold(&mut self, inst: &mut Inst) -> Option<Value> {
        if let Op::Binary(op) = inst.op
            && op.commutes()
        {
            let rank = |value: Value| (self.func.is_floating(value), value);
            if rank(inst.args[0]) > rank(inst.args[1]) {
                inst.args.swap(0, 1);
            }
        }
        if inst.op.is_lanewise()
            && let Some(value) = self.evaluate(inst).or_else(|| self.fold_splats(inst))
        {
            return Some(value);
        }
        if let Some(value) = self.fold_known_mask(inst) {
            return Some(value);
        }
        let ty = inst.ty;
        match (inst.op, &inst.args[..]) {
            (Op::Unary(op), &[a]) => self.fold_unary(op, a),
            (Op::Binary(op), &[a, b]) => self.fold_binary(op, a, b),
            (Op::Fma, &[a, b, c]) => self.fold_fma(a, b, c),
            (Op::Cmp(cond), &[a, b]) => self.fold_cmp(cond, a, b),
            (Op::Select, &[condition, a, b]) => self.fold_select(condition, a, b),
            (Op::Cast(cast), &[a]) => self.fold_cast(cast, ty, a),
            (Op::Index(scale), &[base, index]) => self.fold_index(base, index, scale),
            (Op::Load(_) | Op::Store(_) | Op::Gather(..) | Op::Scatter(..), _) => {
                self.fold_access(inst)
            }
            _ => self.fold_vector(inst),
        }
    }

    fn evaluate(&mut self, inst: &Inst) -> Option<Value> {
        let from = self.func.ty(inst.args[0]);
        let args: SmallVec<[u64; 3]> =
            inst.args.iter().map(|&arg| self.func.as_const(arg)).collect::<Option<_>>()?;
        if matches!(inst.op, Op::Cast(_)) && from.lanes != inst.ty.lanes {
            return None;
        }
        let bits = eval::lane(inst.op, from.scalar, inst.ty.scalar, &args)?;
        Some(self.func.constant(inst.ty, bits))
    }

    fn int(&mut self, ty: Type, value: i64) -> Value {
        self.func.constant(ty, value as u64)
    }

    fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.emit(Op::Unary(op), self.func.ty(a), &[a])
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), self.func.ty(a), &[a, b])
    }

    fn binary_imm(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let b = self.int(self.func.ty(a), b);
        self.binary(op, a, b)
    }

    fn cast(&mut self, cast: Cast, ty: Type, a: Value) -> Value {
        if self.func.ty(a) == ty { a } else { self.emit(Op::Cast(cast), ty, &[a]) }
    }

    /// The operand of a value, if it is this operation on one.
    fn operand_of(&self, op: Op, value: Value) -> Option<Value> {
        (self.func[value].op == op).then(|| self.func[value].args[0])
    }

    /// The operands of a value, if it is this operation.
    fn operands_of(&self, op: Binary, value: Value) -> Option<(Value, Value)> {
        let inst = &self.func[value];
        (inst.op == Op::Binary(op)).then(|| (inst.args[0], inst.args[1]))
    }

    /// `(x, c)`, if the value is `x op c` for a constant `c`.
    fn with_constant(&self, op: Binary, value: Value) -> Option<(Value, i64)> {
        let (x, c) = self.operands_of(op, value)?;
        Some((x, self.func.as_signed(c)?))
    }

    /// `(x, c)`, if the value is `x * c` for a constant `c`, perhaps written as a shift.
    fn as_product(&self, value: Value) -> Option<(Value, i64)> {
        let bits = i64::from(self.func.ty(value).scalar.bits());
        let shift = self.with_constant(Binary::Shl, value).map(|(x, n)| (x, 1 << (n & (bits - 1))));
        shift.or_else(|| self.with_constant(Binary::Mul, value))
    }
}
