// Sine, cosine and tangent: x = n pi/2 + r, where |r| is about pi/4 at most. A reduced angle is the
// pair of r and a number with n in its lowest bits. Sine and cosine of one argument have all but
// their last steps in common, which the optimiser merges.

// Up to here, three parts of pi/2 keep r accurate however close x is to a multiple of it.
#define NEAR_ANGLE BY_TYPE(0x1p17f, 0x1p40)

static constant ulong two_over_pi[] = {TWO_OVER_PI_WORDS};

static real2 reduce_near_angle(real x)
{
    real rounded = mad(x, 2 * INVERSE_PI, ROUNDER), n = rounded - ROUNDER;
    real r = fma(n, -HALF_PI_PART2, fma(n, -HALF_PI_PART1, x));
    return pair(mad(n, -HALF_PI_PART3, r), rounded);
}

// The 64 bits of 2/pi from this position in its table.
static ulong two_over_pi_from(uint position)
{
    constant ulong *words = two_over_pi + position / 64;
    return words[0] << position | words[1] >> 1 >> ~position;
}

// Payne and Hanek's reduction: |x| 2/pi modulo 4, in fixed point with 126 bits after the point.
// Bits of 2/pi before the chosen ones only add multiples of 4.
static real2 reduce_far_angle(real x)
{
    ulong bits = as_ulong((double)fabs(x)), digits = (bits & 0xffffffffffffful) | 1ul << 52;
    uint position = clamp((int)(bits >> 52), 1023, 2046) - (1023 + 52) + 62;
    ulong middle = two_over_pi_from(position + 64);
    ulong carried = mul_hi(digits, two_over_pi_from(position + 128));
    ulong low = digits * middle + carried;
    ulong high = digits * two_over_pi_from(position) + mul_hi(digits, middle) + (low < carried);

    uint n = (high + (1ul << 61)) >> 62;
    long fraction = high << 2 | low >> 62;
    double head = fraction;
    double tail = mad((double)(long)(low << 2 >> 1), 0x1p-63, (double)(fraction - (long)head));
    real r = fma(head, M_PI_2 * 0x1p-64, tail * (M_PI_2 * 0x1p-64));
    // The last term makes a NaN of an infinity.
    return pair(flip_sign(r, as_word(x)) + (x - x), as_real((word)pick(x < 0, -n, n)));
}

// The angle pi x, whose reduction is exact but for the product with pi.
static real2 reduce_half_turns(real x)
{
    x = mad(trunc(0.5f * x), (real)-2, x);
    real rounded = mad(x, (real)2, ROUNDER), r = mad(rounded - ROUNDER, (real)-0.5f, x);
    return pair(fma(r, PI, r * PI_REST), rounded);
}

// sin r and cos r. The product with r comes last so that -0 keeps its sign.
static real2 small_sine_and_cosine(real r)
{
    real z = r * r;
    return pair(r * mad(z, SIN_POLYNOMIAL(z), (real)1), mad(z, COS_POLYNOMIAL(z), (real)1));
}

#define quadrant_is_odd(angle) ((signed_word)(as_word((angle).y) << (REAL_BITS - 1)) < 0)

static real2 sine_and_cosine(real2 angle)
{
    real2 small = small_sine_and_cosine(angle.x);
    bool odd = quadrant_is_odd(angle);
    word opposite = as_word(angle.y) << (REAL_BITS - 2);
    return pair(flip_sign(pick(odd, small.y, small.x), opposite),
                flip_sign(pick(odd, -small.x, small.y), opposite));
}

static real tangent(real2 angle)
{
    real2 small = small_sine_and_cosine(angle.x);
    bool odd = quadrant_is_odd(angle);
    return pick(odd, -small.y, small.x) / pick(odd, small.x, small.y);
}

RARE static real2 far_sine_and_cosine(real x)
{
    return sine_and_cosine(reduce_far_angle(x));
}

real EXPORT(sin)(real x)
{
    real result = sine_and_cosine(reduce_near_angle(x)).x;
    if (fabs(x) > NEAR_ANGLE)
        result = far_sine_and_cosine(x).x;
    return result;
}

real EXPORT(cos)(real x)
{
    real result = sine_and_cosine(reduce_near_angle(x)).y;
    if (fabs(x) > NEAR_ANGLE)
        result = far_sine_and_cosine(x).y;
    return result;
}

real EXPORT(tan)(real x)
{
    real result = tangent(reduce_near_angle(x));
    if (fabs(x) > NEAR_ANGLE) {
        real2 far = far_sine_and_cosine(x);
        result = far.x / far.y;
    }
    return result;
}

real EXPORT(sinpi)(real x)
{
    real result = sine_and_cosine(reduce_half_turns(x)).x;
    return pick(result == 0, copysign((real)0, x), result);
}

real EXPORT(cospi)(real x)
{
    real result = sine_and_cosine(reduce_half_turns(x)).y;
    return pick(result == 0, (real)0, result);
}

real EXPORT(tanpi)(real x)
{
    return EXPORT(sinpi)(x) / EXPORT(cospi)(x);
}

#if REAL_BITS == 32
// The native functions have no rare path. Past 2^22 their angle is arbitrary, but still an angle.
static float2 reduce_native_angle(float x)
{
    return reduce_near_angle(within(x, -0x1p22f, 0x1p22f));
}

float __native_sin_float(float x)
{
    return sine_and_cosine(reduce_native_angle(x)).x;
}

float __native_cos_float(float x)
{
    return sine_and_cosine(reduce_native_angle(x)).y;
}

float __native_tan_float(float x)
{
    return tangent(reduce_native_angle(x));
}
#endif
