// The bounds test that most kernels open with: no, some and all lanes pass it.
//! buffer out int[37] = -1
//! run guard(out, int 0) global 64 local 32
//! expect out = -1
//! run guard(out, int 5) global 64 local 64
//! expect out = 0..5 -1*32
//! run guard(out, int 37) global 64
//! expect out = 0..37
kernel void guard(global int *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = i;
}
