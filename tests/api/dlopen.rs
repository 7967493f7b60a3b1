//! A program that links to no OpenCL library, finds the loader at run time, and closes it again.

#![expect(unsafe_code)]

mod vendors;

use std::ffi::c_void;
use std::ptr::null;
use std::{env, fs};

use libloading::Library;

type Pointer = *const c_void;

/// Calls a function of the loader, whose signature is inferred from the arguments.
macro_rules! call {
    ($loader:ident.$name:ident($($arg:expr),*) -> $result:ty) => {{
        // SAFETY: each use passes what the specification asks for, in C's types.
        unsafe {
            let name = concat!(stringify!($name), "\0").as_bytes();
            $loader.get::<unsafe extern "system" fn($(call!(@hole $arg)),*) -> $result>(name).unwrap()($($arg),*)
        }
    }};
    (@hole $arg:expr) => { _ };
}

#[test]
fn the_loader_can_be_opened_used_and_closed() {
    assert!(!fs::read_to_string("/proc/self/maps").unwrap().contains("libOpenCL"));
    // SAFETY: this is the program's only test, so no other thread reads the environment.
    unsafe { env::set_var("OCL_ICD_VENDORS", vendors::folder(&[])) };
    for _ in 0..3 {
        // SAFETY: the loader's initialisers have no preconditions.
        let loader = unsafe { Library::new("libOpenCL.so.1") }.unwrap();
        let squares = run_squares(&loader);
        assert!(squares.iter().enumerate().all(|(i, &square)| square == i * i));
        // The workers are still spinning in the driver's code.
        loader.close().unwrap();
    }
}

fn run_squares(cl: &Library) -> Vec<usize> {
    const CPU: u64 = 2;
    let mut out = vec![0usize; 1 << 20];
    let (count, size, none) = (out.len(), size_of_val(&out[..]), null::<c_void>());
    let source = c"kernel void k(global ulong *x) { size_t i = get_global_id(0); x[i] = i * i; }";
    let (source, mut platform, mut device) = (source.as_ptr(), none, none);

    assert_eq!(call!(cl.clGetPlatformIDs(1u32, &raw mut platform, none) -> i32), 0);
    assert_eq!(call!(cl.clGetDeviceIDs(platform, CPU, 1u32, &raw mut device, none) -> i32), 0);
    let context =
        call!(cl.clCreateContext(none, 1u32, &raw const device, none, none, none) -> Pointer);
    let queue = call!(cl.clCreateCommandQueue(context, device, 0u64, none) -> Pointer);
    let buffer = call!(cl.clCreateBuffer(context, 0u64, size, none, none) -> Pointer);
    let program = call!(cl.clCreateProgramWithSource(context, 1u32, &raw const source, none, none) -> Pointer);
    assert_eq!(call!(cl.clBuildProgram(program, 0u32, none, none, none, none) -> i32), 0);
    let kernel = call!(cl.clCreateKernel(program, c"k".as_ptr(), none) -> Pointer);
    let (count, target) = (&raw const count, out.as_mut_ptr());
    let statuses = [
        call!(cl.clSetKernelArg(kernel, 0u32, size_of::<Pointer>(), &raw const buffer) -> i32),
        call!(cl.clEnqueueNDRangeKernel(queue, kernel, 1u32, none, count, none, 0u32, none, none) -> i32),
        call!(cl.clEnqueueReadBuffer(queue, buffer, 1u32, 0usize, size, target, 0u32, none, none) -> i32),
    ];
    assert_eq!(statuses, [0; 3]);
    out
}
