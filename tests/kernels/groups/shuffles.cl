//! options -cl-std=CL3.0
//! buffer wrong int[1]
//! run shuffles(wrong, int 3) global 9,5 local 9,5
//! run vectors(wrong, int 2) global 19 local 19
//! expect wrong = 0
#include "expect.h"

// Every byte of the wider types tells the lanes apart.
#define OF(type, lane) ((type)((type)0.5 != 0 ? (lane) * 3 + 1 : ((lane) + 1) * 0x0103050709020405))
#define TAKES(type, source, call) EXPECT((got = (call)) == OF(type, source) | (source) >= SIZE)

#define SHUFFLES(type)                                                                             \
    {                                                                                              \
        type x = OF(type, LANE), got;                                                              \
        TAKES(type, n, sub_group_broadcast(x, n));                                                 \
        TAKES(type, LANE * 5 % SIZE, sub_group_shuffle(x, LANE * 5 % SIZE));                       \
        TAKES(type, LANE ^ n, sub_group_shuffle_xor(x, n));                                        \
        TAKES(type, LANE - 2, sub_group_shuffle_up(x, 2));                                         \
        TAKES(type, LANE + LANE % 3, sub_group_shuffle_down(x, LANE % 3));                         \
        TAKES(type, (LANE + WIDTH - n) % WIDTH, sub_group_rotate(x, -(int)n));                     \
        TAKES(type, LANE / 4 * 4 + (LANE + n) % 4, sub_group_clustered_rotate(x, n, 4));           \
        EXPECT(sub_group_non_uniform_all_equal(x) == (SIZE == 1));                                 \
        if (LANE >= 2) {                                                                           \
            TAKES(type, 2, sub_group_broadcast_first(x));                                          \
            TAKES(type, n, sub_group_non_uniform_broadcast(x, n));                                 \
            EXPECT(sub_group_non_uniform_all_equal(OF(type, LANE > 0)));                           \
        }                                                                                          \
    }

kernel void shuffles(global int *wrong, uint n) {
    int line = 0;
    SHUFFLES(char)
    SHUFFLES(ushort)
    SHUFFLES(int)
    SHUFFLES(ulong)
    SHUFFLES(half)
    SHUFFLES(float)
    SHUFFLES(double)
    EXPECT(sub_group_non_uniform_all_equal(LANE % 2 ? 0.0f : -0.0f));
    EXPECT(!sub_group_non_uniform_all_equal(NAN));
    REPORT();
}

kernel void vectors(global int *wrong, uint n) {
    int line = 0;
    EXPECT(all(sub_group_broadcast((float3)(LANE, 1, 2 * LANE), n) == (float3)(n, 1, 2 * n)));
    EXPECT(all(sub_group_broadcast((uchar16)(LANE), n) == (uchar16)(n)));
    if (LANE != 1)
        EXPECT(all(sub_group_non_uniform_broadcast((long2)(-1, LANE), n) == (long2)(-1, n)));
    REPORT();
}
