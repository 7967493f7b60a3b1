// Loops that add into memory, with other accesses that may or may not meet the sum.
//! buffer a int[64] = 0..64
//! buffer b int[64] = 1
//! run triangle(a, b) global 64 local 32
//! buffer c int[64] = 1
//! run neighbours(c, c, int 3) global 1
//! expect c = 1 8 1*62
//! run leaves_early(a, b) global 64 local 16
//! buffer d int[12] = 1
//! run own_term(d, int 12) global 1
//! expect d = 1*4 17 1*7
kernel void triangle(global const int *a, global int *b) {
    int i = get_global_id(0);
    for (int k = 0; k < i; k++) b[i] += a[k];
    CHECK(b[i] == 1 + i * (i - 1) / 2);
}

kernel void neighbours(global int *sum, global const int *same, int n) {
    for (int k = 0; k < n; k++) sum[1] += same[1];
}

kernel void leaves_early(global const int *a, global int *b) {
    int i = get_global_id(0);
    b[i] = 0;
    for (int k = 0;; k++) {
        b[i] += 2;
        if (a[k] == i) break;
        if (k & 1) b[i] -= 1;
    }
    CHECK(b[i] == 2 * (i + 1) - i / 2);
}

// The sum is 5 when the loop comes to it, and 7 terms follow.
kernel void own_term(global int *a, int n) {
    for (int k = 0; k < n; k++) a[4] += a[k];
}
