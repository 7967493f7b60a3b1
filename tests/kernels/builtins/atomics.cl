//! options -cl-std=CL3.0
//! buffer words int[8] = 0 0 0 0 -1 0 0 0
//! buffer wide ulong[2]
//! run contended(words, wide) global 20 local 10
//! expect words = 190 -20 -5 14 -1048576 1048575 20 2
//! expect wide = 85899345920 18446744073709551615
//! buffer cells int[2]
//! buffer real float[1] = 1.5
//! run c11(cells, cells, real)
//! expect cells = 9 9
//! expect real = 4

kernel void contended(global int *words, global ulong *wide) {
    int id = get_global_id(0);
    atomic_add(words, id);
    atomic_dec(words + 1);
    atomic_min(words + 2, id - 5);
    atomic_max(words + 3, id - 5);
    atomic_and(words + 4, ~(1 << id));
    atomic_xor(words + 5, 1 << id);
    for (int seen = 0, old; (old = atomic_cmpxchg(words + 6, seen, seen + 1)) != seen;)
        seen = old;
    atom_add(wide, 1ul << 32);
    atom_max(wide + 1, (ulong)(id - 5));

    local uint arrived;
    atomic_xchg(&arrived, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (atomic_inc(&arrived) == 9)
        atomic_inc(words + 7);
}

kernel void c11(global atomic_int *cell, global int *plain, global atomic_float *real) {
    atomic_init(cell, 5);
    CHECK(atomic_fetch_sub_explicit(cell, 7, memory_order_acq_rel, memory_scope_work_group) == 5);
    CHECK(atomic_fetch_max_explicit(cell, 3, memory_order_relaxed, memory_scope_device) == -2);
    int expected = 4;
    CHECK(!atomic_compare_exchange_strong(cell, &expected, 9) && expected == 3);
    CHECK(atomic_compare_exchange_strong(cell, &expected, 9) && atomic_load(cell) == 9);
    CHECK(!atomic_compare_exchange_weak_explicit(cell, plain + 1, 1, memory_order_release,
                                                 memory_order_relaxed));
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);

    float old = atomic_exchange(real, 2.5f);
    CHECK(old == 1.5f && !atomic_compare_exchange_strong(real, &old, 0.0f));
    atomic_store(real, old + 1.5f);

    local atomic_flag flag;
    atomic_flag_clear(&flag);
    CHECK(!atomic_flag_test_and_set(&flag) && atomic_flag_test_and_set(&flag));
}
