// Taking numbers apart and putting them together.

#define is_ordinary(x) (((x) != 0) & (fabs(x) < INFINITY))

// `x`, scaled up to a normal number if it is subnormal.
static real normalised(real x)
{
    return x * pick(fabs(x) < LEAST_NORMAL, WHOLE, (real)1);
}

// floor(log2 |x|), for a finite `x` other than zero.
static int exponent_of(real x)
{
    int field = (as_word(normalised(x)) & EXPONENT_MASK) >> FRACTION_BITS;
    return field - pick(fabs(x) < LEAST_NORMAL, BIAS + FRACTION_BITS, BIAS);
}

// The same, where the result for any other `x` is thrown away.
#define ORDINARY_EXPONENT(x) or_directly(exponent_of(x), (int)__ir_exponent(x))

// A power of two near `magnitude`, and its inverse. Both are normal.
static real2 unit_near(real magnitude)
{
    real bounded = clamp(magnitude, LEAST_NORMAL, 1 / LEAST_NORMAL);
    word unit = as_word(bounded) & EXPONENT_MASK;
    return pair(as_real(unit), as_real(2 * ONE_BITS - unit));
}

real EXPORT(frexp)(real x)
{
    word bits = (as_word(normalised(x)) & ~EXPONENT_MASK) | as_word((real)0.5f);
    real mantissa = or_directly(as_real(bits), __ir_scale(x, -1 - __ir_exponent(x)));
    return pick(is_ordinary(x), mantissa, x);
}

int EXPORT(frexp_exponent)(real x)
{
    return pick(is_ordinary(x), ORDINARY_EXPONENT(x) + 1, 0);
}

int EXPORT(ilogb)(real x)
{
    int special = pick(x == 0, FP_ILOGB0, pick(x != x, FP_ILOGBNAN, INT_MAX));
    return pick(is_ordinary(x), ORDINARY_EXPONENT(x), special);
}

real EXPORT(logb)(real x)
{
    real special = pick(x == 0, (real)-INFINITY, fabs(x));
    return or_directly(pick(is_ordinary(x), (real)exponent_of(x), special), __ir_exponent(fabs(x)));
}

// Of the two steps, only the second can round. An `n` that a float cannot hold is far out of range.
real EXPORT(ldexp)(real x, int n)
{
    int exponent = EXPORT(frexp_exponent)(x) + clamp(n, -4 * BIAS, 4 * BIAS);
    exponent = clamp(exponent, -3 * BIAS / 2, 3 * BIAS / 2);
    int first = exponent >> 1;
    real product = EXPORT(frexp)(x) * power_of_two(first) * power_of_two(exponent - first);
    return or_directly(product, __ir_scale(x, (real)n));
}

real EXPORT(fract)(real x)
{
    real fraction = at_most(x - floor(x), as_real(ONE_BITS - 1));
    return pick((x == 0) | (fabs(x) == INFINITY), copysign((real)0, x), fraction);
}

real EXPORT(modf)(real x)
{
    return copysign(pick(fabs(x) == INFINITY, (real)0, x - trunc(x)), x);
}
