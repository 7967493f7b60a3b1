//! What clusters, containers and services do to a process.

use std::process::Command;
use std::sync::mpsc;
use std::{fs, mem, ptr, thread};

use crate::cl::{self, NULL, make, ok, query};
use crate::fixture::{Child, Fixture, STEP, in_own_process, on_status};
use crate::process::{field, keep_busy, kibibytes};

fn check_works() {
    let f = Fixture::new();
    f.check_steps(f.program(STEP, ""));
    assert!(f.read::<i32>(keep_busy(f, 2)).iter().all(|&count| count == 2));
}

fn block(signal: i32) {
    // SAFETY: a signal set is plain bits, and each call gets a whole one.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigaddset(&mut set, signal);
        libc::pthread_sigmask(libc::SIG_SETMASK, &set, ptr::null_mut());
    }
}

#[test]
fn one_pinned_thread_does_not_shrink_the_device() {
    Child::default().run(|| {
        let (all, count) =
            (field("/proc/self/status", "Cpus_allowed:"), thread::available_parallelism());
        let pinned = thread::spawn(|| {
            // SAFETY: a set of cores is plain bits, and has the size that is given.
            unsafe {
                let mut one = mem::zeroed();
                libc::CPU_SET(libc::sched_getcpu() as usize, &mut one);
                assert_eq!(libc::sched_setaffinity(0, size_of_val(&one), &one), 0);
            }
            let f = Fixture::new();
            let (sender, masks) = mpsc::channel();
            let send =
                move |_| sender.send(field("/proc/thread-self/status", "Cpus_allowed:")).unwrap();
            on_status(f.gate(), cl::SUBMITTED, send);
            (query!(u32, clGetDeviceInfo(f.device, cl::DEVICE_MAX_COMPUTE_UNITS))[0], masks.recv())
        });
        assert_eq!(pinned.join().unwrap(), (count.unwrap().get() as u32, Ok(all)));
    });
}

#[test]
fn kernels_run_where_no_memory_may_become_executable() {
    in_own_process(|| {
        // SAFETY: the request takes only numbers. A kernel before Linux 6.3 has no such policy.
        unsafe { libc::prctl(libc::PR_SET_MDWE, libc::PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0) };
        check_works();
    });
}

#[test]
fn stacks_do_not_count_as_data() {
    Child { variables: &[("FERROCL_THREADS", "16")], ..Child::default() }.run(|| {
        let rlim_cur = (kibibytes("VmData:") << 10) + (100 << 20);
        let limit = libc::rlimit { rlim_cur, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the limit is a whole `rlimit`.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) }, 0);
        check_works();
    });
}

#[test]
fn a_buffer_gets_huge_pages_only_from_dense_use() {
    in_own_process(|| {
        let f = Fixture::new();
        let fill = |size: usize| {
            let buffer = make!(clCreateBuffer(f.context, 0, 4 << 20, NULL)).unwrap();
            ok!(clEnqueueFillBuffer(f.queue, buffer, &1u8, 1, 0, size, 0, NULL, NULL));
            let maps = fs::read_to_string("/proc/self/smaps").unwrap();
            maps.lines().any(|line| line.starts_with("VmFlags:") && line.contains(" hg"))
        };
        let has_huge_pages = fs::exists("/sys/kernel/mm/transparent_hugepage").unwrap();
        assert_eq!([fill(1), fill(4 << 20)], [false, has_huge_pages]);
    });
}

#[test]
fn printing_suits_a_stream_of_wide_characters() {
    unsafe extern "C" {
        fn wprintf(format: *const libc::wchar_t, ...) -> i32;
    }
    let printed = Child::default().run(|| {
        let f = Fixture::new();
        for _ in 0..2 {
            f.run(f.kernel(r#"kernel void k() { printf("kernel "); }"#, &[]), 1);
            ok!(clFinish(f.queue));
            // SAFETY: the format ends with a zero, and takes no arguments.
            unsafe { wprintf(b"host \0".map(libc::wchar_t::from).as_ptr()) };
        }
    });
    assert_eq!(printed, "kernel host kernel host ");
}

#[test]
fn the_hosts_code_runs_with_the_hosts_signal_mask() {
    type Masks = mpsc::Sender<String>;
    fn tell(masks: &Masks) {
        masks.send(field("/proc/thread-self/status", "SigBlk:")).unwrap();
    }
    extern "system" fn native(masks: &&Masks) {
        tell(masks);
    }
    in_own_process(|| {
        let (f, (sender, masks)) = (Fixture::new(), mpsc::channel());
        block(libc::SIGUSR1);
        tell(&sender);
        ok!(clEnqueueNativeKernel(
            f.queue,
            native as cl::P,
            &&sender,
            8,
            0,
            NULL,
            NULL,
            0,
            NULL,
            NULL
        ));
        ok!(clFinish(f.queue));
        on_status(f.gate(), cl::SUBMITTED, move |_| tell(&sender));
        assert_eq!(masks.iter().collect::<Vec<_>>(), ["0000000000000200"; 3]);
    });
}

#[test]
fn the_cache_heeds_a_limit_on_the_size_of_files() {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/no-room");
    let variables = &[("FERROCL_CACHE", "on"), ("XDG_CACHE_HOME", cache)];
    Child { variables, ..Child::default() }.run(|| {
        let limit = libc::rlimit { rlim_cur: 0, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the limit is a whole `rlimit`.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) }, 0);
        check_works();
    });
}

#[test]
fn the_compiler_has_few_threads_however_many_build() {
    Child { variables: &[("FERROCL_THREADS", "2")], ..Child::default() }.run(|| {
        let f = Fixture::new();
        let build = move || f.check_steps(f.program(STEP, ""));
        [build; 16].map(thread::spawn).into_iter().for_each(|it| it.join().unwrap());
        let tasks = fs::read_dir("/proc/self/task").unwrap();
        let names =
            tasks.filter_map(|task| fs::read_to_string(task.ok()?.path().join("comm")).ok());
        assert!((1..=3).contains(&names.filter(|name| name == "ferrocl-compile\n").count()));
    });
}

#[test]
fn a_library_can_run_kernels_while_it_is_being_opened() {
    extern "C" fn constructor() {
        check_works();
        println!("constructed");
    }
    let printed = Child { variables: &[("FERROCL_THREADS", "4")], ..Child::default() }.run(|| {
        let library = concat!(env!("CARGO_TARGET_TMPDIR"), "/constructs.so");
        let (source, address) = (format!("{library}.c"), constructor as cl::P);
        let text =
            format!("__attribute__((constructor)) void f() {{ ((void (*)()){address:p})(); }}");
        fs::write(&source, text).unwrap();
        assert!(
            Command::new("cc")
                .args(["-shared", "-o", library, &source])
                .status()
                .unwrap()
                .success()
        );
        // SAFETY: the library only calls the function above. The alarm ends a deadlock.
        unsafe {
            libc::alarm(120);
            libloading::Library::new(library).unwrap();
        }
    });
    assert_eq!(printed, "constructed\n");
}

#[test]
fn a_wrong_setting_is_named_once() {
    let child = Child { variables: &[("FERROCL_CHECKS", "1")], ..Child::default() };
    let errors = String::from_utf8(child.output(check_works).stderr).unwrap();
    assert_eq!(
        errors,
        "ferrocl: FERROCL_CHECKS=\"1\" is not a setting: did you mean FERROCL_CHECK?\n"
    );
}
