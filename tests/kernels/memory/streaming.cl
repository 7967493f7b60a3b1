// Outputs that are overwritten whole, at addresses that suit a streaming store and that do not.
//! buffer in float[256] = 0..256
//! buffer out float[272]
//! buffer wide long[256]
//! run fill(in, out, wide, int 256) global 256 local 64
//! expect out = 0..256 0*16
//! expect wide = 1..257
//! run fill(in, out+12, wide, int 250) global 256 local 64
//! expect out = 0..3 0..250 253..256 0*16
kernel void fill(global const float *in, global float *out, global long *wide, int n) {
    int i = get_global_id(0);
    if (i < n) {
        out[i] = in[i];
        wide[i] = i + 1;
    }
}
