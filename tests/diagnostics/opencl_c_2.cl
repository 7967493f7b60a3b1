//! options -cl-std=CL2.0
local int in_local;
clk_event_t lasting_event;
int twice = 1;
int twice = 2;
int plain = 1, not_constant = plain;
int huge[1 << 30];

void spaces(global int *g, local int *l, constant int *c, int *p) {
    g = p;
    p = c;
    p = (int *)c;
    g = (global int *)l;
    to_global(c);
    generic int object;
    global int automatic;
}

kernel void unqualified(int *p, clk_event_t event) {}

void pipes(read_write pipe int both, pipe void nothing) {}
void packets(pipe int in, float *f) {
    pipe int variable;
    in = in;
    read_pipe(in, f);
}

void takes_block(int (^block)(void));
kernel void blocks(queue_t queue, int n) {
    int (^unset)(void);
    int (^block)(void) = ^{ return n; };
    block = block;
    (n ? block : block)();
    ^{ block(); };
    ^{ n = 1; };
    ^{ break; };
    static int (^lasting)(void) = ^{ return n; };
    float (^other)(void) = block;
    ndrange_t range;
    enqueue_kernel(queue, 0, range, ^(int x) {}, 4);
    enqueue_kernel(queue, 0, range, ^(local void *p) {});
    enqueue_kernel(queue, 0, n, block);
    get_kernel_work_group_size(n);
}
