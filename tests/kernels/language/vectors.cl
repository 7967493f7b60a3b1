//! buffer data int[8] = 0..8
//! run in_memory(data)
//! expect data = 0 9 2 8 -4 -5 -6 7
//! run literals()
//! run components()
//! run operators()
#define SAME(a, ...) CHECK(all((a) == (__VA_ARGS__)))

kernel void in_memory(global int4 *data) {
    data->wy = (int2)(8, 9);
    global int3 *three = (global int3 *)data + 1;
    *three = -*three;
    three->hi = three->hi;
}

kernel void literals(void) {
    volatile float one = 1;
    float2 two = (float2)(one, 2);
    SAME((float4)(two, 3, 4), (float4)(1, (float2)(2, 3), 4));
    SAME((float4)(two, two).wzx, (float3)(2, 1, 1));
    SAME((int4)(one), (int4){1, 1, 1, 1});
    SAME((uchar2)true, (uchar2)(255));
    SAME((int2)(true), (int2)1);
    int8 eight = {1, (int3)(2), (int4)(3, 4, 5, 6)}, splat = 2.5f;
    CHECK(eight.s7 == 6 && splat.s5 == 2 && (int4)(5, 6, 7, 8)[2] == 7);
    CHECK(sizeof(float3) == 16 && vec_step(float3) == 4 && vec_step(eight.lo) == 4 && vec_step(1) == 1);
}

kernel void components(void) {
    int16 v = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    SAME(v.sFa03, (int4)(15, 10, 0, 3));
    SAME(v.hi.odd.lo, (int2)(9, 11));
    v.even.hi.xw = v.s21;
    CHECK(v.s8 == 2 && v.se == 1);
    v.s01 = v.s10;
    v.s23 += 10;
    CHECK(v.x == 1 && v.g == 0 && v.w++ == 13 && v.a == 14);
    int3 three = (int3)(1, 2, 3);
    three.odd = (int2)(5, 6);
    volatile int lane = 2;
    three[lane] *= 2;
    SAME(three, (int3)(1, 5, 6));
    CHECK((three + 1)[lane] == 7 && three.hi.x == 6);
}

kernel void operators(void) {
    volatile char4 c = (char4)(100, -100, 0, 1);
    SAME(c + c, (char4)(-56, 56, 0, 2));
    SAME(c << 9, c + c);
    SAME(c >> (int4)(1, 2, 3, 8), (char4)(50, -25, 0, 1));
    SAME(c > (char)0, (char4)(-1, 0, 0, -1));
    SAME(!c, (char4)(0, 0, -1, 0));
    SAME(c && c.wzyx, (char4)(-1, 0, 0, -1));
    SAME(c ? (char)1 : (char)2, (char4)(2, 1, 2, 2));
    volatile double2 d = (double2)(1, NAN);
    SAME(d != d, (long2)(0, -1));
    SAME(d == d || 0, (long2)(-1, 0));
    SAME(d < 2 ? 3 * d : 0, (double2)(3, 0));
    uchar2 u = 255;
    u++;
    SAME(c.x ? ~u : u, (uchar2)255);
}
