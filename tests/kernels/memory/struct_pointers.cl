// Pointers in a struct argument may be apart in one launch, and overlap each other or a plain
// argument in the next. One that is copied as a number is the same pointer.
//! options -cl-std=CL3.0
//! buffer a int[64] = 1
//! buffer b int[64] = 2
//! buffer c int[16]
//! run add({int 3 0; a; b; c}, c) global 16
//! expect c = 9
//! buffer d int[16]
//! run add({int 3 0; a; b; d}, c) global 16
//! expect d = 33
//! run add({int 3 0; a; d; d}, c) global 16
//! expect d = 327
//! run add({int 2 0; a; b+64; c}, a) global 16
//! expect c = 15
//! run add({int 2 0; a; b; a}, c) global 16
//! expect a = 69*16 1*48
typedef struct {
    int count;
    global const int *left;
    ulong right;
    global int *sums;
} operands;

kernel void add(operands all, global const int *extra) {
    int i = get_global_id(0);
    const int *right = (global const int *)all.right;
    for (int k = 0; k < all.count; k++)
        all.sums[i] += all.left[i] * right[i] + extra[i] * (all.sums != extra) + (all.sums == extra);
}
