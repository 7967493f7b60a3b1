// The sRGB curve, between a channel's number from 0 to 255 and a linear intensity from 0 to 1.
// Its powers are nearly polynomials of a root, which spares a table and its gathers.

#define REAL_BITS 32
#include "../math/coefficients.h"

static float3 from_srgb(float3 number)
{
    float3 base = mad(number - 255, (float)(1 / (255 * 1.055)), 1.0f), x = sqrt(base) - 1;
    float3 curve = base * base * mad(x, FROM_SRGB_POLYNOMIAL(x), 1.0f);
    return select(curve, number * (float)(1 / (255 * 12.92)), number <= 0.04045f * 255);
}

// The result is divided by 255, as a normalised channel's is. It has yet to be saturated.
static float3 to_srgb(float3 intensity)
{
    float3 x = sqrt(sqrt(__ir_fmin(intensity, 1.0f))) - 1;
    float3 curve = mad(x * 1.055f, TO_SRGB_POLYNOMIAL(x), 1.0f);
    return select(intensity * 12.92f, curve, intensity >= 0.0031308f);
}
