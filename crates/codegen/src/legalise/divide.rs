//! Expands integer division.

use ferrocl_ir::{Binary, Cast, Cond, Op, Scalar, Type, Unary, Value};
use ferrocl_opt::Range;

use super::operations::Expander;

impl Expander<'_, '_> {
    /// Any of the four divisions, of 32- or 64-bit integers, or of 16-bit ones by a constant.
    pub(super) fn divide(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ty = self.b.ty(a);
        let signed = matches!(op, Binary::DivS | Binary::RemS);
        let is_quotient = matches!(op, Binary::DivS | Binary::DivU);
        let is_long = ty.is_vector() && ty.scalar == Scalar::I64 && self.target.multiplies_halves();
        let quotient = match self.b.func.as_const(b) {
            Some(0) => self.b.int(ty, -1),
            Some(3..=0xffff_ffff) if is_long && op == Binary::RemU => {
                return self.divide_unsigned_longs(a, b)[1];
            }
            Some(1) => a,
            Some(bits) if signed => self.divide_signed_by(a, ty.scalar.signed(bits)),
            Some(bits) => self.divide_unsigned_by(a, bits),
            None if is_long => return self.divide_longs(a, b, signed)[usize::from(!is_quotient)],
            None if ty.is_vector() && ty.scalar == Scalar::I64 => {
                return self.per_lane(Op::Binary(op), ty, &[a, b]);
            }
            None if self.b.func[b].op == Op::Splat && self.target.multiplies_halves() => {
                self.divide_by_uniform(a, self.b.func[b].args[0], signed)
            }
            None => {
                let (divisor, by_zero) =
                    (self.harmless_divisor(a, b, signed), self.b.cmp_imm(Cond::Eq, b, 0));
                let quotient = match (ty.is_vector(), is_quotient) {
                    (true, _) => self.divide_as_floats(a, [b, divisor], signed),
                    (false, true) => self.b.binary(op, a, divisor),
                    (false, false) => {
                        let remainder = self.b.binary(op, a, divisor);
                        return self.b.select(by_zero, a, remainder);
                    }
                };
                let ones = self.cast(Cast::SExt, by_zero, ty.scalar);
                if is_quotient { self.binary(Binary::Or, quotient, ones) } else { quotient }
            }
        };
        if is_quotient {
            return quotient;
        }
        let whole = self.binary(Binary::Mul, quotient, b);
        self.binary(Binary::Sub, a, whole)
    }

    /// A quotient that is no integer lies at least 1 / b from one, so by more than 1 / (a + b) of
    /// itself. Rounding never reaches that integer if a + b has no more digits than the float.
    fn divide_as_floats(&mut self, a: Value, [b, harmless]: [Value; 2], signed: bool) -> Value {
        let short = Range { min: if signed { -1 << 22 } else { 0 }, max: 1 << 22 };
        let is_short = self.range(a).within(short) && self.range(b).within(short);
        let (there, back) = match signed || is_short {
            true => (Cast::SignedToFloat, Cast::FloatToSigned),
            false => (Cast::UnsignedToFloat, Cast::FloatToUnsigned),
        };
        let float = if is_short { Scalar::F32 } else { Scalar::F64 };
        let [x, y] = [a, harmless].map(|operand| self.cast(there, operand, float));
        let ratio = self.binary(Binary::FDiv, x, y);
        self.cast(back, ratio, Scalar::I32)
    }

    /// Divides 32-bit lanes by a scalar, as [`Expander::divide_unsigned_by`] does in general. Its
    /// constants are worked out by scalar code, which mostly leaves the loops.
    fn divide_by_uniform(&mut self, a: Value, scalar: Value, signed: bool) -> Value {
        let ty = self.b.ty(a);
        let size = |this: &mut Self, value| match signed {
            true => this.emit(Op::Unary(Unary::Abs), this.b.ty(value), &[value]),
            false => value,
        };
        let (dividend, divisor) = (size(self, a), size(self, scalar));
        let divisor = self.imm(Binary::MaxU, divisor, 1);
        let divisor = self.cast(Cast::ZExt, divisor, Scalar::I64);
        let below = self.imm(Binary::Add, divisor, -1);
        let (zeros, [one, all]) =
            (self.b.unary(Unary::Clz, below), [1, 64].map(|it| self.b.int(Type::I64, it)));
        let log = self.binary(Binary::Sub, all, zeros);
        let power = self.binary(Binary::Shl, one, log);
        let excess = self.binary(Binary::Sub, power, divisor);
        let excess = self.imm(Binary::Shl, excess, 32);
        let magic = self.b.binary(Binary::DivU, excess, divisor);
        let (magic, first) = (self.imm(Binary::Add, magic, 1), self.imm(Binary::MinU, log, 1));
        let second = self.binary(Binary::Sub, log, first);
        let by_zero = self.b.cmp_imm(Cond::Eq, scalar, 0);
        let by_zero = self.cast(Cast::SExt, by_zero, Scalar::I64);
        let [magic, first, second, by_zero] = [magic, first, second, by_zero].map(|number| {
            let word = self.cast(Cast::Trunc, number, Scalar::I32);
            self.b.splat(word, ty.lanes)
        });

        let high = self.binary(Binary::MulHiU, dividend, magic);
        let rest = self.binary(Binary::Sub, dividend, high);
        let rest = self.binary(Binary::ShrU, rest, first);
        let sum = self.binary(Binary::Add, high, rest);
        let mut quotient = self.binary(Binary::ShrU, sum, second);
        if signed {
            let divisor = self.b.splat(scalar, ty.lanes);
            let differ = self.binary(Binary::Xor, a, divisor);
            quotient = self.with_sign_of(differ, quotient);
        }
        self.binary(Binary::Or, quotient, by_zero)
    }

