int bump(int *counter) { return ++*counter; }

kernel void compound(void) {
    uchar u = 250;
    CHECK((u += 10) == 4);
    int i = 7;
    i *= 1.5f;
    CHECK(i == 10);
    i /= -3L;
    i <<= 2;
    i ^= 1;
    CHECK(i == -11);
    int a, b;
    char c;
    a = c = b = 257;
    CHECK(a == 1 && b == 257);
}

kernel void steps(void) {
    int i = 5;
    CHECK(i++ == 5 && ++i == 7 && i-- == 7 && --i == 5);
    char c = 127;
    c++;
    float f = 0.5f;
    CHECK(c == -128 && f++ == 0.5f && f == 1.5f);
}

kernel void the_place_is_found_once(void) {
    int a[3] = {10, 20, 30}, n = 0;
    a[bump(&n)] += 5;
    a[bump(&n)]++;
    CHECK(n == 2 && a[1] == 25 && a[2] == 31);
}

kernel void the_place_is_read_after_the_right_side(void) {
    int n = 1;
    n += bump(&n);
    CHECK(n == 4);
    int m = 1;
    n += (m += 2) * 2;
    CHECK(n == 10 && m == 3);
}

kernel void short_circuits(void) {
    int n = 0;
    volatile int yes = 1, no = 0;
    int values = (no && bump(&n)) + 2 * (yes || bump(&n)) + 4 * (yes && bump(&n));
    CHECK(values == 6 && n == 1);
    if (!(no || !yes) && (no || bump(&n)))
        n += 10;
    yes ? (void)bump(&n) : (void)0;
    CHECK((bump(&n), bump(&n), n) == 15);
    CHECK(sizeof(bump(&n)) == 4 && n == 15);
}
