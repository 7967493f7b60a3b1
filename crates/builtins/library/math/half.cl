// Conversions to the bits of a `half`, with the roundings that the IR does not have.

// The bits of the half next to `x`: the nearest, unless its magnitude must go down or up.
static ushort to_half(real x, bool down, bool up)
{
    real a = at_most(fabs(x), (real)65535);
    // The sum has the spacing of the halves around `a`, so its lowest bits count them.
    word unit = as_word(at_least(a, (real)0x1p-14f)) & EXPONENT_MASK;
    real rounder = as_real(unit + ((word)(FRACTION_BITS - 10) << FRACTION_BITS));
    real sum = a + rounder, nearest = sum - rounder;
    word bits = (unit >> (FRACTION_BITS - 10)) - ((BIAS - 14) << 10) + (as_word(sum) & 0xfff);
    bits = pick(down & (nearest > a), bits - 1, pick(up & (nearest < a), bits + 1, bits));
    bits = pick(fabs(x) < INFINITY, bits, pick(x == x, (word)0x7c00, (word)0x7e00));
    return bits | (as_word(x) >> (REAL_BITS - 16) & 0x8000);
}

ushort EXPORT(to_half_rtz)(real x) { return to_half(x, true, false); }
ushort EXPORT(to_half_rtp)(real x) { return to_half(x, x < 0, x > 0); }
ushort EXPORT(to_half_rtn)(real x) { return to_half(x, x > 0, x < 0); }
