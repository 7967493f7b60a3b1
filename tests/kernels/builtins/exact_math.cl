// Hides a value from the optimiser, so that the back end computes with it.
#define OPAQUE(value) ({ volatile __typeof__(value) hidden = (value); hidden; })

#define SAME(a, b) ((a) == (b) && signbit(a) == signbit((__typeof__(a))(b)))

#define EXACT(real, least)                                                                         \
    kernel void bounds_of_##real(void) {                                                           \
        real one = OPAQUE((real)1), none = OPAQUE((real)NAN);                                      \
        CHECK(fmin(one, none) == 1 && fmin(none, one) == 1 && fmax((real)2, none) == 2);           \
        CHECK(clamp(none, one, (real)2) == 1 && min(one, (real)2) == 1 && max(one, -one) == 1);    \
        CHECK(maxmag(one, -2 * one) == -2 && minmag(one, -one) == -1 && fdim(one, 2 * one) == 0);  \
        CHECK(step(one, one) == 1 && smoothstep(-one, one, (real)0) == 0.5f);                      \
        CHECK(mix(one, (real)5, (real)0.25f) == 2 && sign(none) == 0 && sign(-3 * one) == -1);     \
        CHECK(SAME(round(-0.4f * one), -0.0f) && round(2.5f * one) == 3 && rint(2.5f * one) == 2); \
        CHECK(round(nextafter(one / 2, (real)0)) == 0 && nextafter(0 * one, -one) == -least);      \
    }                                                                                              \
                                                                                                   \
    kernel void parts_of_##real(void) {                                                            \
        real one = OPAQUE((real)1), whole;                                                         \
        real##2 wholes;                                                                            \
        int n;                                                                                     \
        int2 ns;                                                                                   \
        CHECK(fract(-1.25f * one, &whole) == 0.75f && whole == -2);                                \
        CHECK(fract(-least * one, &whole) < 1 && SAME(fract(-INFINITY * one, &whole), -0.0f));     \
        CHECK(all(modf((real##2)(-1.25f, INFINITY) * one, &wholes) == (real##2)(-0.25f, 0)));      \
        CHECK(all(wholes == (real##2)(-1, INFINITY)));                                             \
        CHECK(all(frexp((real##2)(12, 0) * one, &ns) == (real##2)(0.75f, 0)) && ns.x == 4);        \
        CHECK(ldexp(frexp(least * one, &n), n) == least && ilogb(least * one) == n - 1);           \
        CHECK(ldexp(3 * least * one, -1) == 2 * least && ldexp(one, INT_MAX) == INFINITY);         \
        CHECK(ilogb(0 * one) == FP_ILOGB0 && ilogb(NAN * one) == FP_ILOGBNAN);                     \
        CHECK(remquo(7 * one, -2 * one, &n) == -1 && n == -4);                                     \
        CHECK(remquo(0x1p100f * one, 3 * one, &n) == 1 && n == 0x55);                              \
        CHECK(isnan(remquo(one, 0 * one, &n)) && n == 0);                                          \
        CHECK(sincos(0 * one, &whole) == 0 && whole == 1);                                         \
        CHECK(lgamma_r(-0.5f * one, &n) > 0 && n == -1 && lgamma_r(-one, &n) > 0 && n == 0);       \
    }                                                                                              \
                                                                                                   \
    kernel void powers_of_##real(void) {                                                           \
        real ten = OPAQUE((real)10), power = 1, factorial = 1;                                     \
        for (int n = 1; n <= 10; n++) {                                                            \
            power *= 10;                                                                           \
            factorial *= n;                                                                        \
            CHECK(pow(ten, (real)n) == power && fabs(pown(-ten, n)) == power);                     \
            CHECK(log10(power) == n && exp10((real)n) == power && rootn(power, n) == 10);          \
            CHECK(log2(exp2((real)-n)) == -n && tgamma((real)n + 1) == factorial);                 \
        }                                                                                          \
        CHECK(pow(-ten, 2) == 100 && pow(-ten, 5) == -100000 && pown(ten, 6) == 1000000);          \
        CHECK(cbrt(-100 * ten) == -10 && hypot(3 * ten, 4 * ten) == 50);                           \
    }

EXACT(float, 0x1p-149f)
EXACT(double, 0x1p-1074)
