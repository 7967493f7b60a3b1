// Exponentials: base^x = 2^n base^r, where r is small. They have no rare path, as underflow is
// common. Arguments are bounded just past where the result is zero or infinite.

// Like ROUNDER, but leaves the sum of two biased exponents in the lowest bits.
#define EXPONENT_ROUNDER (ROUNDER + 2 * BIAS)
#define EXP_REACH BY_TYPE(150.0f, 1000.0)

// value * 2^n, given n + EXPONENT_ROUNDER. Two factors reach subnormal and infinite results.
//
// They round as one scaling does, for any `value` that is zero or at least 2^-100 (2^-960 in double).
// The first product is then exact, or else it has overflowed, as the result must, or it is subnormal.
// In that case the second factor is under 2^-25 (2^-61), and the result is zero either way.
static real scaled(real value, real rounded)
{
    word sum = as_word(rounded), first = sum >> 1;
    real product = value * as_real(first << FRACTION_BITS) * as_real((sum - first) << FRACTION_BITS);
    return or_directly(product, __ir_scale(value, rounded - EXPONENT_ROUNDER));
}

// r and n + EXPONENT_ROUNDER, where x = n log 2 + r.
static real2 reduce_by_ln2(real x)
{
    real rounded = mad(x, LOG2_E, EXPONENT_ROUNDER), n = rounded - EXPONENT_ROUNDER;
    return pair(mad(n, -LN2_PART2, mad(n, -LN2_PART1, x)), rounded);
}

// factor * e^(high + low), with little more error than the roundings of the last two products.
static real exp_of_sum(real high, real low, real factor)
{
    real x = within(high, -EXP_REACH, EXP_REACH);
    real rounded = mad(x, LOG2_E, EXPONENT_ROUNDER), n = rounded - EXPONENT_ROUNDER;
    real r_high = mad(n, -LN2_PART1, x), r_low = mad(n, -LN2_PART2, pick(x == high, low, (real)0));
    real r = r_high + r_low, head = 1 + r_high;
    real tail = mad(r * r, EXPM1_POLYNOMIAL(r), r_low + (1 - head + r_high));
    return scaled((head + tail) * factor, rounded);
}

real EXPORT(exp)(real x)
{
    real2 reduced = reduce_by_ln2(within(x, -EXP_REACH, EXP_REACH));
    real r = reduced.x;
    return scaled(mad(r, EXP_POLYNOMIAL(r), (real)1), reduced.y);
}

real EXPORT(exp2)(real x)
{
    x = within(x, (real)(-3 * BIAS / 2), (real)(3 * BIAS / 2));
    real rounded = x + EXPONENT_ROUNDER, r = x - (rounded - EXPONENT_ROUNDER);
    return scaled(mad(r, EXP2_POLYNOMIAL(r), (real)1), rounded);
}

real EXPORT(exp10)(real x)
{
    x = within(x, (real)(-BIAS / 2), (real)(BIAS / 2));
    real rounded = mad(x, LOG2_10, EXPONENT_ROUNDER), n = rounded - EXPONENT_ROUNDER;
    real r = mad(n, -LOG10_2_REST, fma(n, -LOG10_2, x));
    return scaled(mad(r, EXP10_POLYNOMIAL(r), (real)1), rounded);
}

// 2^n (e^r - 1) + (2^n - 1), halved meanwhile because 2^n alone may overflow.
real EXPORT(expm1)(real x)
{
    real2 reduced = reduce_by_ln2(within(x, (real)-40, BY_TYPE(89.0f, 710.0)));
    real r = reduced.x, small = mad(r * r, EXPM1_POLYNOMIAL(r), r);
    real half_scale = as_real((as_word(reduced.y) - (BIAS + 1)) << FRACTION_BITS);
    real large = 2 * mad(half_scale, small, half_scale - 0.5f);
    return copysign(pick(reduced.y == EXPONENT_ROUNDER, small, large), x);
}
