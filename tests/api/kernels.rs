//! Arguments and launches.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use crate::cl::{self, H, NULL, P, call, make, ok, query, refused};
use crate::fixture::{Child, Fixture, STEP, kernel_of, list, text};

fn launch(f: Fixture, kernel: H, global: &[usize], local: &[usize]) -> i32 {
    call!(clEnqueueNDRangeKernel(
        f.queue,
        kernel,
        global.len() as u32,
        NULL,
        list(global),
        list(local),
        0,
        NULL,
        NULL
    ))
}

#[test]
fn every_work_item_runs_once() {
    let f = Fixture::new();
    let source = "kernel void k(global int *x) { x[get_global_linear_id()] += get_global_id(2); }";
    let (offset, global) = ([0usize, 0, 1], [101usize, 67, 43]);
    let buffer = f.buffer(&vec![0i32; global.iter().product()]);
    let kernel = kernel_of(f.program(source, "-cl-std=CL3.0"), &[buffer]);
    for local in [&[][..], &[1usize, 1, 1], &[16, 5, 3]] {
        ok!(clEnqueueNDRangeKernel(
            f.queue,
            kernel,
            3,
            &offset,
            &global,
            list(local),
            0,
            NULL,
            NULL
        ));
    }
    assert!(f.read::<i32>(buffer).iter().zip(0..).all(|(&sum, i)| sum == 3 * (1 + i / (101 * 67))));
}

#[test]
fn arguments_are_captured_by_a_launch_and_by_a_clone() {
    let f = Fixture::new();
    let (buffer, gate) = (f.buffer(&[0]), f.gate());
    let kernel =
        f.kernel("kernel void k(global int *x, int digit) { *x = *x * 10 + digit; }", &[buffer]);
    refused!(INVALID_KERNEL_ARGS, clEnqueueTask(f.queue, kernel, 0, NULL, NULL));
    ok!(clSetKernelArg(kernel, 1, 4, &1));
    f.launch(kernel, 1, &[gate]);
    let clone = make!(clCloneKernel(kernel)).unwrap();
    ok!(clSetKernelArg(kernel, 1, 4, &2));
    f.run(kernel, 1);
    f.run(clone, 1);
    ok!(clSetUserEventStatus(gate, cl::COMPLETE));
    assert_eq!(f.read::<i32>(buffer), [121]);

    refused!(INVALID_ARG_INDEX, clSetKernelArg(kernel, 2, 4, &0));
    refused!(INVALID_ARG_SIZE, clSetKernelArg(kernel, 1, 8, &0u64));
    refused!(INVALID_ARG_VALUE, clSetKernelArg(kernel, 1, 4, NULL));
}

#[test]
fn argument_information_is_there_if_it_was_asked_for() {
    let f = Fixture::new();
    let [with, without] =
        ["-cl-kernel-arg-info", ""].map(|options| kernel_of(f.program(STEP, options), &[]));
    assert_eq!(text(query!(u8, clGetKernelArgInfo(with, 0, cl::KERNEL_ARG_TYPE_NAME))), "int*");
    refused!(
        KERNEL_ARG_INFO_NOT_AVAILABLE,
        clGetKernelArgInfo(without, 0, cl::KERNEL_ARG_NAME, 0, NULL, NULL)
    );
}

#[test]
fn sizes_are_checked() {
    let f = Fixture::new();
    let buffer = f.buffer(&[0; 8]);
    let kernel = f.kernel(STEP, &[buffer]);
    assert_eq!(launch(f, kernel, &[1; 4], &[]), cl::INVALID_WORK_DIMENSION);
    assert_eq!(launch(f, kernel, &[8], &[3]), cl::INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(f, kernel, &[8], &[0]), cl::INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(f, kernel, &[4096; 2], &[4096; 2]), cl::INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(f, kernel, &[1 << 40; 2], &[]), cl::INVALID_GLOBAL_WORK_SIZE);
    refused!(
        INVALID_GLOBAL_OFFSET,
        clEnqueueNDRangeKernel(f.queue, kernel, 1, &usize::MAX, &2usize, NULL, 0, NULL, NULL)
    );
    assert_eq!(launch(f, kernel, &[8, 0], &[]), 0);

    let source = "__attribute__((reqd_work_group_size(4, 1, 1)))
        kernel void k(global int *x) { x[get_global_id(0)] += get_local_size(0); }";
    let fixed = f.kernel(source, &[buffer]);
    assert_eq!(
        [&[2][..], &[]].map(|local| launch(f, fixed, &[8], local)),
        [cl::INVALID_WORK_GROUP_SIZE, 0]
    );
    assert_eq!(f.read::<i32>(buffer), [4; 8]);
}

