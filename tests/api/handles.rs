//! Reference counts, lifetimes, and handles that are not what they should be.

use std::sync::mpsc;

use crate::cl::{self, H, NULL, make, ok, query, refused};
use crate::fixture::{Fixture, STEP, closure, in_own_process};

#[test]
fn released_handles_are_refused() {
    let f = Fixture::new();
    let (buffer, program) = (f.buffer(&[0]), f.program(STEP, ""));
    let kernel = f.kernel(STEP, &[buffer]);
    let event = f.launch(kernel, 1, &[]);
    ok!(clFinish(f.queue));

    ok!(clRetainMemObject(buffer));
    assert_eq!(query!(u32, clGetMemObjectInfo(buffer, cl::MEM_REFERENCE_COUNT)), [2]);
    ok!(clReleaseMemObject(buffer));
    ok!(clReleaseMemObject(buffer));
    // New objects must not take over the old one's handle.
    let others: Vec<H> = (0..100).map(|_| f.buffer(&[0])).collect();
    assert!(!others.contains(&buffer));
    refused!(INVALID_MEM_OBJECT, clReleaseMemObject(buffer));
    refused!(INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, size_of::<H>(), &buffer));
    refused!(INVALID_MEM_OBJECT, clEnqueueTask(f.queue, kernel, 0, NULL, NULL));

    ok!(clReleaseEvent(event));
    refused!(INVALID_EVENT, clWaitForEvents(1, &event));
    ok!(clReleaseKernel(kernel));
    refused!(INVALID_KERNEL, clEnqueueTask(f.queue, kernel, 0, NULL, NULL));
    ok!(clReleaseProgram(program));
    assert_eq!(make!(clCreateKernel(program, c"k")), Err(cl::INVALID_PROGRAM));
    ok!(clReleaseCommandQueue(f.queue));
    refused!(INVALID_COMMAND_QUEUE, clFinish(f.queue));
    ok!(clReleaseContext(f.context));
    refused!(INVALID_CONTEXT, clRetainContext(f.context));
}

#[test]
fn wrong_handles_are_refused() {
    let (f, other) = (Fixture::new(), Fixture::new());
    let (kernel, buffer) = (f.kernel(STEP, &[]), f.buffer(&[0]));
    for wrong in [f.queue, buffer + 8, 1, usize::MAX] {
        refused!(INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, size_of::<H>(), &wrong));
        refused!(INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(f.queue, 1, &wrong, NULL));
    }
    refused!(INVALID_COMMAND_QUEUE, clFinish(f.context));
    refused!(
        INVALID_CONTEXT,
        clEnqueueReadBuffer(other.queue, buffer, 1, 0, 4, &mut 0, 0, NULL, NULL)
    );
    refused!(INVALID_CONTEXT, clEnqueueMarkerWithWaitList(f.queue, 1, &other.gate(), NULL));
}

#[test]
fn a_queue_outlives_its_context_and_can_still_name_it() {
    let f = Fixture::new();
    let (sender, gone) = mpsc::channel();
    for order in [2, 1] {
        let sender = sender.clone();
        let (callback, data) = closure(move || sender.send(order).unwrap());
        ok!(clSetContextDestructorCallback(f.context, callback, data));
    }
    ok!(clReleaseContext(f.context));
    assert_eq!(query!(H, clGetCommandQueueInfo(f.queue, cl::QUEUE_CONTEXT)), [f.context]);
    let buffer = f.buffer(&[5]);
    assert_eq!(f.read::<i32>(buffer), [5]);
    ok!(clReleaseMemObject(buffer));
    refused!(INVALID_CONTEXT, clReleaseContext(f.context));
    assert!(gone.try_recv().is_err());
    ok!(clReleaseCommandQueue(f.queue));
    assert_eq!([gone.recv(), gone.recv()], [Ok(1), Ok(2)]);
}

#[test]
fn a_command_keeps_its_buffer_and_a_kernel_does_not() {
    let f = Fixture::new();
    let (buffer, gate, (sender, gone)) = (f.buffer(&[0]), f.gate(), mpsc::channel());
    let (callback, data) = closure(move || sender.send(()).unwrap());
    ok!(clSetMemObjectDestructorCallback(buffer, callback, data));
    let event = f.launch(f.kernel(STEP, &[buffer]), 1, &[gate]);
    assert_eq!(query!(H, clGetEventInfo(event, cl::EVENT_COMMAND_QUEUE)), [f.queue]);
    ok!(clReleaseMemObject(buffer));
    assert!(gone.try_recv().is_err());
    ok!(clSetUserEventStatus(gate, cl::COMPLETE));
    ok!(clFinish(f.queue));
    assert_eq!(gone.try_recv(), Ok(()));
}

#[test]
fn sub_devices_share_out_the_compute_units() {
    in_own_process(|| {
        let root = Fixture::new().device;
        let units =
            |device: H| query!(u32, clGetDeviceInfo(device, cl::DEVICE_MAX_COMPUTE_UNITS))[0];
        let (mut parts, counts): ([H; 2], _) =
            ([0; 2], [cl::DEVICE_PARTITION_BY_COUNTS, 3, 1, 0, 0]);
        ok!(clCreateSubDevices(root, &counts, 2, &mut parts, NULL));
        assert_eq!([root, parts[0], parts[1]].map(units), [4, 3, 1]);
        assert_eq!(query!(isize, clGetDeviceInfo(parts[0], cl::DEVICE_PARTITION_TYPE)), counts);
        assert_eq!(query!(H, clGetDeviceInfo(parts[1], cl::DEVICE_PARENT_DEVICE)), [root]);
        refused!(
            INVALID_DEVICE_PARTITION_COUNT,
            clCreateSubDevices(parts[0], &counts, 0, NULL, &mut 0u32)
        );

        let f = Fixture::of_device(parts[0]);
        f.check_steps(f.program(STEP, ""));
        assert_eq!(make!(clCreateCommandQueue(f.context, parts[1], 0)), Err(cl::INVALID_DEVICE));

        // What is built for a device serves its sub-devices too.
        let context = make!(clCreateContext(NULL, 2, &[parts[1], root], NULL, NULL)).unwrap();
        let f = Fixture { device: parts[1], context, queue: 0 }.with_queue(0);
        let program = f.source(STEP);
        ok!(clBuildProgram(program, 1, &root, NULL, NULL, NULL));
        f.check_steps(program);
    });
}
