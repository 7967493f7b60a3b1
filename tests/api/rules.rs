//! Rules of the specification that the conformance suite leaves alone.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, ptr};

use crate::cl::{self, H, NULL, P, call, make, ok, query, refused};
use crate::fixture::{Child, Fixture, kernel_of, platform, text};

const ORIGIN: [usize; 3] = [0; 3];
const BYTES: [u32; 2] = [cl::R, cl::UNSIGNED_INT8];

/// A `cl_image_desc`.
fn plane(width: usize, height: usize, pitch: usize) -> [usize; 9] {
    [cl::MEM_OBJECT_IMAGE2D as usize, width, height, 0, 0, pitch, 0, 0, 0]
}

fn shared(f: Fixture, size: usize) -> P {
    ptr::with_exposed_provenance(call!(clSVMAlloc(f.context, 0, size, 0)))
}

/// A program that is built from the binary of another.
fn through_binary(f: Fixture, program: H, options: &CStr) -> H {
    let size = query!(usize, clGetProgramInfo(program, cl::PROGRAM_BINARY_SIZES))[0];
    let mut binary = vec![0u8; size];
    ok!(clGetProgramInfo(program, cl::PROGRAM_BINARIES, 8, &binary.as_mut_ptr(), NULL));
    let start = binary.as_ptr();
    let again = make!(clCreateProgramWithBinary(f.context, 1, &f.device, &size, &start, NULL));
    ok!(clBuildProgram(again.unwrap(), 0, NULL, options, NULL, NULL));
    again.unwrap()
}

/// Runs a body on a context of the CPU and a device of OpenCL 1.2, with a queue for each.
fn on_two_devices(body: impl FnOnce([Fixture; 2])) {
    Child { variables: &[("FERROCL_PROFILE", "cpu+minimal")], ..Child::default() }.run(|| {
        let mut devices: [H; 2] = [0; 2];
        ok!(clGetDeviceIDs(platform("FerroCL"), cl::DEVICE_TYPE_ALL, 2, &mut devices, NULL));
        let context = make!(clCreateContext(NULL, 2, &devices, NULL, NULL)).unwrap();
        body(devices.map(|device| Fixture { device, context, queue: 0 }.with_queue(0)));
    });
}

#[test]
fn a_copied_image_keeps_its_pitch() {
    let (f, pixels) = (Fixture::new(), (0..16).collect::<Vec<u8>>());
    let flags = cl::MEM_COPY_HOST_PTR;
    let image =
        make!(clCreateImage(f.context, flags, &BYTES, &plane(3, 2, 8), &pixels[..])).unwrap();
    assert_eq!(query!(usize, clGetImageInfo(image, cl::IMAGE_ROW_PITCH)), [8]);
    let (mut read, region) = ([0u8; 6], [3usize, 2, 1]);
    ok!(clEnqueueReadImage(f.queue, image, 1, &ORIGIN, &region, 0, 0, &mut read, 0, NULL, NULL));
    assert_eq!(read, [0, 1, 2, 8, 9, 10]);
}

#[test]
fn nothing_is_copied_from_beyond_shared_memory() {
    let f = Fixture::new();
    let (start, flags) = (shared(f, 64), cl::MEM_COPY_HOST_PTR);
    assert!(make!(clCreateBuffer(f.context, flags, 64, start)).is_ok());
    assert_eq!(make!(clCreateBuffer(f.context, flags, 65, start)), Err(cl::INVALID_BUFFER_SIZE));
    assert!(make!(clCreateImage(f.context, flags, &BYTES, &plane(8, 9, 0), start)).is_err());
}

#[test]
fn only_allocations_of_shared_memory_migrate() {
    let (f, own) = (Fixture::new(), [0u8; 64]);
    let migrate = |start: P, size: usize| {
        call!(clEnqueueSVMMigrateMem(f.queue, 1, &start, &size, 0, 0, NULL, NULL))
    };
    assert_eq!([migrate(shared(f, 64), 64), migrate(own.as_ptr().cast(), 0)], [0, 0]);
    let refusals = [migrate(shared(f, 64), 65), migrate(own.as_ptr().cast(), 64)];
    assert_eq!(refusals, [cl::INVALID_VALUE; 2]);
}

