//! buffer in int[48] = 1..49
//! buffer sums int[2]
//! buffer out int[48]
//! run reduce(in, sums, local 96) global 48 local 24
//! expect sums = 300 876
//! run scan(in, out) global 48 local 24
//! expect out = 1 3 6 10 15 21 28 36 45 55 66 78 91 105 120 136 153 171 190 210 231 253 276 300 25
//! ... 51 78 106 135 165 196 228 261 295 330 366 403 441 480 520 561 603 646 690 735 781 828 876
//! run rounds_by_group(out) global 48 local 6
//! expect out = 0 1 2 3 4 5 0 2 4 6 8 10 2 6 10 14 18 22 10 18 26 34 42 50 34 50 66 82 98 114 98
//! ... 130 162 194 226 258 258 322 386 450 514 578 642 770 898 1026 1154 1282
kernel void reduce(global const int *in, global int *sums, local int *tile) {
    uint l = get_local_id(0);
    tile[l] = in[get_global_id(0)];
    for (uint s = 16; s > 0; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < s && l + s < get_local_size(0)) tile[l] += tile[l + s];
    }
    if (l == 0) sums[get_group_id(0)] = tile[0];
}

kernel void scan(global const int *in, global int *out) {
    local int tile[24];
    int l = get_local_id(0), sum = in[get_global_id(0)];
    for (int step = 1; step < 24; step *= 2) {
        tile[l] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l >= step) sum += tile[l - step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}

// The loop ends on a value from memory, which the compiler cannot know to be uniform.
kernel void rounds_by_group(global int *out) {
    local int left[6];
    int l = get_local_id(0), mine = l;
    left[l] = get_group_id(0);
    for (;;) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (left[(l + 1) % 6] == 0) break;
        barrier(CLK_LOCAL_MEM_FENCE);
        mine = mine * 2 + --left[l];
    }
    out[get_global_id(0)] = mine;
}
