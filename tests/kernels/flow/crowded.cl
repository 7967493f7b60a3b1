// So many values live across so many barriers that the longest-lived are kept in memory.
//! buffer in uint[600] = 0..600
//! buffer out uint[8]
//! run crowded(in, out) global 8 local 4
//! expect out = 73600 73984 74368 74752 75136 75520 75904 76288

#define TIMES_4(f, n) f(n##0) f(n##1) f(n##2) f(n##3)
#define TIMES_16(f, n) TIMES_4(f, n##0) TIMES_4(f, n##1) TIMES_4(f, n##2) TIMES_4(f, n##3)
#define TIMES_64(f, n) TIMES_16(f, n##0) TIMES_16(f, n##1) TIMES_16(f, n##2) TIMES_16(f, n##3)
#define TIMES_128(f) TIMES_64(f, a) TIMES_64(f, b)

#define LOAD(n) \
    uint word_##n = *from++; bool odd_##n = word_##n & 1; \
    float real_##n = *from++; ulong wide_##n = (ulong)*from++ << 32;
#define WAIT(n) barrier(CLK_LOCAL_MEM_FENCE); barrier(CLK_LOCAL_MEM_FENCE);
#define USE(n) sum += word_##n + odd_##n + (uint)real_##n + (uint)(wide_##n >> 32);

kernel void crowded(global const uint *in, global uint *out) {
    global const uint *from = in + get_global_id(0);
    TIMES_128(LOAD)
    TIMES_128(WAIT)
    uint sum = 0;
    TIMES_128(USE)
    out[get_global_id(0)] = sum;
}
