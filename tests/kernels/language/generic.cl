//! options -cl-std=CL2.0
//! buffer out int[16]
//! run spaces(out) global 16 local 8
//! expect out = 1 2 3 1 2 3 1 2 3 1 2 3 1 2 3 1
//! run conversions(out)

typedef struct { int a; float b[2]; int *next; } Item;

__attribute__((noinline)) int space_of(int *p) {
    return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 3 * (to_private(p) != NULL);
}

void add(int *p, int n) { *p += n; }
int sum(const int values[], int count) { return count == 1 ? values[0] : values[0] + values[1]; }
int read(const Item *item) { return item->a + (int)item->b[1] + *item->next; }

kernel void spaces(global int *out) {
    local int shared[8];
    int own;
    size_t i = get_global_id(0);
    int *p = &own;
    if (i % 3 == 0) p = out + i;
    if (i % 3 == 1) p = shared + get_local_id(0);
    *p = 0;
    add(p, space_of(p));
    CHECK(get_fence(p) == (i % 3 == 1 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE));
    out[i] = *p;
}

__attribute__((overloadable)) int which(int *p) { return 0; }
__attribute__((overloadable)) int which(global int *p) { return 1; }

kernel void conversions(global int *out) {
    local int shared[2];
    int own[2] = {3, 4};
    generic int *p = out;
    CHECK(p == out && out + 1 > p && (out + 2) - p == 2 && (global int *)p == out);
    CHECK(to_global(p++) == out && p == out + 1);
    CHECK((out[0] ? p : shared) == p);
    CHECK(sum(own, 2) == 7 && *(private int *)(int *)own == 3);
    CHECK(which(out) == 1 && which(own) == 0 && which(shared) == 0 && which(p) == 0);

    CHECK(_Generic(own, int *: 1, default: 0) && _Generic(out, int *: 0, default: 1));

    int *none = NULL;
    constant int *constant_none = NULL;
    CHECK(!none && !constant_none && !to_global(none) && !to_local(none) && !to_private(none));
    none = (local int *)0;
    CHECK(none == NULL);

    Item item = {1, {0, 2}, own}, *to_item = &item;
    Item copy = *to_item;
    __typeof__(*to_item) other = copy;
    CHECK(read(&other) == 6);

    float whole, *to_whole = &whole;
    CHECK(fract(2.5f, to_whole) == 0.5f && whole == 2);
    p = shared;
    vstore2((int2)(5, 6), 0, p);
    CHECK(shared[1] == 6 && vload2(0, p).x == 5);
}
