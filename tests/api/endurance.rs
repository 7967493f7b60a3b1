//! Long lives, and many threads at once.

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use crate::cl::{self, H, NULL, call, make, ok, query};
use crate::fixture::{Child, Fixture, STEP, in_own_process, kernel_of};
use crate::process::kibibytes;

const THREADS: usize = 16;

/// Builds, runs and releases `count` programs after a warm-up, and lets the process grow by no more
/// than 4 MiB, 12 mappings and no descriptor. Each program differs, so that no cache can help.
fn stays_flat(count: usize) {
    let variables = &[("FERROCL_THREADS", "4"), ("FERROCL_CACHE", "0")];
    Child { variables, ..Child::default() }.run(|| {
        let cycles = |numbers: std::ops::Range<usize>| {
            for number in numbers {
                let f = Fixture::new();
                let program = f.program(&format!("constant int n = {number}; {STEP}"), "");
                f.check_steps(program);
                call!(clSVMAlloc(f.context, 0, 4096, 0));
                ok!(clReleaseProgram(program));
                ok!(clReleaseCommandQueue(f.queue));
                ok!(clReleaseContext(f.context));
            }
            let mappings = fs::read_to_string("/proc/self/maps").unwrap();
            assert!(!mappings.contains(" rwx"));
            let descriptors = fs::read_dir("/proc/self/fd").unwrap().count();
            [kibibytes("VmRSS:") as usize, mappings.lines().count(), descriptors]
        };
        let (before, after) = (cycles(0..100), cycles(100..100 + count));
        let is_flat = (0..3).all(|index| after[index] <= before[index] + [4 << 10, 12, 0][index]);
        assert!(is_flat, "{before:?} {after:?}");
    });
}

#[test]
fn nothing_grows_over_many_programs() {
    stays_flat(1000);
}

#[test]
#[ignore = "the long form of the test above"]
fn nothing_grows_over_ten_thousand_programs() {
    stays_flat(10_000);
}

#[test]
fn sixteen_threads_share_every_kind_of_object() {
    const ROUNDS: usize = 100;
    const ADD: &str = "kernel void k(global int *sum) { atomic_inc(sum); }";
    in_own_process(|| {
        let f = Fixture::new().with_queue(cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let (sum, slices) = (f.buffer(&[0]), f.buffer(&[0; THREADS]));
        let program = f.program(ADD, "");
        let (kernel, latest, start) =
            (kernel_of(program, &[sum]), AtomicUsize::new(f.gate()), Barrier::new(THREADS));
        ok!(clSetUserEventStatus(latest.load(Ordering::Relaxed), cl::COMPLETE));
        let work = |index: usize| {
            start.wait();
            f.with_queue(0).check_steps(f.program(STEP, ""));
            for _ in 0..ROUNDS {
                ok!(clRetainMemObject(sum));
                let own = kernel_of(program, &[sum]);
                let shared = f.launch(kernel, 64, &[latest.load(Ordering::Relaxed)]);
                latest.store(shared, Ordering::Relaxed);
                let event = f.launch(own, 64, &[shared]);
                ok!(clReleaseKernel(own));

                let mapped = f.map(slices, cl::MAP_WRITE, 4 * index, 4).unwrap();
                // SAFETY: the map has room for an `int`, and is this thread's alone.
                unsafe { *mapped.cast::<i32>().cast_mut() += 1 };
                f.unmap(slices, mapped);
                ok!(clWaitForEvents(1, &event));
                ok!(clReleaseEvent(event));
                ok!(clReleaseMemObject(sum));
            }
        };
        thread::scope(|scope| (0..THREADS).for_each(|index| _ = scope.spawn(move || work(index))));
        ok!(clFinish(f.queue));
        assert_eq!(f.read::<i32>(sum), [(THREADS * ROUNDS * 128) as i32]);
        assert_eq!(f.read::<i32>(slices), [ROUNDS as i32; THREADS]);
        assert_eq!(query!(u32, clGetMemObjectInfo(sum, cl::MEM_REFERENCE_COUNT)), [1]);
    });
}

#[test]
fn of_threads_that_release_one_reference_only_one_succeeds() {
    in_own_process(|| {
        let f = Fixture::new();
        let buffers: Vec<H> =
            (0..500).map(|_| make!(clCreateBuffer(f.context, 0, 4, NULL)).unwrap()).collect();
        let release_all =
            || buffers.iter().filter(|&&it| call!(clReleaseMemObject(it)) == 0).count();
        let released: usize = thread::scope(|scope| {
            let threads: Vec<_> = (0..THREADS).map(|_| scope.spawn(release_all)).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).sum()
        });
        assert_eq!(released, buffers.len());
    });
}
