//! options -cl-std=CL3.0
//! buffer wrong int[1]
//! run ballots(wrong, uint 0xffffffff, uint 0x8a51c6b4) global 43 local 43
//! run ballots(wrong, uint 0xb6d6db6e, uint 0xffffffff) global 6,6 local 6,6
//! run ballots(wrong, uint 0x0f0f0f0c, uint 0xf0f0f0f3) global 32 local 32
//! expect wrong = 0
#include "expect.h"

#define IS(ballot, word) all((ballot) == (uint4)((uint)(word), 0, 0, 0))
#define FIRST(count) ((uint)((1ul << (count)) - 1))

kernel void ballots(global int *wrong, uint active, uint votes) {
    int line = 0, vote = votes >> LANE & 1 ? -8 : 0;
    EXPECT(!sub_group_any(vote) == !(votes & FIRST(SIZE)));
    EXPECT(!sub_group_all(vote) == !!(~votes & FIRST(SIZE)));

    EXPECT(IS(get_sub_group_eq_mask(), 1u << LANE));
    EXPECT(IS(get_sub_group_lt_mask(), FIRST(LANE)));
    EXPECT(IS(get_sub_group_le_mask(), FIRST(LANE + 1)));
    EXPECT(IS(get_sub_group_ge_mask(), FIRST(WIDTH) - FIRST(LANE)));
    EXPECT(IS(get_sub_group_gt_mask(), FIRST(WIDTH) - FIRST(LANE + 1)));

    // Bits past the widest sub-group do not count.
    uint4 given = (uint4)(votes, ~0u, ~0u, ~0u);
    EXPECT(!sub_group_inverse_ballot(given) == !vote);
    EXPECT(!sub_group_ballot_bit_extract(given, 2) == !(votes & 4));
    EXPECT(sub_group_ballot_bit_count(given) == popcount(votes & FIRST(WIDTH)));
    EXPECT(sub_group_ballot_inclusive_scan(given) == popcount(votes & FIRST(LANE + 1)));
    EXPECT(sub_group_ballot_exclusive_scan(given) == popcount(votes & FIRST(LANE)));
    EXPECT(sub_group_ballot_find_lsb(given) == ctz(votes));
    EXPECT(sub_group_ballot_find_msb(given) == 31 - clz(votes & FIRST(WIDTH)));

    active &= FIRST(SIZE);
    if (active >> LANE & 1) {
        EXPECT(IS(sub_group_ballot(vote), votes & active));
        EXPECT(!sub_group_elect() == (LANE != ctz(active)));
        EXPECT(!sub_group_non_uniform_any(vote) == !(votes & active));
        EXPECT(!sub_group_non_uniform_all(vote) == !!(~votes & active));
    } else {
        EXPECT(IS(sub_group_ballot(1), FIRST(SIZE) - active));
    }
    REPORT();
}
