//! options -cl-std=CL3.0
//! buffer wrong int[1]
//! run integers(wrong, uint 0xb6d6db6e) global 7,5 local 7,5
//! run floats(wrong, uint 0x7ffefffd) global 35 local 35
//! run special(wrong, uint 4) global 32 local 32
//! expect wrong = 0
#include "expect.h"

#define add(a, b) ((a) + (b))
#define mul(a, b) ((a) * (b))
#define and(a, b) ((a) & (b))
#define or(a, b) ((a) | (b))
#define xor(a, b) ((a) ^ (b))
#define logical_and(a, b) ((a) && (b))
#define logical_or(a, b) ((a) || (b))
#define logical_xor(a, b) (!(a) != !(b))

// Sums and products of these are exact in `half`, in any order.
#define VALUE(type, lane) ((type)((lane) % 7 == 3 ? -2 : (lane) % 5 == 2 ? 2 : (lane) % 3 ? 1 : -1))

#define SERIALLY(type, op, identity, takes_part)                                                   \
    type x = VALUE(type, LANE), every = identity, before = identity, near = identity;              \
    for (uint i = 0; i < SIZE; i++) {                                                              \
        type other = takes_part ? VALUE(type, i) : (type)identity;                                 \
        every = op(every, other);                                                                  \
        before = i < LANE ? op(before, other) : before;                                            \
        near = i / 4 == LANE / 4 ? op(near, other) : near;                                         \
    }

#define CORE(type, op, identity)                                                                   \
    {                                                                                              \
        SERIALLY(type, op, identity, true)                                                         \
        EXPECT(sub_group_reduce_##op(x) == every);                                                 \
        EXPECT(sub_group_scan_exclusive_##op(x) == before);                                        \
        EXPECT(sub_group_scan_inclusive_##op(x) == (type)op(before, x));                           \
    }

#define ACTIVE(type, op, identity)                                                                 \
    if (active >> LANE & 1) {                                                                      \
        SERIALLY(type, op, identity, active >> i & 1)                                              \
        EXPECT(sub_group_non_uniform_reduce_##op(x) == every);                                     \
        EXPECT(sub_group_non_uniform_scan_exclusive_##op(x) == before);                            \
        EXPECT(sub_group_non_uniform_scan_inclusive_##op(x) == (type)op(before, x));               \
        EXPECT(sub_group_clustered_reduce_##op(x, 4) == near);                                     \
    }

kernel void integers(global int *wrong, uint active) {
    int line = 0;
    CORE(int, add, 0)
    CORE(char, min, CHAR_MAX)
    CORE(ulong, max, 0)
    ACTIVE(long, add, 0)
    ACTIVE(uchar, mul, 1)
    ACTIVE(uint, min, UINT_MAX)
    ACTIVE(short, max, SHRT_MIN)
    ACTIVE(ushort, and, USHRT_MAX)
    ACTIVE(int, or, 0)
    ACTIVE(long, xor, 0)
    ACTIVE(int, logical_and, 1)
    ACTIVE(int, logical_or, 0)
    ACTIVE(int, logical_xor, 0)
    REPORT();
}

kernel void floats(global int *wrong, uint active) {
    int line = 0;
    CORE(float, add, 0)
    CORE(double, min, INFINITY)
    CORE(half, max, -INFINITY)
    ACTIVE(half, add, 0)
    ACTIVE(double, mul, 1)
    ACTIVE(float, min, INFINITY)
    REPORT();
}

kernel void special(global int *wrong, uint cluster) {
    int line = 0;
    float holed = LANE % 3 ? LANE : NAN;
    EXPECT(sub_group_reduce_min(holed) == 1);
    EXPECT(sub_group_reduce_max(-holed) == -1);
    EXPECT(sub_group_clustered_reduce_add(1, cluster) == cluster);
    EXPECT(sub_group_clustered_reduce_add(LANE, 1) == LANE);
    EXPECT(sub_group_non_uniform_scan_exclusive_logical_and(LANE != 1) == (LANE < 2));
    EXPECT(sizeof(sub_group_reduce_add((char)1)) == 1);
    REPORT();
}
