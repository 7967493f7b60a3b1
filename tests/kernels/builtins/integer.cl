//! options -cl-std=CL3.0
// Hides a value from the optimiser, so that the back end computes with it.
#define OPAQUE(value) ({ volatile __typeof__(value) hidden = (value); hidden; })

#define LIMITS(type, utype, bits, least, greatest)                                                 \
    kernel void limits_of_##type(void) {                                                           \
        type low = OPAQUE((type)least), high = OPAQUE((type)greatest), one = OPAQUE((type)1);      \
        CHECK(add_sat(high, one) == high && add_sat(low, low) == low);                             \
        CHECK(add_sat(low, one) == low + 1 && sub_sat(high, one) == high - 1);                     \
        CHECK(sub_sat(low, one) == low && sub_sat(high, low) == high);                             \
        CHECK(abs_diff(low, high) == (utype)-1 && abs(low) == (utype)low);                         \
        CHECK(hadd(high, (type)(high - 1)) == high - 1 && rhadd(high, (type)(high - 1)) == high);  \
        CHECK(hadd(low, (type)(low + 1)) == low && rhadd(low, (type)(low + 1)) == low + 1);        \
        CHECK(mad_sat(high, high, low) == high && mad_sat(low, high, low) == low);                 \
        CHECK(mad_sat(high, one, one) == high && mad_sat(one, one, low) == low + 1);               \
        CHECK(mul_hi(high, (type)4) == (low ? 1 : 3) && mad_hi(one, one, high) == high);           \
        CHECK(clz(one) == bits - 1 && clz((type)(one - 1)) == bits);                               \
        CHECK(ctz((type)(one << 5)) == 5 && ctz((type)(one - 1)) == bits);                         \
        CHECK(popcount((type)-one) == bits && rotate((type)6, (type)(one * (bits - 1))) == 3);     \
        CHECK(min(low, high) == low && max(low, high) == high && clamp(high, low, one) == 1);      \
        CHECK(all(add_sat((type##3)(high, low, 1), one) == (type##3)(high, low + 1, 2)));          \
        CHECK(all(mad_sat((type##2)(high, 2), (type##2)(3), one) == (type##2)(high, 7)));          \
    }

LIMITS(char, uchar, 8, CHAR_MIN, CHAR_MAX)
LIMITS(uchar, uchar, 8, 0, UCHAR_MAX)
LIMITS(short, ushort, 16, SHRT_MIN, SHRT_MAX)
LIMITS(ushort, ushort, 16, 0, USHRT_MAX)
LIMITS(int, uint, 32, INT_MIN, INT_MAX)
LIMITS(uint, uint, 32, 0, UINT_MAX)
LIMITS(long, ulong, 64, LONG_MIN, LONG_MAX)
LIMITS(ulong, ulong, 64, 0, ULONG_MAX)

kernel void others(void) {
    CHECK(upsample(OPAQUE((char)-1), (uchar)0x80) == -128);
    CHECK(upsample(OPAQUE(1u), 2u) == 0x100000002ul);
    CHECK(mul24(OPAQUE(-3), 5) == -15 && mad24(OPAQUE(3u), 5u, 1u) == 16);
    // The product overflows, and the sum does not.
    CHECK(mad_sat(OPAQUE(LONG_MAX), 2l, LONG_MIN) == LONG_MAX - 1);
}
