// Row 0 and column 0 of the weights belong to the bias, so the rest start at 1.

// Each group sums the contributions of TILE inputs to every hidden unit, in a tree.
__kernel void forward(__global const float *input, __global const float *weights,
                      __global float *partial, __local float *values, __local float *products,
                      const int hidden)
{
    const int tx = get_local_id(0), ty = get_local_id(1), block = get_group_id(1);
    const int row = block * TILE + ty + 1;

    if (tx == 0)
        values[ty] = input[row];
    barrier(CLK_LOCAL_MEM_FENCE);

    products[ty * TILE + tx] = weights[row * (hidden + 1) + tx + 1] * values[ty];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int span = 2; span <= TILE; span *= 2) {
        if (ty % span == 0)
            products[ty * TILE + tx] += products[(ty + span / 2) * TILE + tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (tx == 0)
        partial[block * hidden + ty] = products[ty];
}

__kernel void adjust(__global const float *input, __global const float *delta,
                     __global float *weights, __global float *changes, const int hidden)
{
    const int column = get_local_id(0) + 1, row = get_global_id(1) + 1;
    const int i = row * (hidden + 1) + column;

    weights[i] += RATE * delta[column] * input[row] + MOMENTUM * changes[i];
    changes[i] = RATE * delta[column] * input[row] + MOMENTUM * changes[i];

    if (row == 1) {
        weights[column] += RATE * delta[column] + MOMENTUM * changes[column];
        changes[column] = RATE * delta[column] + MOMENTUM * changes[column];
    }
}
