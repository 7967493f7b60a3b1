// Each operation is checked as a constant expression, and on values known only at run time.
#define BOTH(T, a, op, U, b, result)            \
    do {                                        \
        _Static_assert(((T)(a) op (U)(b)) == (result), ""); \
        volatile T x = (T)(a);                  \
        volatile U y = (U)(b);                  \
        CHECK((x op y) == (result));            \
    } while (0)
#define HAS_TYPE(e, T) CHECK(__builtin_types_compatible_p(__typeof__(e), T))

kernel void integers(void) {
    BOTH(int, 7, /, int, -2, -3);
    BOTH(int, -7, %, int, 2, -1);
    BOTH(int, -7, /, uint, 2, 2147483644u);
    BOTH(uchar, 200, +, uchar, 100, 300);
    BOTH(char, -128, *, char, -1, 128);
    BOTH(uint, 1, -, long, 2, -1L);
    BOTH(int, -1, <, uint, 1, 0);
    BOTH(long, -1, <, uint, 1, 1);
    BOTH(int, -8, >>, int, 1, -4);
    BOTH(uint, -8, >>, long, 1, 0x7ffffffcu);
    BOTH(ushort, 0xffff, ^, char, -1, -65536);
}

kernel void shifts_wrap_their_count(void) {
    BOTH(int, 1, <<, int, 33, 2);
    BOTH(char, 1, <<, int, 9, 512);
    BOTH(long, 1, <<, char, 65, 2L);
    BOTH(int, 1, <<, long, 0x100000003L, 8);
}

kernel void floats(void) {
    BOTH(int, 1, /, float, 4, 0.25f);
    BOTH(float, 0.1f, +, double, 0, (double)0.1f);
    BOTH(ulong, -1, +, float, 0, 0x1p64f);
    BOTH(float, NAN, !=, float, NAN, 1);
    BOTH(float, NAN, >=, float, 0, 0);
    BOTH(float, NAN, &&, int, 1, 1);
    volatile float zero = 0;
    CHECK(as_uint(-zero) == 0x80000000);
    CHECK(!-zero);
}

kernel void precedence(void) {
    volatile int one = 1;
    CHECK(one + 2 * 3 - 8 / 4 / 2 == 6);
    CHECK((one << 2 + 1 | 2 & 3 ^ 1) == 11);
    CHECK((one < 2 == 3 > 4) == 0);
    CHECK(one || 0 && 0);
    CHECK((one ? 0 ? 1 : 2 : 3) == 2);
    CHECK(- -one + ~one + !one == -1);
}

kernel void types(void) {
    char c = 0;
    HAS_TYPE(+c, int);
    HAS_TYPE(c << 1L, int);
    HAS_TYPE(1u + 1L, long);
    HAS_TYPE(1.0f < 2.0, int);
    HAS_TYPE(c ? c : c, int);
    HAS_TYPE(c += 1L, char);
    HAS_TYPE(sizeof c, size_t);
    HAS_TYPE(&c - &c, ptrdiff_t);
    HAS_TYPE(2147483648, long);
    HAS_TYPE(0x80000000, uint);
    HAS_TYPE(0x8000000000000000, ulong);
    HAS_TYPE('a', int);
}

kernel void conversions(void) {
    volatile float f = -3.9f, big = 3e9f;
    volatile int wide = 0x1280;
    CHECK((int)f == -3 && (char)f == -3 && (uint)big == 3000000000u);
    CHECK((char)wide == -128 && (uchar)wide == 128 && (ulong)(char)wide == ~127UL);
    CHECK((float)(uchar)wide == 128 && (double)(char)wide == -128);
    bool b = wide & 0x100 ? 0 : 256, fraction = 0.5f;
    CHECK(b == 1 && fraction + b == 2 && (float)b == 1);
    b--;
    CHECK(!b);
    b--;
    CHECK(b == 1 && sizeof b == 1);
}

kernel void literals(void) {
    CHECK(017 == 15 && 0b101 == 5 && 0xFul == 15);
    CHECK(0x1.8p1f == 3 && .5e1 == 5 && 1.f == 1);
    CHECK('\n' == 10 && '\x41' == 'A' && '\101' == 'A' && '\377' == -1 && 'ab' == 0x6162);
    CHECK(sizeof "a" "\0b" == 4 && "\u00e9"[1] == (char)0xa9);
    CHECK(as_uint(M_PI_F) == 0x40490fdb && as_ulong(M_PI) == 0x400921fb54442d18);
    CHECK(as_uint(FLT_MAX) == 0x7f7fffff && INFINITY > FLT_MAX && LONG_MIN < 0);
}
