#define DIGITS 16
#define DIGIT(key) (((key) >> shift) & (DIGITS - 1))

// The sum of `value` over the work-items before this one. `room` holds twice the group's size.
uint sum_before(uint value, __local uint *room)
{
    const int size = get_local_size(0), i = size + get_local_id(0);
    room[i - size] = 0;
    room[i] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = 1; span < size; span *= 2) {
        const uint earlier = room[i - span];
        barrier(CLK_LOCAL_MEM_FENCE);
        room[i] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return room[i] - value;
}

// Counts each digit in each work-item's run of keys.
__kernel void count(__global const uint4 *keys, __global uint *counts, const int run,
                    const int shift)
{
    const int item = get_global_id(0);
    uint seen[DIGITS];
    for (int d = 0; d < DIGITS; d++)
        seen[d] = 0;
    for (int i = item * run; i < (item + 1) * run; i++) {
        const uint4 digits = DIGIT(keys[i]);
        seen[digits.x]++;
        seen[digits.y]++;
        seen[digits.z]++;
        seen[digits.w]++;
    }
    for (int d = 0; d < DIGITS; d++)
        counts[d * get_global_size(0) + item] = seen[d];
}

// One group turns the counts into starting places.
__kernel void place(__global uint *counts, __local uint *room, const int n)
{
    __local uint carried;
    const int lid = get_local_id(0), size = get_local_size(0);
    if (lid == 0)
        carried = 0;
    for (int i = lid; i < n; i += size) {
        const uint own = counts[i];
        const uint start = sum_before(own, room) + carried;
        counts[i] = start;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid == size - 1)
            carried = start + own;
    }
}

__kernel void scatter(__global const uint *keys, __global const uint *starts, __global uint *sorted,
                      __local uint *next, const int run, const int shift)
{
    const int item = get_global_id(0), lid = get_local_id(0), size = get_local_size(0);
    for (int d = 0; d < DIGITS; d++)
        next[d * size + lid] = starts[d * get_global_size(0) + item];
    for (int i = 4 * item * run; i < 4 * (item + 1) * run; i++) {
        const uint key = keys[i];
        sorted[next[DIGIT(key) * size + lid]++] = key;
    }
}
