//! options -cl-std=CL3.0
//! buffer floats float[8] = 0 0 nan nan 5 0 0 0
//! buffer doubles double[2]
//! buffer halves ushort[6] = 0 0 0 0 0 0x1234
//! run contended(floats, doubles, halves) global 42 local 21
//! expect floats = 861 -21 -3 38 5 273 287 301
//! expect doubles = 42 1073741824.5
//! expect halves = 0x4d40 0x4d40 0x5120 0x4500 0x4940 0x1234
//! buffer next float[1]
//! buffer taken int[40]
//! run tickets(next, taken) global 40 local 20
//! expect taken = 1*30 0*10
//! run alone(halves)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void contended(global atomic_float *floats, global atomic_double *doubles,
                      global atomic_half *halves) {
    int id = get_global_id(0);
    atomic_fetch_add(floats, id);
    if (id & 1)
        atomic_fetch_sub_explicit(floats + 1, 1.0f, memory_order_relaxed, memory_scope_device);
    atomic_fetch_min(floats + 2, id == 9 ? NAN : id - 3);
    atomic_fetch_max(floats + 3, id == 9 ? NAN : id - 3);
    atomic_fetch_min(floats + 4, NAN);
    atomic_fetch_add(floats + 5 + id % 3, id);
    atomic_fetch_add(doubles, 1);
    atomic_fetch_max(doubles + 1, id == 7 ? 0x1p30 + 0.5 : id);
    atomic_fetch_add(halves + id % 2, 1);
    atomic_fetch_max(halves + 2, id);
    atomic_store(halves + 3, 5);

    local atomic_half sums[2];
    atomic_init(sums + 1, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(sums + 1, 0.5f, memory_order_relaxed, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_exchange(halves + 4, atomic_load(sums + 1));
}

// Each work-item must see another old value.
kernel void tickets(global atomic_float *next, global int *taken) {
    if (get_global_id(0) % 4 != 1)
        atomic_inc(taken + (int)atomic_fetch_add(next, 1));
}

kernel void alone(global atomic_half *halves) {
    CHECK(atomic_exchange(halves + 1, -2) == 21 && atomic_fetch_min(halves + 1, -3) == -2);
    CHECK(atomic_load(halves) == 21 && atomic_load(halves + 1) == -3);
}
