//! run beyond_any_type() global 12 local 6

typedef struct __attribute__((aligned(512))) { int value; } Page;

constant char before = 1;
constant Page fixed = {7};

__attribute__((noinline)) bool is_aligned(Page page) { return (size_t)&page % 512 == 0; }

kernel void beyond_any_type(void) {
    local char first[3];
    local int shared[6] __attribute__((aligned(4096)));
    char own[5] __attribute__((aligned(1024)));
    size_t id = get_local_id(0);
    first[id % 3] = before;
    shared[id] = own[id % 5] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK((size_t)shared % 4096 == 0 && (size_t)own % 1024 == 0 && (size_t)&fixed % 512 == 0);
    CHECK(shared[5 - id] == 5 - id && own[id % 5] == id && is_aligned(fixed));
}
