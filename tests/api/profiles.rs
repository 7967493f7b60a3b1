//! Devices that stand in for others, and several of them in one process.

use std::ptr;

use crate::cl::{self, H, NULL, P, call, make, ok, query, refused};
use crate::fixture::{Child, Fixture, STEP, kernel_of, platform, text};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/api/profiles/format-1.toml");

const FRESH: i32 = i32::from_ne_bytes([0xCD; 4]);

fn under(profile: &str, body: impl FnOnce()) {
    let child = Child { variables: &[("FERROCL_PROFILE", profile)], ..Child::default() };
    assert_eq!(child.run(body), "");
}

fn devices(platform: H, types: u64) -> Vec<H> {
    let (mut devices, mut count) = ([0; 4], 0u32);
    call!(clGetDeviceIDs(platform, types, 4, &mut devices, &mut count));
    devices[..count as usize].to_vec()
}

fn limit(f: Fixture, name: u32) -> u64 {
    query!(u64, clGetDeviceInfo(f.device, name))[0]
}

fn buffer(f: Fixture, size: usize) -> Result<H, i32> {
    make!(clCreateBuffer(f.context, 0, size, NULL))
}

/// Launches one work-group.
fn group(f: Fixture, kernel: H, size: [usize; 3]) -> i32 {
    call!(clEnqueueNDRangeKernel(f.queue, kernel, 3, NULL, &size, &size, 0, NULL, NULL))
}

/// The statuses of launches with `limit` bytes of local memory, and with one more.
fn around_local_limit(f: Fixture, limit: usize) -> [i32; 2] {
    let kernel = f.kernel("kernel void k(local char *x) { x[0] = 1; }", &[]);
    [limit, limit + 1].map(|size| {
        ok!(clSetKernelArg(kernel, 0, size, NULL));
        group(f, kernel, [1; 3])
    })
}

fn around_constant_limit(f: Fixture, limit: usize) -> [i32; 2] {
    let program = f.program("kernel void k(constant char *x) {}", "");
    [limit, limit + 1].map(|size| group(f, kernel_of(program, &[buffer(f, size).unwrap()]), [1; 3]))
}

fn build_log(f: Fixture, source: &str) -> String {
    let program = f.source(source);
    refused!(BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    f.log(program)
}

#[test]
fn a_program_that_wants_a_gpu_gets_one() {
    under("gpu", || {
        assert_eq!(devices(platform("FerroCL"), cl::DEVICE_TYPE_CPU), [0; 0]);
        let f = Fixture::of_device(devices(platform("FerroCL"), cl::DEVICE_TYPE_GPU)[0]);
        let name = text(query!(u8, clGetDeviceInfo(f.device, cl::DEVICE_NAME)));
        assert_eq!(name, "FerroCL (GPU, emulated)");
        f.check_steps(f.program(STEP, ""));

        let source = "kernel void k(global uint *x) {
            if (get_global_id(0) == 0) x[0] = get_max_sub_group_size(), x[1] = get_local_size(0);
        }";
        let sizes = f.buffer(&[0; 2]);
        let kernel = kernel_of(f.program(source, "-cl-std=CL3.0"), &[sizes]);
        f.run(kernel, 1 << 20);
        assert!(matches!(f.read::<u32>(sizes)[..], [32, 32..=1024]));
        assert_eq!(group(f, kernel, [32, 32, 1]), 0);
        assert_eq!(group(f, kernel, [32, 32, 2]), cl::INVALID_WORK_GROUP_SIZE);
        assert_eq!(group(f, kernel, [1, 1, 65]), cl::INVALID_WORK_ITEM_SIZE);
        assert_eq!(around_local_limit(f, 48 << 10), [0, cl::OUT_OF_RESOURCES]);
        assert_eq!(around_constant_limit(f, 64 << 10), [0, cl::OUT_OF_RESOURCES]);
        let table = "constant char t[65537] = {1}; kernel void k(global char *x) { *x = t[*x]; }";
        assert_eq!(group(f, f.kernel(table, &[sizes]), [1; 3]), cl::OUT_OF_RESOURCES);

        assert_ne!(call!(clSVMAlloc(f.context, 0, 4, 0)), 0);
        assert_eq!(call!(clSVMAlloc(f.context, cl::MEM_SVM_FINE_GRAIN_BUFFER, 4, 0)), 0);
        refused!(INVALID_ARG_VALUE, clSetKernelArgSVMPointer(kernel, 0, &0u64));
    });
}

