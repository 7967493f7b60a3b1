int ends(int n) {
    if (n) return 1;
}

kernel void k(global int *ints, global const float *floats, float4 v) {
    global uint *other_sign = ints;
    global float *not_const = floats;
    long address = ints;
    uchar small = 256, fits = -1;
    int whole = 1.5f, list[2] = {1, 2, 3};
    char text[2] = "abc";
    if (whole = 2) whole == 3;
    whole = list[3] / 0;
    v *= 0.5;
}

// None of what follows is warned of.
int never_ends(int n) {
    while (1)
        if (n++) return n;
}

int ruled_out(void) {
    const int count = 2, none = 0;
    int list[2] = {0};
    if (count > 4) return list[4];
    return none ? 1 / none : (int)1.5f + (none && list[9]);
}
