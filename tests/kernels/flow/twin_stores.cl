// Both arms of a branch store a whole vector to one place.
//! buffer p float[16] = 1..17
//! run doubled(p) global 8
//! expect p = 0 0 6 8 10 12 14 16 18 20 22 24 26 28 30 32
kernel void doubled(global float2 *p) {
    int i = get_global_id(0);
    float2 g = p[i];
    if (i != 0) p[i] = g * 2; else p[i] = 0;
}

//! buffer pairs int[4] = 1 2 3 4
//! buffer is_kept int[2] = 0 1
//! run keep_or_clear(pairs, is_kept) global 2 local 2
//! expect pairs = -1 -1 3 4
kernel void keep_or_clear(global int2 *pairs, global const int *is_kept) {
    int i = get_local_id(0);
    int2 pair = pairs[i];
    if (is_kept[i]) pairs[i] = pair; else pairs[i] = (int2)(-1);
}

// Or hand one that was loaded to a function that is not inlined.
__attribute__((noinline)) uchar4 reversed(uchar4 v) { return v.wzyx; }

//! buffer pixels uchar[16] = 0..16
//! run flip_odd(pixels) global 4
//! expect pixels = 9*4 7 6 5 4 9*4 15 14 13 12
kernel void flip_odd(global uchar4 *pixels) {
    int i = get_global_id(0);
    uchar4 flipped = reversed(pixels[i]);
    if (i & 1) pixels[i] = flipped; else pixels[i] = 9;
}