#[test]
fn a_depth_argument_takes_only_depth_images() {
    let f = Fixture::new();
    for (ty, refusal) in [
        ("image2d_depth_t", cl::INVALID_MEM_OBJECT),
        ("shadows", cl::INVALID_MEM_OBJECT),
        ("no_depth_t", 0),
    ] {
        let types = "typedef image2d_depth_t shadows; typedef image2d_t no_depth_t;";
        let program = f.program(&format!("{types} kernel void k({ty} i) {{}}"), "-cl-std=CL3.0");
        let kernel = kernel_of(program, &[]);
        let statuses = [cl::DEPTH, cl::R].map(|order| {
            let format = [order, cl::FLOAT];
            let image = make!(clCreateImage(f.context, 0, &format, &plane(2, 2, 0), NULL));
            call!(clSetKernelArg(kernel, 0, size_of::<H>(), &image.unwrap()))
        });
        assert_eq!(statuses, [0, refusal], "{ty}");
    }
}

#[test]
fn a_copy_within_a_buffer_has_one_pair_of_pitches() {
    let f = Fixture::new();
    let (it, to, region) = (f.buffer(&[0u8; 512]), [256usize, 0, 0], [8usize, 2, 2]);
    let copy = |row: usize, slice: usize| {
        call!(clEnqueueCopyBufferRect(
            f.queue, it, it, &ORIGIN, &to, &region, 16, 64, row, slice, 0, NULL, NULL
        ))
    };
    assert_eq!(
        [copy(16, 64), copy(32, 64), copy(16, 32)],
        [0, cl::INVALID_VALUE, cl::INVALID_VALUE]
    );
}

#[test]
fn objects_of_the_wrong_shape_are_refused() {
    let f = Fixture::new();
    let pipe = make!(clCreatePipe(f.context, 0, 4, 4, NULL)).unwrap();
    refused!(INVALID_MEM_OBJECT, clEnqueueUnmapMemObject(f.queue, pipe, &0u8, 0, NULL, NULL));
    let cube = |depth| make!(clCreateImage3D(f.context, 0, &BYTES, 2, 2, depth, 0, 0, NULL)).err();
    assert_eq!([cube(2), cube(1)], [None, Some(cl::INVALID_IMAGE_SIZE)]);
    let (unbuilt, name) = (f.source(";"), cl::PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT);
    refused!(INVALID_PROGRAM_EXECUTABLE, clGetProgramInfo(unbuilt, name, 4, &mut 0u32, NULL));
}

#[test]
fn only_a_kernel_from_source_has_attributes() {
    let f = Fixture::new();
    let program = f.program("kernel __attribute__((vec_type_hint(int))) void k() {}", "");
    let attributes = [program, through_binary(f, program, c"")]
        .map(|it| text(query!(u8, clGetKernelInfo(kernel_of(it, &[]), cl::KERNEL_ATTRIBUTES))));
    assert_eq!(attributes, ["vec_type_hint(int)", ""]);
}

#[test]
fn kernels_that_differ_between_devices_are_passed_over() {
    on_two_devices(|[first, second]| {
        let program = first.source("kernel void k(T x) {} kernel void same() {}");
        ok!(clBuildProgram(program, 1, &first.device, c"-DT=int", NULL, NULL));
        ok!(clBuildProgram(program, 1, &second.device, c"-DT=float", NULL, NULL));
        let (mut kernel, mut count): (H, u32) = (0, 0);
        ok!(clCreateKernelsInProgram(program, 1, &mut kernel, &mut count));
        let name = text(query!(u8, clGetKernelInfo(kernel, cl::KERNEL_FUNCTION_NAME)));
        assert_eq!((count, &*name), (1, "same"));
    });
}