    /// `size`, negated where `like` is negative.
    pub(super) fn with_sign_of(&mut self, like: Value, size: Value) -> Value {
        let sign = self.imm(Binary::ShrS, like, i64::from(self.b.ty(like).scalar.bits()) - 1);
        let flipped = self.binary(Binary::Xor, size, sign);
        self.binary(Binary::Sub, flipped, sign)
    }

    /// 1 where the division would trap.
    fn harmless_divisor(&mut self, a: Value, b: Value, signed: bool) -> Value {
        let ty = self.b.ty(a);
        if !signed {
            return self.imm(Binary::MaxU, b, 1);
        }
        let is_least = self.b.cmp_imm(Cond::Eq, a, 1 << (ty.scalar.bits() - 1));
        let (is_zero, negates) = (self.b.cmp_imm(Cond::Eq, b, 0), self.b.cmp_imm(Cond::Eq, b, -1));
        let overflows = self.binary(Binary::And, is_least, negates);
        let (traps, one) = (self.binary(Binary::Or, is_zero, overflows), self.b.int(ty, 1));
        self.b.select(traps, one, b)
    }

    /// Granlund and Montgomery, "Division by invariant integers using multiplication": theorem 4.2 if
    /// a multiplier fits the type, else figure 4.1.
    fn divide_unsigned_by(&mut self, a: Value, divisor: u64) -> Value {
        let (ty, divisor, range) = (self.b.ty(a).scalar, u128::from(divisor), self.range(a));
        let bits = ty.bits();
        let greatest = u128::from(if range.is_natural() { range.max as u64 } else { ty.ones() });
        // With m = (2^s + e) / d, the product a m / 2^s is a e / (d 2^s) over a / d. While that is
        // less than 1 / d, both round down alike.
        let multiplier = |shift: u32| {
            let magic = (1u128 << shift).div_ceil(divisor);
            let is_exact = (magic * divisor - (1 << shift)) * greatest < 1 << shift;
            (is_exact && magic >> bits == 0).then_some((magic, shift))
        };
        let low =
            (0..bits).find_map(multiplier).filter(|(magic, _)| (magic * greatest) >> bits == 0);
        if let Some((magic, shift)) = low.filter(|_| bits > 16) {
            let product = self.imm(Binary::Mul, a, magic as i64);
            return self.imm(Binary::ShrU, product, shift.into());
        }
        if let Some((magic, shift)) = (bits..2 * bits).find_map(multiplier) {
            let high = self.imm(Binary::MulHiU, a, magic as i64);
            return self.imm(Binary::ShrU, high, (shift - bits).into());
        }
        let log = divisor.next_power_of_two().ilog2();
        let magic = (((1 << log) - divisor) << bits) / divisor + 1;
        let high = self.imm(Binary::MulHiU, a, magic as i64);
        let rest = self.binary(Binary::Sub, a, high);
        let rest = self.imm(Binary::ShrU, rest, 1);
        let sum = self.binary(Binary::Add, high, rest);
        self.imm(Binary::ShrU, sum, i64::from(log) - 1)
    }

    /// The same paper's figure 5.1.
    fn divide_signed_by(&mut self, a: Value, divisor: i64) -> Value {
        let (ty, size) = (self.b.ty(a), u128::from(divisor.unsigned_abs()));
        let (bits, log) = (ty.scalar.bits(), size.next_power_of_two().ilog2().max(1));
        let sign = self.imm(Binary::ShrS, a, i64::from(bits) - 1);
        let quotient = if size.is_power_of_two() {
            let bias = self.imm(Binary::And, sign, (size - 1) as i64);
            let biased = self.binary(Binary::Add, a, bias);
            self.imm(Binary::ShrS, biased, size.ilog2().into())
        } else {
            let magic = (1 << (bits + log - 1)) / size + 1;
            let high = self.imm(Binary::MulHiS, a, magic as i64);
            let sum = self.binary(Binary::Add, a, high);
            let floor = self.imm(Binary::ShrS, sum, i64::from(log) - 1);
            self.binary(Binary::Sub, floor, sign)
        };
        let zero = self.b.int(ty, 0);
        if divisor < 0 { self.binary(Binary::Sub, zero, quotient) } else { quotient }
    }
}
