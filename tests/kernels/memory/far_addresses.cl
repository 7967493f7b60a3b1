// Small buffers, addressed through values that lie far outside them.

// Only the work-items whose plane exists form a pointer to it.
//! buffer volume uchar[64] = 0..64
//! buffer texel int[16] = 20..36
//! buffer out int[16]
//! run one_plane(volume, texel, out) global 16 local 8
//! expect out = 0 0 0 23 0 0 0 0 0 0 0 31 0 0 0 0
kernel void one_plane(global const uchar *volume, global const int *texel, global int *out) {
    size_t i = get_global_id(0), lane = get_local_id(0);
    if (lane >= 3 && lane < 4) {
        global const uchar *plane = volume + (lane - 3) * 750000000ul;
        out[i] = plane[texel[i]];
    }
}

typedef struct { int x, y, z; } cell;

// A slice of a huge array is indexed by the numbers of the whole.
//! buffer cells int[48] = 0..48
//! buffer numbers ulong[16] = 900000000..900000016
//! run slice(cells, ulong 900000000, numbers, out) global 16
//! expect out = 1 4 7 10 13 16 19 22 25 28 31 34 37 40 43 46
kernel void slice(global const cell *slice, ulong first, global const ulong *number, global int *out) {
    global const cell *all = slice - first;
    out[get_global_id(0)] = all[number[get_global_id(0)]].y;
}

// Those numbers have 32 bits, and the top one is set.
//! buffer high uint[16] = 0xc0000000..0xc0000010
//! run high_slice(cells, uint 0xc0000000, high, out) global 16
//! expect out = 2..18
kernel void high_slice(global const int *slice, uint first, global const uint *number, global int *out) {
    global const int *all = slice - first;
    out[get_global_id(0)] = all[number[get_global_id(0)] + 2];
}

__attribute__((noinline)) int pick(local const int *all, ulong number) { return all[number * 3]; }

// The same in local memory, behind a call.
//! run local_slice(ulong 900000000, numbers, out) global 16 local 16
//! expect out = 0..16
kernel void local_slice(ulong first, global const ulong *number, global int *out) {
    local int tile[48];
    int i = get_local_id(0);
    tile[3 * i] = i;
    out[i] = pick(tile - 3 * first, number[i]);
}
