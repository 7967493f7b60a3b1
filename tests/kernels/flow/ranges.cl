// Offsets, odd local sizes, and groups that the edge of the range cuts short.
//! options -cl-std=CL3.0
//! buffer visits int[105]
//! run visit(visits) global 7,5,3 local 3,2,2 offset 10,0x7ffffffe,0x100000000
//! run visit(visits) global 105 local 17 offset 0xfffffff0
//! run visit(visits) global 1,105 local 1,64
//! run visit(visits) global 3,35
//! run visit(visits) global 105 local 1
//! expect visits = 5
//! buffer out int[11]
//! run reverse(out) global 11 local 4
//! expect out = 3 2 1 0 7 6 5 4 10 9 8
kernel void visit(global int *visits) {
    for (uint d = 0; d < 4; d++) {
        size_t whole = get_enqueued_local_size(d), before = get_group_id(d) * whole;
        CHECK(get_global_id(d) == get_global_offset(d) + before + get_local_id(d));
        CHECK(get_local_size(d) == min(whole, get_global_size(d) - before));
        CHECK(get_num_groups(d) == (get_global_size(d) + whole - 1) / whole);
        CHECK(get_local_id(d) < get_local_size(d));
    }
    visits[get_global_linear_id()]++;
}

kernel void reverse(global int *out) {
    local int tile[4];
    tile[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}
