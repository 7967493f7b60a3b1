// The gamma function and its logarithm: by recurrence from near 1 for small arguments, by
// Stirling's series for large ones, and by reflection for large negative ones.

// What `lgamma_r` stores: the sign of gamma x, or 0 at its poles.
int EXPORT(gamma_sign)(real x)
{
    real halved = 0.5f * floor(x);
    int sign = pick((x < 0) & (floor(halved) != halved), -1, 1);
    return pick((x <= 0) & (floor(x) == x), 0, sign);
}

#if REAL_BITS == 32
float __tgamma_float(float x) { return tgamma((double)x); }
float __lgamma_float(float x) { return lgamma((double)x); }
#else
// The recurrence makes every factorial exact that a double can hold.
#define LARGE_GAMMA 24

// 1 / gamma(1 + f) - 1, for |f| <= 1/2.
static double inverse_gamma_excess(double f)
{
    return f * GAMMA_POLYNOMIAL(f);
}

// gamma x as a numerator and a denominator. Every factor of the product is exact.
static double2 small_gamma(double x)
{
    double n = rint(x), inverse = 1 + inverse_gamma_excess(x - n), product = 1;
    double factor = pick(n > 0, x - 1, x), step = pick(n > 0, -1.0, 1.0);
    for (double left = pick(n > 0, n - 1, 1 - n); left > 0; left--) {
        product *= factor;
        factor += step;
    }
    return pair(pick(n > 0, product, 1.0), pick(n > 0, inverse, inverse * product));
}

static double stirling_series(double a)
{
    double inverse = 1 / a, z = inverse * inverse;
    return inverse * STIRLING_POLYNOMIAL(z);
}

// gamma x times gamma(-x).
static double reflection(double x)
{
    return -PI / (x * __sinpi_double(x));
}

static double large_gamma(double x)
{
    double a = at_most(fabs(x), 200.0);
    double2 logarithm = log_as_sum(a);
    double product = (a - 0.5) * logarithm.x, series = stirling_series(a);
    double low = mad(a - 0.5, logarithm.y, fma(a - 0.5, logarithm.x, -product));
    double difference = product - a, high = difference + series;
    low += (product - difference - a) + (difference - high + series);
    double factor = pick(x < 0, reflection(x) / SQRT_TWO_PI, SQRT_TWO_PI);
    return exp_of_sum(pick(x < 0, -high, high), pick(x < 0, -low, low), factor);
}

double __tgamma_double(double x)
{
    if (x < 0 && floor(x) == x)
        return NAN;
    if (!(fabs(x) < LARGE_GAMMA))
        return large_gamma(x);
    double2 ratio = small_gamma(x);
    return ratio.x / ratio.y;
}

double __lgamma_double(double x)
{
    double a = fabs(x), n = rint(x);
    if (a == INFINITY || (x <= 0 && n == x))
        return INFINITY;
    // Near the zeros at 1 and 2, gamma x - 1 is found without cancellation.
    if (n == 1 || n == 2) {
        double f = x - n, excess = inverse_gamma_excess(f);
        return log1p_doubled((pick(n == 2, f, 0.0) - excess) / (1 + excess), 0.0);
    }
    if (a < LARGE_GAMMA) {
        double2 ratio = small_gamma(x);
        return -__log_double(fabs(ratio.y / ratio.x));
    }
    double rest = stirling_series(a) + (LOG_SQRT_TWO_PI - 0.5);
    double result = mad(a - 0.5, __log_double(a) - 1, rest);
    return x < 0 ? __log_double(fabs(reflection(x))) - result : result;
}
#endif
