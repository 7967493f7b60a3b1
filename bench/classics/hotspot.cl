#define INSIDE(v, low, high) ((v) >= (low) && (v) <= (high))

// Advances a chip's temperature by several steps in one launch. A group loads a tile with a halo,
// and the part of it that is still valid shrinks by one cell a step.
__kernel void diffuse(__global const float *power, __global const float *source,
                      __global float *target, const int columns, const int rows, const int steps,
                      const float rate, const float across, const float ambient_rate,
                      const float ambient)
{
    __local float heat[TILE][TILE], watts[TILE][TILE], next[TILE][TILE];
    const int tx = get_local_id(0), ty = get_local_id(1);
    const int left = (TILE - 2 * steps) * get_group_id(0) - steps;
    const int top = (TILE - 2 * steps) * get_group_id(1) - steps;
    const int x = left + tx, y = top + ty;
    const bool on_chip = INSIDE(x, 0, columns - 1) && INSIDE(y, 0, rows - 1);

    if (on_chip) {
        heat[ty][tx] = source[y * columns + x];
        watts[ty][tx] = power[y * columns + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int north = y > 0 ? ty - 1 : ty, south = y < rows - 1 ? ty + 1 : ty;
    const int west = x > 0 ? tx - 1 : tx, east = x < columns - 1 ? tx + 1 : tx;
    bool computed = false;
    for (int i = 0; i < steps; i++) {
        computed = on_chip && INSIDE(tx, i + 1, TILE - i - 2) && INSIDE(ty, i + 1, TILE - i - 2);
        if (computed) {
            const float here = heat[ty][tx];
            next[ty][tx] = here + rate * (watts[ty][tx]
                + (heat[south][tx] + heat[north][tx] - 2.0f * here) * across
                + (heat[ty][east] + heat[ty][west] - 2.0f * here) * across
                + (ambient - here) * ambient_rate);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == steps - 1)
            break;
        if (computed)
            heat[ty][tx] = next[ty][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (computed)
        target[y * columns + x] = next[ty][tx];
}
