// Inverse trigonometric functions. Each serves two units of angle, given as the size of a radian
// and of a half turn.

#define RADIANS (real)1, PI
#define HALF_TURNS INVERSE_PI, (real)1

// asin a up to a = 1/2, and from there acos a = 2 asin sqrt((1 - a) / 2).
static real small_arc(real a, real radian)
{
    real z = pick(a > 0.5f, mad(a, (real)-0.5f, (real)0.5f), a * a);
    real s = pick(a > 0.5f, 2 * sqrt(z), a);
    return mad(s * z, ASIN_POLYNOMIAL(z), s) * radian;
}

static real arcsine(real x, real radian, real half_turn)
{
    real arc = small_arc(fabs(x), radian);
    return copysign(pick(fabs(x) > 0.5f, 0.5f * half_turn - arc, arc), x);
}

static real arccosine(real x, real radian, real half_turn)
{
    real arc = copysign(small_arc(fabs(x), radian), x);
    return pick(fabs(x) > 0.5f, pick(x < 0, half_turn + arc, arc), 0.5f * half_turn - arc);
}

// atan t, for t from 0 to 1.
static real small_arctangent(real t, real radian)
{
    real z = t * t;
    return mad(t * z, ATAN_POLYNOMIAL(z), t) * radian;
}

// A right angle less `angle`. In radians it takes in what `PI` leaves out.
static real complement(real angle, real half_turn)
{
    return 0.5f * half_turn - (angle - pick(half_turn == PI, (real)(0.5f * PI_REST), (real)0));
}

static real arctangent(real x, real radian, real half_turn)
{
    real a = fabs(x), angle = small_arctangent(pick(a > 1, 1 / a, a), radian);
    return copysign(pick(a > 1, complement(angle, half_turn), angle), x);
}

static real direction(real y, real x, real radian, real half_turn)
{
    real a = fabs(y), b = fabs(x);
    real angle = small_arctangent(pick(a > b, b, a) / pick(a > b, a, b), radian);
    angle = pick(a > b, complement(angle, half_turn), angle);
    // Two zeros or two infinities have no ratio.
    angle = pick(a == b, pick(a == 0, (real)0, 0.25f * half_turn), angle);
    return copysign(pick(sign_is_set(x), half_turn - angle, angle), y);
}

real EXPORT(asin)(real x) { return arcsine(x, RADIANS); }
real EXPORT(acos)(real x) { return arccosine(x, RADIANS); }
real EXPORT(atan)(real x) { return arctangent(x, RADIANS); }
real EXPORT(atan2)(real y, real x) { return direction(y, x, RADIANS); }

real EXPORT(asinpi)(real x) { return arcsine(x, HALF_TURNS); }
real EXPORT(acospi)(real x) { return arccosine(x, HALF_TURNS); }
real EXPORT(atanpi)(real x) { return arctangent(x, HALF_TURNS); }
real EXPORT(atan2pi)(real y, real x) { return direction(y, x, HALF_TURNS); }
