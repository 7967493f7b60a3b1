//! options -cl-std=CL3.0
//! run maths()
//! run parts()
//! run conversions()
//! run vectors()
//! run printing()
//! prints 1.5 0.25,-2.00,65504.00
//! buffer in ushort[48] = 0x3c00 0x4400 0x4880
//! buffer out ushort[48]
//! run copies(in, out) global 16 local 8
//! expect out = 0x4200 0x4000 0x3c00
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Hides a constant from the optimiser.
half opaque(half x) {
    volatile half copy = x;
    return copy;
}

#define H(x) opaque((half)(x))
#define BITS(x) as_ushort(x)

kernel void maths(void) {
    CHECK(sizeof(sin(H(1))) == 2 && sizeof(pow(H(2), 3)) == 2 && sizeof(fmax(1, 1.0f)) == 4);
    CHECK(BITS(sin(H(65504))) == 0x3bce && BITS(exp(H(1))) == 0x4170);
    CHECK(pow(H(10), H(3)) == 1000 && pow(H(-2), H(-3)) == -0.125f && isnan(powr(H(-1), H(2))));
    CHECK(BITS(pown(H(1.0009765625f), 8)) == 0x3c08 && rsqrt(H(0x1p-24f)) == 4096);
    CHECK(hypot(H(30000), H(40000)) == (half)50000 && degrees(H(2)) == 114.5625f);
    // Rounding the product first would give zero.
    CHECK(fma(H(1.0009765625f), H(1.0009765625f), H(-1.001953125f)) == 0x1p-20f);
    CHECK(mix(H(-60000), H(60000), H(0.5f)) == 0 && clamp(H(NAN), H(1), H(2)) == 1);
    CHECK(length((half2)(H(300), 400)) == 500 && distance(H(-3), H(4)) == 7);
    CHECK(dot((half3)(H(256), 256, 1), (half3)(256, -256, 3)) == 3);
    CHECK(all(normalize((half2)(H(0), -0x1p-24f)) == (half2)(0, -1)));
}

kernel void parts(void) {
    half whole;
    int exponent;
    CHECK(BITS(fract(H(-0x1p-24f), &whole)) == 0x3bff && whole == -1);
    CHECK(modf(H(-2.75f), &whole) == -0.75f && whole == -2);
    CHECK(frexp(H(0x1.8p-20f), &exponent) == 0.75f && exponent == -19);
    CHECK(remquo(H(29), H(3), &exponent) == -1 && exponent == 10);
    CHECK(BITS(ldexp(H(3), -25)) == 2 && ilogb(H(0x1p-24f)) == -24);
    CHECK(BITS(nextafter(H(0), H(-1))) == 0x8001 && BITS(nextafter(H(INFINITY), H(0))) == 0x7bff);
    CHECK(BITS(nextafter(H(-1), H(0))) == 0xbbff && isnan(nextafter(H(1), H(NAN))));
    CHECK(BITS(nan((ushort)5)) == 0x7e05 && BITS(copysign(H(1), H(-0.0f))) == 0xbc00);
    CHECK(isnormal(H(0x1p-14f)) && !isnormal(H(0x1p-15f)) && isfinite(H(65504)));
}

kernel void conversions(void) {
    volatile int large = 100000, odd = -2049;
    CHECK(convert_half_rtz(large) == 65504 && isinf(convert_half(large)));
    CHECK(convert_half(odd) == -2048 && convert_half_rtn(odd) == -2050);
    volatile double past_a_tie = 1 + 0x1p-11 + 0x1p-40;
    CHECK(BITS(convert_half(past_a_tie)) == 0x3c01 && BITS(convert_half_rtz(past_a_tie)) == 0x3c00);
    CHECK(convert_uchar_sat_rte(H(2.5f)) == 2 && convert_char_sat(H(-300)) == -128);
    CHECK(convert_long_rtp(H(0x1p-24f)) == 1 && convert_double(H(-0.5f)) == -0.5);
}

kernel void vectors(void) {
    half4 v = (half4)(H(1), -2, NAN, 4);
    CHECK(all(isnan(v) == (short4)(0, 0, -1, 0)) && all(signbit(v.xy) == (short2)(0, -1)));
    CHECK(all(select(v, (half4)9, isnan(v)) == (half4)(1, -2, 9, 4)));
    CHECK(all(shuffle(v, (ushort2)(3, 5)) == (half2)(4, -2)));
    CHECK(all(fmax(v, (half)0) == (half4)(1, 0, 0, 4)) && as_uint(v.xy) == 0xc0003c00);
}

kernel void printing(void) {
    printf("%.1f %.2v3hf\n", H(1.5f), (half3)(0.25f, -2, 65504));
}

kernel void copies(global half *in, global half *out) {
    local half staged[24];
    event_t copied = async_work_group_copy(staged, in + 24 * get_group_id(0), 24, 0);
    wait_group_events(1, &copied);
    vstore3(sqrt(vload3(get_local_id(0), staged)).zyx, get_global_id(0), out);
}
