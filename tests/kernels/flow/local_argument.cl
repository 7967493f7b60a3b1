// A local argument, and what derives from the ids, on both sides of a barrier.
//! buffer in int[10] = 0..10
//! buffer out int[10]
//! run copy(local 40, in, out) global 10 local 1
//! expect out = 0..10
//! buffer again int[10]
//! run copy(local 40, in, again) global 10 local 10
//! expect again = 0..10
kernel void copy(local int *staging, global int *in, global int *out) {
    size_t i = get_global_id(0);
    staging[i] = in[i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = staging[i];
}
