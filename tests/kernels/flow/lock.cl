// Work-items take a lock in turn, which never ends if they run in step.
//! buffer lock int[1]
//! buffer total int[1]
//! run add_under_lock(lock, total) global 40 local 20
//! expect total = 780
//! expect lock = 0
kernel void add_under_lock(volatile global int *lock, volatile global int *total) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    *total += get_global_id(0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}
