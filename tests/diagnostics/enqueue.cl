//! options -cl-std=CL2.0
// Every form is accepted, with every kind of captured value.
typedef struct { char c; float4 v; } Mixed;

void (^at_program_scope)(void) = ^{};

kernel void parent(global float4 *out, image2d_t image, sampler_t sampler, write_only pipe int sink,
                   queue_t queue, Mixed mixed) {
    const int known = 3;
    bool flag = queue != CLK_NULL_QUEUE;
    clk_event_t first = CLK_NULL_EVENT, second;
    ndrange_t range = ndrange_1D(known);
    void (^reads)(void) = ^{
        int packet = known + flag;
        write_pipe(sink, &packet);
        *out = read_imagef(image, sampler, (int2)0) + mixed.v;
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, at_program_scope);
    };
    void (^shares)(local void *, local int *) = ^(local void *a, local int *b) { out->x = *b; };

    int status = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, range, reads);
    status |= enqueue_kernel(queue, 0, ndrange_1D(1), 0, NULL, &first, reads);
    status |= enqueue_kernel(queue, 0, range, shares, 4, sizeof(int));
    status |= enqueue_kernel(queue, 0, range, 1, &first, &second, shares, 4u, 8);
    out->y = get_kernel_work_group_size(reads) + get_kernel_preferred_work_group_size_multiple(^{})
        + get_kernel_sub_group_count_for_ndrange(range, shares)
        + get_kernel_max_sub_group_size_for_ndrange(range, reads);
    out->z = status == CLK_SUCCESS && first != second;
}
