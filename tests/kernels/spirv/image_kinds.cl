// 3D writes, depth images, sRGB, and colours as halves.
//! options -cl-std=CL2.0
//! image cube int[8] size 2,2,2 format R,SIGNED_INT32
//! image depth float[2] size 2,1,1 format DEPTH,FLOAT
//! image layers ushort[2] size 1,1,2 format DEPTH,UNORM_INT16
//! image colour uchar[4] size 1,1,1 format sRGBA,UNORM_INT8
//! run fill(cube) global 2,2,2
//! run write(depth, layers, colour)
//! run read(depth, layers, colour)
//! expect cube = 0..8
//! expect depth = 0 0.25
//! expect layers = 0 65535
//! expect colour = 0 188 255 255
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void fill(write_only image3d_t cube) {
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagei(cube, at, (int4)(get_global_linear_id()));
}

kernel void write(write_only image2d_depth_t depth, write_only image2d_array_depth_t layers,
                  write_only image2d_t colour) {
    write_imagef(depth, (int2)(1, 0), 0.25f);
    write_imagef(layers, (int4)(0, 0, 1, 0), 1);
    write_imageh(colour, (int2)(0), (half4)(0, 0.5h, 1, 1));
}

constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void read(image2d_depth_t depth, image2d_array_depth_t layers, image2d_t colour) {
    CHECK(read_imagef(depth, (int2)(1, 0)) == 0.25f);
    CHECK(read_imagef(depth, linear, (float2)(1, 0.5f)) == 0.125f);
    CHECK(read_imagef(layers, (int4)(0, 0, 1, 0)) == 1 && get_image_array_size(layers) == 2);
    CHECK(fabs(read_imageh(colour, (int2)(0)).y - 0.5h) < 0.005h);
    CHECK(get_image_channel_order(depth) == CLK_DEPTH && get_image_channel_order(colour) == CLK_sRGBA);
}
