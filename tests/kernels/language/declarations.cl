typedef int T, Row[2];
typedef int T;
typedef unsigned int uint;
;

int hides_a_type(int T) { return T * 2; }
T is_a_type_again(T(x)) { return (T)-x; }

kernel void typedef_names(void) {
    T a = 1;
    {
        T T = sizeof(T) + a;
        CHECK((T)-1 == 4);
    }
    for (char T = 0; T < 1; T++)
        if (a) a += sizeof(T);
    T b = a;
    {
        enum { T = 7 };
        CHECK(T * b == 14);
    }
    struct { T T; } s = {.T = 3};
    const Row row = {1, 2};
T:
    CHECK(s.T + row[1] == 5 && hides_a_type(2) == 4 && is_a_type_again(2) == -2);
    long unsigned int const spelled = -1;
    signed short min = 2, half = 3;
    CHECK(spelled >> 63 == 1 && min * half == 6);
}

enum Colour { RED, GREEN = 5, BLUE, };
enum Signed { LOW = -1 };
enum Wide { SMALL = 1, HUGE = 0x100000000, HUGER };
enum __attribute__((packed)) Narrow { MOST = 255 };

kernel void enumerations(void) {
    CHECK(BLUE == 6 && sizeof BLUE == 4 && (enum Colour)-1 > 0 && (enum Signed)-1 < 0);
    CHECK(sizeof(enum Wide) == 8 && HUGER == 0x100000001 && sizeof(enum Narrow) == 1);
}

extern int later(int);
int never_defined(void);
inline int plain_inline(int x) { return x + 1; }
static __attribute__((noinline, unknown(1, a))) int hidden(int __attribute__((unused)) x, int) { return 2; }
float sqrt(float);
int rotate(int x) { return -x; }

kernel void functions(void) {
    int later(int x);
    CHECK(later(1) == 3 && plain_inline(1) == 2 && (hidden)(0, 0) == 2);
    CHECK(sqrt(4.0f) == 2 && rotate(1) == -1 && __func__[0] == 'f');
}

int later(int x) { return 3 * x; }

#define OVERLOAD __attribute__((overloadable))
OVERLOAD int which(int x) { return 1; }
OVERLOAD int which(double x) { return 2; }
OVERLOAD int which(int4 x) { return 3; }
OVERLOAD int which(local int *x) { return 4; }
OVERLOAD int which(const int *x) { return 5; }
typedef struct { int value; } Box;
OVERLOAD int max(Box a, Box b) { return max(a.value, b.value); }

kernel void overloads(void) {
    local int shared;
    int own;
    CHECK(which((char)1) == 1 && which(1.0f) == 2 && which((int4)1) == 3);
    CHECK(which(&shared) == 4 && which(&own) == 5 && max((Box){1}, (Box){2}) == 2);
}
