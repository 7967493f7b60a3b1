// Calls that are not inlined, made by some of the lanes.
//! buffer out int[23]
//! buffer count int[1]
//! run calls(out, count) global 23 local 23
//! expect out = 4 134 235 4 434 534 4 736 834 4 1037 1137 4 1334 1437 4 1634 1734 4 1937 2034 4
//! ... 2237
//! expect count = 30
typedef struct { int low; long high; } pair;

__attribute__((noinline)) int digits(int n, global int *count) {
    atomic_inc(count);
    for (int d = 1;; d++, n /= 10)
        if (n < 10) return d;
}

__attribute__((noinline)) pair split(int4 v, int *carry, global int *count) {
    pair p = { v.x + v.w, get_local_id(0) };
    if (v.y & 2) *carry += digits(v.z * v.z, count);
    return p;
}

kernel void calls(global int *out, global int *count) {
    int id = get_global_id(0), carry = digits(1000, count);
    if (id % 3) {
        pair p = split((int4)(1, id, id + 1, 2), &carry, count);
        carry += 10 * p.low + 100 * p.high;
    }
    out[id] = carry;
}
