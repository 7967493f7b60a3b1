// Work-groups of one work-item run in lanes, and each must still have local memory of its own.
//! buffer out int[600]
//! run alone(out) global 100,3,2 local 1,1,1 offset 5,1,0
//! expect out = 0..600
int second_of(local int *table) {
    barrier(CLK_LOCAL_MEM_FENCE);
    return table[1];
}

kernel void alone(global int *out) {
    local int table[8];
    local int count;
    CHECK(get_local_size(0) == 1 && get_local_id(0) == 0 && get_local_id(1) == 0);
    CHECK(get_num_groups(0) == 100 && get_group_id(0) == get_global_id(0) - 5);
    int own = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * 100 + get_group_id(0);
    count = 0;
    for (int i = get_local_id(0); i < 8; i += get_local_size(0)) table[i] = own + i;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(atomic_inc(&count) == 0 && table[own % 8] == own + own % 8);
    out[own] = second_of(table) - count;
}

// A function's write through a generic pointer reaches the local variable.
//! options -cl-std=CL3.0
void add_to(int *total, int value) { *total += value; }

//! buffer sums int[64] = 0..64
//! run through_generic(sums) global 64 local 1
//! expect sums = 101..165
kernel void through_generic(global int *sums) {
    local int total;
    size_t i = get_global_id(0);
    total = 100;
    add_to(&total, sums[i]);
    atomic_inc(&total);
    sums[i] = total;
}
