#define AT(dx, dy) in[clamp(y + (dy), 0, height - 1) * width + clamp(x + (dx), 0, width - 1)]
#define SORT(a, b) { const uchar least = min(a, b); b = max(a, b); a = least; }

// The median of 3x3 pixels. The border is left as it is.
kernel void median(global const uchar *in, global uchar *out, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) {
        out[y * width + x] = in[y * width + x];
        return;
    }
    uchar v[9];
    for (int k = 0; k < 9; k++)
        v[k] = in[(y + k / 3 - 1) * width + x + k % 3 - 1];
    for (int k = 0; k < 9; k += 3) {
        SORT(v[k], v[k + 1]) SORT(v[k + 1], v[k + 2]) SORT(v[k], v[k + 1])
    }
    uchar low = max(max(v[0], v[3]), v[6]), high = min(min(v[2], v[5]), v[8]);
    SORT(v[1], v[4]) SORT(v[4], v[7]) SORT(v[1], v[4])
    SORT(low, v[4]) SORT(v[4], high) SORT(low, v[4])
    out[y * width + x] = v[4];
}

// Pushes each pixel away from the mean of its neighbours.
kernel void sharpen(global const uchar *in, global uchar *out, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    int sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += AT(dx, dy);
    const int sharp = 2 * AT(0, 0) - sum / 9;
    out[y * width + x] = sharp < 0 ? 0 : sharp > 255 ? 255 : sharp;
}

// Marks what has changed between two frames.
kernel void motion(global const uchar *a, global const uchar *b, global uchar *out, int limit, int n)
{
    const int i = get_global_id(0);
    if (i < n)
        out[i] = abs(a[i] - b[i]) > limit ? 255 : (a[i] + b[i] + 1) / 2;
}
