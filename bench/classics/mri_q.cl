typedef struct {
    float x, y, z, magnitude;
} Sample;

// Adds one batch of k-space samples to each voxel's complex sum.
__kernel void accumulate(__constant Sample *samples, __global const float *x,
                         __global const float *y, __global const float *z, __global float *real,
                         __global float *imaginary, const int first, const int count)
{
    const int voxel = get_global_id(0);
    const float px = x[voxel], py = y[voxel], pz = z[voxel];
    float re = real[voxel], im = imaginary[voxel];

    for (int k = first; k < first + count; k++) {
        const float phase =
            2.0f * M_PI_F * (samples[k].x * px + samples[k].y * py + samples[k].z * pz);
        re += samples[k].magnitude * cos(phase);
        im += samples[k].magnitude * sin(phase);
    }
    real[voxel] = re;
    imaginary[voxel] = im;
}
