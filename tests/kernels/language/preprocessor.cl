//! options -DFROM_OPTIONS(x)=(x+1) -D GONE -UGONE
#define TEXT(...) #__VA_ARGS__
#define EXPANDED(...) TEXT(__VA_ARGS__)
#define EXPANDS_TO(text, ...) CHECK(same(EXPANDED(__VA_ARGS__), text))

bool same(constant char *a, constant char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

#define SELF SELF + 1
#define PING(x) x PONG
#define PONG(x) PING(x)
#define SAME(x) x
#define NOTHING
#define GLUE(a, b) a##b
#define GLUE3(a, b, c) a ## b ## c
#define TWO 2
#define CALL(f, args...) f(0, ##args)
#define MAYBE(a, ...) a __VA_OPT__(, (__VA_ARGS__))
#define NONE() none
#define OPEN SAME(
#define HASHES # ## #

kernel void expansion(void) {
    EXPANDS_TO("SELF + 1", SAME(SAME(SELF)));
    EXPANDS_TO("1 2 PONG", PING(1)(2));
    EXPANDS_TO("SAME(1)", SAME(SAME)(1));
    EXPANDS_TO("SAME + none", SAME + NONE());
    EXPANDS_TO("(a, b) []", SAME((a, b)) [SAME()]);
    EXPANDS_TO("TWOx 2 a b", GLUE(TWO, x) GLUE(T, WO) GLUE(a,) GLUE(, b));
    EXPANDS_TO("ac [] a bc d <<=", GLUE3(a,,c) [GLUE3(,,)] GLUE(a b, c d) GLUE(<<, =));
    EXPANDS_TO("f(0) f(0, 2, b)", CALL(f) CALL(f, TWO, b));
    EXPANDS_TO("a b, (2) c", MAYBE(a) MAYBE(b, TWO) MAYBE(c, NOTHING));
    EXPANDS_TO("a b ##", a NOTHING b HASHES);
    CHECK(same(TEXT(  "q\n"   '\'' /* gap */ TWO ), "\"q\\n\" '\\'' TWO"));
    int opened = OPEN 3);
    CHECK(opened == 3 && FROM_OPTIONS(2) == 3 && (int2)(1, 2).GLUE(s, 1) == 2);
    CHECK(__COUNTER__ + 1 == __COUNTER__);
}

#define IS_DEFINED defined(TWO)
#if defined GONE || !IS_DEFINED || UNKNOWN || -1 < 0u || (0 && 1 / 0) || (1 ? -1 : 0u) < 0
#error wrong branch
#elif 'a' == 97 && (2 + 3 * 4 >> 1) == 7 && ~0 == -1 && __OPENCL_C_VERSION__ >= CL_VERSION_1_2
#  if 0
   don't read this
#  unknown directive
#  else
#    define CHOSEN 1
#  endif
#elif 1 / 0
#else
#error wrong branch
#endif
#

#pragma push_macro("TWO")
#undef TWO
#pragma pop_macro("TWO")
#undef M_PI
#define M_PI 3
#pragma unknown to all
_Pragma("pack(1)") struct Packed { char c; int i; };

kernel void directives(void) <%
    int spl\
iced??(1??) = {SAME(
#ifdef CHOSEN
        1
#endif
    )};
    CHECK(spliced<:0:> == 1 && TWO == 2 && M_PI == 3 && sizeof(struct Packed) == 5);
#line 500 "elsewhere.cl"
    CHECK(__LINE__ == 500 && same(__FILE__, "elsewhere.cl"));
%>
