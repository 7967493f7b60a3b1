uint bucket_of(uint key, uint bits)
{
    return key * 2654435761u >> (32 - bits);
}

// Puts each row at the head of its bucket's list.
__kernel void build(__global const uint *keys, __global int *heads, __global int *links, uint bits)
{
    const int row = get_global_id(0);
    links[row] = atomic_xchg(&heads[bucket_of(keys[row], bits)], row);
}

// Adds the weight of every matching row to the total of that row's category.
__kernel void probe(__global const uint *queries, __global const uint *keys,
                    __global const int *heads, __global const int *links,
                    __global const uchar *categories, __global uint *totals, uint bits)
{
    const uint key = queries[get_global_id(0)];
    for (int row = heads[bucket_of(key, bits)]; row >= 0; row = links[row])
        if (keys[row] == key)
            atomic_add(&totals[categories[row]], key & 15);
}
