#ifdef HALF
#define LOAD8 vload_half8
typedef half weight;
#else
#define LOAD8 vload8
typedef float weight;
#endif

// A row for each work-item, eight columns at a time.
kernel void matvec(global const weight *matrix, global const float *x, global float *y, int columns)
{
    const size_t row = get_global_id(0);
    float8 sum = 0;
    for (int i = 0; i < columns / 8; i++)
        sum += LOAD8(i, matrix + row * columns) * vload8(i, x);
    const float4 four = sum.lo + sum.hi;
    y[row] = four.x + four.y + four.z + four.w;
}
