// Logarithms: x = 2^n (1 + f), where 1 + f is within a factor of sqrt 2 of one. Then with
// s = f / (2 + f), log(1 + f) = log((1 + s) / (1 - s)), which is odd in s and quick to converge.

#define is_positive_normal(x) (((x) >= LEAST_NORMAL) & ((x) < INFINITY))

// f and n, for a positive normal `x`.
static real2 split_near_one(real x)
{
    word bits = as_word(x) + (ONE_BITS - as_word(SQRT_HALF));
    real n = as_real(bits >> FRACTION_BITS | as_word(WHOLE)) - (WHOLE + BIAS);
    return pair(as_real((bits & FRACTION_MASK) + as_word(SQRT_HALF)) - 1, n);
}

// f and n, for any positive finite `x`.
static real2 split_any_near_one(real x)
{
    real2 split = split_near_one(normalised(x));
    return pair(split.x, split.y - pick(x < LEAST_NORMAL, (real)FRACTION_BITS, (real)0));
}

// `usual` if `x` is positive and finite, else the logarithm of `x` in any base.
static real or_special_log(real x, real usual)
{
    real special = pick(x == 0, (real)-INFINITY, pick(x < 0, (real)NAN, x));
    return pick((x > 0) & (x < INFINITY), usual, special);
}

// addend + log(1 + f) - f, using 2 s = f - s f.
static real log_tail(real f, real addend)
{
    real s = f / (2 + f), z = s * s;
    return mad(s, mad(z, LOG_RATIO_POLYNOMIAL(z), -f), addend);
}

static real log_of_split(real f, real n)
{
    return fma(n, LN2, log_tail(f, f));
}

static real log2_of_split(real f, real n)
{
    return mad(log_tail(f, f), LOG2_E, n);
}

static real log10_of_split(real f, real n)
{
    real small = mad(log_tail(f, (real)0), LOG10_E, n * LOG10_2_REST);
    return fma(n, LOG10_2, mad(f, LOG10_E, small));
}

#define LOGARITHM(name)                                                                            \
    RARE static real name##_of_any(real x)                                                         \
    {                                                                                              \
        real2 split = split_any_near_one(x);                                                       \
        return or_special_log(x, name##_of_split(split.x, split.y));                               \
    }                                                                                              \
                                                                                                   \
    real EXPORT(name)(real x)                                                                      \
    {                                                                                              \
        real2 split = split_near_one(x);                                                           \
        real result = name##_of_split(split.x, split.y);                                           \
        if (!is_positive_normal(x))                                                                \
            result = name##_of_any(x);                                                             \
        return result;                                                                             \
    }

LOGARITHM(log)
LOGARITHM(log2)
LOGARITHM(log10)

// log(1 + x) + doublings * log 2. What the sum 1 + x loses comes back as a first-order term.
static real log1p_doubled(real x, real doublings)
{
    real sum = 1 + x, lost = (x - (sum - 1)) / sum;
    real2 split = split_near_one(sum);
    real f = split.x, n = split.y + doublings;
    return or_special_log(sum, mad(n, LN2_PART1, f + log_tail(f, mad(n, LN2_PART2, lost))));
}

real EXPORT(log1p)(real x)
{
    return copysign(log1p_doubled(x, (real)0), x);
}

#if REAL_BITS == 64
// log x to about 63 bits, as a sum of two, for a positive finite `x`. The series is
// 2 s + 2/3 s^3 + ..., and each `_low` is what rounding took from its namesake.
static real2 log_as_sum(real x)
{
    real2 split = split_any_near_one(x);
    real f = split.x, n = split.y, inverse = 1 / (2 + f);
    real s = f * inverse, s_low = fma(-s, f, f - 2 * s) * inverse;
    real z = s * s, z_low = fma(s, s, -z);
    real cube = z * s, cube_low = mad(z_low, s, fma(z, s, -cube));
    real third = cube * TWO_THIRDS;
    real low = mad(cube_low, TWO_THIRDS, fma(cube, TWO_THIRDS, -third));
    low = mad(2 * s_low, 1 + z, mad(n, LN2_PART2, low));
    low = mad(cube, mad(z, LOG_RATIO_TAIL_POLYNOMIAL(z), TWO_THIRDS_REST), low);

    real whole = n * LN2_PART1, first = whole + 2 * s, second = first + third;
    low += (whole - first + 2 * s) + (first - second + third);
    real high = second + low;
    return pair(high, second - high + low);
}
#endif
