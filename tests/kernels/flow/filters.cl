// A filter keeps the order of what it lets through, also when that is all or nothing, when it counts
// down, and when it writes to what it has still to test.
//! buffer numbers int[100] = 0..100
//! buffer out int[12]
//! run sift(numbers, out, int 100, int 17) global 1
//! expect out = 0 17 34 51 68 85 0 0 0 0 6 170
//! run sift(numbers, out, int 100, int 1) global 1
//! expect out = 90..100 100 99
//! buffer marks int[80] = 1 0*79
//! run chain(marks, marks, int 75) global 1
//! expect marks = 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0
//! ... 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 0 0
//! buffer back int[4]
//! run last(numbers, back, int 100) global 1
//! expect back = 99 67 35 3

kernel void sift(global const int *numbers, global int *out, int n, int divisor) {
    int count = 0, mixed = 0;
    for (int i = 0; i < n; i++) {
        if (numbers[i] % divisor != 0) continue;
        out[count++ % 10] = i;
        mixed = i + (divisor > 1) * (i == 85) * 85;
    }
    out[10] = count, out[11] = mixed;
}

kernel void chain(global const int *from, global int *to, int n) {
    for (int i = 0; i < n; i++)
        if (from[i]) to[i + 3] = from[i];
}

kernel void last(global const int *numbers, global int *out, int n) {
    while (n-- > 0)
        if ((numbers[n] & 31) == 3) *out++ = numbers[n];
}
