//! The driver as a guest in the host's process.

use std::time::{Duration, Instant};
use std::{fs, iter, mem, ptr, thread};

use crate::cl::{self, NULL, make, ok, query, refused};
use crate::fixture::{Child, Fixture, STEP, in_own_process, on_status, status};

const ITEMS: usize = 1 << 20;

const COUNT: &str = "kernel void k(global int *x) { x[get_global_id(0)]++; }";

/// Leaves `launches` large launches in flight, and gives the buffer that they count in.
pub fn keep_busy(f: Fixture, launches: usize) -> cl::H {
    let buffer = f.buffer(&vec![0; ITEMS]);
    let kernel = f.kernel(COUNT, &[buffer]);
    (0..launches).for_each(|_| f.run(kernel, ITEMS));
    buffer
}

/// A field of a `status` file of `/proc`.
pub fn field(path: &str, name: &str) -> String {
    let status = fs::read_to_string(path).unwrap();
    status
        .lines()
        .find_map(|line| line.strip_prefix(name)?.split_whitespace().next())
        .unwrap()
        .into()
}

pub fn kibibytes(name: &str) -> u64 {
    field("/proc/self/status", name).parse().unwrap()
}

#[test]
fn a_forked_child_finishes_inherited_work_and_starts_its_own() {
    in_own_process(|| {
        let f = Fixture::new();
        let call_back = || {
            let (sender, called) = std::sync::mpsc::channel();
            on_status(f.gate(), cl::SUBMITTED, move |_| sender.send(()).unwrap());
            called.recv().unwrap();
        };
        call_back();
        for _ in 0..5 {
            let buffer = keep_busy(f, 100);
            // SAFETY: the child leaves through `_exit`, and the C library's allocator survives forks.
            let child = unsafe { libc::fork() };
            let checks = std::panic::catch_unwind(|| {
                assert!(f.read::<i32>(buffer).iter().all(|&count| count == 100));
                let fresh = Fixture::new();
                fresh.check_steps(fresh.program(STEP, ""));
                call_back();
            });
            let mut status = -1;
            // SAFETY: `status` is writable.
            unsafe {
                if child == 0 {
                    libc::_exit(checks.is_err().into());
                }
                libc::waitpid(child, &mut status, 0);
            }
            assert!(status == 0 && checks.is_ok());
        }
    });
}

#[test]
fn exit_with_work_in_flight_is_clean() {
    in_own_process(|| _ = keep_busy(Fixture::new(), 5000));
}

/// The signals that each thread with such a name blocks.
fn blocked_in_threads(is_wanted: impl Fn(&str) -> bool) -> Vec<u64> {
    let mask = |task: fs::DirEntry| {
        let status = fs::read_to_string(task.path().join("status")).ok()?;
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        // A thread that has ended shows no signals at all.
        (is_wanted(field("Name:\t")) && field("Threads:\t") != "0")
            .then(|| u64::from_str_radix(field("SigBlk:\t"), 16).unwrap())
    };
    fs::read_dir("/proc/self/task").unwrap().flatten().filter_map(mask).collect()
}

fn has(mask: u64, signal: i32) -> bool {
    mask >> (signal - 1) & 1 == 1
}

#[test]
fn signals_stay_the_hosts() {
    in_own_process(|| {
        let handlers = || -> Vec<_> {
            // SAFETY: an action is plain bits, and asking for one changes nothing.
            let handler = |signal| unsafe {
                let mut action: libc::sigaction = mem::zeroed();
                libc::sigaction(signal, ptr::null(), &mut action);
                action.sa_sigaction
            };
            (1..32).map(handler).collect()
        };
        let (before, mask) = (handlers(), field("/proc/thread-self/status", "SigBlk:"));
        let f = Fixture::new();
        f.read::<i32>(keep_busy(f, 10));
        assert_eq!((handlers(), field("/proc/thread-self/status", "SigBlk:")), (before, mask));

        let is_worker = |name: &str| name.trim_start_matches("ferrocl-").parse::<u32>().is_ok();
        let takes_faults = || {
            let masks = blocked_in_threads(is_worker);
            assert!(!masks.is_empty() && masks.iter().all(|&mask| has(mask, libc::SIGINT)));
            !masks.iter().any(|&mask| has(mask, libc::SIGSEGV))
        };
        // The C library blocks every signal for a moment in a thread that starts another.
        let start = Instant::now();
        while !takes_faults() {
            assert!(start.elapsed() < Duration::from_secs(20), "a worker blocks faults");
            thread::yield_now();
        }
    });
}

#[test]
fn the_compilers_thread_takes_no_signal() {
    in_own_process(|| {
        let f = Fixture::new();
        thread::spawn(move || {
            loop {
                ok!(clReleaseProgram(f.program(COUNT, "")));
            }
        });
        let masks = iter::repeat_with(|| blocked_in_threads(|name| name == "ferrocl-compile"));
        assert!(masks.flatten().take(20).all(|mask| has(mask, libc::SIGTERM)));
    });
}

#[test]
fn a_small_address_space_means_few_threads() {
    Child::default().run(|| {
        let limit = libc::rlimit { rlim_cur: 1000 << 20, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the limit is a whole `rlimit`.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
        let f = Fixture::new();
        assert_eq!(query!(u32, clGetDeviceInfo(f.device, cl::DEVICE_MAX_COMPUTE_UNITS)), [1]);
        assert!(f.read::<i32>(keep_busy(f, 2)).iter().all(|&count| count == 2));
    });
}

#[test]
fn an_endless_launch_does_not_hold_up_its_enqueue() {
    in_own_process(|| {
        let f = Fixture::new();
        let launch = f.launch(f.kernel("kernel void k(void) {}", &[]), usize::MAX / 2 + 1, &[]);
        assert!(status(launch) >= cl::COMPLETE);
    });
}

#[test]
fn a_failed_allocation_is_an_error_code() {
    in_own_process(|| {
        let f = Fixture::new();
        let room = (kibibytes("VmSize:") << 10) + (16 << 20);
        // SAFETY: the limit is a whole `rlimit`.
        let set_limit = |rlim_cur| unsafe {
            libc::setrlimit(
                libc::RLIMIT_AS,
                &libc::rlimit { rlim_cur, rlim_max: libc::RLIM_INFINITY },
            )
        };
        assert_eq!(set_limit(room), 0);
        assert_eq!(
            make!(clCreateBuffer(f.context, 0, 32 << 20, NULL)),
            Err(cl::MEM_OBJECT_ALLOCATION_FAILURE)
        );
        // There is no room for a worker's stack either.
        let (buffer, mut event) =
            (make!(clCreateBuffer(f.context, 0, 4 << 20, NULL)).unwrap(), 0usize);
        ok!(clEnqueueFillBuffer(f.queue, buffer, &1u8, 1, 0, 4 << 20, 0, NULL, &mut event));
        refused!(OUT_OF_RESOURCES, clFinish(f.queue));
        assert_eq!(status(event), cl::OUT_OF_RESOURCES);

        assert_eq!(set_limit(libc::RLIM_INFINITY), 0);
        assert!(f.read::<i32>(keep_busy(f, 1)).iter().all(|&count| count == 1));
    });
}

#[test]
fn one_thread_is_enough() {
    Child { variables: &[("FERROCL_THREADS", "1")], ..Child::default() }.run(|| {
        let f = Fixture::new();
        assert_eq!(query!(u32, clGetDeviceInfo(f.device, cl::DEVICE_MAX_COMPUTE_UNITS)), [1]);
        assert!(f.read::<i32>(keep_busy(f, 10)).iter().all(|&count| count == 10));
    });
}
