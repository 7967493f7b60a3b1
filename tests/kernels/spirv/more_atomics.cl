// The widths, memories, orders and scopes that `atomics.cl` leaves out.
//! options -cl-std=CL2.0
//! buffer n long[7] = 0 0 -1 0 -1 0 0
//! buffer d double[2]
//! run in_global(n, d) global 8 local 8
//! expect n = -17179869184 12884901888 0 30064771072 -30064771073 30064771072 0
//! expect d = -7 7
//! run in_local() global 8 local 8
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void in_global(global atomic_long *n, global atomic_double *d) {
    long id = get_global_id(0), high = id << 32;
    atomic_fetch_min_explicit(n, high - (4L << 32), memory_order_acquire);
    atomic_fetch_max_explicit(n + 1, high - (4L << 32), memory_order_release);
    atomic_fetch_min_explicit((global atomic_ulong *)n + 2, high, memory_order_acq_rel);
    atomic_fetch_max((global atomic_ulong *)n + 3, high);
    atomic_fetch_and_explicit(n + 4, ~high, memory_order_seq_cst, memory_scope_all_svm_devices);
    atomic_fetch_or(n + 5, high);
    atomic_fetch_xor(n + 6, high);
    atomic_fetch_min(d, (double)-id);
    atomic_fetch_max(d + 1, (double)id);
}

kernel void in_local(void) {
    local atomic_float f[3];
    local atomic_double d[3];
    local int n[5];
    int id = get_local_id(0);
    if (id < 3) {
        atomic_init(f + id, 1);
        atomic_init(d + id, 1);
    }
    if (id < 5)
        n[id] = 9;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(f, 0.5f), atomic_fetch_min(f + 1, (float)id), atomic_fetch_max(f + 2, (float)id);
    atomic_fetch_add(d, 0.5), atomic_fetch_min(d + 1, (double)id), atomic_fetch_max(d + 2, (double)id);
    atomic_min(n, -id), atomic_max(n + 1, 2 * id), atomic_and(n + 2, ~id), atomic_or(n + 3, id);
    atomic_xor(n + 4, 1 << id);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(atomic_load(f) == 5 && atomic_load(f + 1) == 0 && atomic_load(f + 2) == 7);
    CHECK(atomic_load(d) == 5 && atomic_load(d + 1) == 0 && atomic_load(d + 2) == 7);
    CHECK(n[0] == -7 && n[1] == 14);
    CHECK(n[2] == 8 && n[3] == 15);
    CHECK(n[4] == 246);
}
