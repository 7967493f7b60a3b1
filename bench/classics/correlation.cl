// The correlations among the m columns of n rows of data.
__kernel void means(__global float *data, __global float *mean, int m, int n)
{
    int j = get_global_id(0);
    if (j < m) {
        mean[j] = 0.0f;
        for (int i = 0; i < n; i++)
            mean[j] += data[i * m + j];
        mean[j] /= n;
    }
}

__kernel void deviations(__global float *data, __global float *mean, __global float *deviation,
                         int m, int n)
{
    int j = get_global_id(0);
    if (j < m) {
        deviation[j] = 0.0f;
        for (int i = 0; i < n; i++)
            deviation[j] += (data[i * m + j] - mean[j]) * (data[i * m + j] - mean[j]);
        deviation[j] = sqrt(deviation[j] / n);
    }
}

__kernel void standardise(__global float *data, __global float *mean, __global float *deviation,
                          int m, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < m)
        data[i * m + j] = (data[i * m + j] - mean[j]) / (sqrt((float)n) * deviation[j]);
}

// A work-item takes one row of the upper triangle, so each has less to do than the one before.
__kernel void correlate(__global float *data, __global float *result, int m, int n)
{
    int a = get_global_id(0);
    if (a < m) {
        result[a * m + a] = 1.0f;
        for (int b = a + 1; b < m; b++) {
            float sum = 0.0f;
            for (int i = 0; i < n; i++)
                sum += data[i * m + a] * data[i * m + b];
            result[a * m + b] = sum;
            result[b * m + a] = sum;
        }
    }
}
