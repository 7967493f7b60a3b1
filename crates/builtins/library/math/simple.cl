// Functions that need no approximation.

// Adding a whole half would round up the number just below one half.
real EXPORT(round)(real x)
{
    return trunc(x + copysign(BY_TYPE(0x1.fffffep-2f, 0x1.fffffffffffffp-2), x));
}

real EXPORT(sign)(real x)
{
    return pick(fabs(x) > 0, copysign((real)1, x), pick(x == 0, x, (real)0));
}

real EXPORT(fdim)(real x, real y)
{
    return pick(x <= y, (real)0, x - y);
}

real EXPORT(maxmag)(real x, real y)
{
    return pick(fabs(x) > fabs(y), x, pick(fabs(y) > fabs(x), y, fmax(x, y)));
}

real EXPORT(minmag)(real x, real y)
{
    return pick(fabs(x) < fabs(y), x, pick(fabs(y) < fabs(x), y, fmin(x, y)));
}

real EXPORT(smoothstep)(real low, real high, real x)
{
    real t = clamp((x - low) / (high - low), (real)0, (real)1);
    return t * t * mad(t, (real)-2, (real)3);
}

real EXPORT(hypot)(real x, real y)
{
    real2 unit = unit_near(max(fabs(x), fabs(y)));
    real a = x * unit.y, b = y * unit.y;
    real result = sqrt(mad(a, a, b * b)) * unit.x;
    return pick((fabs(x) == INFINITY) | (fabs(y) == INFINITY), (real)INFINITY, result);
}
