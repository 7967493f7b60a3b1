// Operands that the language leaves undefined.

kernel void sum_overflows(global int *out, int n) {
    out[get_global_id(0)] = INT_MAX - n + (int)get_global_id(0) + 2; // overflow
}

kernel void product_overflows(global int *out) {
    int i = get_global_id(0);
    out[i] = i * 34087043; // overflow
}

kernel void least_is_negated(global int *out, int n) {
    long least = LONG_MIN + n - (int)get_global_id(0) - 1;
    out[get_global_id(0)] = least / (63 - n); // overflow
}

kernel void negative_as_unsigned(global uint *out) {
    out[get_global_id(0)] = 62.0f - get_global_id(0); // conversion
}

kernel void root_of_a_negative(global float *out) {
    float root = sqrt(62.0f - get_global_id(0)); // nan
    out[get_global_id(0)] = 2 * root + 1;
}

kernel void logarithm_of_a_vector(global float *out) {
    out[get_global_id(0)] = log((float2)(1, 62.0f - get_global_id(0))).y; // nan
}

kernel void floats_of_integers(global float *out, read_only image2d_t integer_image) {
    out[get_global_id(0)] = read_imagef(integer_image, (int2)(1, 2)).x; // image: holds integers
}

kernel void integers_into_floats(write_only image2d_t image) {
    write_imagei(image, (int2)(1, 2), 3); // image: holds floats
}

kernel void integers_filtered(global int *out, read_only image2d_t integer_image) {
    const sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP;
    out[get_global_id(0)] = read_imageui(integer_image, linear, (float2)1).x; // image: CLK_FILTER_LINEAR
}

kernel void normalised_integers(global float *out, read_only image2d_t read_only_image) {
    const sampler_t normalised = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP;
    out[get_global_id(0)] = read_imagef(read_only_image, normalised, (int2)1).x; // image: integer coordinates
}

kernel void outside_with_no_addressing(global float *out, read_only image2d_t read_only_image) {
    const sampler_t none = CLK_ADDRESS_NONE | CLK_NORMALIZED_COORDS_TRUE;
    float2 point = (float2)(get_global_id(0) / 63.0f, 0);
    out[get_global_id(0)] = read_imagef(read_only_image, none, point).x; // bounds: pixel (8,0,0)
}

kernel void too_bright(global uchar *out) {
    out[get_global_id(0)] = 4.1f * get_global_id(0); // conversion
}

kernel void rounded_past_the_end(global char2 *out) {
    out[get_global_id(0)] = convert_char2_rtp((float2)(0, 64.5f + get_global_id(0))); // conversion
}

kernel void signed_of_unsigned(global int *out, read_only image2d_t integer_image) {
    out[get_global_id(0)] = read_imagei(integer_image, (int2)(1, 2)).x; // image: holds unsigned integers
}

kernel void limits_swapped(global float *out, int n) {
    out[get_global_id(0)] = clamp((float2)get_global_id(0), (float)n, 9.0f).y; // domain: lower limit
}

kernel void limit_of_an_empty_range(global int *out, int n) {
    out[get_global_id(0)] = clamp(n, 0, (int)get_global_id(0) - 1); // domain: lower limit
}

kernel void factor_too_wide(global int *out) {
    out[get_global_id(0)] = mad24((int)get_global_id(0) << 18, 2, 1); // domain: 24 bits
}

kernel void past_its_reservation(write_only pipe int channel) {
    reserve_id_t places = reserve_write_pipe(channel, 2);
    for (int k = 0; k <= 2; k++)
        write_pipe(channel, places, k, &k); // pipe: index 2 is outside a reservation of 2
    commit_write_pipe(channel, places);
}

kernel void packet_too_large(write_only pipe long channel) {
    long id = get_global_id(0);
    write_pipe(channel, &id); // pipe: a packet has 8 bytes, and the pipe's only 4
}
