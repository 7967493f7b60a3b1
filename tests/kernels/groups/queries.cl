//! options -cl-std=CL3.0
//! buffer wrong int[1]
//! run queries(wrong, int 16) global 1 local 1
//! run queries(wrong, int 16) global 100 local 40 offset 7
//! run queries(wrong, int 16) global 64 local 32
//! run queries(wrong, int 16) global 12,9 local 5,7
//! run queries(wrong, int 16) global 7,5,4 local 3,4,3
//! run queries(wrong, int 16) global 40,3 local 24,2
//! run queries(wrong, int 16) global 48,2
//! run neighbours(wrong) global 12,9 local 5,7
//! run neighbours(wrong) global 70 local 48
//! expect wrong = 0
#include "expect.h"

kernel void queries(global int *wrong, uint width) {
    int line = 0;
    uint id = get_local_linear_id();
    uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint asked =
        get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
    EXPECT(WIDTH == width);
    EXPECT(LANE == id % width);
    EXPECT(get_sub_group_id() == id / width);
    EXPECT(SIZE == (id / width < items / width ? width : items % width));
    EXPECT(get_num_sub_groups() == (items + width - 1) / width);
    EXPECT(get_enqueued_num_sub_groups() == (asked + width - 1) / width);
    EXPECT(sub_group_reduce_add(1) == SIZE);
    EXPECT(sub_group_broadcast(id, 0) == id - LANE);
    REPORT();
}

// The barrier keeps loads and stores on their sides, in a loop whose length is the sub-group's own.
kernel void neighbours(global int *wrong) {
    local int shared[48];
    local int *own = shared + get_sub_group_id() * WIDTH;
    int line = 0;
    own[LANE] = LANE;
    for (int round = 1; round <= get_sub_group_id() + 2; round++) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        int next = own[(LANE + 1) % SIZE];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_device);
        own[LANE] = next;
        EXPECT(next == (LANE + round) % SIZE);
    }
    REPORT();
}
