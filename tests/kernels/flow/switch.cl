//! buffer out int[19]
//! run falls_through(out, int 1) global 19 local 19
//! expect out = 4420 2400 6800 6800 2444 6800 6800 6400 4420 2400 6800 6800 2444 6800 6800 6400
//! ... 4420 2400 6800
//! run unrolled_by_hand(out) global 19 local 19
//! expect out = 1 3 6 10 15 21 28 36 45 55 66 78 91 105 120 136 153 171 190
kernel void falls_through(global int *out, int mode) {
    int id = get_global_id(0), x = 0;
    for (int i = 0; i < 2; i++) {
        switch ((char)(id * 32 + i)) {
        case -128: x += 1;
        case 1: x += 10; break;
        case 32: continue;
        default:
            switch (mode + i) {
            case 1: x += 100; break;
            case 2: x += 200;
            }
        case -31: x += 1000;
        }
        x *= 2;
    }
    out[id] = x;
}

kernel void unrolled_by_hand(global int *out) {
    int id = get_global_id(0), count = id + 1, rounds = (count + 3) / 4, sum = 0;
    switch (count % 4) {
    case 0: do { sum += count--;
    case 3:      sum += count--;
    case 2:      sum += count--;
    case 1:      sum += count--;
            } while (--rounds > 0);
    }
    out[id] = sum;
}
