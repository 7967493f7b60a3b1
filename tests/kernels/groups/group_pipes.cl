// A group's packets stay together and in order.
//! options -cl-std=CL3.0
//! buffer wrong int[1]
//! buffer seen int[200]
//! buffer refused int[1]
//! pipe p packets 130 size 8

//! run work_group_send(p, refused) global 20,6 local 10,3
//! run work_group_send(p, refused) global 10,3 local 10,3
//! run work_group_receive(p, refused, seen, wrong) global 150 local 30
//! expect refused = 60
//! expect seen = 1*120 0*80

//! run sub_group_send(p, refused) global 8,16 local 8,4
//! run sub_group_send(p, refused) global 19 local 19
//! run sub_group_receive(p, refused, seen, wrong) global 144 local 48
//! expect refused = 95
//! expect seen = 2*120 1*8 0*72

// A short sub-group.
//! run sub_group_send(p, refused) global 5 local 5
//! run sub_group_receive(p, refused, seen, wrong) global 5 local 5
//! expect seen = 3*5 2*115 1*8 0*72
//! expect wrong = 0
#include "expect.h"

#define KERNELS(group, size, own)                                                                  \
    kernel void group##_send(write_only pipe int2 p, global int *refused) {                        \
        int2 packet = (int2)(get_global_linear_id(), own);                                         \
        reserve_id_t id = group##_reserve_write_pipe(p, size);                                     \
        if (!is_valid_reserve_id(id)) {                                                            \
            atomic_inc(refused);                                                                   \
            return;                                                                                \
        }                                                                                          \
        write_pipe(p, id, own, &packet);                                                           \
        group##_commit_write_pipe(p, id);                                                          \
    }                                                                                              \
                                                                                                   \
    kernel void group##_receive(pipe int2 p, global int *refused, global int *seen,                \
                                global int *wrong) {                                               \
        int line = 0;                                                                              \
        int2 packet;                                                                               \
        reserve_id_t id = group##_reserve_read_pipe(p, size);                                      \
        if (is_valid_reserve_id(id)) {                                                             \
            EXPECT(read_pipe(p, id, size - 1 - own, &packet) == 0 && packet.y == size - 1 - own);  \
            group##_commit_read_pipe(p, id);                                                       \
            atomic_inc(&seen[packet.x]);                                                           \
        } else {                                                                                   \
            atomic_inc(refused);                                                                   \
        }                                                                                          \
        REPORT();                                                                                  \
    }

KERNELS(work_group, get_local_size(0) * get_local_size(1), get_local_linear_id())
KERNELS(sub_group, SIZE, LANE)
