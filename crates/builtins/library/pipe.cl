// Pipes. No function here waits for another work-item, which may be a lane of the same vector.
//
// A pipe is a ring of packets, and its two ends work alike: writers take empty places and pass on
// full ones, and readers the reverse. A reservation takes from its end's `available` places, and
// then gets the next run of the ring. Reservations may be committed in any order. Whenever none is
// open, all that the end has committed becomes available to the other. That happens at the latest
// when the kernel ends, or when the end has run out of places.

#include "library.h"

// As in `crates/abi/src/pipe.rs`. The unsigned counters are totals since the pipe was made.
typedef struct __attribute__((aligned(64))) {
    atomic_long available;
    atomic_ulong reserved, committed, passed_on;
} End;

typedef struct __attribute__((aligned(128))) {
    uint packet_size, capacity, mask;
    End ends[2];
} Pipe;

enum { WRITERS, READERS };

// A reservation's id has its first place in the low half, and its length plus one in the high half.
// Both null ids are invalid: the specification's 0, and Clang's, which has every bit set.
#define ID(first, length) upsample((length) + 1, (uint)(first))
#define LENGTH(id) ((uint)((id) >> 32) - 1)

bool __pipe_is_valid(ulong id)
{
    return LENGTH(id) < INT_MAX;
}

static __attribute__((always_inline)) bool take(global atomic_long *available, uint count)
{
    // One place is overdrawn only when none is left, so no other request fails for it. This needs
    // no loop, and so lets a whole vector of work-items share one atomic operation.
    if (count == 1) {
        if (atomic_fetch_sub(available, 1) > 0)
            return true;
        atomic_fetch_add(available, 1);
        return false;
    }
    long seen = atomic_load(available);
    while (seen >= count)
        if (atomic_compare_exchange_strong(available, &seen, seen - count))
            return true;
    return count == 0;
}

__attribute__((always_inline)) ulong __pipe_reserve(global Pipe *p, uint end, uint count, bool acts)
{
    global End *own = &p->ends[end];
    if (acts && count < INT_MAX && take(&own->available, count))
        return ID(atomic_fetch_add(&own->reserved, count), count);
    return 0;
}

__attribute__((always_inline)) void __pipe_commit(global Pipe *p, uint end, ulong id, bool acts)
{
    if (!acts || !__pipe_is_valid(id))
        return;
    global End *own = &p->ends[end];
    // Most reservations have one place, and a constant again makes one operation for a vector.
    ulong done = LENGTH(id) == 1 ? atomic_fetch_add(&own->committed, 1) + 1
                                 : atomic_fetch_add(&own->committed, LENGTH(id)) + LENGTH(id);
    if (done == atomic_load(&own->reserved)) {
        ulong earlier = atomic_fetch_max(&own->passed_on, done);
        if (earlier < done)
            atomic_fetch_add(&p->ends[1 - end].available, done - earlier);
    }
}

// Whatever id, index and packet type a kernel gives, it stays inside the ring.
#define COPY(name, piece, type, to, from)                                                          \
    __attribute__((always_inline)) int __##name##_##piece(global Pipe *p, ulong id, uint index,    \
                                                          __generic type *own, uint size)          \
    {                                                                                              \
        if (!__pipe_is_valid(id) || index >= LENGTH(id) || size > p->packet_size)                  \
            return -1;                                                                             \
        size_t place = ((uint)id + index) & p->mask;                                               \
        global type *packet = (global type *)((global char *)(p + 1) + place * p->packet_size);    \
        for (uint i = 0; i < size / piece; i++)                                                    \
            to[i] = from[i];                                                                       \
        return 0;                                                                                  \
    }

#define COPIES(piece, type)                                                                        \
    COPY(read_pipe, piece, type, own, packet)                                                      \
    COPY(write_pipe, piece, type, packet, own)

COPIES(1, uchar)
COPIES(2, ushort)
COPIES(4, uint)
COPIES(8, ulong)
COPIES(16, uint4)

uint __pipe_packets(global Pipe *p)
{
    ulong read = atomic_load(&p->ends[READERS].reserved);
    return min(atomic_load(&p->ends[WRITERS].committed) - read, (ulong)p->capacity);
}

uint __pipe_capacity(global Pipe *p)
{
    return p->capacity;
}
