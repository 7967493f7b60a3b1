//! options -cl-std=CL3.0
//! buffer seen int[24]
//! run ids(seen) global 4,3,2 local 2,3,1 offset 10,20,30
//! expect seen = 1

kernel void ids(global int *seen) {
    CHECK(get_work_dim() == 3);
    for (volatile uint d = 0; d < 3; d++) {
        CHECK(get_global_offset(d) == 10 * (d + 1) && get_global_size(d) == 4 - d);
        CHECK(get_num_groups(d) * get_enqueued_local_size(d) == get_global_size(d));
        size_t start = get_global_offset(d) + get_group_id(d) * get_local_size(d);
        CHECK(get_global_id(d) == start + get_local_id(d));
    }
    volatile uint beyond = 7;
    CHECK(get_global_id(beyond) == 0 && get_local_size(beyond) == 1 && get_num_groups(3) == 1);
    CHECK(get_local_linear_id() == get_local_id(1) * 2 + get_local_id(0));
    seen[get_global_linear_id()]++;
}
