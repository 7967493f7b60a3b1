// What an atomic operation on local memory gives differs between work-items, also after a barrier.
//! buffer hits int[128]
//! run tickets(hits) global 128 local 64
//! expect hits = 1
kernel void tickets(global int *hits) {
    local int next;
    if (get_local_id(0) == 0) next = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int ticket = atomic_inc(&next);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(hits + get_group_id(0) * 64 + ticket);
}
