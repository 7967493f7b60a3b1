// The specification forbids it, but much code lets spare work-items return before a barrier.
// unchecked: barrier
//! buffer out int[21]
//! run reverse(out, int 21) global 32 local 32
//! expect out = 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0
//! run first_leave(out) global 21 local 21
//! expect out = _*18 19 20 18
kernel void reverse(global int *out, int n) {
    local int tile[32];
    int l = get_local_id(0);
    if (l >= n) return;
    tile[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l] = tile[n - 1 - l];
}

kernel void first_leave(global int *out) {
    local int tile[3];
    int l = get_local_id(0);
    if (l < 18) return;
    tile[l - 18] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l] = tile[(l + 1) % 3];
}
