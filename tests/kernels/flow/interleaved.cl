// Loops whose neighbouring work-items can be interleaved, with bounds that part the neighbours.
//! buffer a float[4096] = random(2)
//! buffer b float[4096] = random(2)
//! buffer c float[4096]
//! run product(a, b, c, int 29, int 50, int 37) global 64,32
//! buffer whole float[4096]
//! run product(a, b, whole, int 64, int 64, int 40) global 64,64 offset 0,0
//! buffer staged float[1024]
//! run staged_product(a, b, staged, int 24) global 32,32 local 16,8
//! buffer chains float[1024]
//! run chain(chains, int 1000, int 70) global 1024
//! buffer long_chains float[1024]
//! run long_chain(long_chains, int 70) global 64 local 32
kernel void product(global float *a, global float *b, global float *c, int m, int n, int k) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row >= m || column >= n) return;
    float sum = row;
    for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] += sum;
}

kernel void staged_product(global float *a, global float *b, global float *c, int rounds) {
    local float tile[8][16];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * 32 + get_global_id(0);
    float sum = 0.0f;
    for (int round = 0; round < rounds; round++) {
        tile[y][x] = b[at + round];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 8; i++) sum += a[y * 8 + i] * tile[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[at] = sum;
}

kernel void chain(global float *out, int n, int steps) {
    int i = get_global_id(0);
    if (i >= n) return;
    float x = i;
    for (int step = 0; step < steps; step++) x = mad(x, 0.5f, 1.0f + step);
    out[i] += x + i;
}

kernel void long_chain(global float16 *out, int steps) {
    float16 x = (float)get_local_id(0), y = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) / 16;
    for (int step = 0; step < steps; step++) x = mad(mad(x, y, y), y, y);
    out[get_global_id(0)] += x;
}
