// Program-scope variables keep their values from one launch to the next.
//! options -cl-std=CL2.0
//! buffer out int[3]
//! run step(out) global 1 offset 5
//! run step(out) global 1 offset 5
//! expect out = 12 6 5

typedef struct { char tag; int3 values; global int *link; } Node;

global int counter = 10;
global Node node = { 'a', (int3)(1, 2, 3), &counter };

int bump(int *cell, int by) {
    return *cell += by;
}

kernel void step(global int *out) {
    static global int total;
    int own[2] __attribute__((aligned(512))) = { 0, 0 };
    volatile size_t address = (size_t)own;
    CHECK(address % 512 == 0);
    CHECK(to_global(node.link + own[1]) && !to_local((int *)own) && to_private((int *)own));
    out[0] = bump(node.link, 1);
    out[1] = bump(&total, node.values.z);
    out[2] = get_global_offset(0) * get_work_dim() * get_num_groups(0);
}
