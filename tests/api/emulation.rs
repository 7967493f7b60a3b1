//! What an emulated GPU does as a real one would, and a CPU would not.

use std::ptr;

use crate::cl::{self, H, NULL, call, make, ok, query, refused};
use crate::fixture::{Child, Fixture, STEP, kernel_of, platform, status, text};

const FRESH: i32 = i32::from_ne_bytes([0xCD; 4]);

fn under(profile: &str, body: impl FnOnce()) {
    let child = Child { variables: &[("FERROCL_PROFILE", profile)], ..Child::default() };
    assert_eq!(child.run(body), "");
}

/// A queue for each of the platform's devices, in one context.
fn side_by_side<const N: usize>() -> [Fixture; N] {
    let mut devices: [H; N] = [0; N];
    ok!(clGetDeviceIDs(platform("FerroCL"), cl::DEVICE_TYPE_ALL, N as u32, &mut devices[..], NULL));
    let context = make!(clCreateContext(NULL, N as u32, &devices[..], NULL, NULL)).unwrap();
    devices.map(|device| Fixture { device, context, queue: 0 }.with_queue(0))
}

fn part(buffer: H, origin: usize, size: usize) -> Result<H, i32> {
    make!(clCreateSubBuffer(buffer, 0, cl::BUFFER_CREATE_TYPE_REGION, &[origin, size]))
}

#[test]
fn nvidia_answers_and_refuses_as_that_driver_does() {
    const VENDOR_ID: u32 = 0x1001;
    const VENDOR: u32 = 0x102c;
    const WARP_SIZE_NV: u32 = 0x4003;
    under("nvidia", || {
        let f = Fixture::new();
        let words = |name| text(query!(u8, clGetDeviceInfo(f.device, name)));
        assert_eq!(
            [cl::DEVICE_NAME, VENDOR].map(words),
            ["FerroCL (NVIDIA H200, emulated)", "NVIDIA Corporation"]
        );
        assert_eq!(
            [VENDOR_ID, WARP_SIZE_NV].map(|name| query!(u32, clGetDeviceInfo(f.device, name))[0]),
            [0x10de, 32]
        );

        let buffer = f.buffer(&[0; 256]);
        assert_eq!(part(buffer, 128, 4), Err(cl::MISALIGNED_SUB_BUFFER_OFFSET));
        assert!(part(buffer, 512, 4).is_ok());
        f.check_steps(f.program(STEP, "-cl-nv-maxrregcount=32"));
        let kernel = kernel_of(f.program(STEP, "-cl-std=CL3.0"), &[buffer]);
        refused!(
            INVALID_WORK_GROUP_SIZE,
            clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, &100usize, &64usize, 0, NULL, NULL)
        );
        let unadvertised = "int n = 1; #pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void k(global int *x) { int *p = x + get_global_id(0); *p = (half)*p * 2.0h + n; }";
        f.check_steps(f.program(&unadvertised.replace('#', "\n#"), ""));

        let with_ptx = f.source("kernel void k(void) { asm(\"bar.sync 0;\"); }");
        refused!(BUILD_PROGRAM_FAILURE, clBuildProgram(with_ptx, 0, NULL, NULL, NULL, NULL));
        assert!(f.log(with_ptx).contains("inline PTX"));
        refused!(
            BUILD_PROGRAM_FAILURE,
            clBuildProgram(f.source(STEP), 0, NULL, c"-Wall", NULL, NULL)
        );
    });
}

#[test]
fn a_binary_does_not_get_double_past_a_profile() {
    under("cpu,minimal", || {
        let [full, minimal] = ["FerroCL", "FerroCL 2"].map(Fixture::of_platform);
        let moved = |source| {
            let program = full.program(source, "");
            let size = query!(usize, clGetProgramInfo(program, cl::PROGRAM_BINARY_SIZES))[0];
            let mut bytes = vec![0u8; size];
            let start = bytes.as_mut_ptr();
            ok!(clGetProgramInfo(
                program,
                cl::PROGRAM_BINARIES,
                size_of::<H>(),
                &mut [start][..],
                NULL
            ));
            make!(clCreateProgramWithBinary(
                minimal.context,
                1,
                &minimal.device,
                &size,
                &start,
                NULL
            ))
            .unwrap()
        };
        let (plain, wide) = (moved(STEP), moved("kernel void k(global double *x) {}"));
        ok!(clBuildProgram(plain, 0, NULL, NULL, NULL, NULL));
        minimal.check_steps(plain);
        refused!(BUILD_PROGRAM_FAILURE, clBuildProgram(wide, 0, NULL, NULL, NULL, NULL));
        assert!(minimal.log(wide).contains("needs cl_khr_fp64"));
    });
}

#[test]
fn shared_memory_without_a_map_is_not_the_devices() {
    under("gpu", || {
        let f = Fixture::new();
        let shared: *mut i32 =
            ptr::with_exposed_provenance_mut(call!(clSVMAlloc(f.context, 0, 8, 0)));
        // SAFETY: the memory is never freed, and no command is running when the test uses it.
        let peek = || unsafe { shared.read_volatile() };
        // SAFETY: as above.
        let poke = |value| unsafe { shared.write_volatile(value) };
        let (pointer, kernel) = (shared.cast_const().cast(), f.kernel(STEP, &[]));
        ok!(clSetKernelArgSVMPointer(kernel, 0, pointer));
        let mapped = |host: &dyn Fn()| {
            ok!(clEnqueueSVMMap(f.queue, 1, cl::MAP_WRITE, pointer, 8, 0, NULL, NULL));
            host();
            ok!(clEnqueueSVMUnmap(f.queue, pointer, 0, NULL, NULL));
            ok!(clFinish(f.queue));
        };
        mapped(&|| poke(1));
        poke(100);
        f.run(kernel, 1);
        ok!(clFinish(f.queue));
        assert_eq!(peek(), FRESH);
        mapped(&|| assert_eq!(peek(), 3));
    });
}

