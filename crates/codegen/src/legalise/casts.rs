//! Expands conversions.

use ferrocl_ir::{Args, Binary, Cast, Cond, Op, Scalar, Type, Value};

use super::operations::{Expander, is_narrow};

impl Expander<'_, '_> {
    pub(super) fn expand_cast(&mut self, cast: Cast, a: Value, to: Scalar) -> Option<Value> {
        let (from, ty) = (self.b.ty(a), self.b.ty(a).of(to));
        let signed = matches!(cast, Cast::SignedToFloat | Cast::FloatToSigned);
        let has_all = ty.is_vector() && self.target.has_every_conversion();
        Some(match cast {
            Cast::Trunc if let Op::Cast(inner @ (Cast::ZExt | Cast::SExt)) = self.b.func[a].op => {
                let source = self.b.func[a].args[0];
                let is_cut = self.b.ty(source).scalar.bits() > to.bits();
                self.cast(if is_cut { cast } else { inner }, source, to)
            }
            Cast::Trunc if ty.is_vector() => return self.pack(a, ty),
            Cast::ZExt | Cast::SExt if is_narrow(from) && self.is_cheaper_by_lane(a, to) => {
                let inst = self.b.func[a].clone();
                let lanes: Args = inst.args.iter().map(|&lane| self.cast(cast, lane, to)).collect();
                self.b.emit(inst.op, ty, &lanes)
            }
            Cast::ZExt | Cast::SExt if let Some(bits) = self.b.func.as_const(a) => {
                let number =
                    if cast == Cast::SExt { from.scalar.signed(bits) as u64 } else { bits };
                self.b.func.constant(ty, number)
            }
            Cast::ZExt if from.scalar == Scalar::Bool && ty.is_vector() => {
                let ones = self.cast(Cast::SExt, a, to);
                self.imm(Binary::And, ones, 1)
            }
            Cast::SignedToFloat | Cast::UnsignedToFloat if is_narrow(from) => {
                let wide = self.extend(a, Scalar::I32, signed);
                self.cast(Cast::SignedToFloat, wide, to)
            }
            Cast::FloatToSigned | Cast::FloatToUnsigned if is_narrow(ty) => {
                let max = (to.ones() >> u32::from(signed)) as i64;
                let wide = self.cast(Cast::FloatToSigned, a, Scalar::I32);
                let wide = self.imm(Binary::MinS, wide, max);
                let wide = self.imm(Binary::MaxS, wide, if signed { -max - 1 } else { 0 });
                self.cast(Cast::Trunc, wide, to)
            }
            Cast::FloatToSigned | Cast::FloatToUnsigned
                if has_all && to.bits() > from.scalar.bits() =>
            {
                let double = self.cast(Cast::FloatResize, a, Scalar::F64);
                self.cast(cast, double, to)
            }
            Cast::SignedToFloat | Cast::UnsignedToFloat if has_all => return None,
            Cast::FloatToSigned | Cast::FloatToUnsigned if has_all => return None,
            Cast::SignedToFloat | Cast::UnsignedToFloat
                if ty.is_vector() && from.scalar == Scalar::I64 =>
            {
                self.long_to_float(a, to, signed)
            }
            Cast::FloatToSigned | Cast::FloatToUnsigned if ty.is_vector() && to == Scalar::I64 => {
                match self.target.is_wide() {
                    true => self.float_to_long(a, signed),
                    false => self.per_lane(Op::Cast(cast), ty, &[a]),
                }
            }
            Cast::UnsignedToFloat if self.range(a).is_natural() => {
                self.b.cast(Cast::SignedToFloat, a, to)
            }
            Cast::UnsignedToFloat => self.unsigned_to_float(a, ty),
            Cast::FloatToUnsigned => {
                let top = 1u64 << (to.bits() - 1);
                let limit = self.b.float(from, top as f64);
                let (is_high, excess) =
                    (self.cmp(Cond::FLe, limit, a), self.binary(Binary::FSub, a, limit));
                let reduced = self.select(is_high, excess, a);
                let low = self.cast(Cast::FloatToSigned, reduced, to);
                let low = self.imm(Binary::MaxS, low, 0);
                let high = self.imm(Binary::Or, low, top as i64);
                self.select(is_high, high, low)
            }
            _ => return None,
        })
    }

    /// Whether a vector is made of scalars, which are best extended before that.
    fn is_cheaper_by_lane(&self, a: Value, to: Scalar) -> bool {
        let op = self.b.func[a].op;
        op == Op::Splat || (op == Op::Build && to.bits() <= 32)
    }

    fn unsigned_to_float(&mut self, a: Value, ty: Type) -> Value {
        let from = self.b.ty(a);
        if from == Type::I32 {
            let wide = self.extend(a, Scalar::I64, false);
            return self.cast(Cast::SignedToFloat, wide, ty.scalar);
        }
        if from.scalar == Scalar::I32 && ty.scalar == Scalar::F64 {
            let centred = self.imm(Binary::Xor, a, 1 << 31);
            let centred = self.cast(Cast::SignedToFloat, centred, ty.scalar);
            let centre = self.b.float(ty, f64::from(1u32 << 31));
            return self.binary(Binary::FAdd, centred, centre);
        }
        // Halving a large number keeps its rounding if the lost bit is folded into the last one.
        let (half, odd) = (self.imm(Binary::ShrU, a, 1), self.imm(Binary::And, a, 1));
        let (half, is_large) =
            (self.binary(Binary::Or, half, odd), self.b.cmp_imm(Cond::LtS, a, 0));
        let fitting = self.select(is_large, half, a);
        let float = self.cast(Cast::SignedToFloat, fitting, ty.scalar);
        let doubled = self.binary(Binary::FAdd, float, float);
        self.select(is_large, doubled, float)
    }
}
