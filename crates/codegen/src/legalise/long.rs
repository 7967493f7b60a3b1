//! Expands products and conversions of vectors of 64-bit integers, by halves of 32 bits.

use ferrocl_ir::{Binary, Cast, Cond, Scalar, Unary, Value};
use ferrocl_opt::Range;

use super::operations::Expander;

pub(super) const LOW_HALF: i64 = 0xffff_ffff;
pub(super) const TWO_TO_32: f64 = (1u64 << 32) as f64;
/// The double whose last bit is worth 1. Integers below it can be put into its fraction.
pub(super) const WHOLE: f64 = (1u64 << 52) as f64;

/// The numbers that [`Binary::MulLow52`] and [`Binary::MulHigh52`] take whole.
const LIMB: Range = Range { min: 0, max: (1 << 52) - 1 };

impl Expander<'_, '_> {
    /// `a * b`, if the target does it better by halves.
    pub(super) fn multiply_longs(&mut self, a: Value, b: Value) -> Option<Value> {
        let fit = |range: Range| [a, b].map(|factor| self.range(factor).within(range));
        let short = fit(Range::unsigned(Scalar::I32));
        if short != [true; 2] && fit(Range::signed(Scalar::I32)) == [true; 2] {
            return Some(self.b.binary(Binary::MulHalvesS, a, b));
        }
        let (x, y) = (self.range(a), self.range(b));
        let is_small = x.is_natural() && y.is_natural() && x.max.saturating_mul(y.max) <= LIMB.max;
        if short != [true; 2] && is_small && self.target.multiplies_52_bits() {
            // Each factor is at most the product's bound, unless the other is always zero.
            return Some(self.b.binary(Binary::MulLow52, a, b));
        }
        if short != [true; 2] && self.target.has_long_arithmetic() {
            return None;
        }
        let (x, y) = (self.high_half(a), self.high_half(b));
        let low = self.product_of_halves(a, b);
        let cross = [x.map(|x| (x, b)), y.map(|y| (a, y))];
        let cross = cross.map(|pair| pair.map(|(a, b)| self.product_of_halves(a, b)));
        let cross = self.sum(cross).map(|cross| self.imm(Binary::Shl, cross, 32));
        self.sum([Some(low), cross])
    }

    /// The high half of the unsigned product, as on paper. No sum overflows, since
    /// (2^32 - 1)^2 + 2 (2^32 - 1) is under 2^64.
    fn high_product_by_halves(&mut self, a: Value, b: Value) -> Value {
        let (x, y) = (self.high_half(a), self.high_half(b));
        let low = self.product_of_halves(a, b);
        let [first, second, high] = [x.zip(Some(b)), Some(a).zip(y), x.zip(y)]
            .map(|pair| pair.map(|(a, b)| self.product_of_halves(a, b)));
        let carry = self.imm(Binary::ShrU, low, 32);
        let middle = self.sum([Some(carry), first]).unwrap_or(carry);
        let rest = second.map(|second| {
            let kept = self.imm(Binary::And, middle, LOW_HALF);
            let sum = self.binary(Binary::Add, second, kept);
            self.imm(Binary::ShrU, sum, 32)
        });
        let carry = self.imm(Binary::ShrU, middle, 32);
        self.sum([Some(carry), high, rest]).unwrap_or(carry)
    }

    /// The same by products of 52 bits, if a factor fits those. Two whole factors would take about as
    /// many instructions as by halves, and fewer ports can run them.
    ///
    /// With `a = a0 + 2^52 a1`, the product is `low(a0 b) + 2^52 middle + 2^104 high(a1 b)`, where `middle`
    /// is `high(a0 b) + low(a1 b)`. The first term is under 2^52, and so carries nothing.
    fn high_product_by_limbs(&mut self, a: Value, b: Value) -> Option<Value> {
        let fits = |factor: Value, range: Range| self.range(factor).within(range);
        let (a, b) = if fits(b, LIMB) { (a, b) } else { (b, a) };
        let has_word = [a, b].iter().any(|&it| fits(it, Range::unsigned(Scalar::I32)));
        let is_whole = !fits(a, LIMB);
        if !self.target.multiplies_52_bits() || !fits(b, LIMB) || (is_whole && has_word) {
            return None;
        }
        let mut middle = self.b.binary(Binary::MulHigh52, a, b);
        let top = is_whole.then(|| {
            let upper = self.keeping_form(a, Binary::ShrU, 52);
            let [low, high] =
                [Binary::MulLow52, Binary::MulHigh52].map(|op| self.b.binary(op, upper, b));
            middle = self.binary(Binary::Add, middle, low);
            self.imm(Binary::Shl, high, 104 - 64)
        });
        let rest = self.imm(Binary::ShrU, middle, 64 - 52);
        self.sum([Some(rest), top])
    }

