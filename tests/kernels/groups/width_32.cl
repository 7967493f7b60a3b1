// Some of the other tests again, with sub-groups of 32.
//! options -cl-std=CL3.0
//! sub-groups 32
//! buffer wrong int[1]
//! run queries(wrong, int 32) global 12,9 local 5,7
//! run ballots(wrong, uint 0xb6d6db6e, uint 0x8a51c6b4) global 43 local 43
//! run shuffles(wrong, int 3) global 9,5 local 9,5
//! run floats(wrong, uint 0x7ffefffd) global 35 local 35
//! run sums(wrong, int 1) global 4096 local 4096
//! expect wrong = 0
#include "queries.cl"
#include "ballots.cl"
#include "shuffles.cl"
#include "work_group.cl"
#include "arithmetic.cl"
