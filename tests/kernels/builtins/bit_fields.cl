//! run against_loops() global 81 local 9
//! run vectors()

#define AGAINST_LOOPS(type, signed_type, bits)                                                     \
    {                                                                                              \
        uint offset = get_global_id(0) % 9 * bits / 8, count = get_global_id(0) / 9 * bits / 8;    \
        type base = 0x9e3779b97f4a7c15ul, other = 0xc2b2ae3d27d4eb4ful;                            \
        base += get_global_id(0);                                                                  \
        type field = 0, extended = 0, inserted = 0, reversed = 0;                                  \
        for (uint i = 0; i < bits; i++) {                                                          \
            type bit = base >> (offset + min(i, count - 1)) & 1;                                   \
            field |= (i < count ? bit : 0) << i;                                                   \
            extended |= (count > 0 ? bit : 0) << i;                                                \
            inserted |= ((i - offset < count ? other >> (i - offset) : base >> i) & 1) << i;       \
            reversed = reversed << 1 | (base >> i & 1);                                            \
        }                                                                                          \
        CHECK(bit_reverse(base) == reversed);                                                      \
        if (offset + count <= bits) {                                                              \
            CHECK(bitfield_extract_unsigned((signed_type)base, offset, count) == field);           \
            CHECK(bitfield_extract_signed(base, offset, count) == (signed_type)extended);          \
            CHECK(bitfield_insert(base, other, offset, count) == inserted);                        \
        }                                                                                          \
    }

kernel void against_loops(void) {
    AGAINST_LOOPS(uchar, char, 8)
    AGAINST_LOOPS(ushort, short, 16)
    AGAINST_LOOPS(uint, int, 32)
    AGAINST_LOOPS(ulong, long, 64)
}

kernel void vectors(void) {
    volatile uint four = 4;
    uchar3 v = (uchar3)(0x12, 0xf0, 0x81);
    CHECK(all(bitfield_extract_signed(v, four, four) == (char3)(1, -1, -8)));
    CHECK(all(bitfield_insert(v, v.zyx, four, four) == (uchar3)(0x12, 0, 0x21)));
    CHECK(all(bit_reverse(v) == (uchar3)(0x48, 0x0f, 0x81)));
}
