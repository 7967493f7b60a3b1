//! buffer in int[80] = 0..80
//! buffer out int[20]
//! run reverse_evens(in, out) global 6 local 3
//! expect out = 8 0 6 0 4 0 2 0 0 0 18 0 16 0 14 0 12 0 10 0
//! buffer triples int[20]
//! run copy_triples(in, triples) global 2 local 2
//! expect triples = 0 1 2 _ 4 5 6 _ 8 9 10 _ 12 13 14 _ 16 17 18 _

kernel void reverse_evens(global const int *in, global int *out) {
    local int evens[5], reversed[5];
    size_t start = 10 * get_group_id(0);
    prefetch(in + start, 10);
    event_t event = async_work_group_strided_copy(evens, in + start, 5, 2, 0);
    wait_group_events(1, &event);
    for (int i = get_local_id(0); i < 5; i += 3)
        reversed[i] = evens[4 - i];
    barrier(CLK_LOCAL_MEM_FENCE);
    event = async_work_group_strided_copy(out + start, reversed, 5, 2, 0);
    wait_group_events(1, &event);
}

kernel void copy_triples(global const int3 *in, global int3 *out) {
    local int3 held[5];
    event_t event = async_work_group_copy(held, in, 5, 0);
    wait_group_events(1, &event);
    event = async_work_group_copy(out, held, 5, 0);
    wait_group_events(1, &event);
}
