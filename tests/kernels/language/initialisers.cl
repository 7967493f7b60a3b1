typedef struct { int id; char name[4]; float2 at; short list[2]; } Item;
typedef union { uchar byte; uint word; } Either;

// Each initialiser is used for a constant, a constant private variable and a changeable one.
#define EACH(T, suffix, test, ...)                                    \
    do {                                                              \
        volatile int zero = 0;                                        \
        { constant T v suffix = __VA_ARGS__; CHECK(test); }           \
        { const T v suffix = __VA_ARGS__; CHECK(test); }              \
        { T v suffix = __VA_ARGS__; CHECK(test); }                    \
    } while (0)

kernel void lists(void) {
    EACH(int, [4], v[zero + 1] == 2 && v[zero + 3] == 0, {1, 2,});
    EACH(int, [][2], sizeof v == 16 && v[1][zero] == 3 && v[1][1] == 0, {1, 2, 3});
    EACH(int, [2][2], v[zero][1] == 0 && v[1][1] == 3, {{1}, 2, 3});
    EACH(int, , v == 4, {4});
    EACH(float2, [2], v[zero].y == 1 && v[1].y == 3, {1, (float2)(2, 3)});
    EACH(Item, [], sizeof v == 2 * sizeof(Item) && v[zero].list[1] == 4 && v[1].id == 5 &&
         v[0].name[1] == 'b', {1, "ab", {2, 2}, 3, 4, 5});
    EACH(Either, [2], v[zero].byte == 1 && v[1].byte == 2, {1, 2});
    EACH(Item, , v.id == 0 && v.list[zero] == 0, {});
}

kernel void designators(void) {
    EACH(int, [], sizeof v == 28 && v[zero + 6] == 2 && v[1] == 3, {[5] = 1, 2, [1] = 3});
    EACH(Item, , v.list[zero] == 7 && v.id == 1 && v.name[2] == 'c' && v.name[3] == 'd',
         {.at = 0, 7, .name[2] = 'c', 'd', .id = 1});
    EACH(int, [2][2], v[zero][0] == 3 && v[0][1] == 0, {{1, 2}, [0] = {3}});
    EACH(Either, , v.word == 0x100, {.word = 0x100});
    EACH(int, [], sizeof v == 20 && v[zero] == 0 && v[3] == 9 && v[4] == 1, {[1 ... 3] = 9, 1});
    EACH(int, [3][3], v[zero + 1][1] == 5 && v[2][0] == 0 && v[1][2] == 6 && v[0][2] == 0,
         {[0 ... 1][0 ... 1] = 5, 6});
}

kernel void strings(void) {
    EACH(char, [], sizeof v == 3 && v[zero + 1] == 'i', "hi");
    EACH(uchar, [2], v[zero + 1] == 'i', {"hi"});
    EACH(char, [][4], sizeof v == 8 && v[1][zero] == 'x' && v[1][3] == 0, {"abc", "x"});
}

extern constant int table[];
constant int *constant second = &table[1];
constant int table[] = {10, 20, 30};
constant char *constant names[] = {"zero", "one" + 1, 0};
constant struct Ring { constant struct Ring *next; int value; } ring[2] = {{ring + 1, 1}, {ring, 2}};
constant Item copied = (Item){.id = sizeof table / sizeof *table};
constant float4 computed = (float4)(1, 2, 3, 4).wzyx * 2 + as_float(0x3f800000);

kernel void addresses(void) {
    CHECK(second[1] == 30 && *names[1] == 'n' && !names[2]);
    CHECK(ring->next->next->next->value == 2 && copied.id == 3 && computed.x == 9);
}

kernel void anew_in_each_turn(void) {
    const int count = 3;
    for (int turn = 0; turn < 2; turn++) {
        int a[count] = {turn}, *b = (int[]){turn, 0};
        Item item = {turn}, items[2] = {item, 4};
        CHECK(a[0] == turn && a[2] == 0 && b[1] == 0 && items[0].id == turn && items[1].id == 4);
        a[2] = b[1] = 1;
    }
}

#define TEN "0123456789"
kernel void long_strings(void) {
    volatile int n = 5;
    struct { int n; char text[80]; } mixed = {n, TEN TEN TEN TEN TEN TEN TEN};
    char cut[70] = TEN TEN TEN TEN TEN TEN TEN;
    mixed.text[n] = cut[69];
    CHECK(mixed.text[5] == '9' && mixed.text[69] == '9' && mixed.text[79] == 0 && cut[5] == '5');
}