#[test]
fn a_forgotten_map_gives_stale_data_on_a_gpu() {
    under("gpu", || {
        let (f, host) = (Fixture::new(), Box::into_raw(Box::new([1i32; 64])));
        // SAFETY: the array is never freed, and no command is running when the test uses it.
        let peek = || unsafe { (*host)[32] };
        // SAFETY: as above.
        let poke = |value| unsafe { (*host)[32] = value };
        let whole = make!(clCreateBuffer(f.context, cl::MEM_USE_HOST_PTR, 256, host as P)).unwrap();
        let region = cl::BUFFER_CREATE_TYPE_REGION;
        let half = make!(clCreateSubBuffer(whole, 0, region, &[128usize, 128])).unwrap();
        assert_eq!(query!(H, clGetMemObjectInfo(half, cl::MEM_HOST_PTR)), [host.addr() + 128]);

        poke(100);
        f.run(f.kernel(STEP, &[whole]), 64);
        ok!(clFinish(f.queue));
        assert_eq!((peek(), f.read::<i32>(half)[0]), (100, 3));

        for (flags, kept) in [(cl::MAP_READ, 3), (cl::MAP_WRITE, 7)] {
            let mapped = f.map(half, flags, 0, 4).unwrap();
            assert_eq!((mapped.addr(), peek()), (host.addr() + 128, 3));
            poke(7);
            assert_eq!(f.read::<i32>(half)[0], 3);
            f.unmap(half, mapped);
            assert_eq!(f.read::<i32>(half)[0], kept);
        }
    });
}

#[test]
fn fresh_memory_has_a_pattern_and_an_old_map_goes_stale() {
    under("gpu", || {
        let f = Fixture::new();
        let fresh = buffer(f, 8).unwrap();
        assert_eq!(f.read::<i32>(fresh), [FRESH; 2]);
        let mapped = f.map(fresh, cl::MAP_WRITE, 4, 4).unwrap().cast::<i32>().cast_mut();
        // SAFETY: the map has room for an `int`.
        unsafe { mapped.write(1) };
        f.unmap(fresh, mapped as P);
        f.run(f.kernel(STEP, &[fresh]), 2);
        assert_eq!(f.read::<i32>(fresh)[1], 3);
        // SAFETY: the driver keeps a map's memory for as long as the buffer lives.
        assert_eq!(unsafe { ptr::read_volatile(mapped) }, 1);
    });
}

