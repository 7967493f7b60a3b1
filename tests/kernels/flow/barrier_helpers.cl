// Barriers in helpers and branches, with values of each kind that live across them.
//! buffer out int[30]
//! run helpers(out, local 60) global 5,3,2 local 5,3,1
//! expect out = 196 7001 -1999 3006 7009 -4981 6025 7040 -7951 9069 7081 -10894 12121 7151 -13831
//! ... 15028 7021 -16969 18023 7034 -19975 21037 7027 -22960 24029 7043 -25984 27031 7018 -28966
__attribute__((noinline)) int rotate_by(local int *tile, int value, int by) {
    int l = get_local_id(0) + 5 * get_local_id(1);
    tile[l] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = tile[(l + by) % 15];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

int twice(local int *tile, int value) { return rotate_by(tile, rotate_by(tile, value, 1) + 1, 3); }

kernel void helpers(global int *out, local int *tile) {
    int id = get_global_id(0) + 5 * (get_global_id(1) + 3 * get_global_id(2));
    int kept[3] = { id, 7, -id };
    bool odd = id & 1;
    float2 halves = (float2)(id, 1) * 0.5f;
    global int *to = out + id;
    int value = get_group_id(2) ? twice(tile, id) : rotate_by(tile, id * id, 14);
    *to = value + kept[id % 3] * 1000 + (odd ? (int)(halves.x + halves.y) : 0);
}
