// Accesses outside their objects.

kernel void write_past_the_end(global int *out) {
    out[get_global_id(0) + 1] = 1; // bounds: write of 4 bytes at offset 256 of global argument `out` (256 bytes)
}

kernel void read_before_the_start(global int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[i - 1]; // bounds: read of 4 bytes at offset -4 of global argument `in`
}

kernel void far_away(global int *out, int n) {
    if (get_global_id(0) == 3)
        out[(long)n << 34] = 1; // bounds: offset 4398046511104
}

kernel void unsigned_index_wraps(global int *in, global int *out) {
    uint i = get_global_id(0);
    out[i] = in[i - 1]; // bounds: offset 17179869180
}

kernel void loop_runs_once_too_often(global int *in, global int *out, int n) {
    int sum = 0;
    for (int i = 0; i <= n; i++)
        sum += in[i]; // bounds: offset 256
    out[get_global_id(0)] = sum;
}

kernel void pointer_walks_off(global int *in, global int *out, int n) {
    int sum = 0;
    for (global int *p = in + get_global_id(0); n > 60; n--)
        sum += *p++; // bounds: `in`
    out[get_global_id(0)] = sum;
}

kernel void into_the_next_sub_buffer(global int *first_half, global int *second_half) {
    if (get_global_id(0) == 0)
        first_half[32] = second_half[1]; // bounds: `first_half` (128 bytes)
}

kernel void chosen_buffer(global int *out, global int *first_half) {
    size_t i = get_global_id(0);
    global int *p = i % 2 ? first_half : out;
    p[i] = 1; // bounds: `first_half`
}

kernel void constant_buffer(constant int *in, global int *out) {
    size_t i = get_global_id(0);
    out[i] = in[2 * i]; // bounds: constant argument `in`
}

constant int primes[] = {2, 3, 5, 7}, others[] = {4, 6, 8, 9};

kernel void constant_table(global int *out) {
    size_t i = get_global_id(0);
    out[i] = primes[i % 5] + others[i % 4]; // bounds: offset 16 of constant variable `primes` (16 bytes)
}

kernel void local_argument(local int *tile) {
    tile[get_local_id(0) + 1] = 1; // bounds: local argument `tile` (128 bytes)
}

