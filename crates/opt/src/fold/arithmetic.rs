//! Rules for integer and floating-point arithmetic.

use ferrocl_ir::{Binary, Op, Unary, Value, eval};

use crate::simplify::Simplifier;

impl Simplifier<'_> {
    pub(super) fn fold_unary(&mut self, op: Unary, a: Value) -> Option<Value> {
        match (op, self.func[a].op) {
            (Unary::Not, Op::Cmp(cond)) => self.invert_cmp(cond, a),
            (Unary::Not | Unary::FNeg, Op::Unary(inner)) if inner == op => {
                Some(self.func[a].args[0])
            }
            (Unary::FAbs, Op::Unary(Unary::FAbs | Unary::FNeg)) => {
                Some(self.unary(Unary::FAbs, self.func[a].args[0]))
            }
            (Unary::Abs, _) if self.range(a).is_natural() => Some(a),
            _ => None,
        }
    }

    pub(super) fn fold_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.func.ty(a);
        if ty.scalar.is_float() {
            return self.fold_float(op, a, b);
        }
        if let Some(c) = self.func.as_signed(b)
            && let Some(value) = self.fold_with_constant(op, a, c)
        {
            return Some(value);
        }
        let (ra, rb) = (self.range(a), self.range(b));
        let natural = ra.is_natural() && rb.is_natural();
        match op {
            Binary::And | Binary::Or | Binary::Xor => self.fold_bitwise(op, a, b),
            Binary::Sub if a == b => Some(self.int(ty, 0)),
            Binary::Add | Binary::Sub if !self.facts.is_legal() => self.fold_sum(op, a, b),
            Binary::DivS if natural => Some(self.binary(Binary::DivU, a, b)),
            Binary::RemS if natural => Some(self.binary(Binary::RemU, a, b)),
            Binary::ShrS if ra.is_natural() => Some(self.binary(Binary::ShrU, a, b)),
            Binary::RemU if natural && ra.max < rb.min => Some(a),
            Binary::DivU | Binary::RemU => self.narrow_division(op, a, b),
            Binary::MinU | Binary::MaxU if !natural => None,
            Binary::MinS | Binary::MinU if ra.max <= rb.min || a == b => Some(a),
            Binary::MinS | Binary::MinU if rb.max <= ra.min => Some(b),
            Binary::MaxS | Binary::MaxU if ra.min >= rb.max || a == b => Some(a),
            Binary::MaxS | Binary::MaxU if rb.min >= ra.max => Some(b),
            _ => None,
        }
    }

    fn fold_with_constant(&mut self, op: Binary, a: Value, c: i64) -> Option<Value> {
        let ty = self.func.ty(a);
        let (bits, unsigned) = (ty.scalar.bits(), c as u64 & ty.scalar.ones());
        let log = unsigned.is_power_of_two().then(|| i64::from(unsigned.trailing_zeros()));
        let count = c & i64::from(bits - 1);
        let low_bits = unsigned.wrapping_add(1).is_power_of_two();
        let range = self.range(a);
        Some(match (op, c) {
            (Binary::Add | Binary::Or | Binary::Xor, 0) | (Binary::And, -1) => a,
            (Binary::Mul | Binary::DivS | Binary::DivU, 1) | (Binary::RemS | Binary::RemU, 0) => a,
            (Binary::Mul | Binary::And, 0) | (Binary::RemS | Binary::RemU, 1) => self.int(ty, 0),
            (Binary::Or, -1) | (Binary::DivS | Binary::DivU, 0) => self.int(ty, -1),
            (Binary::Xor, -1) => self.unary(Unary::Not, a),
            (Binary::Shl | Binary::ShrS | Binary::ShrU | Binary::Rotl, _) if count == 0 => a,
            (Binary::Shl | Binary::ShrS | Binary::ShrU | Binary::Rotl, _) if count != c => {
                self.binary_imm(op, a, count)
            }
            (Binary::Sub, _) => self.binary_imm(Binary::Add, a, c.wrapping_neg()),
            (Binary::Mul, _) if log.is_some() => self.binary_imm(Binary::Shl, a, log?),
            (Binary::DivU, _) if log.is_some() => self.binary_imm(Binary::ShrU, a, log?),
            (Binary::RemU, _) if log.is_some() => {
                self.binary_imm(Binary::And, a, c.wrapping_sub(1))
            }
            (Binary::And, _) if low_bits && range.is_natural() && range.max <= c => a,
            (Binary::Add | Binary::And | Binary::Or | Binary::Xor, _) => {
                let (x, inner) = self.with_constant(op, a)?;
                let (inner, c) = (self.int(ty, inner), self.int(ty, c));
                let both = self.binary(op, inner, c);
                self.binary(op, x, both)
            }
            (Binary::ShrS | Binary::ShrU, 32) if !self.facts.is_legal() => {
                return self.as_extension(op, a);
            }
            (Binary::Mul | Binary::Shl, _) if !self.facts.is_legal() => {
                let factor = if op == Binary::Shl { 1 << count } else { c };
                if let Some((x, inner)) = self.as_product(a) {
                    return Some(self.binary_imm(Binary::Mul, x, inner.wrapping_mul(factor)));
                }
                // Only small terms are likely to end up as an address's displacement.
                let (x, term) = self.with_constant(Binary::Add, a).filter(|t| is_small(t.1))?;
                let product = self.binary_imm(op, x, c);
                self.binary_imm(Binary::Add, product, term.wrapping_mul(factor))
            }
            _ => return None,
        })
    }

    /// Moves small constants to the end of a sum, and cancels terms.
    fn fold_sum(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        if op == Binary::Sub
            && let Some((x, y)) = self.operands_of(Binary::Add, a)
            && (x == b || y == b)
        {
            return Some(if x == b { y } else { x });
        }
        if self.func.as_const(b).is_some() {
            return None;
        }
        let split = |value| self.with_constant(Binary::Add, value).filter(|t| is_small(t.1));
        let (left, right) = (split(a), split(b));
        left.or(right)?;
        let ((x, first), (y, second)) = (left.unwrap_or((a, 0)), right.unwrap_or((b, 0)));
        let rest = self.binary(op, x, y);
        let term = if op == Binary::Add { first + second } else { first - second };
        Some(self.binary_imm(Binary::Add, rest, term))
    }

    fn fold_float(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.func.ty(a);
        if let Some(x) = self.operand_of(Op::Unary(Unary::FNeg), b) {
            match op {
                Binary::FAdd => return Some(self.binary(Binary::FSub, a, x)),
                Binary::FSub => return Some(self.binary(Binary::FAdd, a, x)),
                _ => {}
            }
        }
        let c = self.as_float(b)?;
        match op {
            Binary::FMul | Binary::FDiv if c == 1.0 => Some(a),
            // The reciprocal of a power of two is exact, if the type has it.
            Binary::FDiv if c.to_bits() << 12 == 0 && (1e-30..1e30).contains(&c.abs()) => {
                let bits = eval::round(ty.scalar, c.recip());
                let reciprocal = self.func.constant(ty, bits);
                (eval::float(ty.scalar, bits) == c.recip())
                    .then(|| self.binary(Binary::FMul, a, reciprocal))
            }
            _ => None,
        }
    }

    pub(super) fn fold_fma(&mut self, a: Value, b: Value, c: Value) -> Option<Value> {
        let other =
            [(a, b), (b, a)].into_iter().find(|&(one, _)| self.as_float(one) == Some(1.0))?.1;
        Some(self.binary(Binary::FAdd, other, c))
    }

    fn as_float(&self, value: Value) -> Option<f64> {
        Some(eval::float(self.func.ty(value).scalar, self.func.as_const(value)?))
    }
}

/// Whether a constant is small enough to move between address computations, within the margin of
/// [`crate::SMALL_OBJECT`].
pub(super) fn is_small(constant: i64) -> bool {
    constant.unsigned_abs() < 1 << 20
}
