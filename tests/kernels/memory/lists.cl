// Work-items append to lists, which AVX-512 stores by compressing. Each place's owner is checked by a
// second launch. The last lists only look like ones: their steps vary, or their indices wrap.
//! options -cl-std=CL3.0
//! buffer in uint[192] = random(1000)
//! buffer counts uint[4] = 0 0 0 0x7fffffec
//! buffer owners uint[192]
//! buffer bytes uchar[192]
//! buffer reals double[192]
//! buffer capped short[40]
//! buffer uneven int[600]
//! buffer wrapped int[192]
//! unordered owners
//! unordered bytes
//! unordered reals
//! unordered capped
//! unordered uneven
//! unordered wrapped
//! run append(in, counts, owners, bytes, reals, capped, uneven, wrapped) global 192 local 64
//! run check(in, counts, owners, bytes, reals, capped, uneven, wrapped)
#define LISTS global const uint *in, global uint *counts, global uint *owners, global uchar *bytes, \
    global double *reals, global short *capped, global int *uneven, global int *wrapped
#define is_wanted(i) (in[i] % 3 == 0 && (i) / 16 != 5)

kernel void append(LISTS) {
    uint i = get_global_id(0);
    if (is_wanted(i)) {
        uint place = atomic_inc(counts);
        owners[place] = i;
        bytes[place] = i + 1;
        reals[place] = i / 4.0;
        int other = atomic_inc(counts + 1);
        if (other < 37) capped[other] = -i - 1;
        uneven[atomic_add(counts + 2, 1 + i % 3)] = i + 1;
        wrapped[(long)atomic_inc(counts + 3) - 0x7fffffec] = i + 1;
    }
}

kernel void check(LISTS) {
    uint count = 0, sum = 0, sums[3] = {0};
    for (uint i = 0; i < 192; i++)
        if (is_wanted(i)) count++, sum += i;
    CHECK(counts[0] == count && count > 40);
    for (uint k = 0; k < 192; k++) {
        uint i = owners[k];
        CHECK(k < count ? is_wanted(i) && bytes[k] == i + 1 && reals[k] == i / 4.0
                        : i == 0 && bytes[k] == 0 && reals[k] == 0);
        CHECK((wrapped[k] != 0) == (k < count));
        sums[0] += i, sums[1] += wrapped[k];
    }
    for (uint k = 0; k < 40; k++) CHECK(k < 37 ? capped[k] < 0 && is_wanted(-capped[k] - 1) : !capped[k]);
    for (uint k = 0; k < counts[2]; k += 1 + (uneven[k] - 1) % 3) {
        CHECK(uneven[k] > 0);
        sums[2] += uneven[k];
    }
    CHECK(sums[0] == sum && sums[1] == sum + count && sums[2] == sum + count);
}
