typedef struct {
    int4 box; // left, bottom, right, top, all inclusive
    int first, count, total, is_leaf;
} cell;

// How many points of an R-tree lie in each window.
__kernel void count(__global const cell *cells, __global const int2 *points,
                    __global const int4 *windows, __global int *counts)
{
    const int4 window = windows[get_global_id(0)];
    int pending[48], top = 0, found = 0;
    pending[top++] = 0;
    while (top) {
        const cell here = cells[pending[--top]];
        if (any(here.box.lo > window.hi) || any(here.box.hi < window.lo))
            continue;
        if (all(here.box.lo >= window.lo) && all(here.box.hi <= window.hi)) {
            found += here.total;
        } else if (here.is_leaf) {
            for (int i = here.first; i < here.first + here.count; i++)
                found += all(points[i] >= window.lo) && all(points[i] <= window.hi);
        } else {
            for (int i = 0; i < here.count; i++)
                pending[top++] = here.first + i;
        }
    }
    counts[get_global_id(0)] = found;
}
