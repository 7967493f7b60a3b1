// Which work-items take part in an operation, where their paths differ.
//! options -cl-std=CL3.0
//! buffer wrong int[1]
//! run paths(wrong) global 40 local 40
//! run paths(wrong) global 5,9 local 3,7
//! expect wrong = 0
//! buffer in int[70] = random(5)
//! buffer counts int[5]
//! run histogram(in, counts) global 70 local 64
//! run uncount(in, counts) global 70
//! expect counts = 0
#include "expect.h"

#define HERE sub_group_ballot(1).x

__attribute__((noinline)) uint together(void) {
    return HERE;
}

// The work-items of the sub-group whose id leaves a remainder from `low` to `high`.
uint those(uint divisor, uint low, uint high) {
    uint bits = 0;
    for (uint i = 0; i < SIZE; i++)
        bits |= (uint)(i % divisor >= low && i % divisor <= high) << i;
    return bits;
}

kernel void paths(global int *wrong) {
    int line = 0;
    // The same call on both sides must not be merged, nor one in a loop hoisted.
    uint side = LANE % 2 ? HERE : HERE;
    EXPECT(side == those(2, LANE % 2, LANE % 2));
    for (uint pass = 0; pass <= LANE % 4; pass++)
        EXPECT(HERE == those(4, pass, 3));
    EXPECT(HERE == those(1, 0, 0));

    // A result that was the same for all in a loop differs once they have left it.
    uint last = 0;
    for (uint pass = 0; pass <= LANE % 3; pass++)
        last = sub_group_non_uniform_reduce_add(1u);
    EXPECT(last == popcount(those(3, LANE % 3, 2)));

    for (uint pass = 0; pass < 3; pass++) {
        if (LANE % 3 < pass)
            continue;
        EXPECT(together() == those(3, pass, 2));
    }
    switch (LANE % 3) {
    case 0:
        EXPECT(together() == those(3, 0, 0));
        break;
    default:
        EXPECT(sub_group_broadcast_first(LANE) == 1);
    }
    REPORT();
    if (LANE % 5 < 2)
        return;
    EXPECT(HERE == those(5, 2, 4));
    REPORT();
}

// One atomic operation for each value that a sub-group holds.
kernel void histogram(global int *in, global int *counts) {
    int own = in[get_global_id(0)];
    for (bool counted = false; !counted;) {
        counted = own == sub_group_broadcast_first(own);
        uint4 alike = sub_group_ballot(counted);
        if (sub_group_elect())
            atomic_add(&counts[own], sub_group_ballot_bit_count(alike));
    }
}

kernel void uncount(global int *in, global int *counts) {
    atomic_dec(&counts[in[get_global_id(0)]]);
}
