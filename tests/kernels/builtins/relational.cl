// Hides a value from the optimiser, so that the back end computes with it.
#define OPAQUE(value) ({ volatile __typeof__(value) hidden = (value); hidden; })

kernel void classes(void) {
    float4 x = OPAQUE((float4)(NAN, -INFINITY, 0x1p-130f, 1));
    CHECK(all(isnan(x) == (int4)(-1, 0, 0, 0)) && all(isinf(x) == (int4)(0, -1, 0, 0)));
    CHECK(all(isfinite(x) == (int4)(0, 0, -1, -1)) && all(isnormal(x) == (int4)(0, 0, 0, -1)));
    CHECK(all(isnormal(convert_double4(x)) == (long4)(0, 0, -1, -1)));
    CHECK(isnan(x.x) == 1 && signbit(OPAQUE(-0.0)) == 1 && isnan(nan(OPAQUE(0u))));
}

kernel void comparisons(void) {
    float4 x = OPAQUE((float4)(NAN, 0, 1, 2)), one = 1;
    CHECK(all(isequal(x, one) == (int4)(0, 0, -1, 0)));
    CHECK(all(isnotequal(x, one) == (int4)(-1, -1, 0, -1)));
    CHECK(all(isless(x, one) == (int4)(0, -1, 0, 0)));
    CHECK(all(islessequal(x, one) == (int4)(0, -1, -1, 0)));
    CHECK(all(isgreater(x, one) == (int4)(0, 0, 0, -1)));
    CHECK(all(isgreaterequal(x, one) == (int4)(0, 0, -1, -1)));
    CHECK(all(islessgreater(x, one) == (int4)(0, -1, 0, -1)));
    CHECK(all(isordered(one, x) == ~isunordered(x, one)) && isunordered(x.x, x.y));
}

kernel void choices(void) {
    int2 mask = OPAQUE((int2)(1, INT_MIN));
    CHECK(any(mask) && !all(mask) && !any(mask.x) && all(mask.y));
    // A vector's lanes are chosen by their highest bit, and a scalar by any.
    CHECK(all(select((float2)(1), (float2)(2), mask) == (float2)(1, 2)));
    CHECK(select(1.0f, 2.0f, mask.x) == 2);
    CHECK(bitselect(0xf0f0, 0x1234, OPAQUE(0xff)) == 0xf034);
    CHECK(bitselect(2.0f, -1.0f, OPAQUE(-0.0f)) == -2);
}

kernel void shuffles(void) {
    int4 a = OPAQUE((int4)(10, 11, 12, 13)), b = a + 10;
    CHECK(all(shuffle(a, (uint2)(3, 5)) == (int2)(13, 11)));
    CHECK(all(shuffle(a, OPAQUE((uint2)(3, 5))) == (int2)(13, 11)));
    CHECK(all(shuffle2(a, b, OPAQUE((uint4)(7, 0, 12, 2))) == (int4)(23, 10, 20, 12)));
}
