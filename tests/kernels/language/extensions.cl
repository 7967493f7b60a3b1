#define LARGER(a, b) ({ __typeof__(a) x = (a), y = (b); x > y ? x : y; })

typedef float Four __attribute__((ext_vector_type(4)));

int first_negative(const int *values) {
    for (int i = 0;; i++) {
        int value = ({
            if (values[i] == 0) continue;
            if (values[i] < 0) return i;
            values[i];
        });
    }
}

kernel void statement_expressions(void) {
    int n = 1;
    CHECK(LARGER(n++, 0) == 1 && n == 2);
    CHECK(1 + ({ int sum = 0; for (int i = 0; i < 4; i++) sum += i; sum; }) * 2 == 13);
    ({ n = 7; if (n) {} });
    CHECK(n == 7 && first_negative((int[]){1, 0, -1}) == 2);
}

kernel void others(void) {
    volatile int zero = 0;
    int n = 4;
    __const __extension__ Four four = (float4)(1);
    CHECK((zero ?: 3) == 3 && (n++ ?: 3) == 4 && n == 5 && four.w == 1);
    CHECK(__builtin_expect(n, 0) == 5 && __builtin_clz(n) == 29 && __builtin_ctzl(8) == 3);
    _Alignas(long16) char first, second;
    CHECK((size_t)&first % 128 == 0 && (size_t)&second % 128 == 0);
    CHECK(_Generic(four, default: 0, float4: 1, int: 2) && _Generic(zero, uint: 0, default: 1));
    CHECK((n == 1 ? 1 : n == 5 ? 2u : n == 6 ? 0.5f : -1) == 2);
    CHECK(__builtin_constant_p(1 + 2) && __builtin_choose_expr(0, zero, n) == 5);
}
