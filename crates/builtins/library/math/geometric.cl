// Lengths and directions. Vectors whose squared length overflows or loses digits are scaled first.

#define is_safe_square(square) (((square) >= LEAST_NORMAL * WHOLE) & ((square) < INFINITY))

static real2 unit_of_vector(real4 v)
{
    return unit_near(fmax(fmax(fabs(v.x), fabs(v.y)), fmax(fabs(v.z), fabs(v.w))));
}

RARE static real careful_length(real4 v)
{
    real2 unit = unit_of_vector(v);
    v *= unit.y;
    return sqrt(dot(v, v)) * unit.x;
}

RARE static real4 careful_normalize(real4 v)
{
    v = pick(any(isinf(v)), select(0 * v, copysign((real4)1, v), isinf(v)), v);
    v *= unit_of_vector(v).y;
    real square = dot(v, v);
    return v * pick(square == 0, (real)1, rsqrt(square));
}

real EXPORT(length)(real x) { return fabs(x); }
real EXPORT(normalize)(real x) { return pick(fabs(x) > 0, copysign((real)1, x), x); }
real EXPORT(fast_normalize)(real x) { return EXPORT(normalize)(x); }

#define GEOMETRIC(lanes, components, padded)                                                       \
    real EXPORT_VECTOR(length, lanes)(real##lanes v)                                               \
    {                                                                                              \
        real square = dot(v, v), result = sqrt(square);                                            \
        if (!is_safe_square(square))                                                               \
            result = careful_length(padded);                                                       \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    real##lanes EXPORT_VECTOR(normalize, lanes)(real##lanes v)                                     \
    {                                                                                              \
        real square = dot(v, v);                                                                   \
        real##lanes result = v * rsqrt(square);                                                    \
        if (!is_safe_square(square))                                                               \
            result = careful_normalize(padded).components;                                         \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    real##lanes EXPORT_VECTOR(fast_normalize, lanes)(real##lanes v)                                \
    {                                                                                              \
        real square = dot(v, v);                                                                   \
        return v * pick(square == 0, (real)1, rsqrt(square));                                      \
    }

GEOMETRIC(2, xy, (real4)(v, (real2)0))
GEOMETRIC(3, xyz, (real4)(v, (real)0))
GEOMETRIC(4, xyzw, v)
