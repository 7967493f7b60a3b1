// Blocked LU decomposition in place, with no pivoting. Each step factors the tile at `offset` on
// the diagonal, solves for the tiles beside and below it, and updates the rest.
__kernel void diagonal(__global float *m, const int n, const int offset)
{
    __local float tile[TILE][TILE];
    const int tx = get_local_id(0);
    __global float *corner = m + offset * n + offset;

    for (int i = 0; i < TILE; i++)
        tile[i][tx] = corner[i * n + tx];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = 0; i < TILE - 1; i++) {
        if (tx > i) {
            tile[tx][i] /= tile[i][i];
            for (int j = i + 1; j < TILE; j++)
                tile[tx][j] -= tile[tx][i] * tile[i][j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int i = 1; i < TILE; i++)
        corner[i * n + tx] = tile[i][tx];
}

// The first half of a group takes the columns of a tile beside, the second the rows of one below.
__kernel void perimeter(__global float *m, const int n, const int offset)
{
    __local float pivot[TILE][TILE], beside[TILE][TILE], below[TILE][TILE];
    const int tx = get_local_id(0), away = (get_group_id(0) + 1) * TILE;
    const int k = tx < TILE ? tx : tx - TILE;
    __global float *corner = m + offset * n + offset;

    if (tx < TILE) {
        for (int i = 0; i < TILE; i++) {
            pivot[i][k] = corner[i * n + k];
            beside[i][k] = corner[i * n + away + k];
        }
    } else {
        for (int i = 0; i < TILE; i++)
            below[i][k] = corner[(away + i) * n + k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (tx < TILE) {
        for (int i = 1; i < TILE; i++)
            for (int j = 0; j < i; j++)
                beside[i][k] -= pivot[i][j] * beside[j][k];
    } else {
        for (int i = 0; i < TILE; i++) {
            for (int j = 0; j < i; j++)
                below[k][i] -= below[k][j] * pivot[j][i];
            below[k][i] /= pivot[i][i];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (tx < TILE) {
        for (int i = 1; i < TILE; i++)
            corner[i * n + away + k] = beside[i][k];
    } else {
        for (int i = 0; i < TILE; i++)
            corner[(away + i) * n + k] = below[i][k];
    }
}

__kernel void interior(__global float *m, const int n, const int offset)
{
    __local float above[TILE][TILE], left[TILE][TILE];
    const int tx = get_local_id(0), ty = get_local_id(1);
    const int column = offset + TILE + get_global_id(0), row = offset + TILE + get_global_id(1);

    above[ty][tx] = m[(offset + ty) * n + column];
    left[ty][tx] = m[row * n + offset + tx];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int i = 0; i < TILE; i++)
        sum += left[ty][i] * above[i][tx];
    m[row * n + column] -= sum;
}
