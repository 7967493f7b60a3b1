#define SCORE(y, x) tile[(y) * (TILE + 1) + (x)]

int best_of(int a, int b, int c)
{
    const int larger = a > b ? a : b;
    return larger > c ? larger : c;
}

// Fills the tiles on one anti-diagonal of an alignment's score matrix. A group has a work-item for
// each column of its tile, and sweeps the tile's own anti-diagonals.
__kernel void align(__global const int *similarity, __global int *scores, __local int *tile,
                    __local int *match, const int n, const int penalty, const int diagonal,
                    const int first_tile)
{
    const int tx = get_local_id(0), pitch = n + 1;
    const int left = (first_tile + get_group_id(0)) * TILE, top = diagonal * TILE - left;
    const int corner = top * pitch + left;

    if (tx == 0)
        SCORE(0, 0) = scores[corner];
    SCORE(0, tx + 1) = scores[corner + tx + 1];
    SCORE(tx + 1, 0) = scores[corner + (tx + 1) * pitch];
    for (int y = 0; y < TILE; y++)
        match[y * TILE + tx] = similarity[(top + y) * n + left + tx];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int m = 0; m < 2 * TILE - 1; m++) {
        const int x = tx + 1, y = m - tx + 1;
        if (y >= 1 && y <= TILE)
            SCORE(y, x) = best_of(SCORE(y - 1, x - 1) + match[(y - 1) * TILE + tx],
                                  SCORE(y, x - 1) - penalty, SCORE(y - 1, x) - penalty);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int y = 1; y <= TILE; y++)
        scores[corner + y * pitch + tx + 1] = SCORE(y, tx + 1);
}
