// Lanes of 64 bits are divided and converted by way of doubles. These numbers lie at the edges of that.
//! buffer edges ulong[32] = 1 2 3 7 255 65537 0x7fffffff 0x80000000 0xfffffffb 0xffffffff 0x100000000
//! ... 0x100000001 0xfffffffffffff 0x10000000000001 0x1fffffffffffff 0x20000000000001 0x20000020000001
//! ... 0x4000004000000001 0x7fffffbfffffffff 0x7fffffffffffffff 0x8000000000000000 0x8000000000000001
//! ... 0x8000008000000000 0x8000008000000001 0xffdfffffdfffffff 0xfffffffe00000001 0xffffffff00000000
//! ... 0xffffffff00000001 0xfffffffffffffbff 0xfffffffffffffffd 0xfffffffffffffffe 0xffffffffffffffff
//! buffer wrong int[1024]
//! buffer floats ulong[2048]
//! run divide(edges, wrong) global 32,32 local 32,1
//! expect wrong = 0
//! run convert(edges, floats) global 32,8 local 32,1

bool divides(ulong a, ulong b, ulong quotient, ulong remainder) {
    return remainder < b && remainder <= a && mul_hi(quotient, b) == 0 && quotient * b == a - remainder;
}

kernel void divide(global const ulong *edges, global int *wrong) {
    ulong b = edges[get_global_id(0)], start = edges[get_global_id(1)];
    ulong word = (uint)b | !(uint)b, even = start - start % b;
    ulong dividends[4] = { start, even, even - 1, start - start % word - 1 };
    int faults = 0;
    for (int k = 0; k < 4; k++) {
        ulong a = dividends[k];
        long x = a, y = b == ULONG_MAX ? -2 : b;
        int n = a, m = start == ULONG_MAX || (int)start == -1 || (int)start == 0 ? 5 : start;
        faults += !divides(a, b, a / b, a % b) + !divides(a, word, a / word, a % word);
        faults += !divides(a, 0xfffffffb, a / 0xfffffffb, a % 0xfffffffb);
        faults += !divides(abs(x), abs(y), abs(x / y), abs(x % y)) + ((x % y < 0) & (x > 0));
        faults += !divides(abs(n), abs(m), abs(n / m), abs(n % m)) + ((n % m < 0) & (n > 0));
        faults += !divides((uint)n, (uint)m, (uint)n / (uint)m, (uint)n % (uint)m);
    }
    wrong[get_global_id(1) * 32 + get_global_id(0)] = faults;
}

// Every back end must agree with the interpreter.
kernel void convert(global const ulong *edges, global ulong *floats) {
    ulong a = edges[get_global_id(0)] + get_global_id(1) - 4;
    double scale = get_global_id(1) % 2 ? -1 : 1.25;
    global ulong *out = floats + get_global_id(1) * 256 + get_global_id(0);
    out[0] = as_uint((float)a);
    out[32] = as_uint((float)(long)a);
    out[64] = as_ulong((double)a);
    out[96] = as_ulong((double)(long)a);
    out[128] = convert_ulong_sat(a * scale);
    out[160] = convert_long_sat(a * scale);
    out[192] = convert_long_sat(as_double(a));
    out[224] = convert_ulong_sat(as_float((uint)(a >> 32)));
}
