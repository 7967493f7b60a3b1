//! Kernels that enqueue kernels.

use crate::cl::{self, H, NULL, P, ok, query, refused};
use crate::fixture::{Child, Fixture, kernel_of, status};

const QUEUE_PROPERTIES: u64 = 0x1093;
const QUEUE_SIZE: u64 = 0x1094;
const QUEUE_DEVICE_DEFAULT: u32 = 0x1095;
const ON_DEVICE: u64 = 1 << 2 | cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
const DEFAULT: u64 = 1 << 3;
const INVALID_DEVICE_QUEUE: i32 = -70;

unsafe extern "system" {
    fn clCreateCommandQueueWithProperties(_: H, _: H, _: P, _: P) -> H;
    fn clSetDefaultDeviceCommandQueue(_: H, _: H, _: H) -> i32;
}

fn device_queue(f: Fixture, flags: u64, size: u64) -> H {
    let properties = [QUEUE_PROPERTIES, ON_DEVICE | flags, QUEUE_SIZE, size, 0];
    // SAFETY: the list ends with a zero.
    let queue = unsafe {
        clCreateCommandQueueWithProperties(f.context, f.device, properties.as_ptr().cast(), NULL)
    };
    assert_ne!(queue, 0);
    queue
}

/// A context with a default queue on the device.
fn fixture() -> Fixture {
    let f = Fixture::new().with_queue(cl::QUEUE_PROFILING_ENABLE);
    device_queue(f, DEFAULT, 1 << 20);
    f
}

/// Runs a kernel `k` whose first argument is `length` zeros, and gives its event and those.
fn run(f: Fixture, source: &str, options: &str, items: usize, length: usize) -> (H, Vec<i64>) {
    let source = format!(
        "#define Q get_default_queue()\n#define NOW CLK_ENQUEUE_FLAGS_NO_WAIT\n\
         #define ONE ndrange_1D(1)\n{source}"
    );
    let buffer = f.buffer(&vec![0i64; length]);
    let program = f.program(&source, &format!("-cl-std=CL2.0 {options}"));
    let event = f.launch(kernel_of(program, &[buffer]), items, &[]);
    ok!(clFinish(f.queue));
    (event, f.read(buffer))
}

const RECURSION: &str = "
    void split(global long *x, int first, int count) {
        if (count == 1) { x[first] += first; return; }
        enqueue_kernel(Q, NOW, ndrange_1D(2), ^{ split(x, first + get_global_id(0) * count / 2, count / 2); });
    }
    kernel void k(global long *x) { split(x, get_global_id(0) * 64, 64); }";

#[test]
fn a_parent_completes_after_all_its_descendants() {
    let (event, seen) = run(fixture(), RECURSION, "", 20, 20 * 64);
    assert!(seen.into_iter().eq(0..20 * 64));
    let time = |name| query!(u64, clGetEventProfilingInfo(event, name))[0];
    assert!(time(cl::PROFILING_COMMAND_END) < time(cl::PROFILING_COMMAND_COMPLETE));
}

#[test]
fn children_run_under_a_seed() {
    Child { variables: &[("FERROCL_SEED", "1")], ..Child::default() }.run(|| {
        assert!(run(fixture(), RECURSION, "", 2, 128).1.into_iter().eq(0..128));
    });
}

#[test]
fn a_deep_line_of_descendants_needs_no_stack() {
    let source = "
        void next(global long *x) { if (++*x < 20000) enqueue_kernel(Q, NOW, ONE, ^{ next(x); }); }
        kernel void k(global long *x) { next(x); }";
    assert_eq!(run(fixture(), source, "", 1, 1).1, [20000]);
}

#[test]
fn a_block_gets_its_range_local_memory_and_captured_values() {
    let source = "kernel void k(global long *x) {
        size_t offset[] = {10, 20}, size[] = {4, 3}, group[] = {2, 3};
        long16 wide = 100;
        char narrow = 7;
        void (^block)(local void *) = ^(local void *memory) {
            local long *shared = memory;
            shared[get_local_linear_id()] = get_global_id(0) * get_global_id(1);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_linear_id() == 0) x[get_group_id(0)] = shared[5] + wide.sf + narrow;
        };
        x[2] = enqueue_kernel(Q, NOW, ndrange_2D(offset, size, group), block, 6 * sizeof(long));
        x[3] = get_kernel_work_group_size(block) >= 64;
        x[4] = get_kernel_sub_group_count_for_ndrange(ndrange_1D(256, 64), block)
            * get_kernel_max_sub_group_size_for_ndrange(ndrange_1D(256, 64), block);
    }";
    assert_eq!(run(fixture(), source, "-cl-std=CL3.0", 1, 5).1, [349, 393, 0, 1, 64]);
}

