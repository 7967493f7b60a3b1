// Vectors of four that neighbours share, read apart, swizzle, select by a scalar, carry round a loop
// that they leave at different times, and get as arguments.
//! buffer in int[64] = 0..64
//! buffer halves half[32] = 0..32
//! buffer bytes uchar[64] = 0..64
//! buffer out int[32]
//! buffer small short[64]
//! run mixed(in, halves, bytes, out, small, int 1000 2000 3000 4000, uchar 1 2 3 4) global 8 local 8
//! expect out = -1000 -2001 -2884 -4003 -1059 -2059 -2957 -4059 1310 2305 3386 4295 1012 2013 3084 4015
//! ... -1047 -2047 -2993 -4047 -1178 -2173 -3130 -4163 1024 2025 3048 4027 1035 2035 3041 4035
//! expect small = 1 3 5 7 0 0 0 0 9 11 13 15 0 0 0 0 17 19 21 23 0 0 0 0 25 27 29 31 0 0 0 0
//! ... 33 35 37 39 0 0 0 0 41 43 45 47 0 0 0 0 49 51 53 55 0 0 0 0 57 59 61 63 0 0 0 0
kernel void mixed(global const int4 *in, global const half *halves, global const uchar4 *bytes,
                  global int4 *out, global short4 *small, int4 offset, uchar4 step) {
    int i = get_global_id(0);
    int4 sum = in[i] + offset;
    for (int k = 0; k < i % 3; k++) sum += in[15 - 2 * i + k].wzyx * in[k].y;
    sum = i & 2 ? sum : -sum;
    sum.z += (int)dot(vload_half4(7 - i, halves), 1);
    out[i] = sum;
    small[2 * i] = convert_short4(bytes[2 * i] + step);
}