kernel void into_the_next_local_array(global int *out) {
    local int left[32], right[32];
    size_t i = get_local_id(0);
    left[i] = right[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = left[i + 1] + right[i]; // bounds: local variable `left`
}

kernel void last_row_of_a_tile(global int *out) {
    local int tile[4][8];
    size_t i = get_local_id(0);
    tile[i / 8 + 1][i % 8] = 1; // bounds: local variable `tile`
}

kernel void private_array(global int *out) {
    int own[4] = {0};
    size_t i = get_global_id(0);
    own[i % 5] = 1; // bounds: offset 16 of a private variable (16 bytes)
    out[i] = own[i % 4];
}

kernel void private_array_at_a_constant(global int *out) {
    int own[4];
    for (int k = 0; k <= 4; k++)
        own[k] = k; // bounds: offset 16
    out[get_global_id(0)] = own[3];
}

typedef struct { int values[4]; } Four;

kernel void struct_argument(global int *out, Four four) {
    size_t i = get_global_id(0);
    out[i] = four.values[i % 6]; // bounds: (16 bytes)
}

__attribute__((noinline)) void put(global int *to, size_t at) {
    to[at] = 1; // bounds: `first_half`
}

kernel void in_a_helper(global int *out, global int *first_half) {
    put(out, get_global_id(0));
    put(first_half, get_global_id(0));
}

__attribute__((noinline)) int take(const int *from, size_t at) {
    return from[at]; // bounds: a private variable (12 bytes)
}

kernel void through_a_generic_pointer(global int *in, global int *out) {
    size_t i = get_global_id(0);
    int own[3] = {1, 2, 3};
    out[i] = take(in, i) + take(own, i % 4);
}

kernel void pointer_kept_in_memory(global int *out, global int *first_half) {
    size_t i = get_global_id(0);
    global int *both[] = {out, first_half};
    both[i % 2][i] = 1; // bounds: `first_half`
}

kernel void private_pointer_kept_in_memory(global int *out) {
    size_t i = get_global_id(0);
    int two[2] = {1, 2}, three[3] = {3, 4, 5};
    private int *both[] = {two, three};
    out[i] = both[i % 2][2]; // bounds: a private variable (8 bytes)
}

kernel void made_up_address(global int *out, int n) {
    *(global int *)(0x7654321000 + n) = 1; // bounds: at 0x7654321040, which is in no buffer
}

kernel void before_an_svm_allocation(global int *svm_middle, global int *out) {
    int i = get_global_id(0);
    out[i] = svm_middle[i - 33]; // bounds: offset -4 of global argument `svm_middle` (256 bytes)
}

kernel void through_an_svm_pointer(global int *global *svm_link, global int *out) {
    size_t i = get_global_id(0);
    out[i] = (*svm_link)[i + 1]; // bounds: offset 256 of an SVM allocation (256 bytes)
}

global int counters[8];

kernel void program_variable(void) {
    atomic_inc(&counters[get_global_id(0) % 9]); // bounds: atomic write of 4 bytes at offset 32 of global variable `counters`
}

kernel void vector_load(global int *in, global int *out) {
    size_t i = get_global_id(0);
    out[i] = vload4(0, in + i).w; // bounds: read of 16 bytes at offset 244
}

kernel void vector_store(global int *out) {
    if (get_global_id(0) < 22)
        vstore3((int3)1, get_global_id(0), out); // bounds: write of 12 bytes at offset 252
}

kernel void struct_copy(global Four *in, global Four *out) {
    size_t i = get_global_id(0);
    if (i < 16)
        out[i] = in[i + 1]; // bounds: read of 16 bytes at offset 256
}

kernel void asynchronous_copy(global int *in, local int *tile) {
    event_t done = async_work_group_copy(tile, in, 33, 0); // bounds: local argument `tile`
    wait_group_events(1, &done);
}

kernel void result_of_a_built_in(global float *out, global float *first_half) {
    size_t i = get_global_id(0);
    out[i] = sincos((float)i, first_half + i); // bounds: `first_half`
}

kernel void pixel(write_only image2d_t image) {
    int i = get_global_id(0);
    write_imagef(image, (int2)(i % 9, i / 9), (float4)1); // bounds: pixel (8,0,0) of image argument `image` (8 by 8 by 1)
}

constant int __reserved[4] = {1, 2, 3, 4};

kernel void name_with_underscores(global int *out) {
    size_t i = get_global_id(0);
    out[i] = __reserved[i]; // bounds: `__reserved`
}

kernel void private_table(global int *out) {
    const int weights[4] = {3, 1, 4, 15};
    size_t i = get_global_id(0);
    out[i] = weights[i]; // bounds: `weights`
}

kernel void into_the_next_row(global int *out) {
    local int rows[4][8];
    size_t i = get_local_id(0);
    rows[i / 8][i % 8] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = rows[i % 3][i / 4 + 1]; // bounds: index 8 is outside this row or member of 8 elements
}

typedef struct { short parts[2]; int whole; } Parted;

kernel void into_the_next_member(global Parted *out) {
    int i = get_global_id(0);
    if (i < 32)
        out[i].parts[i / 15] = 1; // bounds: index 2 is outside
}

kernel void before_a_private_row(global int *out) {
    int square[3][3] = {0}, sum = get_global_id(0);
    for (int column = 2; column >= -1; column--)
        sum += square[1][column]; // bounds: index -1 is outside
    out[get_global_id(0)] = sum;
}

int fetch(global int *from, int i) {
    return from[i]; // bounds: `in`
}

int fetch_pair(global int *from, int i) {
    return fetch(from, i) +
           fetch(from, i + 1);
}

kernel void two_calls_deep(global int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = fetch_pair(in, i / 2);
    out[i] += fetch_pair(in, i);
}
