//! What checked mode says about the host's calls.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use crate::cl::{self, H, NULL, P, call, make, ok};
use crate::fixture::{Child, Fixture, STEP, platform};

/// Runs a body with these checks on, and compares what is reported.
fn expect(checks: &str, expected: &[&str], body: impl FnOnce()) {
    let output = Child { variables: &[("FERROCL_CHECK", checks)], ..Child::default() }.output(body);
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{errors}");
    // Call stacks are indented.
    let lines = errors.lines().filter(|line| !line.starts_with(' '));
    let lines: Vec<_> = lines.map(|line| line.trim_start_matches("ferrocl: ")).collect();
    assert_eq!(lines, expected);
}

#[test]
fn each_error_names_its_function_argument_and_rule() {
    let expected = [
        "api: clSetKernelArg: CL_INVALID_ARG_SIZE: argument 0 (`int* x`) of kernel `k`: `arg_size` is 4, and must be 8",
        "api: clSetKernelArg: CL_INVALID_MEM_OBJECT: argument 0 (`int* x`) of kernel `k`: a `cl_command_queue` is given for a `cl_mem`",
        "api: clEnqueueTask: CL_INVALID_KERNEL_ARGS: argument 0 (`x`) of kernel `k` is not set",
        "api: clEnqueueNDRangeKernel: CL_INVALID_WORK_GROUP_SIZE: `local_work_size` is [3], which does not divide `global_work_size`, [4]",
        "api: clGetDeviceInfo: CL_INVALID_VALUE: `param_value_size` is 1, and the answer has 8 bytes",
        "api: clCreateBuffer: CL_INVALID_HOST_PTR: `host_ptr` is NULL, and `flags` need it",
        "api: clReleaseMemObject: CL_INVALID_MEM_OBJECT: the `cl_mem` has been released",
    ];
    expect("api", &expected, || {
        let f = Fixture::new();
        let (kernel, buffer) = (f.kernel(STEP, &[]), f.buffer(&[0; 4]));
        call!(clGetDeviceIDs(platform("FerroCL"), cl::DEVICE_TYPE_GPU, 0, NULL, &mut 0u32));
        call!(clGetDeviceInfo(f.device, 0x4000, 0, NULL, &mut 0usize));
        for _ in 0..2 {
            call!(clSetKernelArg(kernel, 0, 4, &buffer));
        }
        call!(clSetKernelArg(kernel, 0, 8, &f.queue));
        call!(clEnqueueTask(f.queue, kernel, 0, NULL, NULL));
        ok!(clSetKernelArg(kernel, 0, 8, &buffer));
        call!(clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, &4usize, &3usize, 0, NULL, NULL));
        call!(clGetDeviceInfo(f.device, cl::DEVICE_PLATFORM, 1, &mut 0u8, NULL));
        _ = make!(clCreateBuffer(f.context, cl::MEM_COPY_HOST_PTR, 4, NULL));
        ok!(clReleaseMemObject(buffer));
        call!(clReleaseMemObject(buffer));
    });
}

#[test]
fn the_context_hears_of_an_error() {
    const REPORT: &str = "api: clSetUserEventStatus: CL_INVALID_VALUE";
    static HEARD: Mutex<String> = Mutex::new(String::new());
    extern "system" fn hear(text: *const c_char, _: P, _: usize, _: P) {
        // SAFETY: the driver passes a C string.
        *HEARD.lock().unwrap() += unsafe { CStr::from_ptr(text) }.to_str().unwrap();
    }
    let child = Child { variables: &[("FERROCL_CHECK", "api")], ..Child::default() };
    let output = child.output(|| {
        let device = Fixture::new().device;
        let context = make!(clCreateContext(NULL, 1, &device, hear as P, NULL)).unwrap();
        let event = make!(clCreateUserEvent(context)).unwrap();
        call!(clSetUserEventStatus(event, 1));
        assert!(HEARD.lock().unwrap().contains(REPORT));
    });
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_kernel_must_not_use_what_is_mapped_or_released() {
    let expected = [
        "mapped: kernel `k`: argument `to` (256 bytes) may be written by the kernel while the host has it mapped for reading",
        "mapped: kernel `k`: argument `from` (256 bytes) is used by the kernel while the host has it mapped for writing",
        "released: kernel `k`: argument `to` has been released",
        "mapped: kernel `k`: argument `x` (4 bytes) is used by the kernel while the host has it mapped for writing",
        "released: kernel `k`: argument `x` has been released",
    ];
    expect("mapped,released", &expected, || {
        let f = Fixture::new();
        let (to, from) = (f.buffer(&[0; 64]), f.buffer(&[0; 64]));
        let copy = "kernel void k(global int *to, global const int *from) { *to = *from; }";
        let kernel = f.kernel(copy, &[to, from]);
        let region = cl::BUFFER_CREATE_TYPE_REGION;
        let part = make!(clCreateSubBuffer(from, 0, region, &[128usize, 4])).unwrap();
        for (buffer, flags) in [(from, cl::MAP_READ), (to, cl::MAP_READ), (part, cl::MAP_WRITE)] {
            let mapped = f.map(buffer, flags, 0, 4).unwrap();
            f.run(kernel, 1);
            f.unmap(buffer, mapped);
        }
        ok!(clFinish(f.queue));
        ok!(clReleaseMemObject(to));
        call!(clEnqueueTask(f.queue, kernel, 0, NULL, NULL));

        let (kernel, shared) = (f.kernel(STEP, &[]), call!(clSVMAlloc(f.context, 0, 4, 0)) as P);
        ok!(clSetKernelArgSVMPointer(kernel, 0, shared));
        ok!(clEnqueueSVMMap(f.queue, 1, cl::MAP_WRITE, shared, 4, 0, NULL, NULL));
        f.run(kernel, 1);
        ok!(clFinish(f.queue));
        call!(clSVMFree(f.context, shared));
        call!(clEnqueueTask(f.queue, kernel, 0, NULL, NULL));
    });
}

#[test]
fn objects_that_are_never_released_are_listed_at_exit() {
    let expected = [
        "leak: 1 allocation of clSVMAlloc (16 bytes) was never freed",
        "leak: 1 `cl_kernel` (`k`) was never released",
        "leak: 2 `cl_mem` (buffer of 4 bytes) were never released",
    ];
    expect("leak", &expected, || {
        extern "C" fn release_late() {
            ok!(clReleaseContext(*LATE.lock().unwrap()));
        }
        static LATE: Mutex<H> = Mutex::new(0);
        // Like a static object's destructor, this is registered before the driver is loaded.
        // SAFETY: the handler is a safe function of the program's.
        unsafe { libc::atexit(release_late) };
        let f = Fixture::new();
        *LATE.lock().unwrap() = f.context;
        f.kernel(STEP, &[f.buffer(&[0])]);
        f.buffer(&[1]);
        call!(clSVMAlloc(f.context, 0, 16, 0));
        ok!(clReleaseCommandQueue(f.queue));
    });
}

#[test]
fn a_tidy_program_gets_no_report() {
    expect("1", &[], || {
        let f = Fixture::new();
        let program = f.program(STEP, "");
        f.check_steps(program);
        ok!(clReleaseProgram(program));
        ok!(clReleaseCommandQueue(f.queue));
        ok!(clReleaseContext(f.context));
    });
}
