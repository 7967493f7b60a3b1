// Packed RGB to packed YCbCr, in fixed point.
kernel void to_ycc(global const uchar *rgb, global uchar *ycc)
{
    const size_t i = get_global_id(0);
    const int r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
    ycc[3 * i] = (77 * r + 150 * g + 29 * b) >> 8;
    ycc[3 * i + 1] = ((-43 * r - 84 * g + 127 * b) >> 8) + 128;
    ycc[3 * i + 2] = ((127 * r - 106 * g - 21 * b) >> 8) + 128;
}

// Lays one picture over another, by its alpha.
kernel void over(global const uchar4 *top, global const uchar4 *bottom, global uchar4 *out)
{
    const int i = get_global_id(0);
    const uint4 a = convert_uint4(top[i]), b = convert_uint4(bottom[i]);
    out[i] = convert_uchar4((a * a.w + b * (255 - a.w)) / 255);
}

kernel void brighten(global const uchar4 *in, global const uchar4 *glow, global uchar4 *out)
{
    const int i = get_global_id(0);
    out[i] = add_sat(rhadd(in[i], glow[i]), (uchar4)(30, 20, 10, 0));
}

// Grey at half the size.
kernel void thumbnail(global const uchar4 *in, global uchar *out, int width)
{
    const int x = get_global_id(0), y = get_global_id(1), at = 2 * y * width + 2 * x;
    const ushort4 sum = convert_ushort4(in[at]) + convert_ushort4(in[at + 1])
                      + convert_ushort4(in[at + width]) + convert_ushort4(in[at + width + 1]);
    out[y * (width / 2) + x] = (sum.x + 2 * sum.y + sum.z) / 16;
}
