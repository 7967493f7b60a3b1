// The cheapest way down a grid, moving at most one column a row. A group advances `height` rows,
// and gives up that many columns on each side to do so without its neighbours.
__kernel void descend(__global const int *wall, __global const int *source, __global int *target,
                      __local int *previous, __local int *current, const int columns,
                      const int first_row, const int height)
{
    const int size = get_local_size(0), tx = get_local_id(0);
    const int x = (size - 2 * height) * get_group_id(0) - height + tx;
    const bool in_grid = x >= 0 && x < columns;
    const int west = x > 0 ? tx - 1 : tx, east = x < columns - 1 ? tx + 1 : tx;

    if (in_grid)
        previous[tx] = source[x];
    barrier(CLK_LOCAL_MEM_FENCE);

    bool computed = false;
    for (int i = 0; i < height; i++) {
        computed = in_grid && tx > i && tx < size - i - 1;
        if (computed) {
            const int shortest = min(min(previous[west], previous[tx]), previous[east]);
            current[tx] = shortest + wall[(first_row + i) * columns + x];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (computed)
            previous[tx] = current[tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (computed)
        target[x] = current[tx];
}
