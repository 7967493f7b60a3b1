// Hides a value from the optimiser, so that the back end computes with it.
#define OPAQUE(value) ({ volatile __typeof__(value) hidden = (value); hidden; })

#define NEAR(a, b) (fabs((a) - (b)) <= 4 * FLT_EPSILON * fabs(b))

kernel void products(void) {
    float4 a = OPAQUE((float4)(1, 2, 3, 4)), b = (float4)(5, 6, 7, 8);
    CHECK(dot(a, b) == 70 && dot(a.xyz, b.xyz) == 38 && dot(a.y, b.y) == 12);
    CHECK(all(cross(a, b) == (float4)(-4, 8, -4, 0)));
    CHECK(all(cross(a.xyz / 7, a.xyz / 7) == 0));
}

kernel void lengths(void) {
    float3 v = OPAQUE((float3)(2, -3, 6));
    CHECK(length(v) == 7 && distance(v, -v) == 14 && length(v.y) == 3 && length(0 * v) == 0);
    CHECK(fast_length(v) == 7 && fast_distance(v, -v) == 14);
    CHECK(length(v * 0x1p120f) == 0x7p120f && length(v * 0x1p-149f) == 0x7p-149f);
    CHECK(length(convert_double3(v) * 0x1p1000) == 0x7p1000);
    CHECK(length((float2)(v.x, INFINITY)) == INFINITY && isnan(length((float2)(v.x, NAN))));
}

kernel void directions(void) {
    float2 v = OPAQUE((float2)(3, -4));
    CHECK(NEAR(normalize(v).y, -0.8f) && NEAR(fast_normalize(v).x, 0.6f) && normalize(v.y) == -1);
    CHECK(NEAR(normalize(v * 0x1p125f).y, -0.8f) && NEAR(normalize(v * 0x1p-149f).y, -0.8f));
    CHECK(all(normalize(0 * v) == 0) && all(fast_normalize(0 * v) == 0));
    CHECK(all(normalize((float3)(v, -INFINITY)) == (float3)(0, 0, -1)));
    CHECK(all(isnan(normalize((float4)(v, INFINITY, NAN)))));
}
