// A launch of one dimension whose kernel takes its id apart runs as rows. The kernel must not see that,
// whether or not the last row is whole, and whatever the divisor is.
//! buffer out int[300]
//! buffer seen uint[2]
//! run parts(out, seen, int 40) global 290
//! run parts(out, seen, int 64) global 256
//! run parts(out, seen, int -50) global 300
//! run parts(out, seen, int 33) global 200 offset 7
//! expect seen = 1046 0

__attribute__((noinline)) bool is_flat(int id) {
    return id == get_global_id(0) && get_work_dim() == 1 && get_global_id(1) + get_global_id(2) == 0
        && get_global_size(1) * get_global_size(2) == 1 && get_global_offset(2) == 0
        && id - get_global_offset(0) < get_global_size(0);
}

kernel void parts(global int *out, global uint *seen, int length) {
    int id = get_global_id(0), row = id / length, sum = 0;
    for (int k = 0; k < length % 3 + 3; k++)
        sum += row * 1000 + id % length + (id - row * length) * k;
    out[id] += sum + get_global_size(0);
    atomic_inc(seen + !is_flat(id));
}
