//! Expands the operations that back ends lack into those that they have. Vectors are still logical.

use ferrocl_ir::{Args, Binary, Builder, Cast, Cond, Function, Op, Scalar, Type, Unary, Value};
use ferrocl_opt::{regroup, rewrite};

use super::Target;

pub(super) fn expand_operations(func: &mut Function, target: Target) {
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        Expander { b, target }.expand(inst.op, inst.ty, &inst.args)
    });
}

/// Emits instructions, expanding them in turn.
pub(super) struct Expander<'a, 'f> {
    pub(super) b: &'a mut Builder<'f>,
    pub(super) target: Target,
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty.scalar, Scalar::I8 | Scalar::I16)
}

impl Expander<'_, '_> {
    fn expand(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let from = self.b.ty(*args.first()?);
        match (op, args) {
            (op, _)
                if op != Op::Select
                    && op.is_lanewise()
                    && [from.scalar, ty.scalar].contains(&Scalar::F16) =>
            {
                self.expand_half(op, ty, args)
            }
            (Op::Permute, &[a, indices]) if ty.scalar.bits() == 64 => {
                let halves = regroup(self.b, &[a], Scalar::I32);
                let permute = |&half: &Value| self.b.emit(op, ty.of(Scalar::I32), &[half, indices]);
                let halves: Args = halves.iter().map(permute).collect();
                Some(regroup(self.b, &halves, ty.scalar)[0])
            }
            (Op::Unary(op), &[a]) => self.expand_unary(op, a),
            (Op::Binary(op), &[a, b]) if is_narrow(ty) => self.promote_binary(op, a, b),
            (Op::Binary(op), &[a, b]) => self.expand_binary(op, a, b),
            (Op::Cmp(cond), &[a, b]) => self.expand_cmp(cond, a, b),
            (Op::Cast(cast), &[a]) => self.expand_cast(cast, a, ty.scalar),
            (Op::Select, &[condition, a, b]) if from.lanes != ty.lanes => {
                let mask = self.emit(Op::Splat, ty.of(Scalar::Bool), &[condition]);
                Some(self.select(mask, a, b))
            }
            (Op::Select, &[condition, a, b]) if ty.scalar == Scalar::Bool => {
                let otherwise = self.b.unary(Unary::Not, condition);
                let (a, b) = (
                    self.b.binary(Binary::And, condition, a),
                    self.b.binary(Binary::And, otherwise, b),
                );
                Some(self.b.binary(Binary::Or, a, b))
            }
            (Op::Index(scale), &[base, index]) if ty.is_vector() => {
                let (base, bytes) =
                    (self.b.bits(base, ty.as_int()), self.imm(Binary::Mul, index, scale));
                let sum = self.b.binary(Binary::Add, base, bytes);
                Some(self.b.bits(sum, ty))
            }
            (Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_), _)
                if ty.scalar == Scalar::Bool =>
            {
                let args: Args =
                    args.iter().map(|&arg| self.b.cast(Cast::SExt, arg, Scalar::I32)).collect();
                let numbers = self.b.emit(op, ty.of(Scalar::I32), &args);
                Some(self.b.cmp_imm(Cond::LtS, numbers, 0))
            }
            (Op::Any | Op::All, &[a]) if !from.is_vector() => Some(a),
            _ => None,
        }
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.expand(op, ty, args).unwrap_or_else(|| self.b.emit(op, ty, args))
    }

    pub(super) fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), self.b.ty(a), &[a, b])
    }

    pub(super) fn imm(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let b = self.b.int(self.b.ty(a), b);
        self.binary(op, a, b)
    }

    pub(super) fn cmp(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        self.emit(Op::Cmp(cond), self.b.ty(a).of(Scalar::Bool), &[a, b])
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.emit(Op::Select, self.b.ty(a), &[condition, a, b])
    }

    pub(super) fn cast(&mut self, cast: Cast, a: Value, to: Scalar) -> Value {
        if self.b.ty(a).scalar == to {
            a
        } else {
            self.emit(Op::Cast(cast), self.b.ty(a).of(to), &[a])
        }
    }

    fn extend(&mut self, a: Value, to: Scalar, signed: bool) -> Value {
        self.cast(if signed { Cast::SExt } else { Cast::ZExt }, a, to)
    }

    /// The last resort.
    pub(super) fn per_lane(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let lanes: Args = (0..ty.lanes)
            .map(|lane| {
                let args: Args = args.iter().map(|&arg| self.b.extract(arg, lane)).collect();
                self.emit(op, ty.lane(), &args)
            })
            .collect();
        self.b.build(&lanes)
    }

    fn expand_unary(&mut self, op: Unary, a: Value) -> Option<Value> {
        let ty = self.b.ty(a);
        let bits = i64::from(ty.scalar.bits());
        let count = |this: &mut Self, set| this.emit(Op::Unary(Unary::Popcount), ty, &[set]);
        Some(match op {
            Unary::Abs | Unary::Clz | Unary::Ctz | Unary::Popcount if is_narrow(ty) => {
                let mut wide = self.extend(a, Scalar::I32, op == Unary::Abs);
                if op == Unary::Ctz {
                    wide = self.imm(Binary::Or, wide, 1 << bits);
                }
                wide = self.emit(Op::Unary(op), ty.of(Scalar::I32), &[wide]);
                if op == Unary::Clz {
                    wide = self.imm(Binary::Sub, wide, 32 - bits);
                }
                self.cast(Cast::Trunc, wide, ty.scalar)
            }
            Unary::Abs if bits == 64 || !ty.is_vector() => {
                let sign = self.imm(Binary::ShrS, a, bits - 1);
                let flipped = self.binary(Binary::Xor, a, sign);
                self.binary(Binary::Sub, flipped, sign)
            }
            Unary::Ctz if ty.is_vector() => {
                let (below, others) = (self.imm(Binary::Add, a, -1), self.b.unary(Unary::Not, a));
                let trailing = self.binary(Binary::And, below, others);
                count(self, trailing)
            }
            Unary::Clz if ty.is_vector() => {
                let smeared = (0..bits.ilog2()).fold(a, |x, step| {
                    let lower = self.imm(Binary::ShrU, x, 1 << step);
                    self.binary(Binary::Or, x, lower)
                });
                let leading = self.b.unary(Unary::Not, smeared);
                count(self, leading)
            }
            // Adds neighbouring fields of 1, 2, 4, ... bits.
            Unary::Popcount if ty.is_vector() => (0..bits.ilog2()).fold(a, |x, step| {
                let fields = (u64::MAX / ((1 << (1 << step)) + 1)) as i64;
                let upper = self.imm(Binary::ShrU, x, 1 << step);
                let [lower, upper] = [x, upper].map(|half| self.imm(Binary::And, half, fields));
                self.binary(Binary::Add, lower, upper)
            }),
            _ => return None,
        })
    }

    /// Does in 32 bits the operations whose result depends on more than the operands' low bits.
    fn promote_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.b.ty(a);
        let bits = i64::from(ty.scalar.bits());
        let signed = match op {
            Binary::Add | Binary::Sub | Binary::Mul | Binary::And | Binary::Or | Binary::Xor => {
                return None;
            }
            Binary::Rotl => return Some(self.rotate(a, b)),
            Binary::MulHiS
            | Binary::DivS
            | Binary::RemS
            | Binary::ShrS
            | Binary::MinS
            | Binary::MaxS => true,
            Binary::MulHiU | Binary::DivU | Binary::RemU | Binary::Shl | Binary::ShrU => false,
            Binary::MinU | Binary::MaxU => false,
            _ => unreachable!("{op:?} takes no integers"),
        };
        let wide = |this: &mut Self, value| match this.b.func.as_const(value) {
            Some(bits) if signed => this.b.int(ty.of(Scalar::I32), ty.scalar.signed(bits)),
            Some(bits) => this.b.func.constant(ty.of(Scalar::I32), bits),
            None => this.extend(value, Scalar::I32, signed),
        };
        let (a, b) = (wide(self, a), wide(self, b));
        let result = match op {
            Binary::MulHiS | Binary::MulHiU => {
                let product = self.binary(Binary::Mul, a, b);
                self.imm(Binary::ShrU, product, bits)
            }
            Binary::Shl | Binary::ShrS | Binary::ShrU => {
                let count = self.keeping_form(b, Binary::And, bits - 1);
                self.binary(op, a, count)
            }
            _ => self.binary(op, a, b),
        };
        Some(self.cast(Cast::Trunc, result, ty.scalar))
    }

    fn expand_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.b.ty(a);
        let (bits, constant) = (ty.scalar.bits(), self.b.func.as_const(b));
        Some(match op {
            Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU => self.divide(op, a, b),
            Binary::Mul if constant.is_some_and(u64::is_power_of_two) => {
                self.imm(Binary::Shl, a, constant?.trailing_zeros().into())
            }
            _ if !ty.is_vector() => return None,
            Binary::Rotl => self.rotate(a, b),
            Binary::MulHiS | Binary::MulHiU if bits == 64 => {
                self.per_lane(Op::Binary(op), ty, &[a, b])
            }
            Binary::MulHiS | Binary::MulHiU => {
                let [a, b] = [a, b].map(|x| self.extend(x, Scalar::I64, op == Binary::MulHiS));
                let product = self.binary(Binary::Mul, a, b);
                let high = self.imm(Binary::ShrU, product, 32);
                self.cast(Cast::Trunc, high, Scalar::I32)
            }
            Binary::ShrS if bits == 64 => {
                let negative = self.b.cmp_imm(Cond::LtS, a, 0);
                let sign = self.cast(Cast::SExt, negative, Scalar::I64);
                let positive = self.binary(Binary::Xor, a, sign);
                let shifted = self.binary(Binary::ShrU, positive, b);
                self.binary(Binary::Xor, shifted, sign)
            }
            Binary::Shl | Binary::ShrS | Binary::ShrU => {
                if !self.target.has_lane_shifts(bits)
                    && constant.is_none()
                    && self.b.func[b].op != Op::Splat
                {
                    return Some(self.per_lane(Op::Binary(op), ty, &[a, b]));
                }
                let count = self.keeping_form(b, Binary::And, i64::from(bits) - 1);
                self.b.binary(op, a, count)
            }
            Binary::MinS | Binary::MinU | Binary::MaxS | Binary::MaxU if bits == 64 => {
                let signed = matches!(op, Binary::MinS | Binary::MaxS);
                let less = self.cmp(if signed { Cond::LtS } else { Cond::LtU }, a, b);
                let (first, second) =
                    if matches!(op, Binary::MinS | Binary::MinU) { (a, b) } else { (b, a) };
                self.select(less, first, second)
            }
            _ => return None,
        })
    }

    fn rotate(&mut self, a: Value, count: Value) -> Value {
        let back = self.keeping_form(count, Binary::Mul, -1);
        let (up, down) = (self.binary(Binary::Shl, a, count), self.binary(Binary::ShrU, a, back));
        self.binary(Binary::Or, up, down)
    }

    /// An operation with a constant, whose result is a constant or a `Splat` if `count` is one.
    fn keeping_form(&mut self, count: Value, op: Binary, operand: i64) -> Value {
        let (ty, inst) = (self.b.ty(count), &self.b.func[count]);
        match inst.op {
            Op::Const(bits) => {
                let args = [bits, operand as u64 & ty.scalar.ones()];
                let folded = ferrocl_ir::eval::lane(Op::Binary(op), ty.scalar, ty.scalar, &args);
                self.b.func.constant(ty, folded.unwrap_or(bits))
            }
            Op::Splat => {
                let scalar = self.imm(op, inst.args[0], operand);
                self.b.emit(Op::Splat, ty, &[scalar])
            }
            _ => self.imm(op, count, operand),
        }
    }

    fn expand_cmp(&mut self, cond: Cond, a: Value, b: Value) -> Option<Value> {
        let ty = self.b.ty(a);
        let (opposite, a, b) = match cond {
            _ if ty.scalar.is_float() => return None,
            _ if ty.scalar == Scalar::Bool => {
                let differ = self.binary(Binary::Xor, a, b);
                return Some(if cond == Cond::Ne {
                    differ
                } else {
                    self.b.unary(Unary::Not, differ)
                });
            }
            _ if is_narrow(ty) => {
                let [a, b] = [a, b]
                    .map(|x| self.extend(x, Scalar::I32, matches!(cond, Cond::LtS | Cond::LeS)));
                return Some(self.cmp(cond, a, b));
            }
            _ if !ty.is_vector() => return None,
            Cond::LtU => {
                let [a, b] = [a, b].map(|x| {
                    let number = self.b.bits(x, ty.as_int());
                    self.keeping_form(number, Binary::Xor, 1 << (ty.scalar.bits() - 1))
                });
                return Some(self.cmp(Cond::LtS, a, b));
            }
            Cond::Ne => (Cond::Eq, a, b),
            Cond::LeS => (Cond::LtS, b, a),
            Cond::LeU => (Cond::LtU, b, a),
            _ => return None,
        };
        let fails = self.cmp(opposite, a, b);
        Some(self.b.unary(Unary::Not, fails))
    }

    fn expand_cast(&mut self, cast: Cast, a: Value, to: Scalar) -> Option<Value> {
        let (from, ty) = (self.b.ty(a), self.b.ty(a).of(to));
        let signed = matches!(cast, Cast::SignedToFloat | Cast::FloatToSigned);
        Some(match cast {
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
            Cast::SignedToFloat
            | Cast::UnsignedToFloat
            | Cast::FloatToSigned
            | Cast::FloatToUnsigned
                if ty.is_vector() && [from.scalar, to].contains(&Scalar::I64) =>
            {
                self.per_lane(Op::Cast(cast), ty, &[a])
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
