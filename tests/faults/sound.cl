// Kernels that come close to a fault and have none.

kernel void guarded_accesses(global int *in, global int *out, global int *null, int n) {
    int i = get_global_id(0);
    out[i] = (i > 0 ? in[i - 1] : 0) + (i + 1 < n && in[i + 1]) + (null ? *null : 0);
    out[i] += in[i] ? n / in[i] : 0;
}

kernel void pointers_that_leave_and_return(global int *in, global int *out, int n) {
    global int *before = in - n;
    out[get_global_id(0)] = before[n + get_global_id(0)];
}

kernel void end_pointers_in_memory(global int *out, local int *tile) {
    size_t i = get_global_id(0);
    local int more[32];
    int two[2] = {1, 2}, three[3] = {3, 4, 5};
    tile[i % 32] = more[i % 32] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    int *ends[] = {two + 2, three + 3, tile + 32, more + 32};
    out[i] = ends[i % 4][-1];
}

kernel void aligned_by_hand(global int *out) {
    char bytes[32] = {0};
    private int4 *aligned = (private int4 *)(((size_t)bytes + 15) & ~(size_t)15);
    *aligned = get_global_id(0);
    out[get_global_id(0)] = aligned->y;
}

typedef struct __attribute__((packed)) { char tag; int value; } Packed;

kernel void packed_and_unaligned(global Packed *in, global int *out) {
    size_t i = get_global_id(0);
    out[i] = in[i % 51].value + vload4(0, (global int *)in + i % 61).x;
}

kernel void around_an_svm_pointer(global int *svm_middle, global int *global *svm_link, global int *out) {
    int i = get_global_id(0);
    out[i] = svm_middle[i - 32] + (*svm_link)[i];
}

kernel void neighbouring_bytes(global char *out) {
    out[get_global_id(0)] += get_global_id(0);
}

kernel void halves_of_a_vector(global int4 *out) {
    size_t i = get_global_id(0);
    if (i < 16)
        out[i].xy += 1;
    else if (i < 32)
        out[i - 16].zw = 2;
}

typedef struct { char tag; int value; } Padded;

kernel void padding_and_same_values(global Padded *out, global int *in) {
    local Padded shared[32], common;
    size_t i = get_local_id(0);
    shared[i].tag = shared[i].value = i;
    common = out[31];
    in[0] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    Padded own = shared[31 - i];
    own.value += common.value;
    if (get_global_id(0) < 31)
        shared[31 - i] = own;
}

kernel void reduction(global int *in, global int *out, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = in[get_global_id(0)];
    for (size_t half_way = 16; half_way > 0; half_way /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < half_way)
            tile[i] += tile[i + half_way];
    }
    if (i == 0)
        atomic_add(out, tile[0]);
}

kernel void barriers_of_one_group(global int *out) {
    size_t i = get_global_id(0);
    if (get_group_id(0) == 1) {
        out[i] = i;
        barrier(CLK_GLOBAL_MEM_FENCE);
        int other = out[i ^ 1];
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[i] = other;
    }
}

kernel void copies_and_collectives(global int *in, global int *out, local int *tile) {
    size_t i = get_local_id(0), first = 32 * get_group_id(0);
    event_t done = async_work_group_copy(tile, in + first, 32, 0);
    wait_group_events(1, &done);
    int sum = work_group_scan_inclusive_add(tile[31 - i]);
    tile[i] = work_group_broadcast(sum, 5) + sub_group_reduce_add(sum);
    barrier(CLK_LOCAL_MEM_FENCE);
    done = async_work_group_copy(out + first, tile, 32, 0);
    wait_group_events(1, &done);
}

kernel void within_a_sub_group(global int *out, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = i;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[i ^ 1];
}

kernel void last_group_adds_up(global int *out) {
    if (get_local_id(0) == 0) {
        out[2 + get_group_id(0)] = 10 + get_group_id(0);
        if (atomic_fetch_add((global atomic_int *)out, 1) == 1)
            out[1] = out[2] + out[3];
    }
}