#[test]
fn a_missing_dependency_between_devices_gives_old_data() {
    under("gpu+gpu", || {
        let [a, b] = side_by_side();
        let data = a.buffer(&[1]);
        let kernel = a.kernel(STEP, &[data]);
        let first = a.launch(kernel, 1, &[]);
        assert_eq!(b.read::<i32>(data), [1]);
        ok!(clWaitForEvents(1, &first));
        assert_eq!(b.read::<i32>(data), [3]);

        // Each of these is a dependency.
        b.launch(kernel, 1, &[a.launch(kernel, 1, &[])]);
        assert_eq!(b.read::<i32>(data), [15]);
        let polled = a.launch(kernel, 1, &[]);
        while status(polled) != 0 {}
        let gate = b.gate();
        b.launch(kernel, 1, &[gate]);
        a.run(kernel, 1);
        ok!(clFinish(a.queue));
        ok!(clSetUserEventStatus(gate, 0));
        ok!(clFinish(b.queue));
        assert_eq!(a.read::<i32>(data), [127]);
    });
}

/// Devices read one buffer at once, each writes its own part of another, and the parts change hands.
#[test]
fn devices_share_what_they_read_and_hand_on_what_they_write() {
    const PART: usize = 64;
    under("gpu+gpu+gpu", || {
        let all: [Fixture; 3] = side_by_side();
        let source = "kernel void k(global int *to, global int *from) {
            to[get_global_id(0)] = 2 * to[get_global_id(0)] + from[0];
        }";
        let (program, whole, addend) =
            (all[0].program(source, ""), all[0].buffer(&[0; 3 * PART]), all[0].buffer(&[0]));
        let parts = [0, 1, 2].map(|index| part(whole, 4 * PART * index, 4 * PART).unwrap());
        let mut expected = 0;
        for round in 0..9 {
            let (writer, value) = (all[round % 2], round as i32);
            let mut written: H = 0;
            ok!(clEnqueueFillBuffer(writer.queue, addend, &value, 4, 0, 4, 0, NULL, &mut written));
            let events = [0, 1, 2].map(|index| {
                let kernel = kernel_of(program, &[parts[(index + round) % 3], addend]);
                all[index].launch(kernel, PART, &[written])
            });
            ok!(clWaitForEvents(3, &events));
            expected = 2 * expected + value;
            if round % 4 == 0 {
                assert_eq!(all[round % 3].read::<i32>(whole), [expected; 3 * PART]);
            }
        }
    });
}

const ROTATE: &str = "kernel void k(global int *x) {
    volatile local int tile[8][8];
    int column = get_local_id(0), row = get_local_id(1);
    tile[row][column] = 8 * row + column;
    x[8 * row + column] = tile[row ^ 3][column];
}";

fn rotate() -> Vec<i32> {
    let f = Fixture::new();
    let (data, size) = (f.buffer(&[0; 64]), [8usize; 2]);
    let kernel = f.kernel(ROTATE, &[data]);
    ok!(clEnqueueNDRangeKernel(f.queue, kernel, 2, NULL, &size, &size, 0, NULL, NULL));
    f.read(data)
}

#[test]
fn a_warp_runs_in_step() {
    under("nvidia", || {
        assert_eq!(rotate(), Vec::from_iter((0..64).map(|n| n ^ 24)));
        let f = Fixture::new();
        let data = f.buffer(&Vec::from_iter(0..64));
        let source = "kernel void k(volatile global int *x) { x[get_global_id(0)] = x[get_global_id(0) ^ 31]; }";
        let kernel = f.kernel(source, &[data]);
        ok!(clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, &64usize, &32usize, 0, NULL, NULL));
        assert_eq!(f.read::<i32>(data), Vec::from_iter((0..64).map(|n| n ^ 31)));
    });
}

#[test]
fn checked_mode_reports_reliance_on_a_warp() {
    let variables = &[("FERROCL_PROFILE", "gpu"), ("FERROCL_CHECK", "race")];
    let report = Child { variables, ..Child::default() }.output(|| drop(rotate())).stderr;
    assert!(String::from_utf8_lossy(&report).contains("race: kernel `k`"));
}

#[test]
fn unwritten_local_and_private_memory_hold_the_pattern() {
    under("gpu", || {
        let f = Fixture::new();
        let source = "kernel void k(global int4 *x, local int *given) {
            local int own[4];
            int n = get_local_id(0), lone, few[2], many[64];
            for (int i = 0; i < n; i++) many[i] = i;
            x[get_global_id(0)] = (int4)(own[n], given[n], many[n], n % 2 ? lone : few[1]);
            own[n] = given[n] = 0;
        }";
        let data = f.buffer(&[0; 4 * 512]);
        let kernel = f.kernel(source, &[data]);
        ok!(clSetKernelArg(kernel, 1, 16, NULL));
        for local in [4usize, 1] {
            ok!(clEnqueueNDRangeKernel(f.queue, kernel, 1, NULL, &512usize, &local, 0, NULL, NULL));
            assert_eq!(f.read::<i32>(data), [FRESH; 4 * 512]);
        }
    });
}
