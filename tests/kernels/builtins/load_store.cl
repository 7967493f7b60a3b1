// Hides a value from the optimiser, so that the back end computes with it.
#define OPAQUE(value) ({ volatile __typeof__(value) hidden = (value); hidden; })

constant short numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};

kernel void vectors(void) {
    CHECK(all(vload3(OPAQUE(2), numbers + 1) == (short3)(7, 8, 9)));
    double stored[8] = {0};
    vstore3((double3)(1, 2, 3), OPAQUE(1), stored + 1);
    CHECK(all(vload8(0, stored) == (double8)(0, 0, 0, 0, 1, 2, 3, 0)));
}

#define HALF_BITS(store, value)                                                                    \
    ({ ushort bits; store(OPAQUE(value), 0, (half *)&bits); bits; })

kernel void halves(void) {
    ushort bits[8] __attribute__((aligned(8))) = {0x3c00, 1, 0xfc00, 0x7e00, 0x7bff, 0x8000, 0x400};
    half *halves = (half *)bits;
    CHECK(all(vload_half3(OPAQUE(0), halves) == (float3)(1, 0x1p-24f, -INFINITY)));
    CHECK(all(vloada_half3(1, halves) == (float3)(65504, 0, 0x1p-14f)));
    CHECK(isnan(vload_half(3, halves)) && signbit(vload_half(5, halves)));
    vstorea_half3((float3)(2, -2, 0), 1, halves);
    CHECK(bits[3] == 0x7e00 && bits[4] == 0x4000 && bits[5] == 0xc000 && bits[6] == 0);

    CHECK(HALF_BITS(vstore_half, 0x1.002p0f) == 0x3c00);
    // Rounding to float first would make this a tie.
    CHECK(HALF_BITS(vstore_half, 0x1.0020000001p0) == 0x3c01);
    CHECK(HALF_BITS(vstore_half_rte, 65520.0f) == 0x7c00);
    CHECK(HALF_BITS(vstore_half_rtz, 1e30f) == 0x7bff);
    CHECK(HALF_BITS(vstore_half_rtz, INFINITY) == 0x7c00);
    CHECK(HALF_BITS(vstore_half_rtp, 1e-30f) == 1 && HALF_BITS(vstore_half_rtn, 1e-30) == 0);
    CHECK(HALF_BITS(vstore_half_rtp, -0x1.fffp0) == 0xbfff);
    CHECK(HALF_BITS(vstore_half_rtn, -0x1.fffp0f) == 0xc000);
}
