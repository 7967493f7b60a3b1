// A lane that does not take a branch must not touch the memory that the branch names.
//! buffer in int[3] = 5 6 7
//! buffer out int[19]
//! run wild(in, out, null, int 0) global 19 local 19
//! expect out = 5 6 7 0*16
//! run edges(in, out) global 19 local 19
//! expect out = 0*9 5 6 7 0*7
//! run one_writes(in) global 19 local 19
//! expect in = 5 11 7
kernel void wild(global const int *in, global int *out, global int *none, int count) {
    long i = get_global_id(0);
    int sum = 0;
    if (i < 3) sum += in[i + (i >= 3) * (1L << 40)];
    if (i > 100) sum += *none;
    if (none) none[i] = 1;
    for (int k = 0; k < count; k++) sum += none[0];
    if (i == count + 50) *none = 1;
    out[i] = sum;
}

kernel void edges(global const int *in, global int *out) {
    int i = get_global_id(0) - 9;
    out[i + 9] = i >= 0 && i < 3 ? in[i] : 0;
}

kernel void one_writes(global int *in) {
    if (get_global_id(0) == 11) in[1] = get_global_id(0);
}
