ulong scramble(ulong x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ul;
    x = (x ^ x >> 27) * 0x94d049bb133111ebul;
    return x ^ x >> 31;
}

// Adds up the buckets that each key falls into, under 16 hashes.
kernel void buckets(global const ulong *keys, global uint *out, ulong count)
{
    const size_t i = get_global_id(0);
    uint sum = 0;
    for (uint k = 0; k < 16; k++)
        sum += scramble(keys[i] + k * 0x9e3779b97f4a7c15ul) % count;
    out[i] = sum;
}

// Each work-item has a modulus of its own.
kernel void power(global const uint *moduli, global uint *out, uint exponent)
{
    const uint m = moduli[get_global_id(0)];
    uint result = 1, base = 3;
    for (uint e = exponent; e; e >>= 1) {
        if (e & 1)
            result = (ulong)result * base % m;
        base = (ulong)base * base % m;
    }
    out[get_global_id(0)] = result;
}

#define PRIME 998244353u

// Butterflies of a number-theoretic transform.
kernel void butterflies(global const uint *in, global uint *out, uint half_size)
{
    const uint i = get_global_id(0), twiddle = i + 1;
    uint a = in[i] % PRIME, b = in[i + half_size] % PRIME;
    for (int stage = 0; stage < 12; stage++) {
        const uint t = (ulong)b * twiddle % PRIME;
        b = a < t ? a + PRIME - t : a - t;
        a = (a + t) % PRIME;
    }
    out[i] = a;
    out[i + half_size] = b;
}
