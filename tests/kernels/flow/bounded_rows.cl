// Vectors past a bound on the local id are skipped, which must leave later rows and later regions
// with the right frames.
//! buffer in int[1152] = random(1000)
//! buffer out int[1152]
//! buffer sums int[6]
//! run rows(in, out, sums, local 2304) global 192,6 local 192,3
//! run rows(in, out, sums, local 2304) global 64,2 local 64,2
kernel void rows(global const int *in, global int *out, global int *sums, local int *room) {
    int x = get_local_id(0), width = get_local_size(0), i = get_global_id(1) * width + x;
    local int *row = room + get_local_id(1) * width;
    int kept = in[i] * 3;
    row[x] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int half_way = 32; half_way > 0; half_way /= 2) {
        if (x < half_way) row[x] += row[x + half_way];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (x == 0) sums[get_global_id(1)] = row[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x <= 20) kept += row[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    int expected = 0;
    for (int k = 0; k < 64; k++) expected += in[i - x + k];
    CHECK(row[0] == expected && kept == in[i] * 3 + (x <= 20 ? expected : 0));
    out[i] = kept;
}
