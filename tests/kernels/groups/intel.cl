// Required sizes, and the functions of `cl_intel_subgroups` and its companions.
//! buffer wrong int[1]
//! buffer numbers uint[128] = 0..128
//! buffer bytes uchar[256] = 0..256
//! buffer doubled uint[128]
//! image tile uchar[48] size 4,3,1 format RGBA,UNORM_INT8 = 0..48
//! image copy uchar[32] size 16,2,1 format R,UNSIGNED_INT8
//! run of_4(wrong) global 24 local 12
//! run of_8(wrong) global 8,4 local 4,4
//! run of_32(wrong) global 64 local 64
//! run rows(wrong) global 8,4
//! run narrow(wrong) global 32 local 16
//! run blocks(wrong, numbers, bytes, doubled) global 32 local 16
//! run pictures(wrong, tile, copy) global 4 local 4
//! expect wrong = 0
//! expect doubled = 1000..1128
//! expect copy = 0*4 16..28 0*4 32..44
#include "expect.h"

int shuffles(uint width) {
    int line = 0;
    uint own = LANE, step = own % 3;
    EXPECT(WIDTH == width && sub_group_reduce_add(1) == width);
    EXPECT(all(intel_sub_group_shuffle((float3)(own, 1, 2), width - 1 - own) == (float3)(width - 1 - own, 1, 2)));
    EXPECT(intel_sub_group_shuffle_xor((long)own << 40, 3) == (long)(own ^ 3) << 40);
    EXPECT(intel_sub_group_shuffle_down(own, own + width, step) == own + step);
    EXPECT(intel_sub_group_shuffle_down(own, own + width, width) == own + width);
    EXPECT(intel_sub_group_shuffle_up((int)(own - width), (int)own, 2 * step) == (int)(own - 2 * step));
    EXPECT(intel_sub_group_shuffle_up((char2)(-1), (char2)(own), 1).y == (int)own - 1);
    return line;
}

#define OF(width)                                                                                  \
    __attribute__((intel_reqd_sub_group_size(width))) kernel void of_##width(global int *wrong) {  \
        atomic_max(wrong, shuffles(width));                                                        \
    }
OF(4)
OF(8)
OF(32)

// It takes a row for a sub-group without saying so.
__attribute__((reqd_work_group_size(8, 4, 1))) kernel void rows(global int *wrong) {
    int line = 0;
    EXPECT(intel_sub_group_shuffle((int)get_local_id(1), 5) == get_local_id(1));
    REPORT();
}

kernel void narrow(global int *wrong) {
    int line = 0;
    EXPECT(intel_sub_group_reduce_add((uchar)100) == (uchar)1600);
    EXPECT(intel_sub_group_scan_exclusive_min((short)-LANE) == (LANE ? 1 - (int)LANE : SHRT_MAX));
    EXPECT(intel_sub_group_broadcast((char)-LANE, 3) == -3);
    REPORT();
}

__attribute__((intel_reqd_sub_group_size(8)))
kernel void blocks(global int *wrong, global uint *numbers, global uchar *bytes, global uint *out) {
    local ushort shared[2][16];
    int line = 0;
    uint own = LANE, start = 4 * (get_global_id(0) - own);
    uint4 four = intel_sub_group_block_read4(numbers + start);
    EXPECT(all(four == start + own + (uint4)(0, 8, 16, 24)));
    intel_sub_group_block_write_ui4(out + start, four + 1000);
    EXPECT(intel_sub_group_block_read_uc16(bytes + 4).sf == 4 + 15 * 8 + own);
    EXPECT(intel_sub_group_block_read_ul((global ulong *)numbers) == upsample(2 * own + 1, 2 * own));
    intel_sub_group_block_write_us2(shared[get_sub_group_id()], (ushort2)(own, own + 8));
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    EXPECT(shared[get_sub_group_id()][15 - own] == 15 - own);
    REPORT();
}

// Reads repeat the edge, and writes past it are dropped.
__attribute__((intel_reqd_sub_group_size(4)))
kernel void pictures(global int *wrong, read_only image2d_t tile, write_only image2d_t copy) {
    int line = 0;
    uint own = LANE;
    EXPECT(intel_sub_group_block_read_us(tile, (int2)(1, 1)) == 0x0101 * (17 + 2 * own) + 0x100);
    uint2 edge = intel_sub_group_block_read2(tile, (int2)(-4, 2));
    EXPECT(all(edge == 0x23222120 + 0x04040404 * (max(own, 1u) - 1)));
    intel_sub_group_block_write4(copy, (int2)(4, -1), intel_sub_group_block_read4(tile, (int2)(0, 0)));
    REPORT();
}
