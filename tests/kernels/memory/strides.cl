// Each buffer is just big enough, so an access that is widened too far faults.
//! buffer in int[55] = 0..55
//! buffer out int[19]
//! run loads(in, out, int 2) global 19 local 19
//! expect out = 185346 205249 225153 245056 264960 284863 304767 324670 344574 364477 384381 404284
//! ... 424188 444091 463995 483898 503802 523705 543609
//! buffer spread int[55] = -1
//! run stores(spread) global 19 local 19
//! expect spread = 0 -1 117 1 -1 -1 2 -1 115 3 -1 114 4 -1 113 5 -1 -1 6 -1 111 7 -1 110 8 -1 109 9
//! ... -1 -1 10 -1 107 11 -1 106 12 -1 105 13 -1 -1 14 -1 103 15 -1 102 16 -1 101 17 -1 -1 18
//! buffer turned int[55]
//! run transpose(in, turned) global 11,5 local 11,5
//! expect turned = 0 11 22 33 44 1 12 23 34 45 2 13 24 35 46 3 14 25 36 47 4 15 26 37 48 5 16 27 38
//! ... 49 6 17 28 39 50 7 18 29 40 51 8 19 30 41 52 9 20 31 42 53 10 21 32 43 54
kernel void loads(global const int *in, global int *out, int stride) {
    int i = get_global_id(0);
    out[i] = in[3 * i] + 100 * in[54 - i] + 10000 * in[18 + i * stride] + in[i / 2] - in[54];
}

kernel void stores(global int *spread) {
    int i = get_global_id(0);
    spread[3 * i] = i;
    if (i < 18 && i % 4) spread[53 - 3 * i] = 100 + i;
}

kernel void transpose(global const int *in, global int *turned) {
    size_t x = get_global_id(0), y = get_global_id(1);
    turned[x * 5 + y] = in[y * 11 + x];
}
