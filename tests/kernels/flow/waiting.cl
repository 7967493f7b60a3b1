// Work-items that wait for others of their group, in any order and however the wait is written.
//! options -cl-std=CL3.0
// unchecked: race

#define RELEASE mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(lock, 0)

// The number that each draws under the lock is still its own after a barrier.
//! buffer lock int[1]
//! buffer next int[1]
//! buffer drawn int[48]
//! run draw(lock, next, drawn) global 48 local 24
//! expect drawn = 1
kernel void draw(global int *lock, global int *next, global int *drawn) {
    while (atomic_xchg(lock, 1)) {}
    int mine = (*next)++;
    RELEASE;
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(drawn + mine);
}

// Each waits for the next, which has not started yet.
//! buffer chain int[12]
//! run backwards(chain) global 12 local 6
//! expect chain = 6 5 4 3 2 1
kernel void backwards(global atomic_int *chain) {
    int place = get_global_id(0), after = 0;
    if (place % 6 != 5)
        while (!(after = atomic_load(chain + place + 1))) {}
    atomic_store(chain + place, after + 1);
}

// The kernel cannot see its groups, but waits in their order.
//! buffer rows int[1024]
//! run by_rows(rows) global 128,8 local 128,1
//! expect rows = 1..1025
kernel void by_rows(global atomic_int *chain) {
    int place = get_global_id(1) * get_global_size(0) + get_global_id(0), before = 0;
    if (place > 0)
        while (!(before = atomic_load(chain + place - 1))) {}
    atomic_store(chain + place, before + 1);
}

__attribute__((noinline)) void attempt(global int *lock, int *taken) {
    *taken = atomic_cmpxchg(lock, 0, 1) == 0;
}

__attribute__((noinline)) void acquire(global int *lock) {
    int taken = 0;
    while (!taken) attempt(lock, &taken);
}

//! buffer total int[1]
//! run through_calls(lock, total) global 40 local 20
//! expect total = 40
kernel void through_calls(global int *lock, global int *total) {
    acquire(lock);
    *total += 1;
    RELEASE;
}

// What ends the loop goes through global memory.
//! buffer seen int[16]
//! buffer flag int[1]
//! run through_memory(seen, flag) global 16 local 16
//! expect seen = 5
kernel void through_memory(global int *seen, global int *flag) {
    int i = get_global_id(0);
    if (i == 9) atomic_xchg(flag, 5);
    while (seen[(uchar)i] == 0) seen[i] = atomic_add(flag, 0);
}

// Lanes of one sub-group take the lock in turn, and then work together again.
//! buffer sum int[1]
//! buffer members int[40]
//! run among_lanes(lock, sum, members) global 40 local 20
//! expect sum = 2400
//! expect members = 48*16 12*4
kernel void among_lanes(global int *lock, global int *sum, global int *members) {
    int all = work_group_reduce_add(1), own = 0;
    for (int round = 0; round < 3; round++) {
        while (atomic_cmpxchg(lock, 0, 1)) {}
        *sum += all;
        RELEASE;
        own += sub_group_reduce_add(1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    members[get_global_id(0)] = own;
}

// One sub-group waits for a later one.
//! buffer got int[32]
//! run later_sub_group(got) global 32 local 32
//! expect got = 7
kernel void later_sub_group(global int *got) {
    local atomic_int message;
    if (get_local_id(0) == 0) atomic_init(&message, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 1) atomic_store(&message, 7);
    while (sub_group_any(atomic_load(&message) == 0)) {}
    got[get_global_id(0)] = atomic_load(&message);
}
