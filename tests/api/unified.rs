//! Unified shared memory, the addresses of buffers, and the host's access to a program's variables.

#![expect(non_snake_case, reason = "the functions have their names in C")]

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;
use std::{ptr, thread};

use crate::cl::{self, H, NULL, P, call, make, ok, query};
use crate::extensions::extensions;
use crate::fixture::{Child, Fixture, STEP, kernel_of, status};
use crate::spirv::{assemble, build, create};

const SYSTEM_CAPABILITIES: u32 = 0x4194;
const FLAGS: u32 = 0x4195;
const TYPE: u32 = 0x419A;
const BASE: u32 = 0x419B;
const SIZE: u32 = 0x419C;
const DEVICE: u32 = 0x419D;
const UNKNOWN: usize = 0x4196;
const INDIRECT_DEVICE_ACCESS: u32 = 0x4201;
const INVALID_PROPERTY: i32 = -64;

unsafe extern "system" {
    fn clCreateBufferWithProperties(_: H, _: P, _: u64, _: usize, _: P, _: P) -> H;
}

extensions! {
    clHostMemAllocINTEL(context: H, properties: P, size: usize, align: u32, status: P) -> P;
    clDeviceMemAllocINTEL(context: H, device: H, properties: P, size: usize, align: u32, status: P) -> P;
    clSharedMemAllocINTEL(context: H, device: H, properties: P, size: usize, align: u32, status: P) -> P;
    clMemFreeINTEL(context: H, pointer: P) -> i32;
    clMemBlockingFreeINTEL(context: H, pointer: P) -> i32;
    clGetMemAllocInfoINTEL(context: H, pointer: P, name: u32, room: usize, value: P, size: P) -> i32;
    clSetKernelArgMemPointerINTEL(kernel: H, index: u32, pointer: P) -> i32;
    clEnqueueMemFillINTEL(
        queue: H, to: P, pattern: P, length: usize, size: usize, n: u32, waits: P, event: P
    ) -> i32;
    clEnqueueMemcpyINTEL(
        queue: H, blocking: u32, to: P, from: P, size: usize, n: u32, waits: P, event: P
    ) -> i32;
    clEnqueueMigrateMemINTEL(queue: H, at: P, size: usize, flags: u64, n: u32, waits: P, event: P) -> i32;
    clEnqueueMemAdviseINTEL(queue: H, at: P, size: usize, advice: u32, n: u32, waits: P, event: P) -> i32;
    clSetKernelArgDevicePointerEXT(kernel: H, index: u32, address: u64) -> i32;
    clEnqueueReadGlobalVariableINTEL(
        queue: H, program: H, name: P, blocking: u32, size: usize, offset: usize, to: P, n: u32,
        waits: P, event: P
    ) -> i32;
    clEnqueueWriteGlobalVariableINTEL(
        queue: H, program: H, name: P, blocking: u32, size: usize, offset: usize, from: P, n: u32,
        waits: P, event: P
    ) -> i32;
}

const FOLLOW: &str = "kernel void k(global int *global *link) { (*link)[get_global_id(0)] += 5; }";

fn copy(f: Fixture, to: impl cl::Arg<P>, from: impl cl::Arg<P>, size: usize) -> i32 {
    clEnqueueMemcpyINTEL(f.queue, 1, to, from, size, 0, NULL, NULL)
}

fn on_device<T>(f: Fixture, contents: &[T]) -> P {
    let start = clDeviceMemAllocINTEL(f.context, f.device, NULL, size_of_val(contents), 0, NULL);
    assert_eq!(copy(f, start, contents, size_of_val(contents)), 0);
    start
}

fn fetch<const N: usize>(f: Fixture, start: P) -> [i32; N] {
    let mut contents = [0; N];
    assert_eq!(copy(f, &mut contents, start, 4 * N), 0);
    contents
}

fn ask(f: Fixture, pointer: P, name: u32) -> usize {
    let mut answer = 0usize;
    assert_eq!(clGetMemAllocInfoINTEL(f.context, pointer, name, 8, &mut answer, NULL), 0);
    answer
}

