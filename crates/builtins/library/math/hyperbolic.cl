// Hyperbolic functions and their inverses.

// From here on, x^2 + 1 rounds to x^2.
#define DWARFS_ONE 0x1p28f

// e^a / 2, which is finite for longer than e^a.
static real half_exp(real a)
{
    real2 reduced = reduce_by_ln2(at_most(a, EXP_REACH));
    real r = reduced.x;
    return scaled(mad(r, mad(r, EXPM1_POLYNOMIAL(r), (real)1), (real)1), reduced.y - 1);
}

real EXPORT(sinh)(real x)
{
    real a = fabs(x), z = a * a, rising = half_exp(a);
    return copysign(pick(a < 1, mad(a * z, SINH_POLYNOMIAL(z), a), rising - 0.25f / rising), x);
}

real EXPORT(cosh)(real x)
{
    real rising = half_exp(fabs(x));
    return rising + 0.25f / rising;
}

// e^2a - 1 is as in `expm1`, but can be neither negative nor near overflow.
real EXPORT(tanh)(real x)
{
    real2 reduced = reduce_by_ln2(2 * at_most(fabs(x), (real)20));
    real r = reduced.x, scale = as_real((as_word(reduced.y) - BIAS) << FRACTION_BITS);
    real grown = mad(scale, mad(r * r, EXPM1_POLYNOMIAL(r), r), scale - 1);
    return copysign(grown / (grown + 2), x);
}

// log(1 + usual) for an `a` of ordinary size, and log 2a for a huge one.
static real area(real a, real usual)
{
    bool huge = a > DWARFS_ONE;
    return log1p_doubled(pick(huge, a - 1, usual), pick(huge, (real)1, (real)0));
}

real EXPORT(asinh)(real x)
{
    real a = fabs(x);
    return copysign(area(a, mad(a, a / (1 + sqrt(mad(a, a, (real)1))), a)), x);
}

real EXPORT(acosh)(real x)
{
    real t = x - 1;
    return pick(x < 1, (real)NAN, area(x, t + sqrt(mad(t, t, 2 * t))));
}

real EXPORT(atanh)(real x)
{
    real a = fabs(x);
    return copysign(0.5f * log1p_doubled(2 * a / (1 - a), (real)0), x);
}
