//! image square float[4] size 2,2,1 format R,FLOAT = 1 2 5 10
//! run addressing(square)
//! run filtering(square, sampler 0x22)
//! image cube float[8] size 2,2,2 format R,FLOAT = 0..8
//! run volume(cube)
//! run layers(cube)
//! image rows uint[6] size 2,1,3 format R,UNSIGNED_INT32 = 0..6
//! run row_layers(rows)

#define NEAREST(mode) (CLK_FILTER_NEAREST | CLK_ADDRESS_##mode)
#define LINEAR(mode) (CLK_FILTER_LINEAR | CLK_ADDRESS_##mode)

constant sampler_t edge = NEAREST(CLAMP_TO_EDGE), border = NEAREST(CLAMP);
constant sampler_t repeat = NEAREST(REPEAT) | CLK_NORMALIZED_COORDS_TRUE;
constant sampler_t mirror = NEAREST(MIRRORED_REPEAT) | CLK_NORMALIZED_COORDS_TRUE;
constant sampler_t smooth_border = LINEAR(CLAMP);
constant sampler_t smooth_repeat = LINEAR(REPEAT) | CLK_NORMALIZED_COORDS_TRUE;

kernel void addressing(read_only image2d_t image) {
    CHECK(all(get_image_dim(image) == 2) && get_image_channel_order(image) == CLK_R);
    CHECK(get_image_channel_data_type(image) == CLK_FLOAT);
    CHECK(read_imagef(image, edge, (int2)(-5, 9)).x == 5);
    CHECK(read_imagef(image, edge, (float2)(1e30f, 0.9f)).x == 2);
    CHECK(all(read_imagef(image, border, (int2)(2, 0)) == (float4)(0, 0, 0, 1)));
    CHECK(read_imagef(image, border, (float2)(-0.1f, 0)).x == 0);
    CHECK(read_imagef(image, repeat, (float2)(-0.25f, 3.25f)).x == 2);
    CHECK(read_imagef(image, mirror, (float2)(-0.25f, 1.0f)).x == 5);
    CHECK(read_imagef(image, mirror, (float2)(NAN, INFINITY)).w == 1);
}

kernel void filtering(read_only image2d_t image, sampler_t smooth_edge) {
    CHECK(read_imagef(image, smooth_edge, (float2)(1, 1)).x == 4.5f);
    CHECK(read_imagef(image, smooth_edge, (float2)(0.75f, -3)).x == 1.25f);
    CHECK(read_imagef(image, smooth_border, (float2)(2, 2)).x == 2.5f);
    CHECK(read_imagef(image, smooth_repeat, (float2)(0, 0.75f)).x == 7.5f);
}

kernel void volume(read_only image3d_t image) {
    CHECK(all(get_image_dim(image) == (int4)(2, 2, 2, 0)) && get_image_depth(image) == 2);
    CHECK(read_imagef(image, (int4)(1, 0, 1, 9)).x == 5);
    CHECK(read_imagef(image, smooth_border, (float4)(1, 1, 1, 0)).x == 3.5f);
    CHECK(read_imagef(image, border, (int4)(1, 1, 2, 0)).x == 0);
}

// A layer is rounded to nearest and clamped, and never blended, normalised or a border.
kernel void layers(read_only image2d_array_t image) {
    CHECK(get_image_array_size(image) == 2 && get_image_height(image) == 2);
    CHECK(read_imagef(image, smooth_border, (float4)(1, 1, 0.6f, 0)).x == 5.5f);
    CHECK(read_imagef(image, border, (int4)(1, 1, 7, 0)).x == 7);
    CHECK(read_imagef(image, repeat, (float4)(0.75f, 0, 0.5f, 0)).x == 1);
}

kernel void row_layers(read_only image1d_array_t image) {
    CHECK(get_image_array_size(image) == 3 && get_image_width(image) == 2);
    CHECK(read_imageui(image, edge, (float2)(1.5f, 1.5f)).x == 5);
    CHECK(read_imageui(image, (int2)(0, 1)).x == 2);
}
