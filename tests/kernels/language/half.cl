//! buffer bits ushort[4] = 0x3c00 0x4000 0x4200 0x4400
//! run arguments(bits, ushort 0x3800, ushort 0x3c00 0x4000) global 4
//! expect bits = 0x4100 0x4200 0x4300 0x4400
//! run arithmetic()
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void arguments(global half *x, half scale, half2 add) {
    x[get_global_id(0)] = x[get_global_id(0)] * scale + add.y;
}

constant half table[] = {0.5h, 1, 2.5f, -HALF_MAX};
half twice(half x) { return x + x; }

kernel void arithmetic(void) {
    volatile half big = 2048, one = 1.0h;
    CHECK(sizeof(big + one) == 2 && sizeof(big + 1L) == 2 && sizeof(big + 1.0f) == 4);
    CHECK(big + one == 2048 && big + 3 == 2052 && big + 1.0f == 2049);
    CHECK(twice(big) == 4096 && -one < one && !(one - one) && one / 3 == 0x1.554p-2h);
    CHECK(as_ushort(M_PI_H) == 0x4248 && as_ushort(HALF_MIN) == 0x400 && HALF_MIN_EXP == -13);
    CHECK(table[2] == 2.5h && table[3] == -65504 && big * 32 == INFINITY);

    // Rounding to a float first would make a tie of this.
    volatile double above = 2049.00000001;
    volatile ulong huge = 1UL << 40;
    volatile char small = -3;
    CHECK((half)above == 2050 && (half)huge == INFINITY && (half)small == -3);
    CHECK((int)big == 2048 && (ulong)big == 2048 && (char)-one == -1 && (bool)one);

    half h = one;
    h++;
    h *= 1.5f;
    half4 v = (half4)(h, 1, (half2)(2)) * one;
    short4 less = v < 2.5h;
    CHECK(v.x == 3 && less.x == 0 && less.y == -1 && (less ? v : -v).x == -3);
}

// The names of the extension's constants stay free.
#define HALF_DIG 4
float limit(void) {
    const float HALF_EPSILON = 1;
    return HALF_EPSILON;
}