/// A kernel that adds to what `target` points to, and gets that only through memory.
fn follower(f: Fixture, target: P) -> H {
    let kernel = kernel_of(f.program(FOLLOW, "-cl-std=CL2.0"), &[]);
    assert_eq!(clSetKernelArgMemPointerINTEL(kernel, 0, on_device(f, &[target])), 0);
    ok!(clSetKernelExecInfo(kernel, INDIRECT_DEVICE_ACCESS, 4, &1u32));
    kernel
}

#[test]
fn each_kind_is_described_by_any_pointer_into_it() {
    let f = Fixture::new();
    let placed = [FLAGS.into(), 4u64, 0];
    let kinds = [
        (clHostMemAllocINTEL(f.context, NULL, 100, 0, NULL), 0, 0),
        (clDeviceMemAllocINTEL(f.context, f.device, NULL, 100, 1 << 16, NULL), f.device, 0),
        (clSharedMemAllocINTEL(f.context, 0, &placed, 100, 4, NULL), 0, 4),
    ];
    assert!(kinds[1].0.addr().is_multiple_of(1 << 16));
    for (number, (start, device, flags)) in (UNKNOWN + 1..).zip(kinds) {
        let answers = |at| [TYPE, BASE, SIZE, DEVICE, FLAGS].map(|name| ask(f, at, name));
        assert_eq!(
            answers(start.wrapping_byte_add(99)),
            [number, start.addr(), 100, device, flags]
        );
        assert_eq!(answers(start.wrapping_byte_add(100)), [UNKNOWN, 0, 0, 0, 0]);
        assert_eq!(ask(Fixture::new(), start, TYPE), UNKNOWN);
        assert_eq!(clMemFreeINTEL(f.context, start.wrapping_byte_add(1)), cl::INVALID_VALUE);
        call!(clSVMFree(f.context, start));
        assert_eq!(clMemFreeINTEL(f.context, start), 0);
        assert_eq!(clMemFreeINTEL(f.context, start), cl::INVALID_VALUE);
    }
    let virtual_memory: P = ptr::without_provenance(call!(clSVMAlloc(f.context, 0, 8, 0)));
    assert_eq!(ask(f, virtual_memory, TYPE), UNKNOWN);
    assert_eq!(clMemBlockingFreeINTEL(f.context, virtual_memory), cl::INVALID_VALUE);
    assert_eq!(clMemBlockingFreeINTEL(f.context, NULL), 0);
}

#[test]
fn wrong_allocations_get_their_codes() {
    let (f, flags) = (Fixture::new(), u64::from(FLAGS));
    for (device, properties, size, align, code) in [
        (f.device, &[0][..], 0, 0, cl::INVALID_BUFFER_SIZE),
        (f.device, &[0], usize::MAX, 0, cl::INVALID_BUFFER_SIZE),
        (f.device, &[0], 8, 24, cl::INVALID_VALUE),
        (0, &[0], 8, 0, cl::INVALID_DEVICE),
        (f.device, &[7, 0, 0], 8, 0, INVALID_PROPERTY),
        (f.device, &[flags, 2, 0], 8, 0, INVALID_PROPERTY),
        (f.device, &[flags, 1, flags, 1, 0], 8, 0, INVALID_PROPERTY),
    ] {
        let mut status = 0;
        let start = clDeviceMemAllocINTEL(f.context, device, properties, size, align, &mut status);
        assert_eq!((start, status), (NULL, code));
    }
    assert!(clSharedMemAllocINTEL(f.context, 0, &[flags, 6, 0], 8, 0, NULL).is_null());
}

