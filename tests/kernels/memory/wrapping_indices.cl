// Neighbouring work-items do not reach neighbouring elements where an index wraps.
//! buffer in int[256] = 0..256
//! buffer out int[20]
//! run by_uchar(in, out, int 250) global 20 local 20
//! expect out = 250..256 0..14
//! run by_char(in, out, int 121) global 20 local 20
//! expect out = 249..256 0..13
//! run by_uint(in, out, uint 0xfffffffb) global 20 local 20
//! expect out = -1*5 0..15
//! run by_offset(in, out) global 20 local 20 offset 0xfffffffd
//! expect out = -1*3 0..17
kernel void by_uchar(global const int *in, global int *out, int start) {
    out[get_global_id(0)] = in[(uchar)(get_global_id(0) + start)];
}

kernel void by_char(global const int *in, global int *out, int start) {
    out[get_global_id(0)] = (in + 128)[(char)(get_global_id(0) + start)];
}

kernel void by_uint(global const int *in, global int *out, uint start) {
    uint i = (uint)get_global_id(0) + start;
    out[get_global_id(0)] = i < 256 ? in[i] : -1;
}

kernel void by_offset(global const int *in, global int *out) {
    uint i = get_global_id(0);
    out[get_local_id(0)] = i < 256 ? in[i] : -1;
}
