// The type `real` that the maths is written in, and its layout.

#include "../library.h"
#include "coefficients.h"

#if REAL_BITS == 32
typedef float real;
typedef float2 real2;
typedef float3 real3;
typedef float4 real4;
typedef uint word;
typedef int signed_word;
#define as_real as_float
#define as_word as_uint
#define EXPORT(name) __##name##_float
#define EXPORT_VECTOR(name, lanes) __##name##_float##lanes
#define BY_TYPE(in_float, in_double) (in_float)
#else
typedef double real;
typedef double2 real2;
typedef double3 real3;
typedef double4 real4;
typedef ulong word;
typedef long signed_word;
#define as_real as_double
#define as_word as_ulong
#define EXPORT(name) __##name##_double
#define EXPORT_VECTOR(name, lanes) __##name##_double##lanes
#define BY_TYPE(in_float, in_double) (in_double)
#endif

#define FRACTION_BITS BY_TYPE(23, 52)
#define BIAS BY_TYPE(127, 1023)
#define SIGN_MASK ((word)1 << (REAL_BITS - 1))
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
#define EXPONENT_MASK (SIGN_MASK - 1 - FRACTION_MASK)
#define ONE_BITS ((word)BIAS << FRACTION_BITS)
#define LEAST_NORMAL BY_TYPE(0x1p-126f, 0x1p-1022)

// From here on, every number is an integer.
#define WHOLE BY_TYPE(0x1p23f, 0x1p52)
// Adding this rounds to an integer, and leaves that integer in the lowest bits of the sum.
#define ROUNDER BY_TYPE(0x1.8p23f, 0x1.8p52)

// Two results of one function.
#define pair(a, b) ((real2)((real)(a), (real)(b)))

// Bounds that let a NaN through.
#define at_most(x, bound) __ir_fmin(bound, x)
#define at_least(x, bound) __ir_fmax(bound, x)
#define within(x, low, high) at_most(at_least(x, low), high)

// `anywhere`, or `direct` on a CPU with instructions for __ir_scale and __ir_exponent.
// The two must have the same bits wherever the result is used.
#define or_directly(anywhere, direct) __ir_direct(anywhere, direct)

#define power_of_two(n) as_real((word)((n) + BIAS) << FRACTION_BITS)
#define sign_is_set(x) ((signed_word)as_word(x) < 0)
// `x`, negated if the highest of these bits is set.
#define flip_sign(x, bits) as_real(as_word(x) ^ ((bits) & SIGN_MASK))
