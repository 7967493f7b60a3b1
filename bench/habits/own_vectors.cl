#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// The two-dimensional transform of a block of 8 x 8, which is kept as eight rows.
__kernel void transform(__global const float8 *blocks, __constant float *basis,
                        __constant float8 *transposed, __global float8 *out)
{
    const int first = 8 * get_global_id(0);
    for (int u = 0; u < 8; u++) {
        float8 r = 0.0f;
        for (int y = 0; y < 8; y++)
            r = mad(basis[8 * u + y], blocks[first + y], r);
        out[first + u] = r.s0 * transposed[0] + r.s1 * transposed[1] + r.s2 * transposed[2]
                       + r.s3 * transposed[3] + r.s4 * transposed[4] + r.s5 * transposed[5]
                       + r.s6 * transposed[6] + r.s7 * transposed[7];
    }
}

// Squared distances from a row to each of a few others.
__kernel void distances(__global const float4 *rows, __global float *out, int quads, int centres)
{
    const int row = get_global_id(0);
    for (int centre = 0; centre < centres; centre++) {
        float4 sum = 0.0f;
        for (int i = 0; i < quads; i++) {
            const float4 apart = rows[row * quads + i] - rows[centre * quads + i];
            sum += apart * apart;
        }
        out[row * centres + centre] = sum.x + sum.y + sum.z + sum.w;
    }
}

// A Chebyshev series at four points, by Clenshaw's recurrence.
__kernel void series(__global const double4 *points, __constant double *terms,
                     __global double4 *out, int count)
{
    const double4 x = points[get_global_id(0)];
    double4 next = 0.0, after = 0.0;
    for (int k = count - 1; k > 0; k--) {
        const double4 now = 2.0 * x * next - after + terms[k];
        after = next;
        next = now;
    }
    out[get_global_id(0)] = x * next - after + terms[0];
}
