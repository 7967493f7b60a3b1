// Tables and records of every size of number, which AVX-512 looks up in whole registers. Each table
// holds a function of its index, and each record its own position.
//! buffer keys uint[64] = random(65536)
//! buffer bytes uchar[512] = 0..256
//! buffer shorts ushort[512] = 0..512
//! buffer words uint[512] = 0..512
//! buffer halves half[128] = 0..128
//! buffer longs ulong[256] = 0..256
//! buffer triples uchar[192]
//! buffer twins ushort[128]
//! buffer points uint[192]
//! buffer quads uint[256]
//! buffer pairs ulong[128]
//! run tables(keys, bytes, shorts, words, halves) global 64 local 64
//! run records(bytes, shorts, words, longs, triples, twins, points, quads, pairs) global 64 local 64
//! expect triples = 0..192
//! expect twins = 0..128
//! expect points = 0..192
//! expect quads = 0..256
//! expect pairs = 0..128
kernel void tables(global const uint *keys, global const uchar *bytes, global const ushort *shorts,
                   global const uint *words, global const half *halves) {
    uint key = keys[get_global_id(0)];
#define AGREES(table, index) CHECK(table[index] == (index))
    AGREES(bytes, key & 31);
    AGREES(bytes, key % 90);
    AGREES(bytes, key % 150);
    AGREES(bytes, key >> 8 & 255);
    AGREES(shorts, key & 15);
    AGREES(shorts, key % 100);
    AGREES(shorts, key & 255);
    AGREES(words, key & 31);
    AGREES(words, key % 50);
    AGREES(words, key & 127);
    CHECK(vload_half(key % 100, halves) == key % 100);
}

kernel void records(global const uchar *bytes, global const ushort *shorts, global const uint *words,
                    global const ulong *longs, global uchar *triples, global ushort *twins,
                    global uint *points, global uint4 *quads, global ulong2 *pairs) {
    uint i = get_global_id(0);
    uchar byte = bytes[3 * i + 1];
    ushort number = shorts[5 * i + 3];
    uint word = words[7 * i + 2];
    ulong wide = longs[3 * i];
    uint4 quad = vload4(i, words);
    ulong2 pair = vload2(i, longs);
    vstore3((uchar3)(byte - 1, byte, byte + 1), i, triples);
    twins[2 * i] = number - 3 * i - 3;
    twins[2 * i + 1] = number - 3 * i - 2;
    vstore3((uint3)(word - 4 * i - 2, wide + 1, wide + 2), i, points);
    quads[i] = quad.wzyx + (uint4)(-3, -1, 1, 3);
    pairs[i] = pair.yx + (ulong2)(-1, 1);
}
