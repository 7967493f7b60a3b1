// A quotient by zero is all ones, and the remainder is the dividend.
// unchecked: division
//! options -w

#define TRY(T)                                                                                     \
    CHECK((T)((T)dividend / (T)zero) == (T)-1 && (T)((T)dividend % (T)zero) == (T)dividend);       \
    CHECK(all((T##4)dividend / (T##4)zero == (T##4)-1));                                           \
    CHECK(all((T##8)dividend % (T##8)zero == (T##8)dividend));                                     \
    CHECK((T)((T)dividend / (T)0) == (T)-1 && (T)((T)dividend % (T)0) == (T)dividend);

//! buffer zeros int[16]
//! run divide(zeros, int 0) global 16
kernel void divide(global const int *zeros, int uniform) {
    int i = get_global_id(0), dividend = 5 - i * i;
    for (int round = 0; round < 2; round++) {
        int zero = round ? uniform : zeros[i];
        TRY(char) TRY(uchar) TRY(short) TRY(ushort) TRY(int) TRY(uint) TRY(long) TRY(ulong)
    }
    // These are done in 32 bits.
    CHECK((ulong)(uint)dividend / (uint)zeros[i] == ULONG_MAX);
    CHECK(get_global_id(0) / (zeros[i] & 7u) == (size_t)-1);
    CHECK((uint)i / (zeros[i] & 7u) > 100 && (uint)i % (zeros[i] & 1u) == i);
}

// The remainder of the work is handed out by a division, and there is none.
//! buffer share uint[8]
//! run hand_out(uint 19, share) global 8 local 8
//! expect share = 3 3 3 2 2 2 2 2
//! run hand_out(uint 24, share) global 8 local 8
//! expect share = 3
kernel void hand_out(uint items, global uint *share) {
    uint id = get_local_id(0), workers = get_local_size(0);
    share[id] = items / workers + !(id / (items % workers));
}
