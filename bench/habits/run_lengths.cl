// Writes where each run of equal values starts, for a tile of the input in each work-group.
__kernel void starts(__global const uint *values, __global uint *places, __global uint *counts)
{
    const size_t id = get_global_id(0), lid = get_local_id(0);
    const uint is_head = lid == 0 || values[id] != values[id - 1];
    const uint rank = work_group_scan_inclusive_add(is_head);
    if (is_head)
        places[id - lid + rank - 1] = lid;
    if (lid == get_local_size(0) - 1)
        counts[get_group_id(0)] = rank;
}

// Stores each tile as offsets from its least value, and notes how many bits those need.
__kernel void rebase(__global const uint *values, __global uint *offsets, __global uint2 *frames)
{
    const uint value = values[get_global_id(0)];
    const uint least = work_group_reduce_min(value), greatest = work_group_reduce_max(value);
    offsets[get_global_id(0)] = value - least;
    if (get_local_id(0) == 0)
        frames[get_group_id(0)] = (uint2)(least, 32 - clz(greatest - least));
}
