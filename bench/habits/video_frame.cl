// From packed RGB to a plane of luma and one of interleaved chroma, for 2 x 2 pixels.
__kernel void to_nv12(__global const uchar *rgb, __global uchar *luma, __global uchar2 *chroma,
                      int width)
{
    const int x = get_global_id(0), y = get_global_id(1);
    int3 sum = 0;
    for (int dy = 0; dy < 2; dy++)
        for (int dx = 0; dx < 2; dx++) {
            const int at = (2 * y + dy) * width + 2 * x + dx;
            const int3 c = convert_int3(vload3(at, rgb));
            luma[at] = ((66 * c.x + 129 * c.y + 25 * c.z + 128) >> 8) + 16;
            sum += c;
        }
    const int u = (-38 * sum.x - 74 * sum.y + 112 * sum.z + 512) >> 10;
    const int v = (112 * sum.x - 94 * sum.y - 18 * sum.z + 512) >> 10;
    chroma[y * (width / 2) + x] = (uchar2)(u + 128, v + 128);
}

#define ORDER(a, b) { const uchar t = min(a, b); b = max(a, b); a = t; }

__kernel void median(__global const uchar *in, __global uchar *out, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    uchar p[9];
    for (int i = 0; i < 9; i++)
        p[i] = in[clamp(y + i / 3 - 1, 0, height - 1) * width + clamp(x + i % 3 - 1, 0, width - 1)];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++)
            ORDER(p[i], p[j]);
    out[y * width + x] = p[4];
}
