__attribute__((allways_inline)) int *dangling(void) {
    int own[2];
    return own + 1;
}

int count(int list[4]) {
    return sizeof list;
}

kernel void formats(float x, float4 v, int n) {
    printf("%d %u %s\n", x, get_global_id(0), n);
    printf("%v4f %v2hlf\n", v, v);
    printf("%*d\n", n);
    printf("%d\n", n, n);
    printf("%y\q", n);
}

kernel void operators(global int *o, global float4 *v, uchar small) {
    *v = (1.0f, 0.0f);
    clamp(o[0], 0, 1);
    o[0] = o[1] & 1 == 1;
    o[0] = 1 << o[1] - 1;
    o[0] = !o[1] == o[2];
    o[0] = o[1] + (o[2] < 3) ? 1 : 2;
    o[0] = o[1] && 4;
    o[0] = small == -1;
    o[0] = 65536 * 65536 + 'ab' + 1e50f;
}

kernel void statements(global int *o) {
    int i = 0, list[4] = {[1] = 1, [1] = 2}, sum, once;
    const const int twice = 1;
    if (o[0]);
    for (i = 0; i < 4; i++); {
        o[i] = i++;
    }
    if (o[0]) if (o[1]) i = i++; else o[0] = list[4];
    for (i = 0; i < 4; i++) sum += o[i];
    o[0] = sum + once;
    int;
}

#if 1
#endif FEATURE

// None of what follows is warned of.
#define CHECK(x)
#define SAME(x) (x)

kernel void meant(global int *o, float4 v, long n, char c) {
    int i = 0, list[4] = {0}, *end = &list[4], previous, set_in_time, by_address, unused;
    float4 parts;
    printf("%v4hlf %ld %lu %c %hhd %5.*f %s %p 100%%\n", v, n, sizeof n, c, c, i, v.x, "a", o);
    if (o[0]) CHECK(o[1]);
    while (o[i++]);
    SAME(o[0]);
    (void)unused;
    o[0] = (o[1] < 2 & o[2] < 3) + (o[1] && o[2] || o[3]) + (i++ && i++);
    i = (i++, i + 1);
    for (i = 0; i < 4; i++) {
        if (i > 0) o[i] = previous;
        previous = i;
    }
    if (o[0]) set_in_time = 1;
    frexp(v.x, &by_address);
    parts.x = set_in_time + by_address;
    o[0] = parts.x;
}
