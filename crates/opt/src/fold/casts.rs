//! Rules for conversions. Most keep integers at 32 bits, where a register holds twice the lanes.

use ferrocl_ir::{Binary, Cast, Cond, Form, Op, Scalar, Type, Value};

use crate::range::Range;
use crate::simplify::Simplifier;

impl Simplifier<'_> {
    pub(super) fn fold_cast(&mut self, cast: Cast, ty: Type, a: Value) -> Option<Value> {
        let from = self.func.ty(a);
        if cast == Cast::Bits {
            return match self.func[a].op {
                _ if from == ty => Some(a),
                Op::Undef => Some(self.func.undef(ty)),
                Op::Cast(Cast::Bits) => Some(self.cast(Cast::Bits, ty, self.func[a].args[0])),
                _ => None,
            };
        }
        if self.facts.is_legal() {
            return None;
        }
        if let Op::Cast(inner) = self.func[a].op
            && let Some(value) = self.fold_cast_pair(cast, ty, inner, self.func[a].args[0], from)
        {
            return Some(value);
        }
        let range = self.range(a);
        // Checks of conversions have been added by then.
        let is_late = self.facts.form >= Form::Scalarised;
        let fits_i32 = range.within(Range::signed(Scalar::I32));
        match cast {
            Cast::Trunc if from.scalar == Scalar::I64 => self.narrow_operation(ty, a),
            // These go through 32 bits anyway. Said so, that can cancel against other casts.
            Cast::SignedToFloat | Cast::UnsignedToFloat if is_late && from.scalar.bits() < 32 => {
                let extension = if cast == Cast::SignedToFloat { Cast::SExt } else { Cast::ZExt };
                let word = self.cast(extension, from.of(Scalar::I32), a);
                Some(self.cast(Cast::SignedToFloat, ty, word))
            }
            Cast::FloatToSigned | Cast::FloatToUnsigned if is_late && ty.scalar.bits() < 32 => {
                let limits = match cast {
                    Cast::FloatToSigned => Range::signed(ty.scalar),
                    _ => Range::unsigned(ty.scalar),
                };
                let word = self.cast(Cast::FloatToSigned, ty.of(Scalar::I32), a);
                let raised = self.binary_imm(Binary::MaxS, word, limits.min);
                let clamped = self.binary_imm(Binary::MinS, raised, limits.max);
                Some(self.cast(Cast::Trunc, ty, clamped))
            }
            Cast::UnsignedToFloat if range.is_natural() => {
                Some(self.cast(Cast::SignedToFloat, ty, a))
            }
            Cast::SignedToFloat if from.scalar == Scalar::I64 && fits_i32 => {
                let narrow = self.cast(Cast::Trunc, from.of(Scalar::I32), a);
                Some(self.cast(cast, ty, narrow))
            }
            _ => None,
        }
    }

    /// `outer(inner(x))`, where `inner` gives a `middle`.
    fn fold_cast_pair(
        &mut self,
        outer: Cast,
        ty: Type,
        inner: Cast,
        x: Value,
        middle: Type,
    ) -> Option<Value> {
        let source = self.func.ty(x);
        let towards = |extension| {
            if ty.scalar.bits() < source.scalar.bits() { Cast::Trunc } else { extension }
        };
        let cast = match (outer, inner) {
            (Cast::Trunc, Cast::Trunc | Cast::ZExt | Cast::SExt) => towards(inner),
            (Cast::ZExt | Cast::SExt, Cast::ZExt) | (Cast::SExt, Cast::SExt) => inner,
            (Cast::SExt, Cast::Trunc) if self.range(x).within(Range::signed(middle.scalar)) => {
                towards(outer)
            }
            (Cast::ZExt, Cast::Trunc) if self.range(x).within(Range::unsigned(middle.scalar)) => {
                towards(outer)
            }
            (Cast::ZExt, Cast::Trunc) if source == ty && middle.scalar != Scalar::I32 => {
                return Some(self.binary_imm(Binary::And, x, middle.scalar.ones() as i64));
            }
            (Cast::FloatResize, Cast::FloatResize) if middle.bytes() > source.bytes() => outer,
            _ => return None,
        };
        Some(self.cast(cast, ty, x))
    }

    /// The low bits of a 64-bit operation, from those of its operands. It must not leave more
    /// truncations behind than it removes.
    fn narrow_operation(&mut self, ty: Type, wide: Value) -> Option<Value> {
        if ty.scalar != Scalar::I32 || !self.narrows_freely(wide, 4) {
            return None;
        }
        let (op, args) = (self.func[wide].op, self.func[wide].args.clone());
        let narrow = |arg: Value| {
            let to = self.func.ty(arg).of(Scalar::I32);
            self.cast(Cast::Trunc, to, arg)
        };
        let args: Vec<Value> = args.iter().copied().map(narrow).collect();
        matches!(op, Op::Binary(_) | Op::Build).then(|| self.emit(op, ty, &args))
    }

    fn narrows_freely(&self, value: Value, depth: u32) -> bool {
        let inst = &self.func[value];
        let below_32 = |count| self.func.as_const(count).is_some_and(|count| count < 32);
        let operands = match inst.op {
            Op::Const(_) | Op::Cast(Cast::ZExt | Cast::SExt) | Op::Splat => return true,
            Op::WorkItem(..) => return depth < 4,
            Op::Build => return self.func.is_constant(value),
            Op::Binary(Binary::Add | Binary::Sub | Binary::Mul) => true,
            Op::Binary(Binary::And | Binary::Or | Binary::Xor) => true,
            Op::Binary(Binary::Shl) => below_32(inst.args[1]),
            Op::Binary(Binary::ShrU) => {
                below_32(inst.args[1])
                    && self.range(inst.args[0]).within(Range::unsigned(Scalar::I32))
            }
            _ => false,
        };
        operands && depth > 0 && inst.args.iter().all(|&arg| self.narrows_freely(arg, depth - 1))
    }

    /// `(x * (m << 32) + (t << 32)) >> 32`, which is how LLVM extends the `i32` that is `x * m + t`.
    pub(super) fn as_extension(&mut self, shift: Binary, shifted: Value) -> Option<Value> {
        let ty = self.func.ty(shifted);
        let (product, term) = self.with_constant(Binary::Add, shifted).unwrap_or((shifted, 0));
        let (x, factor) = self.as_product(product)?;
        ((factor | term).trailing_zeros() >= 32).then(|| {
            let narrow = self.cast(Cast::Trunc, ty.of(Scalar::I32), x);
            let narrow = self.binary_imm(Binary::Mul, narrow, factor >> 32);
            let narrow = self.binary_imm(Binary::Add, narrow, term >> 32);
            self.cast(if shift == Binary::ShrS { Cast::SExt } else { Cast::ZExt }, ty, narrow)
        })
    }

    pub(super) fn narrow_division(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.func.ty(a);
        let fits = |value| self.range(value).within(Range::unsigned(Scalar::I32));
        // A quotient by zero is all ones, and must be extended as a signed number.
        let is_signed = op == Binary::DivU && self.range(b).min == 0;
        let keeps_sign = !is_signed || self.range(a).within(Range::signed(Scalar::I32));
        let narrows = ty.scalar == Scalar::I64 && fits(a) && fits(b) && !self.facts.is_legal();
        narrows.then(|| {
            let [x, y] = [a, b].map(|operand| self.cast(Cast::Trunc, ty.of(Scalar::I32), operand));
            let narrow = self.binary(op, x, y);
            if keeps_sign {
                return self.cast(if is_signed { Cast::SExt } else { Cast::ZExt }, ty, narrow);
            }
            let zero = self.int(ty.of(Scalar::I32), 0);
            let by_zero = self.emit(Op::Cmp(Cond::Eq), ty.of(Scalar::Bool), &[y, zero]);
            let (wide, ones) =
                (self.cast(Cast::ZExt, ty, narrow), self.cast(Cast::SExt, ty, by_zero));
            self.binary(Binary::Or, wide, ones)
        })
    }
}
