float2 times(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

void butterfly(float2 *a, float2 *b)
{
    const float2 first = *a;
    *a = first + *b;
    *b = first - *b;
}

// Leaves frequency k in the place whose number is k with its three bits reversed.
void transform8(float2 *v)
{
    const float2 eighth = (float2)(M_SQRT1_2_F, -M_SQRT1_2_F), quarter = (float2)(0.0f, -1.0f);
    for (int i = 0; i < 4; i++)
        butterfly(&v[i], &v[i + 4]);
    v[5] = times(v[5], eighth);
    v[6] = times(v[6], quarter);
    v[7] = times(v[7], times(eighth, quarter));
    for (int i = 0; i < 8; i += 4) {
        butterfly(&v[i], &v[i + 2]);
        butterfly(&v[i + 1], &v[i + 3]);
        v[i + 3] = times(v[i + 3], quarter);
        butterfly(&v[i], &v[i + 1]);
        butterfly(&v[i + 2], &v[i + 3]);
    }
}

// A group of 64 transforms 512 points in three passes of radix 8, in Stockham's order.
__kernel void fft512(__global const float2 *in, __global float2 *out)
{
    __local float2 points[512];
    const int reversed[8] = {0, 4, 2, 6, 1, 5, 3, 7};
    const int tx = get_local_id(0), base = get_group_id(0) * 512 + tx;
    float2 v[8];

    for (int i = 0; i < 8; i++)
        v[i] = in[base + 64 * i];
    transform8(v);

    for (int span = 1; span < 64; span *= 8) {
        for (int i = 0; i < 8; i++)
            points[tx / span * span * 8 + tx % span + i * span] = v[reversed[i]];
        barrier(CLK_LOCAL_MEM_FENCE);

        const float angle = -2.0f * M_PI_F * (tx % (8 * span)) / (64 * span);
        v[0] = points[tx];
        for (int i = 1; i < 8; i++)
            v[i] = times(points[tx + 64 * i], (float2)(cos(i * angle), sin(i * angle)));
        barrier(CLK_LOCAL_MEM_FENCE);
        transform8(v);
    }

    for (int i = 0; i < 8; i++)
        out[base + 64 * i] = v[reversed[i]];
}
