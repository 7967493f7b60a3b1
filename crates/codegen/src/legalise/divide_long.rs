//! Divides vectors of 64-bit integers, with estimates in doubles.

use ferrocl_ir::{Binary, Cast, Cond, Op, Scalar, Unary, Value};
use ferrocl_opt::Range;

use super::long::{LOW_HALF, TWO_TO_32, WHOLE};
use super::operations::Expander;

impl Expander<'_, '_> {
    /// The quotient and the remainder.
    pub(super) fn divide_longs(&mut self, a: Value, b: Value, signed: bool) -> [Value; 2] {
        let [quotient, remainder] = if signed {
            let [x, y] = [a, b].map(|it| self.emit(Op::Unary(Unary::Abs), self.b.ty(a), &[it]));
            let is_word = self.range(b).within(Range { min: -LOW_HALF, max: LOW_HALF });
            let y = if is_word { self.imm(Binary::And, y, LOW_HALF) } else { y };
            let [quotient, remainder] = self.divide_unsigned_longs(x, y);
            let differ = self.binary(Binary::Xor, a, b);
            [self.with_sign_of(differ, quotient), self.with_sign_of(a, remainder)]
        } else {
            self.divide_unsigned_longs(a, b)
        };
        let by_zero = self.b.cmp_imm(Cond::Eq, b, 0);
        let ones = self.cast(Cast::SExt, by_zero, Scalar::I64);
        [self.binary(Binary::Or, quotient, ones), self.select(by_zero, a, remainder)]
    }

    /// The quotient and the remainder, which are anything for a divisor of zero.
    pub(super) fn divide_unsigned_longs(&mut self, a: Value, b: Value) -> [Value; 2] {
        let divisor = match self.b.func.as_const(b) {
            Some(bits) => self.b.float(self.b.ty(b).of(Scalar::F64), bits as f64),
            None => self.cast(Cast::UnsignedToFloat, b, Scalar::F64),
        };
        match self.target.fma && self.range(b).within(Range::unsigned(Scalar::I32)) {
            true => self.divide_by_word(a, divisor),
            false => self.divide_by_long(a, b, divisor),
        }
    }

    /// All in doubles, in two steps.
    ///
    /// The dividend's upper half `h` is exact. An estimate of its quotient, rounded to an integer, is
    /// off by under 2^-51 of that, plus 1. So what it leaves is an integer under 2^13 + 2^32, which a
    /// fused product gives exactly. With the lower half and 1/2 added, it is under 2^34, and its
    /// quotient is at least 1 / 2b from any integer. The estimate of that is off by under 2^-17 / b, so
    /// rounding it down is exact.
    fn divide_by_word(&mut self, a: Value, divisor: Value) -> [Value; 2] {
        let ty = self.b.ty(divisor);
        let [one, half] = [1.0, 0.5].map(|number| self.b.float(ty, number));
        let inverse = self.b.binary(Binary::FDiv, one, divisor);
        let negated = self.b.unary(Unary::FNeg, divisor);
        let step = |this: &mut Self, rest: Value, rounding: Unary| {
            let ratio = this.binary(Binary::FMul, rest, inverse);
            let times = this.b.unary(rounding, ratio);
            (times, this.b.emit(Op::Fma, ty, &[times, negated, rest]))
        };
        let (low, high) = (self.imm(Binary::And, a, LOW_HALF), self.imm(Binary::ShrU, a, 32));
        let high = self.in_fraction(high, WHOLE * TWO_TO_32, WHOLE * TWO_TO_32);
        let low = self.in_fraction(low, WHOLE, WHOLE - 0.5);
        let (first, rest) = step(self, high, Unary::Trunc);
        let rest = self.binary(Binary::FAdd, rest, low);
        let (second, rest) = step(self, rest, Unary::Floor);

        let [first, second] = [first, second].map(|times| self.whole_to_long(times));
        let rest = self.binary(Binary::FSub, rest, half);
        [self.binary(Binary::Add, first, second), self.small_whole_to_long(rest)]
    }

    /// Takes the divisor away as often as doubles say, twice over, and then perhaps once more.
    ///
    /// An estimate has four roundings, of 2^-53 each, and is made 2^-50 too small. So it is never too
    /// great, and falls short by less than 2^-49 of the quotient, plus 1 for rounding down. The first
    /// leaves a quotient of at most 2^15 + 1, and the second one of at most 1.
    fn divide_by_long(&mut self, a: Value, b: Value, divisor: Value) -> [Value; 2] {
        let almost_one = self.b.float(self.b.ty(divisor), 1.0 - 2f64.powi(-50));
        let inverse = self.binary(Binary::FDiv, almost_one, divisor);
        let estimate = |this: &mut Self, rest: Value| {
            let rest = this.cast(Cast::UnsignedToFloat, rest, Scalar::F64);
            let ratio = this.binary(Binary::FMul, rest, inverse);
            this.b.unary(Unary::Trunc, ratio)
        };
        let take = |this: &mut Self, rest: Value, times: Value| {
            let product = this.binary(Binary::Mul, times, b);
            this.binary(Binary::Sub, rest, product)
        };
        let first = estimate(self, a);
        let first = self.whole_to_long(first);
        let rest = take(self, a, first);
        let second = estimate(self, rest);
        let second = self.small_whole_to_long(second);
        let rest = take(self, rest, second);

        let is_done = self.cmp(Cond::LtU, rest, b);
        let done = self.cast(Cast::SExt, is_done, Scalar::I64);
        let sum = self.binary(Binary::Add, first, second);
        let (over, less) = (self.imm(Binary::Add, sum, 1), self.binary(Binary::Sub, rest, b));
        [self.binary(Binary::Add, over, done), self.select(is_done, rest, less)]
    }
}