kernel void pixels(write_only image2d_t image, read_only image2d_t read_only_image) {
    const sampler_t clamp = CLK_ADDRESS_CLAMP_TO_EDGE;
    int2 place = (int2)(get_global_id(0) % 8, get_global_id(0) / 8);
    write_imagef(image, place, read_imagef(read_only_image, clamp, place - 1));
}

kernel void shared_address(global int *out) {
    local int numbers[4];
    local int *local second;
    if (get_local_id(0) == 0) {
        second = numbers + 1;
        numbers[1] = 7;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = *second;
}

constant int odd[4] = {1, 3, 5, 7}, even[4] = {2, 4, 6, 8};
constant int *constant ends[2] = {odd + 4, even + 4};

kernel void back_from_the_end(global int *out) {
    int i = get_global_id(0);
    out[i] = ends[i & 1][-1 - (i & 2)];
}

typedef struct __attribute__((packed)) {
    char tag;
    short pair[2];
} Tagged;

kernel void array_in_a_packed_struct(global int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = ((global Tagged *)in)[i / 2].pair[i & 1];
}

kernel void alternate_lanes(global int4 *out) {
    size_t i = get_global_id(0);
    if (i < 16)
        out[i].xz += 1;
    else if (i < 32)
        out[i - 16].yw += 2;
}

kernel void lock_in_memory(global int *in, global int *out) {
    if (get_local_id(0) == 0) {
        while (atomic_cmpxchg(in, 0, 1) != 0) {}
        out[0] += 1;
        atomic_xchg(in, 0);
    }
}

kernel void unwritten_and_dropped(global int *out, global int *fresh, local float *tile) {
    size_t i = get_local_id(0);
    if (i < 16)
        tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    float grown = exp(tile[i]) + sin(tile[i]);
    int unset, mask = -(i > 99), old = fresh[get_global_id(0)];
    out[get_global_id(0)] = (i < 16 ? grown > 2 : 0) + (unset & mask) + old * mask + (i > 99 && old);
}

kernel void set_piece_by_piece(global int *out, int n) {
    union { int whole; uchar bytes[4]; } word;
    int4 some;
    int table[100], later;
    size_t i = get_global_id(0);
    word.bytes[1] = i;
    some.yz = (int)i;
    table[i] = 3;
    if (n > 1)
        later = 4;
    out[i] = (word.whole >> 8 & 0xff) + some.y * (some + 1).z + table[i % n] + (n > 2 ? later : 0);
}

kernel void fresh_and_then_written(global int *out, global Padded *fresh) {
    size_t i = get_global_id(0);
    Padded own;
    own.tag = own.value = i;
    if (i < 32) {
        fresh[i] = own;
        out[i] = fresh[i].tag + fresh[i].value;
    }
}

kernel void close_to_overflow(global int *out, int n) {
    int i = get_global_id(0);
    out[i] = INT_MAX - n + i + (uint)i * 0x7654321u + convert_int_sat(1e20f * i) + (uint)(i * -0.01f);
    out[i] ^= isnan(nan(0u) + i) + (INT_MIN / n * i < 0);
}

kernel void suitable_samplers(global int *out, read_only image2d_t integer_image, read_only image2d_t read_only_image) {
    const sampler_t none = CLK_ADDRESS_NONE, smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_FILTER_LINEAR | CLK_ADDRESS_REPEAT;
    int i = get_global_id(0);
    read_imagef(read_only_image, smooth, (float2)(i));
    out[i] = read_imageui(integer_image, none, (float2)(i % 8 + 0.5f, 7.9f)).x;
}

typedef struct { int count, items[1]; } Growing;

kernel void whole_rows_and_open_ends(global Growing *in, global int *out) {
    local int rows[4][8];
    size_t i = get_local_id(0);
    (&rows[0][0])[i] = in->items[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    local int *end = &rows[i / 8][8];
    out[get_global_id(0)] = end[-1] + (i < 8 ? rows[1][i] : sizeof rows[0][i]);
}

kernel void conversions_that_fit(global int *out) {
    float x = get_global_id(0);
    out[get_global_id(0)] = (uchar)(4.06f * x) + convert_char_rtn(64.5f + x) + convert_uchar_sat(9 * x);
}

kernel void copies_in_two_halves(global int *in, global int *out, local int *tile) {
    event_t halves[2];
    halves[0] = async_work_group_copy(tile, in, 8, 0);
    halves[0] = async_work_group_copy(tile + 8, in + 8, 8, halves[0]);
    halves[1] = async_work_group_copy(tile + 16, in + 16, 16, 0);
    wait_group_events(2, halves);
    out[get_global_id(0)] = tile[get_local_id(0)];
}

kernel void counter_of_each_group(global atomic_int *out) {
    atomic_fetch_add_explicit(out + get_group_id(0), 1, memory_order_relaxed, memory_scope_work_group);
}

kernel void pixels_across_a_barrier(read_write image2d_t image, global int *out) {
    int2 place = (int2)(get_global_id(0) % 8, get_global_id(0) / 8);
    write_imagef(image, place, (float4)place.x);
    work_group_barrier(CLK_IMAGE_MEM_FENCE);
    out[get_global_id(0)] = read_imagef(image, (int2)(7 - place.x, place.y)).x;
}

int sign_unless_zero(int number) {
    if (number != 0)
        return number < 0 ? -1 : 1;
}

kernel void missing_result_is_dropped(global int *out) {
    int i = get_global_id(0), sign = sign_unless_zero(i);
    out[i] = i == 0 ? 0 : sign;
}

kernel void shuffles_past_the_end(global int *out) {
    int i = get_global_id(0), lane = get_sub_group_local_id(), sum = i, scan = i;
    for (int step = 8; step > 0; step /= 2)
        sum += sub_group_shuffle_down(sum, step);
    for (int step = 1; step < 16; step *= 2) {
        int below = sub_group_shuffle_up(scan, step);
        scan += lane >= step ? below : 0;
    }
    out[i] = sub_group_broadcast(sum, 0) + scan + sub_group_rotate(i, 5) + work_group_broadcast(i, 31);
}

kernel void collectives_of_what_is_set(global int *out, int n) {
    int i = get_global_id(0), own;
    if (i % 32 < n / 4)
        own = i;
    int before = work_group_scan_exclusive_add(own), first = work_group_broadcast(own, 3);
    out[i] = (i % 32 <= n / 4 ? before : 0) + first + (i % 32 < 16 ? sub_group_any(own > 0) : 0);
}

kernel void members_that_were_copied(global int *out, global Padded *fresh) {
    size_t i = get_global_id(0);
    Padded own;
    own.tag = i;
    if (i < 32) {
        fresh[i].value = 1;
        fresh[i] = own;
        out[i] = fresh[i].tag;
    }
}

kernel void own_pixel_of_a_fresh_image(read_write image2d_t fresh_image, global int *out) {
    int2 place = (int2)(get_global_id(0) % 8, get_global_id(0) / 8);
    write_imagef(fresh_image, place, (float4)place.x);
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    out[get_global_id(0)] = read_imagef(fresh_image, place).x;
}

kernel void barriers_in_some_passes(global int *in, global int *out, int n) {
    int sum = 0;
    for (int pass = 0; pass < n; pass++) {
        for (int k = 0; k < get_local_id(0) % 3; k++)
            sum += in[k];
        if (pass % 3 == get_group_id(0))
            barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}

int *larger_of(int *one, int *other, int n) {
    int order[2] = {*one, *other};
    return order[n & 1] < order[~n & 1] ? other : one;
}

kernel void pointer_to_the_caller(global int *out, int n) {
    int own = get_global_id(0), fixed = 9;
    out[get_global_id(0)] = *larger_of(&own, &fixed, n);
}

kernel void many_steps_of_a_sub_group(global int *out, local int *tile, int n) {
    size_t i = get_local_id(0);
    tile[i] = i;
    for (int pass = 0; pass < n; pass++) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        int other = tile[i ^ 1];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        tile[i] = other + 1;
    }
    out[get_global_id(0)] = tile[i];
}

kernel void realigned_host_memory(global int *skewed, global int *out) {
    global int4 *aligned = (global int4 *)(skewed + (-(size_t)skewed & 15) / 4);
    out[get_global_id(0)] = aligned[get_global_id(0) % 15].y - skewed[0];
}

kernel void own_pixel_of_a_buffer(global int *in, read_only image1d_buffer_t image_of_in) {
    int i = get_global_id(0);
    in[i] = read_imagei(image_of_in, i).x + 1;
}

constant int odd_numbers[] = {1, 3, 5, 7};

kernel void own_element_of_a_constant_alias(constant int *in, global int *in_again) {
    size_t i = get_global_id(0);
    constant int *from = i % 3 ? in + i : odd_numbers + i % 4;
    in_again[i] = *from + ((constant uchar *)in)[4 * i + 1] + odd_numbers[i % 4];
}

kernel void restricted_halves(global const int *restrict in, global int *restrict in_again) {
    size_t i = get_global_id(0);
    if (i < 32) {
        in_again[i] = in[i + 32];
        barrier(CLK_GLOBAL_MEM_FENCE);
        int other = in_again[31 - i];
        barrier(CLK_GLOBAL_MEM_FENCE);
        in_again[i] = other + in[i + 32];
    }
}

kernel void array_of_each_pass(global int *out, int n) {
    int sum = 0;
    for (int pass = 0; pass < n; pass++) {
        int pair[2] = {pass, sum}, *chosen = pair + pass % 2;
        sum = (sum + *chosen) % 1000;
    }
    out[get_global_id(0)] = sum;
}

kernel void whole_sub_groups_or_any_part(global int *out) {
    int i = get_global_id(0);
    if (get_sub_group_id() == 1)
        out[i] = sub_group_reduce_add(i);
    else if (i % 3)
        out[i] = sub_group_non_uniform_reduce_add(i);
}

kernel void large_scratch_array_in_part(global int *out, int n) {
    int scratch[40000];
    scratch[n + get_global_id(0)] = 1;
    out[get_global_id(0)] = scratch[64 + get_global_id(0)];
}

kernel void copies_behind_barriers(global int *in, global int *out, int n) {
    local int tiles[2][32], partial[32];
    int i = get_local_id(0), sum = 0;
    event_t next = async_work_group_copy(tiles[0], in, 32, 0);
    for (int k = 0; k < n / 8; k++) {
        wait_group_events(1, &next);
        next = async_work_group_copy(tiles[~k & 1], in + k, 32, 0);
        partial[i] = tiles[k & 1][31 - i];
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += partial[i ^ 1] + tiles[k & 1][i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    wait_group_events(1, &next);
    out[get_global_id(0)] = sum + tiles[0][i];
}

kernel void broadcasts_that_agree(global int *out, int n) {
    int i = get_global_id(0);
    out[i] = sub_group_broadcast(i, get_sub_group_id()) + work_group_broadcast(i, get_group_id(0));
}

kernel void within_their_domains(global int *out, int n) {
    int i = get_global_id(0);
    out[i] = mul24(i - (1 << 23), 1) + mul24((uint)i << 18, 1u) + clamp(i, -1, i) +
             clamp((uint)n, 1u, UINT_MAX) + (int)smoothstep(-1.0f, n, (float)i);
}

kernel void fills_its_reservation(write_only pipe int channel) {
    reserve_id_t places = work_group_reserve_write_pipe(channel, 32);
    int i = get_local_id(0);
    write_pipe(channel, places, i, &i);
    work_group_commit_write_pipe(channel, places);
    write_pipe(channel, &i);
}
