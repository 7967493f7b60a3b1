//! options -cl-std=CL2.0
//! buffer n int[10] = 0 0 0 0 -1 -1 -1 0 0 0
//! buffer wide long[1]
//! buffer f float[3]
//! buffer d double[1]
//! run integers(n, wide) global 40 local 8
//! expect n = 40 -40 -20 19 0 -1 -64 63 40 40
//! expect wide = 171798691840
//! run floats(f, d) global 40 local 8
//! expect f = 20 -39 39
//! expect d = -10
//! run alone()
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void integers(global atomic_int *n, global atomic_long *wide) {
    int id = get_global_id(0);
    atomic_inc((global int *)n);
    atomic_dec((global int *)n + 1);
    atomic_fetch_min(n + 2, id - 20);
    atomic_fetch_max_explicit(n + 3, id - 20, memory_order_relaxed);
    atomic_fetch_min((global atomic_uint *)n + 4, id);
    atomic_fetch_max((global atomic_uint *)n + 5, id);
    atomic_fetch_and(n + 6, ~id);
    atomic_fetch_or(n + 7, id);
    atomic_fetch_xor(n + 8, id ^ id + 1);
    int seen = atomic_load(n + 9);
    while (!atomic_compare_exchange_weak(n + 9, &seen, seen + 1)) {}
    atomic_fetch_add(wide, 1L << 32);
}

kernel void floats(global atomic_float *f, global atomic_double *d) {
    float id = get_global_id(0);
    atomic_fetch_add(f, 0.5f);
    atomic_fetch_min(f + 1, -id);
    atomic_fetch_max(f + 2, id);
    atomic_fetch_add(d, -0.25);
}

kernel void alone(void) {
    local atomic_flag flag;
    local atomic_int cell;
    atomic_flag_clear(&flag);
    CHECK(!atomic_flag_test_and_set(&flag));
    CHECK(atomic_flag_test_and_set(&flag));
    atomic_store(&cell, 3);
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, memory_scope_work_group);
    CHECK(atomic_exchange(&cell, 4) == 3);
    CHECK(atomic_cmpxchg((local int *)&cell, 5, 6) == 4);
}