    /// The high half of the product of 64-bit lanes.
    pub(super) fn high_product_of_longs(&mut self, a: Value, b: Value, signed: bool) -> Value {
        let mut result =
            self.high_product_by_limbs(a, b).unwrap_or_else(|| self.high_product_by_halves(a, b));
        // Read as unsigned, a negative factor is 2^64 too great.
        for (own, other) in [(a, b), (b, a)] {
            if signed && !self.range(own).is_natural() {
                let sign = self.imm(Binary::ShrS, own, 63);
                let excess = self.binary(Binary::And, sign, other);
                result = self.binary(Binary::Sub, result, excess);
            }
        }
        result
    }

    /// The high halves of the products of 32-bit lanes: of the even ones, and of the odd ones.
    pub(super) fn high_product_of_words(&mut self, a: Value, b: Value, signed: bool) -> Value {
        let multiply = if signed { Binary::MulHalvesS } else { Binary::MulHalvesU };
        let evens = [a, b].map(|words| self.view(words, Scalar::I64));
        let odds = [0, 1].map(|side| match self.is_uniform([a, b][side]) {
            true => evens[side],
            false => self.imm(Binary::ShrU, evens[side], 32),
        });
        let [even, odd] = [evens, odds].map(|[a, b]| self.b.binary(multiply, a, b));
        let (even, odd) = (self.imm(Binary::ShrU, even, 32), self.imm(Binary::And, odd, !LOW_HALF));
        let both = self.binary(Binary::Or, even, odd);
        self.view(both, Scalar::I32)
    }

    /// The upper 32 bits, unless they are zero.
    fn high_half(&mut self, a: Value) -> Option<Value> {
        let is_short = self.range(a).within(Range::unsigned(Scalar::I32));
        (!is_short).then(|| self.keeping_form(a, Binary::ShrU, 32))
    }