#[test]
fn a_queue_takes_only_what_its_own_device_has() {
    on_two_devices(|both @ [f, _]| {
        let kernel = f.kernel("kernel void k(global int *x) {}", &[]);
        ok!(clSetKernelArgSVMPointer(kernel, 0, shared(f, 4)));
        let launches = both.map(|it| call!(clEnqueueTask(it.queue, kernel, 0, NULL, NULL)));
        assert_eq!(launches, [0, cl::INVALID_OPERATION]);

        let image = make!(clCreateImage(f.context, 0, &BYTES, &plane(1, 1, 0), NULL)).unwrap();
        let (colour, region) = ([0u32; 4], [1usize; 3]);
        let fill = |it: Fixture| {
            call!(clEnqueueFillImage(it.queue, image, &colour, &ORIGIN, &region, 0, NULL, NULL))
        };
        assert_eq!(both.map(fill), [0, cl::INVALID_OPERATION]);
    });
}

#[test]
fn a_checked_kernel_may_follow_shared_memory_to_the_hosts() {
    Child { variables: &[("FERROCL_CHECK", "bounds")], ..Child::default() }.run(|| {
        let (f, mut own) = (Fixture::new(), 0);
        let source = "kernel void k(global int *global *link) { **link = 7; }";
        let (kernel, link) = (kernel_of(f.program(source, "-cl-std=CL3.0"), &[]), shared(f, 8));
        ok!(clEnqueueSVMMemcpy(f.queue, 1, link, &&raw mut own, 8, 0, NULL, NULL));
        ok!(clSetKernelArgSVMPointer(kernel, 0, link));
        f.run(kernel, 1);
        ok!(clFinish(f.queue));
        assert_eq!(own, 7);
    });
}

#[test]
fn groups_of_several_sizes_need_the_support_of_all_parts() {
    let f = Fixture::new();
    let linked = |options: &CStr| {
        let parts =
            [f.source("int f(void); kernel void k() { f(); }"), f.source("int f() { return 1; }")];
        for (part, options) in parts.into_iter().zip([c"-cl-std=CL3.0", options]) {
            ok!(clCompileProgram(part, 0, NULL, options, 0, NULL, NULL, NULL, NULL));
        }
        make!(clLinkProgram(f.context, 0, NULL, NULL, 2, &parts, NULL, NULL)).unwrap()
    };
    let launch = |program| {
        let kernel = kernel_of(program, &[]);
        call!(clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, &5usize, &2usize, 0, NULL, NULL))
    };
    let (free, uniform) = (linked(c"-cl-std=CL2.0"), linked(c"-cl-std=CL1.2"));
    assert_eq!([free, through_binary(f, free, c"")].map(launch), [0; 2]);
    let asked = through_binary(f, free, c"-cl-uniform-work-group-size");
    let statuses = [uniform, through_binary(f, uniform, c""), asked].map(launch);
    assert_eq!(statuses, [cl::INVALID_WORK_GROUP_SIZE; 3]);
}

#[test]
fn options_are_bytes_and_a_definition_is_one_line() {
    let (f, scratch) = (Fixture::new(), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let folder = scratch.join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("n.h"), "#define M 10\n").unwrap();
    let path = folder.as_os_str().as_bytes();
    let options = [b"-D \"N=1\n+2\" -DS=\\\"\xe9\\\" -I \"", path, b"\""].concat();
    let options = CString::new(options).unwrap();
    let program =
        f.source("#include <n.h>\nkernel void k(global int *x) { x[0] = M + N; x[1] = sizeof S; }");
    ok!(clBuildProgram(program, 0, NULL, &*options, NULL, NULL));
    let buffer = f.buffer(&[0; 2]);
    f.run(kernel_of(program, &[buffer]), 1);
    assert_eq!(f.read::<i32>(buffer), [11, 2]);
    let reported = query!(u8, clGetProgramBuildInfo(program, f.device, cl::PROGRAM_BUILD_OPTIONS));
    assert_eq!(reported, options.as_bytes_with_nul());
}
