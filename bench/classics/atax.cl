// y = transpose(A) * (A * x). Both kernels add straight into global memory.
__kernel void along_rows(__global float *a, __global float *x, __global float *product, int rows,
                         int columns)
{
    int i = get_global_id(0);
    if (i < rows) {
        for (int j = 0; j < columns; j++)
            product[i] += a[i * columns + j] * x[j];
    }
}

__kernel void along_columns(__global float *a, __global float *product, __global float *y, int rows,
                            int columns)
{
    int j = get_global_id(0);
    if (j < columns) {
        for (int i = 0; i < rows; i++)
            y[j] += a[i * columns + j] * product[i];
    }
}