    fn product_of_halves(&mut self, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|factor| match self.with_constant(Binary::And, factor) {
            Some((whole, kept)) if kept & LOW_HALF == LOW_HALF => whole,
            _ => factor,
        });
        self.b.binary(Binary::MulHalvesU, a, b)
    }

    fn sum<const N: usize>(&mut self, terms: [Option<Value>; N]) -> Option<Value> {
        terms.into_iter().flatten().reduce(|a, b| self.binary(Binary::Add, a, b))
    }

    /// Each half goes into the fraction of a double, which is exact. Only their sum is rounded.
    pub(super) fn long_to_float(&mut self, mut a: Value, to: Scalar, signed: bool) -> Value {
        let range = self.range(a);
        if to == Scalar::F32
            && !(range.min >= if signed { -1 << 53 } else { 0 } && range.max <= 1 << 53)
        {
            a = self.without_last_bits(a, signed);
        }
        let double = if range.is_natural() && range.max < 1 << 52 {
            self.in_fraction(a, WHOLE, WHOLE)
        } else {
            // With its sign bit flipped, a signed number is an unsigned one that is 2^63 greater.
            let upper = WHOLE * TWO_TO_32 + if signed { (1u64 << 63) as f64 } else { 0.0 };
            let (low, high) = (self.imm(Binary::And, a, LOW_HALF), self.imm(Binary::ShrU, a, 32));
            let high = self.in_fraction(high, upper, upper + WHOLE);
            let low = self.in_fraction(low, WHOLE, 0.0);
            self.binary(Binary::FAdd, high, low)
        };
        self.cast(Cast::FloatResize, double, to)
    }

    /// The double whose bits are those of `frame`, flipped by those of a number, less `excess`.
    pub(super) fn in_fraction(&mut self, number: Value, frame: f64, excess: f64) -> Value {
        let ty = self.b.ty(number).of(Scalar::F64);
        let bits = self.imm(Binary::Xor, number, frame.to_bits() as i64);
        let (double, taken) = (self.b.bits(bits, ty), self.b.float(ty, excess));
        if excess == 0.0 { double } else { self.binary(Binary::FSub, double, taken) }
    }

    /// Makes a number fit a double, so that it is rounded only once on its way to a `float`. If it is
    /// that large, its last 11 bits only break ties, and one bit above them does so as well.
    fn without_last_bits(&mut self, a: Value, signed: bool) -> Value {
        const LAST: i64 = (1 << 11) - 1;
        let last = self.imm(Binary::And, a, LAST);
        let sticky = self.imm(Binary::Add, last, LAST);
        let marked = self.binary(Binary::Or, a, sticky);
        let rounded = self.imm(Binary::And, marked, !LAST);
        let centred = self.imm(Binary::Add, a, if signed { 1 << 52 } else { 0 });
        let excess = self.imm(Binary::ShrU, centred, 53);
        let fits = self.b.cmp_imm(Cond::Eq, excess, 0);
        self.b.select(fits, a, rounded)
    }

    /// Rounds toward zero and saturates, with 0 for a NaN.
    pub(super) fn float_to_long(&mut self, a: Value, signed: bool) -> Value {
        let x = self.cast(Cast::FloatResize, a, Scalar::F64);
        let ty = self.b.ty(x);
        let (least, past) = if signed { (-(2f64.powi(63)), 63) } else { (0.0, 64) };
        let [zero, least, past] = [0.0, least, 2f64.powi(past)].map(|it| self.b.float(ty, it));
        let is_number = self.cmp(Cond::FEq, x, x);
        let number = if signed { self.b.select(is_number, x, zero) } else { x };
        let raised = self.binary(Binary::FMax, number, least);
        let whole = self.b.unary(Unary::Trunc, raised);
        let (exact, is_over) = (self.whole_to_long(whole), self.cmp(Cond::FLe, past, x));
        let greatest = self.b.int(ty.as_int(), if signed { i64::MAX } else { -1 });
        self.b.select(is_over, greatest, exact)
    }

    /// A double that is an integer from 0 up to 2^32.
    pub(super) fn small_whole_to_long(&mut self, whole: Value) -> Value {
        let ty = self.b.ty(whole);
        let unit = self.b.float(ty, WHOLE);
        let sum = self.binary(Binary::FAdd, whole, unit);
        let bits = self.b.bits(sum, ty.as_int());
        self.imm(Binary::And, bits, LOW_HALF)
    }

    /// A double that is an integer from -2^63 up to 2^64, modulo 2^64. The nearest multiple of 2^32 and
    /// the rest are exact, and adding 1.5 * 2^52 units leaves either in the last bits of the sum.
    pub(super) fn whole_to_long(&mut self, whole: Value) -> Value {
        let ty = self.b.ty(whole);
        let [low_rounder, high_rounder] =
            [1.0, TWO_TO_32].map(|unit| self.b.float(ty, 1.5 * WHOLE * unit));
        let high = self.binary(Binary::FAdd, whole, high_rounder);
        let multiple = self.binary(Binary::FSub, high, high_rounder);
        let rest = self.binary(Binary::FSub, whole, multiple);
        let low = self.binary(Binary::FAdd, rest, low_rounder);
        let [high, low] = [high, low].map(|sum| self.b.bits(sum, ty.as_int()));
        let (high, low) = (
            self.imm(Binary::Shl, high, 32),
            self.imm(Binary::Sub, low, (1.5 * WHOLE).to_bits() as i64),
        );
        self.binary(Binary::Add, high, low)
    }
}
