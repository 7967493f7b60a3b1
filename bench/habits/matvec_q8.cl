typedef struct {
    float scale;
    char values[32];
} block;

// Rounds activations to blocks of bytes.
__kernel void quantise(__global const float *x, __global block *out)
{
    const int i = get_global_id(0);
    float greatest = 0.0f;
    for (int j = 0; j < 32; j++)
        greatest = fmax(greatest, fabs(x[32 * i + j]));
    out[i].scale = greatest / 127;
    for (int j = 0; j < 32; j++)
        out[i].values[j] = convert_char_rte(x[32 * i + j] * (127 / greatest));
}

// A row for each work-item, with whole numbers inside a block.
__kernel void multiply(__global const block *weights, __global const block *x, __global float *y,
                       int blocks)
{
    __global const block *row = weights + get_global_id(0) * blocks;
    float sum = 0.0f;
    for (int b = 0; b < blocks; b++) {
        int inner = 0;
        for (int j = 0; j < 32; j++)
            inner += row[b].values[j] * x[b].values[j];
        sum += inner * (row[b].scale * x[b].scale);
    }
    y[get_global_id(0)] = sum;
}
