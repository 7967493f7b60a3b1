//! Expands half-precision arithmetic into that of wider floats.
//!
//! An `f32` has more than twice the digits of a half, so rounding `+ - * / sqrt` through it gives the
//! right result. A fused product needs an `f64`.

use ferrocl_ir::{Args, Binary, Cast, Cond, Op, Scalar, Type, Unary, Value};

use super::operations::Expander;

/// The difference between the biases of the two exponents, where an `f32` has it.
const REBIAS: i64 = (127 - 15) << 23;
/// The least normal half, as an `f32`.
const LEAST_NORMAL: i64 = REBIAS + (1 << 23);
const SINGLE_INFINITY: i64 = 0xff << 23;
const HALF_INFINITY: i64 = 0x1f << 10;
/// How many more bits the fraction of an `f32` has.
const EXTRA: i64 = 13;

impl Expander<'_, '_> {
    /// Expands an operation that takes or gives halves, unless it only moves them.
    pub(super) fn expand_half(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let from = self.b.ty(args[0]).scalar;
        Some(match (op, args) {
            (Op::Cast(Cast::Bits), _) => return None,
            (Op::Cast(Cast::FloatResize), &[a]) if [from, ty.scalar].contains(&Scalar::F32) => {
                match ty.scalar {
                    _ if self.target.converts_halves() => return None,
                    Scalar::F32 => self.unpack_half(a),
                    _ => self.pack_half(a),
                }
            }
            (Op::Cast(cast), &[a]) if from == Scalar::F16 => {
                let single = self.resize_float(a, Scalar::F32);
                self.cast(cast, single, ty.scalar)
            }
            (Op::Cast(cast), &[a]) => {
                let single = match cast {
                    Cast::FloatResize => self.round_to_odd(a),
                    _ => self.cast(cast, a, Scalar::F32),
                };
                self.resize_float(single, Scalar::F16)
            }
            (Op::Unary(op @ (Unary::FNeg | Unary::FAbs)), &[a]) => {
                let bits = self.b.bits(a, ty.as_int());
                let bits = match op {
                    Unary::FNeg => self.imm(Binary::Xor, bits, 0x8000),
                    _ => self.imm(Binary::And, bits, 0x7fff),
                };
                self.b.bits(bits, ty)
            }
            (Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Cmp(_), _) => {
                let wider = if op == Op::Fma { Scalar::F64 } else { Scalar::F32 };
                let args: Args = args.iter().map(|&arg| self.resize_float(arg, wider)).collect();
                if let Op::Cmp(_) = op {
                    return Some(self.b.emit(op, ty, &args));
                }
                let result = self.b.emit(op, ty.of(wider), &args);
                self.resize_float(result, Scalar::F16)
            }
            _ => return None,
        })
    }

    fn resize_float(&mut self, a: Value, to: Scalar) -> Value {
        self.cast(Cast::FloatResize, a, to)
    }

    /// The `f32` next to an `f64` whose last bit is set, unless one is equal to it. Rounding that to
    /// a half is the same as rounding the `f64`.
    fn round_to_odd(&mut self, double: Value) -> Value {
        let nearest = self.resize_float(double, Scalar::F32);
        let (ty, back) = (self.b.ty(nearest), self.resize_float(nearest, Scalar::F64));
        let [exact, rounded] = [double, back].map(|x| self.b.unary(Unary::FAbs, x));
        let (went_up, inexact) =
            (self.cmp(Cond::FLt, exact, rounded), self.cmp(Cond::FNe, exact, rounded));
        let (down, odd) = (
            self.cast(Cast::SExt, went_up, Scalar::I32),
            self.cast(Cast::ZExt, inexact, Scalar::I32),
        );
        let bits = self.b.bits(nearest, ty.as_int());
        let truncated = self.binary(Binary::Add, bits, down);
        let bits = self.binary(Binary::Or, truncated, odd);
        self.b.bits(bits, ty)
    }

    fn unpack_half(&mut self, half: Value) -> Value {
        let ty = self.b.ty(half).of(Scalar::F32);
        let bits = self.b.bits(half, ty.of(Scalar::I16));
        let bits = self.cast(Cast::ZExt, bits, Scalar::I32);
        let magnitude = self.imm(Binary::And, bits, 0x7fff);
        let placed = self.imm(Binary::Shl, magnitude, EXTRA);
        let normal = self.imm(Binary::Add, placed, REBIAS);

        // A subnormal is what its fraction adds to the least normal number.
        let raised = self.imm(Binary::Add, placed, LEAST_NORMAL);
        let (raised, least) = (self.b.bits(raised, ty), self.b.int(ty, LEAST_NORMAL));
        let subnormal = self.binary(Binary::FSub, raised, least);
        let subnormal = self.b.bits(subnormal, ty.as_int());
        let quiet_nan = self.imm(Binary::Or, placed, SINGLE_INFINITY | 1 << 22);
        let infinity = self.b.int(ty.as_int(), SINGLE_INFINITY);

        let result = self.below(magnitude, HALF_INFINITY + 1, infinity, quiet_nan);
        let result = self.below(magnitude, HALF_INFINITY, normal, result);
        let result = self.below(magnitude, 1 << 10, subnormal, result);
        let sign = self.binary(Binary::Xor, bits, magnitude);
        let sign = self.imm(Binary::Shl, sign, 16);
        let result = self.binary(Binary::Or, result, sign);
        self.b.bits(result, ty)
    }

    fn pack_half(&mut self, single: Value) -> Value {
        let ty = self.b.ty(single);
        let bits = self.b.bits(single, ty.as_int());
        let magnitude = self.imm(Binary::And, bits, i32::MAX.into());
        let kept = self.imm(Binary::ShrU, magnitude, EXTRA);
        let odd = self.imm(Binary::And, kept, 1);
        let normal = self.imm(Binary::Add, magnitude, (1 << (EXTRA - 1)) - 1 - REBIAS);
        let normal = self.binary(Binary::Add, normal, odd);
        let normal = self.imm(Binary::ShrU, normal, EXTRA);
        let normal = self.imm(Binary::MinS, normal, HALF_INFINITY);

        // Next to 0.5, the last bit of an `f32` is worth that of a subnormal half.
        let (positive, anchor) = (self.b.bits(magnitude, ty), self.b.float(ty, 0.5));
        let subnormal = self.binary(Binary::FAdd, positive, anchor);
        let subnormal = self.b.bits(subnormal, ty.as_int());
        let subnormal = self.imm(Binary::And, subnormal, 0x7ff);
        let quiet_nan = self.imm(Binary::And, kept, 0x7fff);
        let quiet_nan = self.imm(Binary::Or, quiet_nan, 1 << 9);

        let result = self.below(magnitude, SINGLE_INFINITY + 1, normal, quiet_nan);
        let result = self.below(magnitude, LEAST_NORMAL, subnormal, result);
        let sign = self.binary(Binary::Xor, bits, magnitude);
        let sign = self.imm(Binary::ShrU, sign, 16);
        let result = self.binary(Binary::Or, result, sign);
        let result = self.cast(Cast::Trunc, result, Scalar::I16);
        self.b.bits(result, ty.of(Scalar::F16))
    }

    fn below(&mut self, number: Value, limit: i64, if_below: Value, if_not: Value) -> Value {
        let is_below = self.b.cmp_imm(Cond::LtS, number, limit);
        self.b.select(is_below, if_below, if_not)
    }
}
