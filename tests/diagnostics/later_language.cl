const float weights[2] = {1, 2};

kernel void k(global float *tally) {
    atomic_fetch_add((global atomic_float *)tally, weights[ctz(get_global_id(0) | 2)]);
}
