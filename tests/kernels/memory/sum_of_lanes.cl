//! buffer in float[128] = 0..128
//! buffer out float[8]
//! run weigh(in, out) global 8 local 8
//! expect out = -256 -768 -1280 -1792 -2304 -2816 -3328 -3840

kernel void weigh(global const float16 *in, global float *out) {
    size_t i = get_global_id(0);
    float16 v = in[i] * (float)(4 * i + 2) + 1;
    out[i] = (v.s0 + v.s1 + v.s2 + v.s3 + v.s4 + v.s5 + v.s6 + v.s7
              - v.s8 - v.s9 - v.sa - v.sb - v.sc - v.sd - v.se - v.sf) * 2;
}
