typedef struct { int x; } Box;
void takes_one(int a);

kernel void k(global int *g, local int *l, constant int *c, global half *h, float4 v, int4 w) {
    Box box, *pointer = &box;
    const int fixed = 1;
    int n = 08 + 1e + 99999999999999999999 + 1.0h;
    n = box + 1;
    n = box.y + pointer.x + n->x + n[0];
    n = v.x % 2;
    fixed = 2;
    *c = 1;
    n + 1 = 2;
    g = l;
    g = (global int *)l;
    n = *h;
    takes_one(1, 2);
    n = takes_one(1);
    nowhere(n);
    n = sin(w);
    n = ctz(n);
    v = w;
    v = v + w;
    w = w * 0.5f;
    v = (float4)(1, 2, 3);
    v.xx = v.yz;
    n = v.s4 + v.xyzwx;
    float *lane = &v.x;
    if (w) n = 1;
    v = (char4)(0) ? v : v;
}
