// What the work-group collective functions do across sub-groups.
//
// Each function has two barriers. It writes `parts` before the first and reads them between the
// two, and it writes `results` between the two and reads them after the second. So calls of any of
// them can follow one another with no further barrier, and share this memory.

#include "library.h"

// In a work-group of 4096, with sub-groups of 4.
#define MOST_SUB_GROUPS 1024

static local ulong parts[MOST_SUB_GROUPS];
// The parts before each sub-group combined, and then all of them.
static local ulong results[MOST_SUB_GROUPS + 1];

#define add(a, b) ((a) + (b))
#define mul(a, b) ((a) * (b))
#define and(a, b) ((a) & (b))
#define or(a, b) ((a) | (b))
#define xor(a, b) ((a) ^ (b))

// Combines the parts of all sub-groups, or of those before the caller's. The first sub-group does
// the work, and is a full one if there is another.
#define COMBINE(op, type)                                                                          \
    type __work_group_##op##_##type(type part, type identity, bool all)                            \
    {                                                                                              \
        local type *part_of = (local type *)parts, *before = (local type *)results;                \
        uint own = get_sub_group_id(), count = get_num_sub_groups();                               \
        part_of[own] = part;                                                                       \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        if (own == 0) {                                                                            \
            type total = identity;                                                                 \
            for (uint first = 0; first < count; first += get_max_sub_group_size()) {               \
                uint i = first + get_sub_group_local_id();                                         \
                type next = i < count ? part_of[i] : identity;                                     \
                if (!all)                                                                          \
                    before[i] = op(total, sub_group_non_uniform_scan_exclusive_##op(next));        \
                total = op(total, sub_group_non_uniform_reduce_##op(next));                        \
            }                                                                                      \
            before[MOST_SUB_GROUPS] = total;                                                       \
        }                                                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        return before[all ? MOST_SUB_GROUPS : own];                                                \
    }

#define OF_NUMBERS(type) COMBINE(add, type) COMBINE(mul, type) COMBINE(min, type) COMBINE(max, type)
#define OF_INTEGERS(type) OF_NUMBERS(type) COMBINE(and, type) COMBINE(or, type) COMBINE(xor, type)

OF_INTEGERS(char)
OF_INTEGERS(uchar)
OF_INTEGERS(short)
OF_INTEGERS(ushort)
OF_INTEGERS(int)
OF_INTEGERS(uint)
OF_INTEGERS(long)
OF_INTEGERS(ulong)
OF_NUMBERS(half)
OF_NUMBERS(float)
OF_NUMBERS(double)

#define BROADCAST(size, type)                                                                      \
    type __work_group_broadcast_##size(type value, bool is_source)                                 \
    {                                                                                              \
        if (is_source)                                                                             \
            *(local type *)parts = value;                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        type sent = *(local type *)parts;                                                          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        return sent;                                                                               \
    }

BROADCAST(1, uchar)
BROADCAST(2, ushort)
BROADCAST(4, uint)
BROADCAST(8, ulong)
