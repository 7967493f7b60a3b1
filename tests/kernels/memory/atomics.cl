//! buffer totals int[6] = 0 0 1000 0 -1 0
//! buffer tickets int[74]
//! run combine(totals, tickets) global 74 local 37
//! expect totals = 49 -2701 41 385 -1048576 148
//! expect tickets = 1*49 0*25
//! buffer bins int[5]
//! run histogram(bins) global 74 local 37
//! expect bins = 525 1051 0 0 1125
//! buffer wide long[1]
//! run add_wide(wide) global 74 local 37
//! expect wide = 0xa8d00000000
//! buffer shared uint[4] = 0 0 0xffffffff 1000000
//! buffer claims int[1400]
//! run reserve(shared, claims) global 74 local 37
//! expect shared = 191 0x3ffffff 0xfc000000 999809
//! expect claims = 1*191 0*9 1*191 0*9 2*26 0*974
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

kernel void combine(global int *totals, global int *tickets) {
    int id = get_global_id(0);
    if (id % 3) tickets[atomic_inc(totals)]++;
    atomic_sub(totals + 1, id);
    if (id > 40) atomic_min(totals + 2, id);
    atomic_xor(totals + 3, id * id);
    atomic_and(totals + 4, ~(1 << id % 20));
    int seen, now = 0;
    do seen = now;
    while ((now = atomic_cmpxchg(totals + 5, seen, seen + 2)) != seen);
}

kernel void histogram(global int *bins) {
    local int own[5];
    int l = get_local_id(0), id = get_global_id(0);
    if (l < 5) own[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(own + id * id % 5, id);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 5) atomic_add(bins + l, own[l]);
}

kernel void add_wide(global long *wide) { atom_add(wide, (long)get_global_id(0) << 32); }

// Whatever the order, each place and each bit goes to exactly one work-item.
kernel void reserve(global uint *shared, global int *claims) {
    uint id = get_global_id(0), size = id % 7 + 1, bit = 1u << id % 26;
    if (id % 3 == 0) return;
    uint first = atomic_add(shared, size), left = atomic_sub(shared + 3, size);
    for (uint i = 0; i < size; i++) {
        atomic_inc(claims + first + i);
        atomic_inc(claims + 200 + 1000000 - left + i);
    }
    if (!(atomic_or(shared + 1, bit) & bit)) atomic_inc(claims + 400 + id % 26);
    if (atomic_and(shared + 2, ~bit) & bit) atomic_inc(claims + 400 + id % 26);
}
