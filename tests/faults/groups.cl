// Faults among work-items. Both lines of a race are marked.

kernel void barrier_in_a_branch(void) {
    if (get_local_id(0) < 20)
        barrier(CLK_LOCAL_MEM_FENCE); // barrier: only 20 of the group's 32 work-items
}

kernel void barrier_after_a_return(int n) {
    if (get_global_id(0) >= n - 1)
        return;
    barrier(CLK_LOCAL_MEM_FENCE); // barrier: only 31 of
}

kernel void barrier_in_an_uneven_loop(void) {
    for (size_t i = get_local_id(0); i < 48; i += 32)
        barrier(CLK_LOCAL_MEM_FENCE); // barrier: only 16 of
}

kernel void different_barriers(global int *out) {
    size_t i = get_global_id(0);
    if (i % 2) { barrier(CLK_LOCAL_MEM_FENCE); out[i] = 1; } else { out[i] = 2; barrier(CLK_LOCAL_MEM_FENCE); } // barrier: work-items
}

kernel void collective_in_a_branch(global int *out) {
    size_t i = get_global_id(0);
    if (i % 32 < 16)
        out[i] = work_group_reduce_add((int)i); // barrier: only 16 of
}

kernel void missing_barrier(global int *out, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[i] = i; // race: local argument `tile`
    out[get_global_id(0)] = tile[31 - i]; // race
}

kernel void missing_barrier_before_reuse(global int *out, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[0]; // race: offset 0
    tile[i] = 2 * i; // race
}

kernel void neighbours_in_step(global int *out, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 2)
        tile[i] += tile[i + 1]; // race: offset 4
}

kernel void all_write_one_place(global int *out) {
    if (get_global_id(0) < 2)
        out[7] = get_global_id(0); // race: offset 28 of global argument `out` (256 bytes) races with another work-item's write
}

kernel void plain_counter(global int *out) {
    out[0] += 1; // race: `out`
}

kernel void between_groups(global int *in, global int *out) {
    size_t i = get_global_id(0);
    in[i] = 1; // race: `in`
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = in[63 - i]; // race
}

kernel void wrong_fence(global int *in, global int *out) {
    size_t i = get_global_id(0);
    in[i] = 1; // race: `in`
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = in[i ^ 1]; // race
}

