// The bytes of a two-dimensional image as they are, for the block reads and writes of sub-groups.
// `x` counts bytes. Reads outside the image repeat the pixel at its edge, and writes are dropped.

#define row_size_of(source) (get_image_width(source) << log2_pixel_size(source))
#define row_of(source, y) (__ir_image_data(source) + (uint)(y) * __ir_image_row_pitch(source))

#define BYTES(size, type, load, store)                                                             \
    type __read_bytes_##size(image source, int x, int y)                                           \
    {                                                                                              \
        global uchar *row = row_of(source, clamp(y, 0, get_image_height(source) - 1));             \
        int end = row_size_of(source), within = (1 << log2_pixel_size(source)) - 1;                \
        if (x >= 0 && x <= end - size)                                                             \
            return load;                                                                           \
        type bytes = 0;                                                                            \
        for (int i = 0; i < size; i++) {                                                           \
            int at = x + i, pixel = clamp(at, 0, end - 1) & ~within;                               \
            bytes |= (type)row[pixel | (at & within)] << 8 * i;                                    \
        }                                                                                          \
        return bytes;                                                                              \
    }                                                                                              \
                                                                                                   \
    void __write_bytes_##size(image target, int x, int y, type bytes)                              \
    {                                                                                              \
        if ((uint)y >= get_image_height(target))                                                   \
            return;                                                                                \
        global uchar *row = row_of(target, y);                                                     \
        int end = row_size_of(target);                                                             \
        if (x >= 0 && x <= end - size) {                                                           \
            store;                                                                                 \
            return;                                                                                \
        }                                                                                          \
        for (int i = 0; i < size; i++)                                                             \
            if ((uint)x + i < end)                                                                 \
                row[x + i] = bytes >> 8 * i;                                                       \
    }

#define SEVERAL_BYTES(size, type)                                                                  \
    BYTES(size, type, as_##type(vload##size(0, row + x)),                                          \
          vstore##size(as_uchar##size(bytes), 0, row + x))

BYTES(1, uchar, row[x], row[x] = bytes)
SEVERAL_BYTES(2, ushort)
SEVERAL_BYTES(4, uint)
SEVERAL_BYTES(8, ulong)
