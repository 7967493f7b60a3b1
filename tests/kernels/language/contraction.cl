// With these values, a * b + c is 0 unless it is fused.
#define OPERANDS volatile float a = 1 + 0x1p-13f, b = 1 - 0x1p-13f, c = -1

kernel void never_across_statements(void) {
    OPERANDS;
    float product = a * b;
    CHECK(product + c == 0);
}

kernel void all_forms_alike(void) {
    OPERANDS;
    float sum = c, difference = -c, expected = a * b + c;
    sum += a * b;
    difference -= a * b;
    CHECK(expected == 0 || expected == -0x1p-26f);
    CHECK(c + a * b == expected && a * b - -c == expected && -c - a * b == -expected);
    CHECK(sum == expected && difference == -expected);
}

kernel void off_in_one_block(void) {
    OPERANDS;
    float before = a * b + c;
    {
#pragma clang fp contract(off)
        CHECK(a * b + c == 0);
    }
    CHECK(a * b + c == before);
}

#pragma OPENCL FP_CONTRACT OFF

kernel void off(void) {
    OPERANDS;
    CHECK(a * b + c == 0);
}
