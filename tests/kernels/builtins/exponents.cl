// The functions for which AVX-512 takes a float's exponent or scales it, on any bits and where results
// are subnormal or overflow. Every configuration must leave the bits that the interpreter does.
//! buffer bits uint[192] = random(0x100000000)
//! buffer edges double[8] = 0 -0.0 inf -inf nan 5e-324 1e-45 -1.7976931348623157e308
//! buffer floats float[1152]
//! buffer doubles double[1152]
//! run in_float(bits, edges, floats) global 128
//! run in_double(bits, edges, doubles) global 128
#define KERNEL(real, any, limit, reach) \
    kernel void in_##real(global const uint *bits, global const double *edges, global real *out) { \
        int i = get_global_id(0), exponent; \
        real x = i < 8 ? (real)edges[i] : any, mantissa = frexp(x, &exponent); \
        int n = i % 32 == 9 ? (int)bits[i] : -limit - ilogb(x) % 9999 + (int)(bits[i] % 70) - 10; \
        real near = (i & 1 ? reach : -reach) + (real)(i - 64) / 2; \
        real all[] = {ldexp(x, n), logb(x), mantissa, exp(x), exp(near), exp2(near * (real)1.44), \
                      exp10(near * (real)0.43), cosh(near), erfc(fabs(near) / (real)(reach / 20) - 10)}; \
        for (int k = 0; k < 9; k++) out[128 * k + i] = all[k]; \
        if (isfinite(x) && x != 0) { \
            CHECK(ldexp(mantissa, exponent) == x && fabs(mantissa) >= 0.5f && fabs(mantissa) < 1); \
            CHECK(logb(x) == exponent - 1 && ilogb(x) == exponent - 1); \
        } \
    }
KERNEL(float, as_float(bits[i] >> (i % 4 ? 0 : 9)), 150, 95)
KERNEL(double, as_double(upsample(bits[i], bits[i + 64]) >> (i % 4 ? 0 : 12)), 1075, 725)
