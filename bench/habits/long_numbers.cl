#define WORDS 16

// The full product of two numbers of 512 bits.
__kernel void product(__global const uint *left, __global const uint *right, __global uint *out)
{
    const size_t id = get_global_id(0);
    uint a[WORDS], result[2 * WORDS] = {0};
    for (int i = 0; i < WORDS; i++)
        a[i] = left[id * WORDS + i];
    for (int j = 0; j < WORDS; j++) {
        const uint b = right[id * WORDS + j];
        uint carry = 0;
        for (int i = 0; i < WORDS; i++) {
            uint low = a[i] * b, high = mul_hi(a[i], b);
            low += carry;
            high += low < carry;
            result[i + j] += low;
            carry = high + (result[i + j] < low);
        }
        result[j + WORDS] = carry;
    }
    for (int i = 0; i < 2 * WORDS; i++)
        out[id * 2 * WORDS + i] = result[i];
}

// What is left of each product when it is divided by a word.
__kernel void residue(__global const uint *numbers, __global uint *out, uint divisor)
{
    ulong rest = 0;
    for (int i = 2 * WORDS - 1; i >= 0; i--)
        rest = upsample((uint)rest, numbers[get_global_id(0) * 2 * WORDS + i]) % divisor;
    out[get_global_id(0)] = rest;
}
