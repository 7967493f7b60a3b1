//! buffer rows uchar[4096] = random(256)
//! buffer table float[1024] = random(9)
//! buffer out float[256]
//! run joined(rows, out) global 2 local 1
//! run calling(table, out, int 1024) global 2 local 1

// A kernel that keeps its own vectors whole may still run a loop's passes in lanes. Nothing in those
// passes may then be a vector of that kind: neither accesses that are joined, nor a callee's values.

kernel void joined(global const char *rows, global float16 *out) {
    int least = 127;
    for (int row = 0; row < 256; row++) {
        char sum = 0;
        for (int i = 0; i < 16; i++)
            sum += (rows[row * 16 + i] - rows[i]) * (rows[row * 16 + i] - rows[i]);
        least = min(least, (int)sum);
    }
    out[get_global_id(0)] = out[get_global_id(0) + 2] * 3 + least;
}

__attribute__((noinline)) float spread(float x) {
    float16 all = x * (float16)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
    for (int i = 0; i < 3; i++)
        all = fmax(all * all.sfedcba9876543210, all + x) * 0.125f;
    return all.s0 + all.s9 + all.sf;
}

kernel void calling(global const float *table, global float16 *out, int count) {
    int hash = 0;
    for (int i = 0; i < count; i++)
        hash += as_int(spread(table[i])) * i ^ as_int(spread(table[i] / 3));
    out[get_global_id(0) + 4] = out[get_global_id(0)] * 3 + hash;
}