kernel void fence_is_no_barrier(global int *out, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[i] = i; // race: `tile`
    mem_fence(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[i ^ 1]; // race
}

kernel void plain_read_of_an_atomic(global int *in, global int *out) {
    atomic_inc(in); // race: `in`
    out[get_global_id(0)] = *in; // race
}

kernel void in_place(global int *in, global int *in_again) {
    size_t i = get_global_id(0);
    in_again[i] = in[(i + 1) % 64]; // race: races with
}

kernel void bytes_and_words(global int *out) {
    size_t i = get_global_id(0);
    if (i == 0)
        out[0] = 0x01010101; // race: `out`
    if (i == 40)
        ((global char *)out)[2] = 2; // race
}

kernel void copy_not_waited_for(global int *in, global int *out, local int *tile) {
    tile[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(tile, in, 32, 0); // race: `tile`
    out[get_global_id(0)] = tile[31 - get_local_id(0)]; // race
    wait_group_events(1, &done);
}

kernel void beyond_the_sub_group(global int *out, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[i] = i; // race: `tile`
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[31 - i]; // race
}

kernel void reset_by_one_group(global int *out) {
    if (get_global_id(0) == 0)
        out[0] = 0; // race: `out`
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(out); // race
}

kernel void after_an_unrelated_atomic(global int *in, global int *out) {
    int i = get_global_id(0);
    if (atomic_cmpxchg(in + i, i, 1) == i)
        out[0] += 1; // race: `out`
}

kernel void after_adding_floats(global int *in, global int *out) {
    int was;
    do
        was = atomic_or(in, 0);
    while (atomic_cmpxchg(in, was, as_int(as_float(was) + 1)) != was);
    out[0] += 1; // race: `out`
}

kernel void ends_before_its_copy(global int *out, local int *tile) {
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    async_work_group_copy(out + 32 * get_group_id(0), tile, 32, 0); // copy: ends before
}

kernel void each_copies_its_own(global int *in, local int *tile) {
    event_t done = async_work_group_copy(tile, in + get_local_id(0), 32, 0); // copy: the same
    wait_group_events(1, &done);
}

kernel void waits_for_one_of_two(global int *in, local int *tile) {
    event_t first = async_work_group_copy(tile, in, 16, 0); // copy: ends before
    event_t second = async_work_group_copy(tile + 16, in, 16, 0);
    wait_group_events(1, &second);
}

kernel void waits_for_nothing(void) {
    event_t none = 0;
    wait_group_events(1, &none); // copy: no event
}

kernel void next_pass_overtakes(global int *in, global int *out, local int *tile, int n) {
    int i = get_local_id(0), sum = 0;
    for (int start = 0; start < n; start += 32) {
        tile[i] = in[start + i]; // race: `tile`
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[31 - i]; // race
    }
    out[get_global_id(0)] = sum;
}

kernel void barrier_that_is_skipped(global int *out, local int *tile, int n) {
    size_t i = get_local_id(0);
    tile[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[i] = i; // race: `tile`
    if (n > 100)
        barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[31 - i]; // race
}

__attribute__((noinline)) void publish(local int *place, int value) {
    *place = value; // race: `tile`
}

kernel void written_in_a_callee(global int *out, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    publish(tile + i, i);
    out[get_global_id(0)] = tile[31 - i]; // race
}

kernel void both_arguments_are_written(global int *in, global int *in_again) {
    size_t i = get_global_id(0);
    int old = in[(i + 1) % 64]; // race: races with
    in_again[i] = old; // race
    if (old == 1000)
        in[0] = 0;
}

kernel void scope_too_narrow(global atomic_int *out) {
    atomic_fetch_add_explicit(out, 1, memory_order_relaxed, memory_scope_work_group); // race: `out`
}

kernel void one_pixel_for_two(write_only image2d_t image) {
    int i = get_global_id(0);
    write_imagef(image, (int2)(i % 8, min(i / 8, 6)), (float4)i); // race: write of pixel (0,6,0) of image argument `image`
}

kernel void filter_in_place(read_only image2d_t image, write_only image2d_t image_again) {
    int2 place = (int2)(get_global_id(0) % 8, get_global_id(0) / 8);
    float4 left = read_imagef(image, max(place - (int2)(1, 0), 0)); // race: pixel
    write_imagef(image_again, place, left + 1); // race
}

kernel void own_share_of_a_copy(global int *out, local int *tile) {
    tile[get_local_id(0)] = 1; // race: `tile`
    event_t done = async_work_group_copy(out + 32 * get_group_id(0), tile, 32, 0); // race
    wait_group_events(1, &done);
}

kernel void updates_that_agree(global int *out, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[i / 2] += 1; // race: `tile`
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[i];
}

kernel void part_of_a_sub_group(global int *out) {
    int i = get_global_id(0);
    if (i % 16 < 13)
        out[i] = sub_group_reduce_add(i); // barrier: only 13 of the sub-group's 16
}

kernel void barrier_in_different_passes(int n) {
    for (int pass = 0; pass < n; pass++) {
        if (pass == get_local_id(0) / 16)
            barrier(CLK_LOCAL_MEM_FENCE); // barrier: in different passes of a loop
    }
}

void wait_if(bool is_due) {
    if (is_due)
        barrier(CLK_LOCAL_MEM_FENCE); // barrier: in different passes of a loop
}

kernel void called_in_different_passes(int n) {
    for (int pass = 0; pass < n; pass++)
        wait_if(pass == get_local_id(0) / 16);
}

kernel void collective_is_no_barrier(global int *out, local int *tile) {
    int i = get_local_id(0);
    tile[i] = i; // race: `tile`
    int sum = work_group_reduce_add(i);
    out[get_global_id(0)] = sum + tile[31 - i]; // race
}

__attribute__((noinline)) void wait_for_sub_group(void) {
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void second_sub_group_barrier_is_missing(global int *out, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = i;
    wait_for_sub_group();
    int other = tile[i ^ 1]; // race: `tile`
    tile[i] = other; // race
}

kernel void buffer_and_its_image(global int *in, read_only image1d_buffer_t image_of_in) {
    int i = get_global_id(0);
    int next = read_imagei(image_of_in, (i + 1) % 64).x; // race: races with
    in[i] = next; // race
}

kernel void restrict_is_broken(global const int *restrict in, global int *in_again) {
    size_t i = get_global_id(0);
    in_again[i] = 2 * in[i]; // race: through global argument `in_again`, which `restrict` forbids
    in_again[i] += in[i]; // race
}

kernel void constant_alias_is_written(constant int *in, global int *in_again) {
    int first = in[0]; // race: races with
    in_again[get_global_id(0)] = first + 1; // race
}

kernel void restrict_of_a_constant(constant int *restrict in, global int *in_again) {
    size_t i = get_global_id(0);
    in_again[i] = 2 * in[i]; // race: through global argument `in_again`, which `restrict` forbids
    in_again[i] += in[i]; // race
}

kernel void barrier_for_a_wait(global int *in, global int *out, local int *tile) {
    event_t done = async_work_group_copy(tile, in, 32, 0); // race: `tile`
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[get_local_id(0)]; // race
    wait_group_events(1, &done);
}

kernel void source_reused_too_soon(global int *out, local int *tile) {
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(out + 32 * get_group_id(0), tile, 32, 0); // race: `tile`
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    tile[get_local_id(0)] = 2; // race
    wait_group_events(1, &done);
}

kernel void broadcast_for_a_shuffle(global int *out) {
    int i = get_global_id(0);
    out[i] = sub_group_broadcast(i, get_sub_group_local_id() ^ 1); // barrier: different sources
}

kernel void broadcasts_of_each_half(global int *out) {
    int i = get_global_id(0);
    out[i] = work_group_broadcast(i, get_local_id(0) & 16); // barrier: different broadcasts
}

kernel void count_from_a_loop_of_its_own(int n) {
    int rounds = 0;
    for (int left = get_local_id(0); left > 16; left /= 2)
        rounds++;
    for (int k = 0; k < rounds; k++)
        barrier(CLK_LOCAL_MEM_FENCE); // barrier: only 15 of
}

kernel void flag_from_one_arm(global int *out) {
    int is_late = 0;
    if (get_local_id(0) > 7) {
        out[get_global_id(0)] = 1;
        is_late = 1;
    }
    if (is_late)
        barrier(CLK_LOCAL_MEM_FENCE); // barrier: only 24 of
}
