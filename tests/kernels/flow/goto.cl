// Loops with two ways in.
//! buffer out int[19]
//! run two_entries(out) global 19 local 19
//! expect out = -2 0 0 0 3 3 6 6 21 21 42 42 129 129 258 258 777 777 1554
//! run into_a_loop(out) global 19 local 19
//! expect out = 0 106 603 909 415 0 300 106 909 1218 106 300 603 106 1218 0 106 603 909
kernel void two_entries(global int *out) {
    int id = get_global_id(0), x = id, trail = 0;
    if (id & 1) goto odd;
even:
    trail = trail * 2 + 1;
    x -= 3;
    if (x < 0) goto done;
odd:
    trail = trail * 3;
    if (--x % 4 == 1) goto odd;
    if (x > 0) goto even;
done:
    out[id] = trail + x;
}

kernel void into_a_loop(global int *out) {
    int id = get_global_id(0), sum = 0, i = 2, j = 1;
    if (id % 3 == 1) goto inside;
    for (i = 0; i < id % 5; i++) {
        for (j = 0; j < 3; j++) {
            sum += 100;
        inside:
            sum += i * j;
        }
    }
    out[id] = sum;
}