/// A fixture, and all that its context's callback is told.
fn listening() -> (Fixture, &'static Mutex<String>) {
    extern "system" fn note(message: *const c_char, _: P, _: usize, messages: &Mutex<String>) {
        // SAFETY: the message is a C string.
        messages.lock().unwrap().push_str(unsafe { CStr::from_ptr(message) }.to_str().unwrap());
    }
    let (device, messages) = (Fixture::new().device, &*Box::leak(Box::default()));
    let context = make!(clCreateContext(NULL, 1, &device, note as P, messages)).unwrap();
    (Fixture { device, context, queue: 0 }.with_queue(0), messages)
}

#[test]
fn a_kernel_that_cannot_be_optimised_runs_plain_and_the_context_is_told() {
    // Without this pass, vector arithmetic reaches a stage whose form has none.
    let variables = &[("FERROCL_DISABLE", "scalarise"), ("FERROCL_CACHE", "0")];
    Child { variables, ..Child::default() }.run(|| {
        let (f, messages) = listening();
        let buffer = f.buffer(&[3i32; 512]);
        let source = "kernel void k(global int2 *p) { p[get_global_id(0)] *= (int2)(2, 2); }";
        let kernel = f.kernel(source, &[buffer]);
        (0..3).for_each(|_| f.run(kernel, 256));
        assert_eq!(f.read::<i32>(buffer), [24; 512]);
        let messages = messages.lock().unwrap();
        assert!(messages.contains("`k`") && messages.matches("plain").count() == 1, "{messages}");
    });
}

#[test]
fn too_much_local_memory_is_explained_to_the_context() {
    let (f, messages) = listening();
    let kernel = f.kernel("kernel void k(local int *a, local int *b) {}", &[]);
    (0..2).for_each(|index| ok!(clSetKernelArg(kernel, index, 1 << 63, NULL)));
    assert_eq!(launch(f, kernel, &[1], &[]), cl::OUT_OF_RESOURCES);
    assert!(messages.lock().unwrap().contains("local memory"));
}

#[test]
fn a_native_kernel_gets_the_address_of_its_buffer() {
    extern "system" fn add(args: &[usize; 2]) {
        // SAFETY: the driver has put the buffer's address in the place of its handle.
        unsafe { *(args[1] as *mut usize) += args[0] };
    }
    let f = Fixture::new();
    let buffer = f.buffer(&[40usize]);
    let args = [2, buffer];
    ok!(clEnqueueNativeKernel(f.queue, add as P, &args, 16, 1, &buffer, &&args[1], 0, NULL, NULL));
    assert_eq!(f.read::<usize>(buffer), [42]);
}

#[test]
fn printf_keeps_its_place_among_the_hosts_output() {
    let printed = Child::default().run(|| {
        let f = Fixture::new();
        let kernel =
            f.kernel(r#"kernel void k(void) { printf("%.1v2hlf ", (float2)(1, 2)); }"#, &[]);
        // SAFETY: the format takes no arguments.
        let print = |text: &CStr| unsafe { libc::printf(text.as_ptr()) };
        print(c"before ");
        f.run(kernel, 2);
        ok!(clFinish(f.queue));
        print(c"after");
    });
    assert_eq!(printed, "before 1.0,2.0 1.0,2.0 after");
}

#[test]
fn local_memory_may_be_empty() {
    let f = Fixture::new();
    let buffer = f.buffer(&[0]);
    let kernel = f.kernel("kernel void k(global int *x, local int *unused) { *x = 1; }", &[buffer]);
    ok!(clSetKernelArg(kernel, 1, 0, NULL));
    f.run(kernel, 1);
    assert_eq!(f.read::<i32>(buffer), [1]);
}