#[test]
fn the_minimal_device_refuses_what_is_optional() {
    under("minimal", || {
        let f = Fixture::new();
        let version = text(query!(u8, clGetDeviceInfo(f.device, cl::DEVICE_VERSION)));
        assert!(version.starts_with("OpenCL 1.2 "), "{version}");
        f.check_steps(f.program(STEP, ""));
        assert!(
            build_log(f, "kernel void k(global double *x) { *x = 1; }").contains("cl_khr_fp64")
        );
        assert!(build_log(f, "kernel void k(image2d_t x) {}").contains("image"));
        let newer = c"-cl-std=CL3.0";
        refused!(INVALID_BUILD_OPTIONS, clBuildProgram(f.source(STEP), 0, NULL, newer, NULL, NULL));

        let kernel = f.kernel("kernel void k() {}", &[]);
        assert_eq!(group(f, kernel, [256, 1, 1]), 0);
        assert_eq!(group(f, kernel, [32, 16, 1]), cl::INVALID_WORK_GROUP_SIZE);
        assert_eq!(group(f, kernel, [512, 1, 1]), cl::INVALID_WORK_ITEM_SIZE);
        assert_eq!(group(f, kernel, [0, 1, 1]), cl::INVALID_GLOBAL_WORK_SIZE);
        assert_eq!(around_local_limit(f, 32 << 10), [0, cl::OUT_OF_RESOURCES]);

        let absent = Err(cl::INVALID_OPERATION);
        assert_eq!(call!(clSVMAlloc(f.context, 0, 64, 0)), 0);
        assert_eq!(make!(clCreatePipe(f.context, 0, 4, 4, NULL)), absent);
        assert_eq!(make!(clCreateProgramWithIL(f.context, &[0u8; 20], 20)), absent);
        assert_eq!(make!(clCreateImage(f.context, 0, &[cl::R, cl::FLOAT], NULL, NULL)), absent);
    });
}

#[test]
fn the_limits_of_a_file_hold() {
    under(FILE, || {
        let f = Fixture::of_device(devices(platform("FerroCL"), cl::DEVICE_TYPE_ACCELERATOR)[0]);
        let names =
            [cl::DEVICE_MAX_WORK_GROUP_SIZE, cl::DEVICE_LOCAL_MEM_SIZE, cl::DEVICE_GLOBAL_MEM_SIZE];
        assert_eq!(names.map(|name| limit(f, name)), [96, 2048, 4 << 20]);

        assert_eq!(buffer(f, (3 << 20) + 1), Err(cl::INVALID_BUFFER_SIZE));
        let large = buffer(f, 3 << 20).unwrap();
        assert_eq!(buffer(f, 2 << 20), Err(cl::MEM_OBJECT_ALLOCATION_FAILURE));
        ok!(clReleaseMemObject(large));
        assert_eq!(f.read::<u8>(buffer(f, 2 << 20).unwrap())[1 << 20], 0x7f);

        let size = f.buffer(&[0u32]);
        let kernel = f.kernel("kernel void k(global uint *n) { *n = get_local_size(0); }", &[size]);
        f.run(kernel, 1 << 16);
        assert!(f.read::<u32>(size)[0] <= 96);
        assert_eq!(group(f, kernel, [2, 48, 1]), 0);
        assert_eq!(group(f, kernel, [1, 49, 1]), cl::INVALID_WORK_ITEM_SIZE);
        assert_eq!(group(f, kernel, [5, 20, 1]), cl::INVALID_WORK_GROUP_SIZE);
        assert_eq!(around_local_limit(f, 2048), [0, cl::OUT_OF_RESOURCES]);
        assert_eq!(around_constant_limit(f, 1024), [0, cl::OUT_OF_RESOURCES]);
        let three = f.kernel(
            "kernel void k(constant int *a, constant int *b, constant int *c) {}",
            &[size; 3],
        );
        assert_eq!(group(f, three, [1; 3]), cl::OUT_OF_RESOURCES);

        let [fits, too_wide] = [100, 101].map(|width| {
            let descriptor = [cl::MEM_OBJECT_IMAGE2D as usize, width, 1, 0, 0, 0, 0, 0, 0];
            make!(clCreateImage(f.context, 0, &[cl::R, cl::FLOAT], &descriptor, NULL))
        });
        assert_eq!((fits.err(), too_wide), (None, Err(cl::INVALID_IMAGE_SIZE)));
    });
}

#[test]
fn a_wrong_profile_is_explained_and_leaves_no_platform() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    let output =
        Child { variables: &[("FERROCL_PROFILE", file)], ..Child::default() }.output(|| {
            refused!(PLATFORM_NOT_FOUND_KHR, clGetPlatformIDs(0, NULL, &mut 0u32));
        });
    let errors = String::from_utf8(output.stderr).unwrap();
    let expected = format!("ferrocl: FERROCL_PROFILE: {file}:1: `package` is not a key");
    assert!(output.status.success() && errors.starts_with(&expected), "{errors}");
}

