// A kernel that computes on its own long vectors, which stay whole if work-items run one at a time.
//! buffer in float[4096] = random(8)
//! buffer out float[1024]
//! buffer counts int[1024]
//! run columns(in, out, counts, int 4) global 8,8
kernel void columns(global const float16 *in, global float16 *out, global int16 *counts, int rows) {
    size_t i = get_global_id(1) * 8 + get_global_id(0);
    float16 sum = 0.0f;
    int16 count = 0;
    for (int row = 0; row < rows; row++) {
        float16 x = in[row * 64 + i];
        sum = mad(x, (float16)(x.s3), sum.s1032547698badcfe);
        sum.lo = select(sum.lo, convert_float8(convert_double8(x.hi) / 3.0), x.lo < 1.0f);
        count -= x > sum;
        count.s9 += any(count.hi - 2);
        count += convert_int16(convert_uchar16_sat(x * 40.0f)) >> (count & 3);
    }
    out[i] = sum;
    counts[i] = count;
}
