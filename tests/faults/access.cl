// Accesses that are inside their objects or have none, and other faults of one work-item.

kernel void misaligned_int(global char *in, global int *out) {
    out[get_global_id(0)] = *(global int *)(in + 2); // alignment: offset 2 of global argument `in` (256 bytes) is not aligned to 4
}

kernel void misaligned_vector(global int *out) {
    if (get_global_id(0) == 1)
        *(global int4 *)(out + get_global_id(0)) = 1; // alignment: not aligned to 16 bytes
}

kernel void misaligned_local(local char *tile) {
    if (get_local_id(0) == 3)
        *(local short *)(tile + get_local_id(0)) = 1; // alignment: local argument `tile`
}

kernel void misaligned_private(global int *out) {
    char bytes[16] = {0};
    size_t i = get_global_id(0);
    out[i] = *(private int *)(bytes + i % 4); // alignment: a private variable
}

kernel void null_argument(global int *null, global int *out) {
    out[get_global_id(0)] = null[5]; // null: offset 20 of global argument `null`, which is null
}

kernel void null_pointer(global int *out) {
    size_t i = get_global_id(0);
    global int *p = i < 63 ? out + i : 0;
    *p = 1; // null: write of 4 bytes through a null pointer
}

kernel void read_only_buffer(global int *read_only_flag) {
    read_only_flag[get_global_id(0)] += 1; // access: which is read-only
}

kernel void atomic_on_a_read_only_buffer(global int *read_only_flag) {
    atomic_inc(read_only_flag); // access: atomic write
}

kernel void write_only_buffer(global int *write_only_flag) {
    write_only_flag[get_global_id(0)] += 1; // access: which is write-only
}

kernel void read_only_image(read_write image2d_t read_only_image) {
    int i = get_global_id(0);
    write_imagef(read_only_image, (int2)(i % 8, i / 8), (float4)1); // access: which is read-only
}

kernel void division(global int *in, global int *out) {
    size_t i = get_global_id(0);
    out[i] = 100 / in[i]; // division: by zero
}

kernel void remainder_of_a_vector(global int *out, int n) {
    size_t i = get_global_id(0);
    out[i] = ((long2)7 % (long2)(n, i)).x; // division: by zero
}

int share(int total, int parts) {
    return total / parts; // division: by zero
}

kernel void division_by_a_constant(global int *out, int n) {
    out[get_global_id(0)] = share(n, 0);
}

kernel void atomic_on_a_write_only_buffer(global int *write_only_flag) {
    atomic_inc(write_only_flag); // access: which is write-only
}

kernel void misaligned_host_memory(global int4 *skewed, global int *out) {
    out[get_global_id(0)] = skewed[get_global_id(0) / 4].x; // alignment: neither is the host's pointer
}

constant int defaults[4] = {1, 2, 3, 4};

kernel void constant_cast_away(global int *out) {
    size_t i = get_global_id(0);
    ((global int *)(size_t)defaults)[i & 3] = 0; // access: `defaults` (16 bytes), which is read-only
    out[i] = defaults[i & 3];
}
