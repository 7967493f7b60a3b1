// Speckle-reducing anisotropic diffusion. A work-item finds its pixel by division, and its
// neighbours in tables that repeat the edge.
__kernel void gradients(__global const float *image, __global const int *north,
                        __global const int *south, __global const int *west,
                        __global const int *east, __global float *to_north,
                        __global float *to_south, __global float *to_west, __global float *to_east,
                        __global float *conduction, const int rows, const int columns,
                        const float speckle)
{
    const int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= rows * columns)
        return;
    const int row = i / columns, column = i % columns;

    const float here = image[i];
    const float n = image[north[row] * columns + column] - here;
    const float s = image[south[row] * columns + column] - here;
    const float w = image[row * columns + west[column]] - here;
    const float e = image[row * columns + east[column]] - here;

    const float gradient = (n * n + s * s + w * w + e * e) / (here * here);
    const float laplacian = (n + s + w + e) / here;
    const float scale = 1.0f + 0.25f * laplacian;
    const float variation = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (scale * scale);
    float c = 1.0f / (1.0f + (variation - speckle) / (speckle * (1.0f + speckle)));
    if (c < 0.0f)
        c = 0.0f;
    else if (c > 1.0f)
        c = 1.0f;

    to_north[i] = n;
    to_south[i] = s;
    to_west[i] = w;
    to_east[i] = e;
    conduction[i] = c;
}

__kernel void update(__global float *image, __global const int *south, __global const int *east,
                     __global const float *to_north, __global const float *to_south,
                     __global const float *to_west, __global const float *to_east,
                     __global const float *conduction, const int rows, const int columns,
                     const float rate)
{
    const int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= rows * columns)
        return;
    const int row = i / columns, column = i % columns;

    const float flow = conduction[i] * (to_north[i] + to_west[i])
        + conduction[south[row] * columns + column] * to_south[i]
        + conduction[row * columns + east[column]] * to_east[i];
    image[i] += 0.25f * rate * flow;
}
