//! Forking while other threads use the driver.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{panic, thread};

use crate::cl::{self, H, NULL, ok};
use crate::fixture::{Child, Fixture, STEP, kernel_of, on_status, status};

/// Runs `body` in a forked child, and says whether that passed. An alarm ends one that is stuck.
fn passes_in_child(body: impl FnOnce() + panic::UnwindSafe) -> bool {
    let mut status = -1;
    // SAFETY: the child leaves through `_exit`, and the C library's allocator survives forks.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit(panic::catch_unwind(body).is_err().into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    status == 0
}

const COUNT: &str = "kernel void k(global int *x) { x[get_global_id(0)]++; }";

#[test]
fn a_child_can_use_the_objects_that_other_threads_were_using() {
    Child { variables: &[("FERROCL_CACHE", "0")], ..Child::default() }.run(|| {
        let f = Fixture::new();
        let buffer = f.buffer(&[0; 64]);
        let (kernel, program) = (f.kernel(COUNT, &[buffer]), f.source(STEP));
        let build = move || {
            ok!(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        };
        let is_over = AtomicBool::new(false);
        let repeat = |work: &dyn Fn()| {
            while !is_over.load(Ordering::Relaxed) {
                work();
            }
        };
        let failures = thread::scope(|scope| {
            scope.spawn(|| {
                repeat(&|| {
                    ok!(clSetKernelArg(kernel, 0, size_of::<H>(), &buffer));
                    ok!(clReleaseEvent(f.launch(kernel, 64, &[])));
                    ok!(clFinish(f.queue));
                });
            });
            scope.spawn(|| repeat(&build));
            let fork = |_: &i32| {
                thread::sleep(Duration::from_millis(2));
                !passes_in_child(move || {
                    let before = f.read::<i32>(buffer)[0];
                    f.run(kernel, 64);
                    assert_eq!(f.read::<i32>(buffer), [before + 1; 64]);
                    build();
                })
            };
            let failures = (0..10).filter(fork).count();
            is_over.store(true, Ordering::Relaxed);
            failures
        });
        assert_eq!(failures, 0);
    });
}

#[test]
fn a_child_can_launch_a_kernel_whose_code_was_being_made() {
    Child { variables: &[("FERROCL_CACHE", "0")], ..Child::default() }.run(|| {
        let f = Fixture::new();
        let steps = "v = v * 3 + (v >> 7) + i;".repeat(300);
        let source = format!(
            "kernel void k(global uint *x) {{ uint i = get_global_id(0), v = i; {steps} x[i] = v; }}"
        );
        let kernel = kernel_of(f.program(&source, ""), &[f.buffer(&[0; 64])]);
        let launch = move || ok!(clWaitForEvents(1, &f.launch(kernel, 64, &[])));
        let compiler = thread::spawn(launch);
        thread::sleep(Duration::from_millis(2));
        assert!(passes_in_child(launch));
        compiler.join().unwrap();
    });
}

#[test]
fn a_child_runs_what_a_seed_held_back() {
    Child { variables: &[("FERROCL_SEED", "1")], ..Child::default() }.run(|| {
        let f = Fixture::new();
        let kernel = f.kernel(COUNT, &[f.buffer(&[0])]);
        let event = f.launch(kernel, 1, &[]);
        // This sets the timer, whose thread the child lacks.
        on_status(event, cl::COMPLETE, drop);
        assert!(passes_in_child(move || {
            let (sender, called) = std::sync::mpsc::channel();
            on_status(event, cl::COMPLETE, move |code| sender.send(code).unwrap());
            assert_eq!(called.recv(), Ok(cl::COMPLETE));
        }));
    });
}

#[test]
fn a_command_that_calls_the_driver_can_end_during_a_fork() {
    extern "system" fn call_driver(context: &H) {
        thread::sleep(Duration::from_millis(100));
        ok!(clRetainContext(*context));
    }
    Child::default().run(|| {
        let (f, mut event) = (Fixture::new(), 0usize);
        let (function, size) = (call_driver as cl::P, size_of::<H>());
        ok!(clEnqueueNativeKernel(
            f.queue, function, &f.context, size, 0, NULL, NULL, 0, NULL, &mut event
        ));
        while status(event) > cl::RUNNING {
            thread::yield_now();
        }
        assert!(passes_in_child(move || ok!(clWaitForEvents(1, &event))));
    });
}
