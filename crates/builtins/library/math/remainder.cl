// Exact remainders.

// The remainder and quotient of magnitudes, if the quotient is at most WHOLE. Rounding can make
// the quotient one too great, and the remainder is exact either way.
static real2 divide_near(real a, real b)
{
    real quotient = trunc(a / b);
    real rest = pick(a < b, a, fma(-quotient, b, a));
    return pair(pick(rest < 0, rest + b, rest), pick(rest < 0, quotient - 1, quotient));
}

// Long division. It takes away only multiples of 256 b, which keeps the quotient's lowest bits.
RARE static real shrink_dividend(real a, real b)
{
    if (a == INFINITY || b == 0)
        return NAN;
    while (a / b >= WHOLE) {
        int shift = max(exponent_of(a) - exponent_of(b) - (FRACTION_BITS - 2), 8);
        a = divide_near(a, EXPORT(ldexp)(b, shift)).x;
    }
    return a;
}

static real2 divide_down(real a, real b)
{
    if ((a / b >= WHOLE) | (a == INFINITY))
        a = shrink_dividend(a, b);
    return divide_near(a, b);
}

// The remainder of magnitudes for the nearest quotient, and that quotient plus WHOLE.
static real2 divide_nearest(real a, real b)
{
    real2 down = divide_down(a, b);
    real rest = down.x, quotient = down.y + WHOLE;
    bool up = (rest > b - rest) | ((rest == b - rest) & ((as_word(quotient) & 1) != 0));
    return pair(pick(up, rest - b, rest), pick(up, quotient + 1, quotient));
}

real EXPORT(fmod)(real x, real y)
{
    return copysign(divide_down(fabs(x), fabs(y)).x, x);
}

real EXPORT(remainder)(real x, real y)
{
    return flip_sign(divide_nearest(fabs(x), fabs(y)).x, as_word(x));
}

// What `remquo` stores: the sign and seven bits of the quotient.
int EXPORT(quotient)(real x, real y)
{
    real2 nearest = divide_nearest(fabs(x), fabs(y));
    int bits = pick(nearest.x == nearest.x, (int)as_word(nearest.y) & 127, 0);
    return pick(sign_is_set(x) != sign_is_set(y), -bits, bits);
}
