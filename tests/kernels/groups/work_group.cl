//! options -cl-std=CL2.0
//! buffer wrong int[1]
//! run sums(wrong, int 3) global 1 local 1
//! run sums(wrong, int 2) global 100 local 70
//! run sums(wrong, int 2) global 7,5,4 local 5,3,3
//! run sums(wrong, int 1) global 4096 local 4096
//! run types(wrong) global 50 local 37
//! run broadcasts(wrong) global 9,7,3 local 5,4,2
//! run alone(wrong) global 256 local 1
//! expect wrong = 0
#include "expect.h"

#define ID ((int)get_local_linear_id())
#define ITEMS ((int)(get_local_size(0) * get_local_size(1) * get_local_size(2)))

__attribute__((noinline)) int sum_before(int x) {
    return work_group_scan_exclusive_add(x);
}

// Calls follow one another closely, with results of both sizes.
kernel void sums(global int *wrong, int rounds) {
    int line = 0;
    for (int k = 1; k <= rounds; k++) {
        EXPECT(sum_before(k * ID) == k * ID * (ID - 1) / 2);
        EXPECT(work_group_reduce_add((long)k << 32) == (long)k * ITEMS << 32);
        EXPECT(work_group_scan_inclusive_add((float)k) == k * (ID + 1));
        EXPECT(!work_group_any(ID == k ? -4 : 0) == (ITEMS <= k));
        EXPECT(!work_group_all(ID != ITEMS - k ? 256 : 0) == (ITEMS >= k));
    }
    REPORT();
}

#define EXTREMES(type, least, greatest)                                                            \
    EXPECT(work_group_reduce_max((type)abs_diff(ID, 5)) == ITEMS - 6);                             \
    EXPECT(work_group_scan_inclusive_max((type)(ID % 20)) == min(ID, 19));                         \
    EXPECT(work_group_scan_exclusive_max((type)ID) == (ID ? ID - 1 : (type)least));                \
    EXPECT(work_group_scan_exclusive_min((type)(99 - ID)) == (ID ? 100 - ID : (type)greatest));

kernel void types(global int *wrong) {
    int line = 0;
    EXTREMES(int, INT_MIN, INT_MAX)
    EXTREMES(ulong, 0, ULONG_MAX)
    EXTREMES(half, -INFINITY, INFINITY)
    EXTREMES(double, -INFINITY, INFINITY)
    EXPECT(work_group_reduce_min(-ID) == 1 - ITEMS);
    EXPECT(work_group_reduce_min((uint)-ID) == 0);
    EXPECT(work_group_reduce_min(ID == 3 ? 2.0f : NAN) == 2);
    REPORT();
}

// Groups of one work-item may share a vector, and must still not see each other.
kernel void alone(global int *wrong) {
    int line = 0;
    EXPECT(work_group_broadcast(get_global_id(0), 0) == get_global_id(0));
    REPORT();
}

kernel void broadcasts(global int *wrong) {
    int line = 0, row = get_local_size(0), slice = row * get_local_size(1);
    size_t top = get_local_size(2) - 1;
    EXPECT(work_group_broadcast((half)ID, 3) == 3);
    EXPECT(work_group_broadcast(-ID, 1, 2) == -1 - 2 * row);
    EXPECT(work_group_broadcast(ID + 0.1, 2, 1, top) == 2 + row + top * slice + 0.1);
    REPORT();
}
