//! buffer out int[37]
//! run collatz(out) global 37 local 37
//! expect out = 0 1 7 2 5 8 16 3 19 6 14 9 9 17 17 4 12 20 20 7 7 15 15 10 23 10 111 18 18 18 106 5
//! ... 26 13 13 21 21
//! run exits(out) global 37 local 37
//! expect out = 1 4 5 -4 -3 10 -2 8 10 12 14 16 -1 14 16 19 21 24 19 21 24 27 21 24 27 21 24 27 21
//! ... 24 27 21 24 27 21 24 27
//! run nested(out) global 37 local 37
//! expect out = 1 1 22 142 171 5 6 1 1 202 3 4 205 423 1 1 2 63 484 602 6 1 1 82 603 4 5 306 1 1 2
//! ... 3 124 805 1113 1 1
//! run last_uniform_value(out, int 3) global 37 local 37
//! expect out = 1 1 3 3 9 9 9 9 9 9 27 27 27 27 27 27 27 27 27 27 27 27 27 27 27 27 27 27 81 81 81
//! ... 81 81 81 81 81 81
kernel void collatz(global int *out) {
    int steps = 0;
    for (uint n = get_global_id(0) + 1; n != 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
    out[get_global_id(0)] = steps;
}

kernel void exits(global int *out) {
    int id = get_global_id(0), sum = 0;
    for (int i = 0; i < 9; i++) {
        if ((id + i) % 3 == 0) continue;
        if (id * i == 12) {
            out[id] = -i;
            return;
        }
        if (sum > id) break;
        sum += i;
    }
    out[id] = sum;
}

kernel void nested(global int *out) {
    int id = get_global_id(0), sum = 0, i = 0;
    do {
        for (int j = 0; j < 4; j++) {
            int k = id % 5;
            while (k-- > j) sum += k * i;
            if (sum > 3 * id) goto done;
        }
    } while (++i < id % 7);
done:
    out[id] = sum * 10 + i;
}

// Inside the loop `power` is the same for all lanes. After it, each has its own.
kernel void last_uniform_value(global int *out, int base) {
    int id = get_global_id(0), power = 1;
    while (power < id) power *= base;
    out[id] = power;
}
