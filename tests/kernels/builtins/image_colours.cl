//! options -cl-std=CL3.0
//! image ramp uchar[256] size 64,1,1 format sRGBA,UNORM_INT8 = 0..256
//! image copy uchar[256] size 64,1,1 format sBGRA,UNORM_INT8
//! run srgb(ramp, copy) global 64
//! image one uchar[8] size 2,1,1 format sBGRA,UNORM_INT8 = 0 0 0 0 255 255 255 255
//! run srgb_blend(one)
//! run srgb_limits(one)
//! expect one = 255 0 0 128 0 188 255 255
//! image depths ushort[4] size 2,1,2 format DEPTH,UNORM_INT16 = 0 0 65535 0
//! image flat float[2] size 2,1,1 format DEPTH,FLOAT
//! run depth(depths, flat)
//! expect flat = 0.5 0
//! image bytes uchar[4] size 1,1,1 format RGBA,UNORM_INT8 = 0 51 255 255
//! image halves ushort[4] size 1,1,1 format RGBA,HALF_FLOAT
//! run in_halves(bytes, halves)
//! expect halves = 0 0x3266 0x3c00 0x3c00
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

kernel void srgb(read_only image1d_t ramp, read_write image1d_t copy) {
    int x = get_global_id(0);
    float4 stored = convert_float4(4 * x + (int4)(0, 1, 2, 3)) / 255, got = read_imagef(ramp, x);
    float4 wanted = stored <= 0.04045f ? stored / 12.92f : pow((stored + 0.055f) / 1.055f, 2.4f);
    wanted.w = stored.w;
    CHECK(all(fabs(got - wanted) <= 4e-6f * wanted));
    write_imagef(copy, x, got);
    CHECK(all(read_imagef(copy, x) == got));
}

// Pixels are blended after they have become linear.
kernel void srgb_blend(read_only image1d_t one) {
    CHECK(all(read_imagef(one, linear, 1.0f) == 0.5f) && all(read_imagef(one, 1) == 1));
}

kernel void srgb_limits(write_only image1d_t one) {
    write_imagef(one, 0, (float4)(NAN, -1, INFINITY, 0.5f));
    write_imagef(one, 1, (float4)(1, 0.5f, 0, 2));
}

kernel void depth(read_only image2d_array_depth_t depths, write_only image2d_depth_t flat) {
    CHECK(get_image_array_size(depths) == 2 && get_image_channel_order(flat) == CLK_DEPTH);
    CHECK(read_imagef(depths, (int4)(0, 0, 1, 0)) == 1);
    write_imagef(flat, (int2)0, read_imagef(depths, linear, (float4)(0, 0.5f, 1, 0)));
}

kernel void in_halves(read_only image2d_t bytes, write_only image2d_t halves) {
    write_imageh(halves, (int2)0, read_imageh(bytes, (int2)0));
}
