// Powers and roots. Powers are so nearly correctly rounded that those of integers come out exact.

#if REAL_BITS == 32
// a^(y + y_low) for a >= 0, worked out in double. It is a NaN where y log a is 0 times infinity.
static float raised(float a, double y, double y_low)
{
    ulong sqrt_half = as_ulong((double)SQRT_HALF);
    ulong bits = as_ulong((double)a) + (as_ulong(1.0) - sqrt_half);
    double n = as_double(bits >> 52 | as_ulong(0x1p52)) - (0x1p52 + 1023);
    double m = as_double((bits & 0xffffffffffffful) + sqrt_half);
    double s = (m - 1) / (m + 1), z = s * s;
    // Zero, infinity and NaN have been taken for ordinary numbers, which this term outweighs.
    float special = or_special_log(a, 0.0f);
    double t = within(y * mad(s, WIDE_LOG2_RATIO_POLYNOMIAL(z), n + special), -200.0, 200.0);

    double rounded = t + (0x1.8p52 + 1023), r = t - (rounded - (0x1.8p52 + 1023));
    return mad(r, WIDE_EXP2_POLYNOMIAL(r), 1.0) * as_double(as_ulong(rounded) << 52);
}
#else
// a^(y + y_low) for a >= 0. It is a NaN where y log a is 0 times infinity.
static double raised(double a, double y, double y_low)
{
    double2 logarithm = log_as_sum(a);
    double high = or_special_log(a, logarithm.x), product = y * high;
    double low = mad(y, logarithm.y, mad(y_low, high, fma(y, high, -product)));
    return exp_of_sum(product, low, 1.0);
}
#endif

// x^y, given |x|^y.
static real with_sign_of_power(real x, real y, real magnitude)
{
    bool whole = trunc(y) == y, odd = whole & (trunc(0.5f * y) != 0.5f * y);
    magnitude = pick((fabs(x) == 1) | (y == 0), (real)1, magnitude);
    real result = flip_sign(magnitude, pick(odd, as_word(x), (word)0));
    return pick((x < 0) & (x > -INFINITY) & !whole, (real)NAN, result);
}

real EXPORT(pow)(real x, real y)
{
    return with_sign_of_power(x, y, raised(fabs(x), y, 0));
}

real EXPORT(powr)(real x, real y)
{
    return pick(x < 0, (real)NAN, raised(fabs(x), y, 0));
}

real EXPORT(pown)(real x, int n)
{
    real result = flip_sign(raised(fabs(x), n, 0), as_word(x) & (word)n << (REAL_BITS - 1));
    return pick(n == 0, (real)1, result);
}

real EXPORT(rootn)(real x, int n)
{
    double y = 1.0 / n, y_low = fma(-y, (double)n, 1.0) * y;
    real result = flip_sign(raised(fabs(x), y, y_low), as_word(x) & (word)n << (REAL_BITS - 1));
    return pick((n == 0) | ((x < 0) & ((n & 1) == 0)), (real)NAN, result);
}

#if REAL_BITS == 32
float __native_powr_float(float x, float y)
{
    float2 split = split_any_near_one(x);
    return __exp2_float(y * or_special_log(x, log2_of_split(split.x, split.y)));
}

// `pow` under -cl-unsafe-math-optimizations.
float __native_pow_float(float x, float y)
{
    return with_sign_of_power(x, y, __native_powr_float(fabs(x), y));
}
#endif

// One step of Halley's method, which cubes the error.
static real refine_cube_root(real root, real a)
{
    real cube = root * root * root;
    return root * ((cube + 2 * a) / (2 * cube + a));
}

real EXPORT(cbrt)(real x)
{
    bool small = fabs(x) < 1;
    real a = fabs(x) * pick(small, (real)0x1p60f, (real)0x1p-6f);
    // A number's bits are nearly its logarithm, so a third of them gives the root to 4%.
    uint top = as_word(a) >> (REAL_BITS - 32);
    uint offset = (2.0 / 3 * BIAS - 1.0 / 30) * (1 << (FRACTION_BITS + 32 - REAL_BITS));
    real root = refine_cube_root(as_real((word)(top / 3 + offset) << (REAL_BITS - 32)), a);
#if REAL_BITS == 64
    root = refine_cube_root(root, a);
#endif
    root = mad(a / (root * root) - root, (real)1 / 3, root);
    root *= pick(small, (real)0x1p-20f, (real)4);
    return pick(is_ordinary(x), copysign(root, x), x);
}
