// Vectors of eight that neighbours share, read apart, swizzle, select by a scalar, carry round a loop
// that they leave at different times, and get as arguments. `check` does the same number by number.
//! buffer in int[256] = random(1000)
//! buffer halves half[128] = 0..128
//! buffer samples short[256] = random(65536)
//! buffer out int[128]
//! buffer small short[256]
//! buffer mixes short[128]
//! run mixed(in, halves, samples, out, small, mixes, int 1 2 3 4 5 6 7 8) global 16 local 8
//! run check(in, halves, samples, out, small, mixes) global 128
#define BUFFERS(n) global const int##n *in, global const half *halves, global const short##n *samples, \
    global int##n *out, global short##n *small, global short##n *mixes

kernel void mixed(BUFFERS(8), int8 offset) {
    int i = get_global_id(0);
    int8 sum = in[i] + offset;
    for (int k = 0; k < i % 3; k++) sum += in[30 - 2 * i + k].s76543210 * in[k].s1;
    sum = i & 2 ? sum : -sum;
    out[i] = sum + convert_int8(vload_half8(15 - i, halves));
    small[2 * i] = add_sat(samples[2 * i], samples[3]);
    mixes[i] = convert_short8_sat(convert_int8(samples[i]) * 300 + convert_int8(samples[i + 1]) >> 8);
}

kernel void check(BUFFERS()) {
    int at = get_global_id(0), i = at / 8, lane = at % 8, sum = in[at] + lane + 1;
    for (int k = 0; k < i % 3; k++) sum += in[8 * (30 - 2 * i + k) + 7 - lane] * in[8 * k + 1];
    CHECK(out[at] == (i & 2 ? sum : -sum) + 8 * (15 - i) + lane);
    CHECK(small[16 * i + lane] == clamp(samples[16 * i + lane] + samples[24 + lane], -32768, 32767));
    CHECK(small[16 * i + 8 + lane] == 0);
    CHECK(mixes[at] == clamp(samples[at] * 300 + samples[at + 8] >> 8, -32768, 32767));
}
