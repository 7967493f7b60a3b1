//! buffer data int[8] = 0..8
//! run spaces(data, data)
//! expect data = 0 1 2 3 4 5 6 21
//! run arithmetic()
//! run arrays()
typedef struct { char bytes[12]; } Twelve;

kernel void spaces(global int *data, constant void *same) {
    local int shared[2];
    local int *cursor = shared;
    global int *none = NULL, *some = data ? data + 1 : 0;
    *cursor++ = *some;
    *cursor = ((constant int *)same)[2];
    CHECK(!none && some != NULL && (ulong)some - (ulong)data == 4);
    *(global int *)((size_t)data + 28) = shared[0] + 10 * shared[1];
}

kernel void arithmetic(void) {
    int a[4] = {1, 2, 3, 4}, *p = a + 3, **pp = &p;
    volatile uint two = 2;
    volatile char back = -1;
    CHECK(*(p - two) == 2 && p[back] == 3 && two[a] == 3 && *(1 + a) == 2);
    CHECK(p - a == 3 && a - p == -3 && a < p && p >= p);
    *pp -= 2;
    CHECK(*p-- == 2 && p == a && &*p == &a[0]);
    Twelve t[3];
    CHECK(&t[two] - t == 2 && (char *)((void *)t + 1) == t->bytes + 1);
}

int corner(int rows, const int m[][3]) { return m[rows - 1][2] + sizeof m + sizeof *m; }

kernel void arrays(void) {
    const int m[2][3] = {{1, 2, 3}, {4, 5, 6}}, (*row)[3] = m, *cells[2] = {m[0], m[1] + 1};
    CHECK(corner(2, m) == 26 && (*++row)[1] == 5 && *cells[1] == 5);
    CHECK(sizeof m == 24 && sizeof cells == 16 && sizeof(int(*)[3]) == 8 && sizeof(*&m) == 24);
    bool flags[2] = {5, 0};
    CHECK(*(char *)flags == 1 && !flags[1]);
}
