// Copies that a work-group makes together, and the store of a failed compare-and-exchange.

#include "library.h"

#define FOR_OWN_SHARE(i, count)                                                                    \
    for (size_t i = get_local_linear_id(); i < count;                                              \
         i += get_local_size(0) * get_local_size(1) * get_local_size(2))

#define COPIES(size, type)                                                                         \
    void __copy_to_local_##size(local type *to, global type *from, size_t count, size_t stride)    \
    {                                                                                              \
        FOR_OWN_SHARE(i, count)                                                                    \
            to[i] = from[i * stride];                                                              \
    }                                                                                              \
                                                                                                   \
    void __copy_to_global_##size(global type *to, local type *from, size_t count, size_t stride)   \
    {                                                                                              \
        FOR_OWN_SHARE(i, count)                                                                    \
            to[i * stride] = from[i];                                                              \
    }

COPIES(1, uchar)
COPIES(2, ushort)
COPIES(4, uint)
COPIES(8, ulong)
COPIES(16, uint4)
COPIES(32, uint8)
COPIES(64, uint16)
COPIES(128, ulong16)

#define STORE_UNLESS(space, size, type)                                                            \
    void __store_unless_##space##_##size(bool exchanged, space type *expected, type found)         \
    {                                                                                              \
        if (!exchanged)                                                                            \
            *expected = found;                                                                     \
    }

STORE_UNLESS(global, 4, uint)
STORE_UNLESS(global, 8, ulong)
STORE_UNLESS(local, 4, uint)
STORE_UNLESS(local, 8, ulong)
STORE_UNLESS(generic, 4, uint)
STORE_UNLESS(generic, 8, ulong)
