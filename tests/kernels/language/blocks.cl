//! options -cl-std=CL2.0
//! buffer out int[8]
//! run varying(out) global 8
//! expect out = 0 2 4 6 8 10 12 14
//! run captures()
//! run forms()

typedef struct Pair { int a, b; } Pair;
typedef int (^Unary)(int);

int base = 100;
Unary offset = ^(int x) { return x + base; };

kernel void varying(global int *out) {
    size_t i = get_global_id(0);
    void (^store)(int) = ^(int scale) { out[i] = i * scale; };
    store(2);
}

kernel void captures(void) {
    int n = 3, array[2] = {1, 2};
    Pair pair = {4, 5};
    const int count = 2;
    static int shared = 1;
    int (^block)(void) = ^{
        int sized[count] = {0};
        return n + array[1] + pair.b + shared + sized[1];
    };
    Unary nested = ^(int x) { return ^(int y) { return ^{ return n * x + y; }(); }(1); };
    n = 50;
    pair.b = 60;
    array[1] = 70;
    shared = 2;
    CHECK(block() == 3 + 70 + 5 + 2);
    CHECK(nested(2) == 7);
    for (int i = 0; i < 3; i++) {
        Unary each = ^(int n) { return n + i; }, same = each;
        CHECK(same(1) == i + 1);
    }
}

kernel void forms(void) {
    CHECK(^{ return offset(1); }() == 101);
    CHECK(^int { return 2.5f; }() == 2 && ^uint { return -1; }() > 0);
    CHECK((^float(int x) { return x; })(3) / 2 == 1.5f);
    CHECK(^struct Pair(Pair p) { p.a++; return p; }((Pair){1, 2}).a == 2);
    CHECK((5 ^ ^(int Pair) { return Pair; }(1)) == 4);
    for (int i = 0; i < 2; i++) {
        int turns = ^() {
            int n = 0;
            while (true) if (++n == 3) goto done;
        done:
            return n;
        }();
        CHECK(turns == 3);
    }
}
