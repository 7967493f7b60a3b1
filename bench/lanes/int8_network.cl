// A 3x3 convolution of 8 planes into each of 8, with a rectifier. The planes have a margin.
kernel void convolve(global const uchar *in, constant char *weights, global uchar *out, int size)
{
    const int x = get_global_id(0), y = get_global_id(1), plane = get_global_id(2);
    const int pitch = size + 2;
    int sum = 0;
    for (int c = 0; c < 8; c++)
        for (int k = 0; k < 9; k++)
            sum += in[(c * pitch + y + k / 3) * pitch + x + k % 3] * weights[(plane * 8 + c) * 9 + k];
    out[(plane * size + y) * size + x] = convert_uchar_sat(sum >> 9);
}

// A dense layer on a batch, with four inputs side by side in both operands.
kernel void dense(global const uchar4 *in, global const char4 *weights, global char *out, int depth)
{
    const int unit = get_global_id(0), row = get_global_id(1), units = get_global_size(0);
    int sum = 0;
    for (int k = 0; k < depth / 4; k++) {
        const int4 a = convert_int4(in[row * (depth / 4) + k]);
        const int4 w = convert_int4(weights[k * units + unit]);
        sum += a.x * w.x + a.y * w.y + a.z * w.z + a.w * w.w;
    }
    out[row * units + unit] = clamp(sum / 4096, -128, 127);
}
