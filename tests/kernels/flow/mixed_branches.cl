// Uniform branches inside divergent ones and the reverse, and uniform values that meet at a join.
//! buffer out int[21]
//! run mixed(out, int 0) global 21 local 21
//! expect out = 1 4 4 1 20 20 1 20 4 1 4 4 1 20 4 1 4 4 1 4 4
//! run mixed(out, int 2) global 21 local 7
//! expect out = 22 222 22 222 22 222 22 222 22 222 22 222 22 222 22 222 22 222 30 230 30
kernel void mixed(global int *out, int mode) {
    int id = get_global_id(0), picked;
    if (id % 3 == 0) {
        if (mode) goto shared;
        picked = 1;
    } else if (mode == 2 || (id & 4 && id < 14)) {
    shared:
        picked = 20 + mode;
        if (id > 17) picked = 30;
    } else {
        picked = 4;
    }
    for (int i = 0; i < mode; i++)
        if (id & 1) picked += 100;
    out[id] = picked;
}