#[test]
fn two_platforms_of_two_devices_run_side_by_side() {
    under("gpu+gpu,cpu+minimal", || {
        let platforms = ["FerroCL", "FerroCL 2"].map(platform);
        let [ours, theirs] = platforms.map(|platform| {
            let pair = devices(platform, cl::DEVICE_TYPE_ALL);
            assert_eq!(devices(platform, cl::DEVICE_TYPE_DEFAULT), [pair[0]]);
            assert_eq!(query!(H, clGetDeviceInfo(pair[1], cl::DEVICE_PLATFORM)), [platform]);
            let context = make!(clCreateContext(NULL, 2, &pair[..], NULL, NULL)).unwrap();
            let [a, b] =
                [0, 1].map(|i| Fixture { device: pair[i], context, queue: 0 }.with_queue(0));
            let data = a.buffer(&[1, 2]);
            let kernel = a.kernel(STEP, &[data]);
            b.launch(kernel, 2, &[a.launch(kernel, 2, &[])]);
            assert_eq!(b.read::<i32>(data), [7, 11]);
            [a, b]
        });
        let uuids = ours.map(|f| query!(u8, clGetDeviceInfo(f.device, cl::DEVICE_UUID)));
        assert_ne!(uuids[0], uuids[1]);

        // One program builds for each device by that device's features.
        let wide = theirs[0].source("kernel void k(global double *x) {}");
        ok!(clBuildProgram(wide, 1, &theirs[0].device, NULL, NULL, NULL));
        refused!(
            BUILD_PROGRAM_FAILURE,
            clBuildProgram(wide, 1, &theirs[1].device, NULL, NULL, NULL)
        );

        let ([f, _], [other, _]) = (ours, theirs);
        let mixed = make!(clCreateContext(NULL, 2, &[f.device, other.device], NULL, NULL));
        let named = [cl::CONTEXT_PLATFORM, platforms[0], 0];
        let misnamed = make!(clCreateContext(&named, 1, &other.device, NULL, NULL));
        let queue = make!(clCreateCommandQueue(f.context, other.device, 0));
        assert_eq!([mixed, misnamed, queue], [Err(cl::INVALID_DEVICE); 3]);
        let (kernel, foreign) = (f.kernel(STEP, &[]), other.buffer(&[0]));
        refused!(INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, size_of::<H>(), &foreign));
        refused!(INVALID_CONTEXT, clEnqueueTask(other.queue, kernel, 0, NULL, NULL));
        refused!(INVALID_CONTEXT, clEnqueueMarkerWithWaitList(f.queue, 1, &other.gate(), NULL));
    });
}

/// For `char`, `short`, `int`, `long`, `float`, `double` and `half`.
fn vector_widths() -> [[u32; 7]; 2] {
    let device = Fixture::new().device;
    let preferred = [0x1006, 0x1007, 0x1008, 0x1009, 0x100a, 0x100b, 0x1034];
    let native = [0x1036, 0x1037, 0x1038, 0x1039, 0x103a, 0x103b, 0x103c];
    [preferred, native].map(|names| names.map(|name| query!(u32, clGetDeviceInfo(device, name))[0]))
}

#[test]
fn vector_widths_follow_the_target() {
    let target = if cfg!(target_arch = "x86_64") { "sse2" } else { "neon" };
    let child = Child { variables: &[("FERROCL_TARGET", target)], ..Child::default() };
    assert_eq!(child.run(|| assert_eq!(vector_widths(), [[1; 7], [16, 8, 1, 1, 4, 2, 4]])), "");
}

#[test]
fn an_emulated_gpu_has_scalar_lanes_and_none_for_a_type_that_it_lacks() {
    under("nvidia", || assert_eq!(vector_widths(), [[1, 1, 1, 1, 1, 1, 0]; 2]));
}