#[test]
fn events_order_children() {
    let source = "kernel void k(global long *x) {
        clk_event_t gate = create_user_event(), first, marker;
        enqueue_kernel(Q, NOW, ONE, 1, &gate, &first, ^{ x[0] = x[0] * 10 + 2; });
        capture_event_profiling_info(first, CLK_PROFILING_COMMAND_EXEC_TIME, x + 3);
        enqueue_marker(Q, 1, &first, &marker);
        enqueue_kernel(Q, NOW, ONE, 1, &marker, NULL, ^{
            x[0] = x[0] * 10 + 3;
            x[1] = 0 < x[3] && x[3] <= x[4];
        });
        enqueue_kernel(Q, NOW, ONE, ^{
            x[0] = 1;
            set_user_event_status(gate, CL_COMPLETE);
            release_event(gate);
        });
        retain_event(first);
        release_event(first);
        release_event(marker);
        x[2] = is_valid_event(first) && !is_valid_event(marker) && !is_valid_event(CLK_NULL_EVENT);
        release_event(first);
    }";
    assert_eq!(run(fixture(), source, "", 1, 5).1[..3], [123, 1, 1]);
}

#[test]
fn a_failed_child_fails_its_parent_once_the_others_have_run() {
    let source = "kernel void k(global long *x) {
        clk_event_t gate = create_user_event();
        enqueue_kernel(Q, NOW, ONE, 1, &gate, NULL, ^{ x[0] = 1; });
        set_user_event_status(gate, -1);
        release_event(gate);
        enqueue_kernel(Q, NOW, ONE, ^{ enqueue_kernel(Q, NOW, ONE, ^{ x[1] = 1; }); });
    }";
    let (event, seen) = run(fixture(), source, "", 1, 2);
    assert_eq!((status(event), seen), (cl::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, vec![0, 1]));
}

#[test]
fn a_refused_enqueue_says_why_only_when_debugging() {
    let source = "kernel void k(global long *x) {
        clk_event_t none = CLK_NULL_EVENT;
        void (^block)(void) = ^{ x[5] = 1; };
        x[0] = enqueue_kernel(CLK_NULL_QUEUE, NOW, ONE, block);
        x[1] = enqueue_kernel(Q, NOW, ndrange_1D(1 << 20, 1 << 20), block);
        x[2] = enqueue_kernel(Q, NOW, ONE, 1, &none, NULL, block);
        x[3] = enqueue_kernel(Q, NOW, ONE, ^(local void *p) {}, 0u);
        for (int i = 0; i < 1000 && x[4] == 0; i++) x[4] = enqueue_kernel(Q, NOW, ONE, ^{});
    }";
    let f = Fixture::new();
    device_queue(f, DEFAULT, 1024);
    assert_eq!(run(f, source, "-g", 1, 6).1, [-102, -160, -57, -51, -161, 0]);
    assert_eq!(run(f, source, "", 1, 6).1, [-101, -101, -101, -101, -101, 0]);
}

#[test]
fn queues_on_the_device_are_for_kernels_alone() {
    let (f, source) = (
        Fixture::new(),
        "kernel void k(global int *x, queue_t q) { *x = q == get_default_queue(); }",
    );
    let default = || query!(H, clGetCommandQueueInfo(f.queue, QUEUE_DEVICE_DEFAULT))[0];
    assert_eq!(default(), 0);
    let [first, again, other] = [DEFAULT, DEFAULT, 0].map(|flags| device_queue(f, flags, 4096));
    assert!(first == again && first == default() && other != first);
    refused!(INVALID_COMMAND_QUEUE, clEnqueueMarkerWithWaitList(first, 0, NULL, NULL));

    let buffer = f.buffer(&[-1]);
    let kernel = kernel_of(f.program(source, "-cl-std=CL2.0"), &[buffer, other]);
    assert_eq!(
        cl::call!(clSetKernelArg(kernel, 1, size_of::<H>(), &f.queue)),
        INVALID_DEVICE_QUEUE
    );
    for (queue, is_default) in [(other, 1), (first, 0)] {
        // SAFETY: it takes only handles.
        assert_eq!(unsafe { clSetDefaultDeviceCommandQueue(f.context, f.device, queue) }, 0);
        f.run(kernel, 1);
        assert_eq!((default(), f.read::<i32>(buffer)), (queue, vec![is_default]));
    }
}
