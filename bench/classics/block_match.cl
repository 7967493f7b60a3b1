// The sum of absolute differences between each 4 x 4 block of a frame and the blocks around it in
// a reference. A group takes one block, and its work-items share out the displacements.
__kernel void differences(__global const uchar *frame, __global const uchar *reference,
                          __global ushort *sums, const int width, const int height)
{
    const int side = 2 * RANGE + 1;
    const int left = 4 * get_group_id(0), top = 4 * get_group_id(1);
    const int block = get_group_id(1) * get_num_groups(0) + get_group_id(0);
    __global ushort *own = sums + block * side * side;

    for (int position = get_local_id(0); position < side * side; position += get_local_size(0)) {
        const int dx = position % side - RANGE, dy = position / side - RANGE;
        ushort sum = 0;
        for (int y = 0; y < 4; y++) {
            const int row = clamp(top + dy + y, 0, height - 1);
            for (int x = 0; x < 4; x++) {
                const int column = clamp(left + dx + x, 0, width - 1);
                sum += abs(frame[(top + y) * width + left + x] - reference[row * width + column]);
            }
        }
        own[position] = sum;
    }
}
