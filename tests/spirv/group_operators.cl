// The operators of `SPV_KHR_uniform_group_instructions`, in groups that end in a short sub-group.
// `wrong` gets the line of a check that failed.
#define EXPECT(...) (line = (__VA_ARGS__) ? line : __LINE__)

#define DECLARE(type, name) __attribute__((overloadable, convergent)) type work_group_##name(type);
DECLARE(int, reduce_mul)
DECLARE(float, scan_exclusive_mul)
DECLARE(ulong, scan_inclusive_or)
DECLARE(ulong, scan_exclusive_and)
DECLARE(ulong, reduce_xor)
DECLARE(int, reduce_logical_and)
DECLARE(int, scan_exclusive_logical_and)
DECLARE(int, scan_inclusive_logical_or)
DECLARE(int, scan_inclusive_logical_xor)

kernel void k(global int *wrong) {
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
    atomic_max(wrong, line);
}
