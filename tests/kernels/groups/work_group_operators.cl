// The operators of `cl_khr_work_group_uniform_arithmetic`, in groups that end in a short sub-group.
//! options -cl-std=CL3.0
//! buffer wrong int[1]
//! run operators(wrong) global 80 local 40
//! expect wrong = 0
#include "expect.h"

kernel void operators(global int *wrong) {
    int line = 0;
    uint own = get_local_id(0);
    ulong bit = 1ul << own;
    EXPECT(work_group_reduce_mul(own % 8 ? 1 : -3) == -243);
    EXPECT(work_group_scan_exclusive_mul(2.0f) == bit);
    EXPECT(work_group_scan_inclusive_or(bit) == 2 * bit - 1);
    EXPECT(work_group_scan_exclusive_and(~bit) == -bit);
    EXPECT(work_group_reduce_xor(bit | 1) == (1ul << 40) - 2);
    EXPECT(work_group_reduce_logical_and(2 << own % 3) == 1);
    EXPECT(work_group_scan_exclusive_logical_and(own != 20) == (own <= 20));
    EXPECT(work_group_scan_inclusive_logical_or(own == 33 ? 4 : 0) == (own >= 33));
    EXPECT(work_group_scan_inclusive_logical_xor(6) == (own + 1) % 2);
    REPORT();
}
