// unchecked: bounds
//! options -cl-std=CL3.0
//! buffer colour float[4]
//! buffer whole int[4]
//! image bgra uchar[8] size 2,1,1 format BGRA,UNORM_INT8
//! run round_trip(bgra, float 1 0.5 -3 nan, colour)
//! expect bgra = 0 0 0 0 0 128 255 0
//! expect colour within 1 = 1 0.50196078 0 0
//! image argb char[8] size 2,1,1 format ARGB,SNORM_INT8
//! run round_trip(argb, float -2 1 nan -1, colour)
//! expect argb = 0 0 0 0 -127 -128 127 0
//! expect colour = -1 1 0 -1
//! image halves ushort[4] size 2,1,1 format RG,HALF_FLOAT
//! run round_trip(halves, float 1 -2 3 4, colour)
//! expect halves = 0 0 0x3c00 0xc000
//! expect colour = 1 -2 0 1
//! image alpha ushort[2] size 2,1,1 format A,UNORM_INT16
//! run round_trip(alpha, float 0.5 0 0 1, colour)
//! expect alpha = 0 65535
//! expect colour = 0 0 0 1
//! image grey float[2] size 2,1,1 format LUMINANCE,FLOAT
//! run round_trip(grey, float 7 0 0 0, colour)
//! expect colour = 7 7 7 1
//! image shorts short[8] size 2,1,1 format RGBA,SIGNED_INT16
//! run round_trip_ints(shorts, int -40000 -5 5 40000, whole)
//! expect whole = -32768 -5 5 32767
//! image bytes uchar[2] size 2,1,1 format R,UNSIGNED_INT8
//! run round_trip_uints(bytes, uint 4000000000 1 2 3, whole)
//! expect whole = 255 0 0 1

kernel void round_trip(read_write image2d_t image, float4 in, global float4 *out) {
    write_imagef(image, (int2)(1, 0), in);
    write_imagef(image, (int2)(-1, 0), in);
    write_imagef(image, (int2)(0, 1), in);
    *out = read_imagef(image, (int2)(1, 0));
}

kernel void round_trip_ints(read_write image1d_t image, int4 in, global int4 *out) {
    write_imagei(image, 1, in);
    *out = read_imagei(image, 1);
}

kernel void round_trip_uints(read_write image1d_buffer_t image, uint4 in, global uint4 *out) {
    write_imageui(image, 1, in);
    *out = read_imageui(image, 1);
}
