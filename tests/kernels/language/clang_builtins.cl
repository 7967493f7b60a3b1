//! buffer data uchar[16] = 0..16
//! run bytes(data)
//! expect data = 0 0 1 2 3 5 6 7 9 10 10 11 7 7 0 0
//! run bits()
//! run vectors()
//! run inferred_types()

constant char text[] = "abc";

kernel void bytes(global uchar *data) {
    volatile size_t four = 4, two = 2, none = 0;
    float one = 1;
    uint bits;
    char copy[4];
    CHECK(__builtin_memcpy(&bits, &one, sizeof bits) == &bits && bits == 0x3f800000);
    __builtin_memcpy(copy, text, four);
    __builtin_memset(copy, 0, none);
    CHECK(copy[0] == 'a' && copy[2] == 'c' && copy[3] == 0);
    __builtin_memmove(data + 1, data, four);
    __builtin_memmove(data + 8, data + 9, 2);
    global uchar *p = data + 12;
    __builtin_memset(p++, 0x107, two);
    __builtin_memset(p + 1, 0, 2);
}

kernel void bits(void) {
    volatile uint word = 0x01020304;
    volatile int most = INT_MAX;
    _Static_assert(__builtin_bswap16(0x0102) == 0x0201, "is constant");
    CHECK(__builtin_bswap32(word) == 0x04030201 && __builtin_bswap64(word) == 0x04030201UL << 32);
    CHECK(__builtin_rotateleft32(word, 8) == 0x02030401 && __builtin_abs(-most) == most);
    CHECK(__builtin_astype(1.0f, uint) == 0x3f800000 && __builtin_astype(word, uchar4).x == 4);
    CHECK(__builtin_floorf(2.5f) == 2 && __builtin_erf(0) == 0 && __builtin_isnan(NAN));

    int i;
    uint u;
    CHECK(__builtin_add_overflow(most, 1, &i) && i == INT_MIN);
    CHECK(!__builtin_add_overflow(most, -1, &i) && i == most - 1);
    CHECK(__builtin_sub_overflow(-2, most, &i) && !__builtin_sub_overflow(-1, most, &i));
    CHECK(__builtin_mul_overflow(most, 2, &i) && !__builtin_mul_overflow(most, -1, &i));
    CHECK(__builtin_add_overflow(word, UINT_MAX, &u) && u == word - 1);
    CHECK(__builtin_sub_overflow(1, word, &u) && !__builtin_sub_overflow(word, word, &u));
    CHECK(__builtin_mul_overflow(word, 256, &u) && !__builtin_mul_overflow(word, 128, &u));

    __builtin_nontemporal_store(5, &i);
    CHECK(__builtin_nontemporal_load(&i) == 5 && __builtin_assume_aligned(&i, 4) == &i);
}

kernel void vectors(void) {
    int4 a = (int4)(1, 2, 3, 4);
    int3 picked = __builtin_shufflevector(a++, (int4)(5, 6, 7, 8), 7, 0, -1);
    CHECK(picked.x == 8 && picked.y == 1 && a.x == 2);
    CHECK(all(__builtin_convertvector(a, float4) / 2 == (float4)(1, 1.5f, 2, 2.5f)));
}

// Without a type, C90 means `int`.
static twice(const n) { return 2 * n; }

kernel void inferred_types(void) {
    const three = 3.5f, *to_three = &three;
    char array[3] = {1};
    __auto_type vector = (float2)(1, 2);
    __auto_type pointer = array;
    const __auto_type size = sizeof array;
    char sized[size];
    CHECK(twice(*to_three) == 6 && vector.y == 2 && *pointer == 1 && sizeof sized == 3);
}

kernel void rotations_to_the_right(void) {
    volatile uint three = 3;
    CHECK(__builtin_rotateright32(0x11u, three) == 0x20000002u);
    CHECK(__builtin_rotateright8(0x11, three) == 0x22);
    CHECK(__builtin_rotateright64(1, three) == 1ul << 61);
    CHECK(__builtin_rotateright16(5, 0) == 5);
}

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#error the byte order is not as in Clang
#endif
_Static_assert(__SIZEOF_POINTER__ == sizeof(void *) && __SIZEOF_INT__ == sizeof(int), "sizes");
