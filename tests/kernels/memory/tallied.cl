// Additions that a thread gathers must all arrive, also where places share a slot of its table, where a
// sum passes zero, and when another argument reads the same buffer.
//! buffer bins int[4100]
//! buffer seen int[512]
//! run count(bins, seen) global 512
//! run count(bins, seen) global 70 local 70
//! buffer own int[200]
//! run count_and_read(own, own) global 200
//! expect own = 6

kernel void count(global int *bins, global int *seen) {
    int id = get_global_id(0);
    for (int k = 0; k < id % 7; k++)
        atomic_add(bins + (id + k) % 5 * 1024, k - 2);
    atomic_dec(bins + id % 3);
    seen[id] = id;
}

kernel void count_and_read(global int *bins, global int *same) {
    int id = get_global_id(0);
    atomic_add(bins + id, 3);
    same[id] *= 2;
}
