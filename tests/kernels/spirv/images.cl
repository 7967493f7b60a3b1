//! options -cl-std=CL2.0
//! image plane float[4] size 2,2,1 format R,FLOAT = 1 2 3 4
//! image layers int[6] size 2,1,3 format R,SIGNED_INT32 = -1 -2 -3 -4 -5 -6
//! image both float[2] size 2,1,1 format R,FLOAT = 5 6
//! run sample(plane, layers, sampler 0x22)
//! run update(both) global 2
//! expect both = 10 12

constant sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;

kernel void sample(image2d_t plane, image1d_array_t layers, sampler_t linear) {
    CHECK(read_imagef(plane, linear, (float2)(1)).x == 2.5f);
    CHECK(read_imagef(plane, tiled, (float2)(1.75f, -0.25f)).x == 4);
    CHECK(read_imagei(layers, (int2)(1, 2)).x == -6);
    CHECK(get_image_dim(plane).y == 2 && get_image_width(layers) == 2);
    CHECK(get_image_array_size(layers) == 3);
    CHECK(get_image_channel_order(plane) == CLK_R);
    CHECK(get_image_channel_data_type(layers) == CLK_SIGNED_INT32);
}

kernel void update(read_write image1d_t both) {
    int x = get_global_id(0);
    write_imagef(both, x, 2 * read_imagef(both, x));
}
