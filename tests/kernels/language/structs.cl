//! buffer pairs int[4] = 1 2 3 4
//! run values(pairs)
//! expect pairs = 3 4 3 4
//! run outer(int 5 6, pairs)
//! expect pairs = 12 5 3 4
//! run layout()
//! run members()
#define OFFSET(T, member) ((size_t) & ((T *)0)->member)

typedef struct { int a, b; } Pair;

Pair swapped(Pair p) {
    p = (Pair){p.b, p.a};
    return p;
}

kernel void values(global Pair *pairs) {
    Pair p = pairs[0], q = swapped(p), r;
    CHECK(p.a == 1 && q.a == 2 && swapped(swapped(q)).b == 1);
    r = q = p;
    CHECK(r.a == 1 && (q = swapped(q)).a == 2);
    CHECK((p.a == 1 ? pairs[1] : p).b == 4 && (p.a == 0 ? pairs[1] : p).b == 2);
    pairs[0] = pairs[1];
}

kernel void inner(Pair p, global int *out) { out[0] = p.a += 7; }

kernel void outer(Pair p, global int *out) {
    inner(p, out);
    out[1] = p.a;
}

struct __attribute__((packed)) Packed { char c; int i; Pair p; };
typedef struct { char c; int i __attribute__((packed)); short s; } __attribute__((aligned(32))) Wide;
#pragma pack(push, 2)
struct Two { char c; long l; };
#pragma pack(pop)
struct Natural { char c; float3 v; char d __attribute__((aligned(sizeof(long)))); int rest[]; };

kernel void layout(void) {
    CHECK(sizeof(struct Packed) == 13 && __alignof__(struct Packed) == 1);
    CHECK(sizeof(Wide) == 32 && OFFSET(Wide, i) == 1 && OFFSET(Wide, s) == 6);
    CHECK(sizeof(struct Two) == 10);
    CHECK(sizeof(struct Natural) == 48 && __builtin_offsetof(struct Natural, rest[1]) == 40);
    struct Packed packed[2] = {{1, 2, {3, 4}}, {5, 6, {7, 8}}};
    Pair p = packed[1].p;
    packed[1].p.b += packed[0].i;
    CHECK(p.b == 8 && packed[1].p.b == 10);
    char aligned[3] __attribute__((aligned(64)));
    CHECK((size_t)aligned % 64 == 0);
}

struct Node { struct Node *next; union { uint word; struct { ushort low, high; }; uchar4 bytes; }; };

kernel void members(void) {
    struct Node last = {.high = 2}, first = {&last, 0x00030004};
    first.next->low = 1;
    CHECK(last.word == 0x00020001 && !last.next && first.high == 3 && first.bytes.x == 4);
    struct Node { char shadows; };
    CHECK(sizeof(struct Node) == 1 && sizeof first == 16);
}
