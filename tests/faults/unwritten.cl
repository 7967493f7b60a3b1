// Values that nothing wrote. A private variable's declaration is marked too.

kernel void sum_never_zeroed(global int *in, global int *out, int n) {
    int sum; // unwritten
    for (int k = 0; k < n; k++)
        sum += in[k];
    out[get_global_id(0)] = sum; // unwritten: from a private variable, is stored in global memory
}

kernel void set_in_one_arm(global int *out) {
    size_t i = get_global_id(0);
    bool found; // unwritten
    if (i != 17)
        found = i > 5;
    if (found) out[i] = 1; // unwritten: decides a branch
}

kernel void index_never_set(global int *in, global int *out) {
    uchar place; // unwritten
    out[get_global_id(0)] = in[place & 63]; // unwritten: decides an address
}

kernel void through_the_library(global float *out) {
    float4 angles; // unwritten
    angles.xyz = get_global_id(0);
    out[get_global_id(0)] = sin(angles).w + 1; // unwritten
}

kernel void last_element_of_an_array(global int *out, int n) {
    short table[64]; // unwritten
    for (int k = 0; k < n - 1; k++)
        table[k] = k;
    out[get_global_id(0)] = table[get_global_id(0)]; // unwritten
}

typedef struct { int count; long total; int more[40]; } Tally;

__attribute__((noinline)) long mean(Tally tally, int which) {
    return tally.total / 2 + tally.more[which];
}

kernel void through_a_copy_and_a_call(global int *out, int n) {
    Tally tally; // unwritten
    tally.count = tally.more[n % 40] = 1;
    out[get_global_id(0)] = mean(tally, n % 40); // unwritten
}

kernel void by_a_generic_pointer(global int *out, local int *tile) {
    size_t i = get_global_id(0);
    int own = 1, *chosen = i == 3 ? (int *)tile : i % 2 ? (int *)&own : (int *)out + i;
    out[i] = *chosen; // unwritten: from local argument `tile`
}

kernel void printed(void) {
    double value; // unwritten
    if (get_global_id(0) == 0)
        printf("%.0s", "", value); // unwritten: is printed
}

kernel void unwritten_half(global int *out, local int *tile) {
    size_t i = get_local_id(0);
    if (i < 16)
        tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[i]; // unwritten: from local argument `tile`
}

kernel void left_by_another_group(global int *out) {
    local int value;
    if (get_global_id(0) == 0)
        value = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = value; // unwritten: local variable `value`
}

kernel void handed_on_in_local_memory(global int *out, local int *tile) {
    int own; // unwritten
    if (get_local_id(0) > 0)
        own = 1;
    tile[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[31 - get_local_id(0)]; // unwritten: from a private variable
}

kernel void histogram_not_cleared(void) {
    local int bins[4];
    atomic_inc(&bins[get_local_id(0) % 4]); // unwritten: is used in an atomic operation
}

kernel void added_to_a_fresh_buffer(global int *in, global int *fresh) {
    fresh[get_global_id(0)] += in[get_global_id(0)]; // unwritten: from global argument `fresh`
}

kernel void counted_in_a_fresh_buffer(global int *fresh) {
    atomic_inc(fresh + 3); // unwritten: from global argument `fresh`
}

int sign_of(int number) { // unwritten
    if (number != 0)
        return number < 0 ? -1 : 1;
}

kernel void ends_without_return(global int *out) {
    out[get_global_id(0)] = sign_of(get_global_id(0)); // unwritten: ended without `return`
}

Tally tally_of(int count) { // unwritten
    if (count > 0)
        return (Tally){count};
}

kernel void struct_never_returned(global int *out) {
    out[get_global_id(0)] = tally_of(get_global_id(0)).count; // unwritten: ended without `return`
}

kernel void summed_by_the_group(global int *out, int n) {
    int own; // unwritten
    if (get_global_id(0) < n - 1)
        own = 1;
    int sum = work_group_reduce_add(own);
    if (get_local_id(0) == 0)
        out[get_group_id(0)] = sum; // unwritten: from a private variable
}

kernel void voted_on(global int *out, int n) {
    int own; // unwritten
    if (get_global_id(0) < n - 1)
        own = 0;
    int any = sub_group_any(own);
    if (get_sub_group_local_id() == 0)
        out[get_global_id(0)] = any; // unwritten: from a private variable
}

kernel void shuffled_from_past_the_end(global int *out) {
    int i = get_global_id(0), next = sub_group_shuffle_down(i, 1); // unwritten
    out[i] = next - i; // unwritten: from a work-item that is not there
}

kernel void shuffled_from_an_idle_one(global int *out) {
    int i = get_global_id(0);
    if (i < 61)
        out[i] = sub_group_shuffle_xor(i, 1); // unwritten: from a work-item that is not there
}

kernel void broadcast_from_past_the_end(global int *out) {
    int i = get_global_id(0);
    out[i] = work_group_broadcast(i, get_local_size(0)); // unwritten: that is not there
}

typedef struct { int key, value; } Entry;

kernel void member_through_global_memory(global int *out, global Entry *fresh) {
    size_t i = get_global_id(0);
    Entry own;
    own.key = i;
    if (i < 32) {
        fresh[i] = own;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[i] = fresh[31 - i].value; // unwritten: from global argument `fresh`
    }
}

kernel void read_from_a_fresh_image(global float *out, read_only image2d_t fresh_image) {
    out[get_global_id(0)] = read_imagef(fresh_image, (int2)1).x; // unwritten: image argument `fresh_image`
}

kernel void blended_from_a_fresh_image(global float *out, read_only image2d_t fresh_image) {
    const sampler_t smooth = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
    out[get_global_id(0)] = read_imagef(fresh_image, smooth, (float2)2).x; // unwritten: `fresh_image`
}

kernel void timed(global int *out) {
    int sum; // unwritten
    out[get_global_id(0)] = sum + (clock_read_device() != 0); // unwritten
}

kernel void large_scratch_array(global int *out, int n) {
    int scratch[40000]; // unwritten
    scratch[n] = 1;
    out[get_global_id(0)] = scratch[get_global_id(0)]; // unwritten: from a private variable
}
