int classify(int x) {
    int result = 0;
    switch (x) {
    case -1:
        result += 100;
        __attribute__((fallthrough));
    case 0:
    case 1:
        result += 1;
        break;
    default:
        result = -1;
    case 'a' ... 'c':
        result *= 2;
        break;
    case 1000 ... 1000000:
        return 7;
    case 5:
    }
    return result;
}

kernel void switches(void) {
    CHECK(classify(-1) == 101 && classify(1) == 1 && classify(2) == -2 && classify('b') == 0);
    CHECK(classify(999) == -2 && classify(1000) == 7 && classify(1000000) == 7 && classify(5) == 0);
    volatile long wide = -1;
    switch (wide) {
    case 0xffffffff: CHECK(0);
    case -1: wide = 3;
    }
    switch (wide) {}
    CHECK(wide == 3);
}

kernel void cases_inside_a_loop(void) {
    volatile int count = 7;
    int sum = 0, turns = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { sum++;
    case 3:      sum++;
    case 2:      sum++;
    case 1:      sum++;
            } while (--turns > 0);
    }
    CHECK(sum == 7);
}

kernel void loops(void) {
    int sum = 0, i = 100;
#pragma unroll
    for (int i = 0, j = 10; i < j; i++, j--) {
        switch (i) {
        case 1: continue;
        case 2: break;
        }
        sum += i;
    }
    CHECK(sum == 9 && i == 100);
    do {
        continue;
    } while (++i < 103);
    __attribute__((opencl_unroll_hint(2))) while (i > 90) i -= 5;
    for (;;)
        if (++i == 95) break;
    CHECK(i == 95);
}

kernel void jumps(void) {
    int n = 0;
    goto middle;
again:
    n += 10;
middle:
    int doubled = 2 * ++n;
    if (n < 20) goto again;
    CHECK(doubled == 46);
    if (n)
        if (!n) n = 1;
        else n = 2;
    CHECK(n == 2);
}

int no_return(int *p) { *p = 3; }

kernel void missing_return(void) {
    int x;
    no_return(&x);
    CHECK(x == 3);
}
