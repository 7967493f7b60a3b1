// One buffer is passed as constant and as global memory. What was read before it changed stays as read.
// unchecked: race
//! buffer data int[32] = 0..32
//! buffer out int[32]
//! run rotate_in_place(data, data, out) global 32 local 32
//! expect out = 0..32
//! expect data = 100..132
kernel void rotate_in_place(constant int *from, global int *to, global int *out) {
    int i = get_local_id(0), was = from[i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    to[i ^ 1] = 100 + (i ^ 1);
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = was;
}

//! run read_again(data, data, out) global 32
//! expect out = 1
kernel void read_again(constant int *from, global int *to, global int *out) {
    int i = get_global_id(0), was = from[i];
    to[i] = was + 1;
    out[i] = from[i] - was;
}
