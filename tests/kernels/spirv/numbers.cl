// Half and double precision, and bits.
//! options -cl-std=CL2.0
//! buffer x float[2] = 3 0.1
//! buffer bits uint[1] = 0xf0f01234
//! run precisions(x)
//! run fields(bits)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void precisions(global float *x) {
    half three = x[0];
    CHECK(as_ushort(1.0h / three) == 0x3555);
    CHECK(as_ushort(convert_half_rtp(x[1])) == 0x2e67 && as_ushort((half)x[1]) == 0x2e66);
    CHECK(sqrt((half2)(three * three)).y == three && pown(three, 2) == 9);
    CHECK(convert_uchar_sat(three * 100) == 255);
    double wide = x[0];
    CHECK(as_ulong(1 / wide) == 0x3fd5555555555555 && fabs(exp(log(wide)) - 3) < 1e-14);
}

kernel void fields(global uint *bits) {
    uint x = *bits;
    CHECK(bitfield_insert(x, 0xabu, 4, 8) == 0xf0f01ab4);
    CHECK(bitfield_extract_signed(x, 16, 8) == -16 && bitfield_extract_unsigned(x, 16, 8) == 0xf0);
    CHECK(((x << 2) | 3) == 0xc3c048d3 && ((x << 2) | 0x13) == 0xc3c048d3 && ((x * 6) | 9) == 0xa5a06d39);
    CHECK(bit_reverse((uint2)(x)).y == 0x2c480f0f);
}
