//! The cores that the process may run on.
//!
//! Linux keeps a mask for each thread and none for the process, and hosts pin their threads. So the
//! process's cores are those of all its threads together.

use std::ffi::{CStr, c_int, c_void};
use std::{fs, mem};

/// The most cores that Linux can be built for.
const LIMIT: usize = 8192;

/// A set of cores, as the kernel takes it.
#[derive(Clone)]
pub(super) struct Cores([u64; LIMIT / 64]);

impl Cores {
    pub fn of_process() -> Cores {
        let mut cores = Cores([0; LIMIT / 64]);
        cores.add_thread(0);
        // SAFETY: `sysconf` has no preconditions.
        if (cores.count() as libc::c_long) < unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) } {
            let tasks = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
            let threads = tasks.filter_map(|task| task.file_name().to_str()?.parse().ok());
            threads.for_each(|thread| cores.add_thread(thread));
            cores.add_openmp_places();
        }
        cores
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Lets the calling thread run on any of them.
    pub fn admit_this_thread(&self) {
        // SAFETY: the set has the size that is given.
        unsafe { libc::sched_setaffinity(0, size_of_val(&self.0), self.0.as_ptr().cast()) };
    }

    fn add_thread(&mut self, thread: libc::pid_t) {
        let mut words = [0u64; LIMIT / 64];
        // SAFETY: the set has the size that is given. It stays empty if the thread has gone.
        unsafe { libc::sched_getaffinity(thread, size_of_val(&words), words.as_mut_ptr().cast()) };
        self.0.iter_mut().zip(words).for_each(|(ours, theirs)| *ours |= theirs);
    }

    /// Under `OMP_PROC_BIND`, GCC's OpenMP pins the main thread before `main` starts. Until it has
    /// a team of threads, only its list of places tells what the process was given.
    fn add_openmp_places(&mut self) {
        type Places = extern "C" fn() -> c_int;
        type Size = extern "C" fn(c_int) -> c_int;
        type List = unsafe extern "C" fn(c_int, *mut c_int);
        // SAFETY: nothing is loaded by this, the functions have the types that OpenMP specifies, and
        // each place's list has the room that it asks for.
        unsafe {
            let gomp = libc::dlopen(c"libgomp.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if gomp.is_null() {
                return;
            }
            let find = |name: &CStr| libc::dlsym(gomp, name.as_ptr());
            let functions = (
                mem::transmute::<*mut c_void, Option<Places>>(find(c"omp_get_num_places")),
                mem::transmute::<*mut c_void, Option<Size>>(find(c"omp_get_place_num_procs")),
                mem::transmute::<*mut c_void, Option<List>>(find(c"omp_get_place_proc_ids")),
            );
            if let (Some(places), Some(size), Some(list)) = functions {
                for place in 0..places() {
                    let mut cores = vec![0; size(place).max(0) as usize];
                    list(place, cores.as_mut_ptr());
                    for core in cores.into_iter().map(|it| it as usize).filter(|&it| it < LIMIT) {
                        self.0[core / 64] |= 1 << (core % 64);
                    }
                }
            }
            libc::dlclose(gomp);
        }
    }
}
