// Hides a value from the optimiser, so that the back end computes with it.
#define OPAQUE(value) ({ volatile __typeof__(value) hidden = (value); hidden; })

kernel void between_integers(void) {
    CHECK(all(convert_uchar4_sat(OPAQUE((int4)(-1, 0, 255, 256))) == (uchar4)(0, 0, 255, 255)));
    CHECK(all(convert_char2_sat(OPAQUE((ulong2)(5, ULONG_MAX))) == (char2)(5, 127)));
    CHECK(convert_ulong_sat(OPAQUE((char)-1)) == 0 && convert_ulong(OPAQUE((char)-1)) == ULONG_MAX);
    CHECK(convert_int_sat(OPAQUE(UINT_MAX)) == INT_MAX && convert_char(OPAQUE(0x1ff)) == -1);
}

kernel void to_integers(void) {
    float4 x = OPAQUE((float4)(-1.5f, 0.5f, 1.5f, 2.75f));
    CHECK(all(convert_int4(x) == (int4)(-1, 0, 1, 2)));
    CHECK(all(convert_int4_rte(x) == (int4)(-2, 0, 2, 3)));
    CHECK(all(convert_long4_rtp(x) == (long4)(-1, 1, 2, 3)));
    CHECK(all(convert_char4_rtn(x) == (char4)(-2, 0, 1, 2)));
    CHECK(all(convert_uchar4_sat_rte(x) == (uchar4)(0, 0, 2, 3)));
    CHECK(all(convert_ushort4_sat(x) == (ushort4)(0, 0, 1, 2)));

    float3 wild = OPAQUE((float3)(NAN, -INFINITY, 1e30f));
    CHECK(all(convert_uchar3_sat(wild) == (uchar3)(0, 0, 255)));
    CHECK(all(convert_short3_sat(wild) == (short3)(0, SHRT_MIN, SHRT_MAX)));
    CHECK(all(convert_int3_sat(wild) == (int3)(0, INT_MIN, INT_MAX)));
    CHECK(all(convert_ulong3_sat(convert_double3(wild)) == (ulong3)(0, 0, ULONG_MAX)));
}

kernel void to_floats(void) {
    int3 n = OPAQUE((int3)(INT_MAX, -0x1000001, 7));
    CHECK(all(convert_float3(n) == (float3)(0x1p31f, -0x1p24f, 7)));
    CHECK(all(convert_float3_rtz(n) == (float3)(0x1.fffffep30f, -0x1p24f, 7)));
    CHECK(all(convert_float3_rtn(n) == (float3)(0x1.fffffep30f, -0x1.000002p24f, 7)));
    CHECK(all(convert_float3_rtp(n) == (float3)(0x1p31f, -0x1p24f, 7)));
    CHECK(convert_double_rtz(OPAQUE(ULONG_MAX)) == 0x1.fffffffffffffp63);
    CHECK(convert_float_rtp(OPAQUE((1l << 60) + 1)) == 0x1.000002p60f);

    double3 x = OPAQUE((double3)(1e300, -1e-300, INFINITY));
    CHECK(all(convert_float3_rtn(x) == (float3)(FLT_MAX, -0x1p-149f, INFINITY)));
    CHECK(all(convert_float3_rtp(x) == (float3)(INFINITY, 0, INFINITY)));
    CHECK(isnan(convert_float_rtz(OPAQUE((double)NAN))));
}

kernel void reinterpreting(void) {
    CHECK(as_uint(OPAQUE(1.0f)) == 0x3f800000);
    CHECK(all(as_uchar4(OPAQUE(0x04030201)) == (uchar4)(1, 2, 3, 4)));
    CHECK(all(as_int3(OPAQUE((uint4)(1, 2, 3, 4))) == (int3)(1, 2, 3)));
    CHECK(as_long2(OPAQUE((int3)(1, 2, 3))).x == 0x200000001);
}
