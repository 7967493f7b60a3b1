// A 3x3 binomial blur, 16 pixels for each work-item. The input has a margin of one pixel.
kernel void blur8(global const uchar *in, global uchar *out, int width)
{
    const int x = get_global_id(0) * 16, y = get_global_id(1);
    ushort16 sum = 8;
    for (int row = 0; row < 3; row++) {
        global const uchar *p = in + (y + row) * (width + 2) + x;
        const ushort16 line = convert_ushort16(vload16(0, p)) + convert_ushort16(vload16(0, p + 2))
                            + convert_ushort16(vload16(0, p + 1)) * (ushort)2;
        sum += row == 1 ? line + line : line;
    }
    vstore16(convert_uchar16(sum >> 4), 0, out + y * width + x);
}

ushort16 three(global const ushort *p)
{
    return vload16(0, p) + vload16(0, p + 1) + vload16(0, p + 2);
}

// A 3x3 mean of 12-bit pixels.
kernel void blur16(global const ushort *in, global ushort16 *out, int width)
{
    const int x = get_global_id(0), y = get_global_id(1), pitch = width + 2;
    global const ushort *p = in + y * pitch + 16 * x;
    out[y * (width / 16) + x] = (three(p) + three(p + pitch) + three(p + 2 * pitch)) / (ushort16)9;
}
