// Sums of products of bytes and shorts, products of 52 bits and counts of bits, for which AVX-512's
// extensions have instructions. Each is compared with a loop that spells it otherwise.
//! options -cl-std=CL3.0
//! buffer in uint[128] = random(0x100000000)
//! buffer edges uint[7] = 0 0xffffffff 0x80808080 0x7f7f7f7f 0x80008000 0x7fff7fff 0xff0180
//! run dots(in, edges, int 4) global 64 local 64
//! run dots(edges, in, int 4) global 7 local 7
//! run limbs(in, edges, int 64) global 64 local 64
//! run totals(in, int 4) global 64 local 64
int by_bytes(uint a, int a_is_signed, uint b, int b_is_signed, int count) {
    int sum = 0;
    for (int k = 0; k < count; k++, a >>= 8, b >>= 8)
        sum += (a_is_signed ? (char)a : (uchar)a) * (b_is_signed ? (char)b : (uchar)b);
    return sum;
}

kernel void dots(global const uint *in, global const uint *others, int four) {
    int i = get_global_id(0);
    uint a = in[i], varying = others[(i + 3) % 7], shared = others[2];
#define ALL_SIGNS(b) \
    CHECK(dot_4x8packed_uu_uint(a, b) == by_bytes(a, 0, b, 0, four)); \
    CHECK(dot_4x8packed_ss_int(a, b) == by_bytes(a, 1, b, 1, four)); \
    CHECK(dot_4x8packed_us_int(a, b) + i == by_bytes(a, 0, b, 1, four) + i); \
    CHECK(dot_acc_sat(as_char4(a), as_uchar4(b), i) == by_bytes(a, 1, b, 0, four) + i)
    ALL_SIGNS(varying);
    ALL_SIGNS(shared);
    int4 bytes = convert_int4(as_uchar4(a));
    CHECK(bytes.x * 77 + bytes.y * 150 + bytes.z * 29 + bytes.w * 255 == by_bytes(a, 0, 0xff1d964d, 0, four));
    CHECK(bytes.x * -128 + bytes.y * 3 + bytes.z * 127 + bytes.w * -5 == by_bytes(a, 0, 0xfb7f0380, 1, four));
    short2 x = as_short2(a), y = as_short2(varying);
    CHECK((uint)(x.x * y.x) + (uint)(x.y * y.y) + a == (uint)((long)x.x * y.x + (long)x.y * y.y + a));
}

// The high and the low half of a product, bit by bit.
ulong2 by_bits(ulong a, ulong b, int count) {
    ulong high = 0, low = 0;
    for (int k = count - 1; k >= 0; k--) {
        ulong term = b >> k & 1 ? a : 0;
        high = high << 1 | low >> 63;
        low = (low << 1) + term;
        high += low < term;
    }
    return (ulong2)(high, low);
}

kernel void limbs(global const uint *in, global const uint *edges, int bits) {
    int i = get_global_id(0);
    ulong a = i < 7 ? upsample(edges[i], edges[i]) : upsample(in[i], in[i + 64]);
    ulong b = i % 8 == 1 ? ULONG_MAX : a * 0x9e3779b97f4a7c15;
    CHECK(mul_hi(a >> 12, b >> 12) == by_bits(a >> 12, b >> 12, bits).x);
    CHECK(mul_hi(a, b >> 12) == by_bits(a, b >> 12, bits).x);
    CHECK(mul_hi((long)(b >> 12), (long)a) == by_bits(a, b >> 12, bits).x - (a >> 63) * (b >> 12));
    CHECK(mul_hi(a >> 11, b >> 11) == by_bits(a >> 11, b >> 11, bits).x);
    CHECK((a >> 24) * (b >> 52) + a == by_bits(a >> 24, b >> 52, bits).y + a);
    CHECK((a >> 24) * (b >> 51) == by_bits(a >> 24, b >> 51, bits).y);
    int set = 0;
    for (int k = 0; k < bits; k++) set += a >> k & 1;
    CHECK(popcount(a) == set && popcount((uint)a) + popcount((uint)(a >> 32)) == set);
}

// Only the total of the first sum's lanes matters. The second has a lane that is also used alone.
kernel void totals(global const uint *in, int four) {
    int i = get_global_id(0), expected = 0, fifth = 0;
    global const char *x = (global const char *)in + 4 * i;
    global const uchar *y = (global const uchar *)in;
    int16 s = 0, t = 0;
    for (int k = 0; k < four; k++) {
        s += convert_int16(vload16(k, x)) * convert_int16(vload16(k, y));
        t += convert_int16(vload16(four - 1 - k, x)) * convert_int16(vload16(four - 1 - k, y));
    }
    for (int k = 0; k < 16 * four; k++) expected += x[k] * y[k], fifth += k % 16 == 5 ? x[k] * y[k] : 0;
    int8 e = s.lo + s.hi, u = t.even + t.odd;
    int4 f = e.lo + e.hi, v = u.lo + u.hi;
    CHECK(f.x + f.y + f.z + f.w == expected);
    CHECK(v.x + v.y + v.z + v.w == expected && t.s5 == fifth);
}