#[test]
fn commands_stay_within_their_allocations() {
    let f = Fixture::new();
    let (start, mut event): (P, H) = (on_device(f, &[1; 6]), 0);
    let at = |bytes| start.wrapping_byte_add(bytes);
    let fill = |to, size| clEnqueueMemFillINTEL(f.queue, to, &[7, 8], 8, size, 0, NULL, NULL);
    assert_eq!([fill(at(8), 8), copy(f, at(20), at(12), 4), copy(f, at(24), start, 0)], [0; 3]);
    let kernel = f.kernel(STEP, &[]);
    assert_eq!(clSetKernelArgMemPointerINTEL(kernel, 0, at(16)), 0);
    f.run(kernel, 2);
    assert_eq!(fetch(f, start), [1, 1, 7, 8, 3, 17]);

    let wrong = [fill(at(4), 8), fill(start, 12), fill(at(16), 16), copy(f, NULL, start, 4)];
    assert_eq!(wrong, [cl::INVALID_VALUE; 4]);
    assert_eq!(copy(f, at(4), start, 8), cl::MEM_COPY_OVERLAP);
    assert_eq!(clEnqueueMigrateMemINTEL(f.queue, start, 8, 4, 0, NULL, NULL), cl::INVALID_VALUE);
    assert_eq!(clEnqueueMemAdviseINTEL(f.queue, start, 8, 9, 0, NULL, NULL), cl::INVALID_VALUE);
    assert_eq!(clEnqueueMigrateMemINTEL(f.queue, start, 8, 0, 0, NULL, &mut event), 0);
    assert_eq!(query!(u32, clGetEventInfo(event, 0x11D1)), [0x4206]);
}

#[test]
fn a_blocking_free_waits_for_just_the_commands_that_may_use_the_memory() {
    let f = Fixture::new();
    let [used, unused, followed] = [(); 3].map(|()| on_device(f, &[0; 4]));
    let direct = f.kernel(STEP, &[]);
    assert_eq!(clSetKernelArgMemPointerINTEL(direct, 0, used), 0);
    for (kernel, start) in [(direct, used), (follower(f, followed), followed)] {
        let gate = f.gate();
        let launch = f.launch(kernel, 4, &[gate]);
        if start == used {
            assert_eq!(clMemBlockingFreeINTEL(f.context, unused), 0);
        }
        let opener = thread::spawn(move || {
            thread::sleep(Duration::from_millis(20));
            ok!(clSetUserEventStatus(gate, 0));
        });
        assert_eq!(clMemBlockingFreeINTEL(f.context, start), 0);
        assert_eq!(status(launch), cl::COMPLETE);
        opener.join().unwrap();
    }
}

