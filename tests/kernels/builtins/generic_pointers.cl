//! options -cl-std=CL3.0
//! buffer cells float[96]
//! buffer counts int[3]
//! run each_space(cells, counts) global 12 local 6
//! expect counts = 12 6 6
//! unordered cells

void use(float *cells) {
    vstore2((float2)(1, 2), 1, cells);
    CHECK(all(vload2(1, cells) == (float2)(1, 2)));
    vstore_half_rtz(1.9999f, 0, (half *)cells);
    CHECK(vload_half(0, (half *)cells) == 0x1.ffcp0f);
    CHECK(fract(2.5f, cells) == 0.5f && cells[0] == 2);
    CHECK(sincos(0.0f, cells) == 0 && cells[0] == 1);
    int *whole = (int *)cells;
    CHECK(frexp(8.0f, whole) == 0.5f && *whole == 4);
}

void count(atomic_int *counter, int *expected) {
    *expected = -1;
    CHECK(!atomic_compare_exchange_strong(counter, expected, -2) && *expected >= 0);
    atomic_fetch_add_explicit(counter, 1, memory_order_acq_rel, memory_scope_all_svm_devices);
}

kernel void each_space(global float *in_global, global atomic_int *counts) {
    local float in_local[24];
    float in_private[4];
    size_t id = get_global_id(0), lane = get_local_id(0);
    float *choices[] = {in_global + 8 * id, in_local + 4 * lane, in_private};
    use(choices[id % 3]);

    local atomic_int arrived;
    atomic_store_explicit(&arrived, 0, memory_order_relaxed, memory_scope_sub_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    count(counts, (int *)choices[id % 3]);
    count(&arrived, (int *)in_private);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_store(counts + 1 + get_group_id(0), atomic_load(&arrived));
}