#[test]
fn the_host_cannot_touch_the_memory_of_a_gpu() {
    let child = Child { variables: &[("FERROCL_PROFILE", "gpu")], ..Child::default() };
    let output = child.output(|| {
        let f = Fixture::new();
        assert_eq!(query!(u64, clGetDeviceInfo(f.device, SYSTEM_CAPABILITIES)), [0]);
        let (start, spare) = (on_device(f, &[1; 1 << 16]), on_device(f, &[2; 4]));
        f.run(follower(f, start), 1 << 16);
        assert_eq!(clMemBlockingFreeINTEL(f.context, spare), 0);
        println!("copied {:?}", fetch::<2>(f, start));
        // SAFETY: the process is meant to end here, and leaves no core file.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            start.cast::<i32>().read_volatile();
        }
    });
    assert!(String::from_utf8_lossy(&output.stdout).contains("copied [6, 6]"), "{output:?}");
    assert_eq!(output.status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn checked_mode_knows_the_allocations() {
    let variables = &[("FERROCL_CHECK", "bounds,released,leak"), ("FERROCL_PROFILE", "gpu")];
    let output = Child { variables, ..Child::default() }.output(|| {
        let f = Fixture::new();
        let (short, freed, own) = (on_device(f, &[0; 3]), on_device(f, &[0; 4]), &mut [0; 4]);
        f.run(follower(f, short), 4);
        assert_eq!(clMemBlockingFreeINTEL(f.context, freed), 0);
        for (name, pointer) in [("stale", freed), ("foreign", own.as_mut_ptr() as P)] {
            let kernel = f.kernel(
                &STEP.replace("x[", &format!("{name}[")).replace("*x", &format!("*{name}")),
                &[],
            );
            assert_eq!(clSetKernelArgMemPointerINTEL(kernel, 0, pointer), 0);
            f.run(kernel, 4);
        }
        assert_eq!(copy(f, &mut 0, freed, 4), cl::INVALID_VALUE);
        ok!(clFinish(f.queue));
        assert_eq!(*own, [0; 4]);
    });
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    for report in [
        "read of 4 bytes at offset 12 of an SVM allocation (12 bytes) is out of bounds",
        "argument `stale` has been released",
        "through global argument `stale`, which points into no allocation",
        "through global argument `foreign`, which points into no allocation",
        "2 allocations of unified shared memory (20 bytes) were never freed",
    ] {
        assert!(errors.contains(report), "{report}\n{errors}");
    }
}

#[test]
fn a_buffer_can_be_reached_by_its_address() {
    const PRIVATE_ADDRESS: u64 = 0x5000;
    const ADDRESS: u32 = 0x5001;
    let (f, mut status) = (Fixture::new(), 0i32);
    let properties = [PRIVATE_ADDRESS, 1, 0];
    // SAFETY: the list ends, and the status is a variable.
    let buffer = unsafe {
        let status = (&raw mut status).cast();
        clCreateBufferWithProperties(f.context, properties.as_ptr().cast(), 0, 16, NULL, status)
    };
    let address = query!(u64, clGetMemObjectInfo(buffer, ADDRESS))[0];
    let kernel = f.kernel("kernel void k(global int *x, int n) { x[-1] = x[0] = 3; }", &[]);
    assert_eq!(clSetKernelArgDevicePointerEXT(kernel, 1, address), cl::INVALID_ARG_INDEX);
    assert_eq!(clSetKernelArgDevicePointerEXT(kernel, 0, address + 12), 0);
    ok!(clSetKernelArg(kernel, 1, 4, &0));
    f.run(kernel, 1);
    f.run(follower(f, ptr::with_exposed_provenance(address as usize)), 3);
    assert_eq!(f.read::<i32>(buffer), [5, 5, 8, 3]);

    let plain = make!(clCreateBuffer(f.context, 0, 4, NULL)).unwrap();
    assert_eq!(
        call!(clGetMemObjectInfo(plain, ADDRESS, 8, &mut 0u64, NULL)),
        cl::INVALID_OPERATION
    );
}

#[test]
fn the_host_reads_and_writes_a_variable_by_its_name() {
    // The decoration is DPC++'s form of `HostAccessINTEL`, with the name "total".
    const MODULE: &str = r#"
        OpCapability Addresses
        OpCapability Kernel
        OpCapability !6146
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k" %variable
        OpName %k "k"
        !0x00060047 %variable !6147 !2 "total"
        OpDecorate %variable Alignment 4
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %pointer = OpTypePointer CrossWorkgroup %int
        %type = OpTypeFunction %void
        %variable = OpVariable %pointer CrossWorkgroup
        %k = OpFunction %void None %type
        %entry = OpLabel
        %old = OpLoad %int %variable
        %new = OpIAdd %int %old %old
        OpStore %variable %new
        OpReturn
        OpFunctionEnd"#;
    let f = Fixture::new();
    for linkage in ["Export", "LinkOnceODR", ""] {
        let decoration = format!("LinkageAttributes \"linked\" {linkage}");
        let module = MODULE
            .replace("Alignment 4", if linkage.is_empty() { "Volatile" } else { &decoration });
        let (program, mut total) = (build(f, create(f, &assemble(&module)).unwrap()), 0);
        let write = |name, offset| {
            clEnqueueWriteGlobalVariableINTEL(
                f.queue, program, name, 1, 4, offset, &21, 0, NULL, NULL,
            )
        };
        let codes = [write(c"total", 0), write(c"total", 1), write(c"other", 0)];
        assert_eq!(codes, [0, cl::INVALID_VALUE, cl::INVALID_ARG_VALUE]);
        f.run(kernel_of(program, &[]), 1);
        clEnqueueReadGlobalVariableINTEL(
            f.queue, program, c"total", 1, 4, 0, &mut total, 0, NULL, NULL,
        );
        assert_eq!(total, 42);
    }
}
