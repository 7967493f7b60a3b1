//! What most tests start from. Objects are left to the end of the process, unless their release is
//! what is tested.

use std::ffi::CString;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::Once;
use std::{env, ptr};

use crate::cl::{self, H, NULL, P, call, make, ok, query};
use crate::vendors;

/// Doubles each `int` and adds one, so that the order of launches shows.
pub const STEP: &str =
    "kernel void k(global int *x) { size_t i = get_global_id(0); x[i] = x[i] * 2 + 1; }";

/// Set in the process of a [`Child`].
const CHILD: &str = "FERROCL_TEST_CHILD";

/// The platform of this name.
pub fn platform(name: &str) -> H {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        if env::var_os(CHILD).is_none() {
            // SAFETY: no C code reads the environment before this, as every test comes here first.
            unsafe { env::set_var("OCL_ICD_VENDORS", vendors::folder(&[])) };
        }
        // Not every loader survives several threads making the first call.
        ok!(clGetPlatformIDs(0, NULL, &mut 0u32));
    });
    let (mut platforms, mut count) = ([0; 4], 0u32);
    ok!(clGetPlatformIDs(4, &mut platforms, &mut count));
    let is_named =
        |&platform: &H| text(query!(u8, clGetPlatformInfo(platform, cl::PLATFORM_NAME))) == name;
    platforms.into_iter().take(count as usize).find(is_named).expect(name)
}

pub fn text(mut bytes: Vec<u8>) -> String {
    assert_eq!(bytes.pop(), Some(0));
    String::from_utf8(bytes).unwrap()
}

/// A list as the API takes it: NULL if it is empty.
pub fn list<T>(items: &[T]) -> P {
    if items.is_empty() { NULL } else { items.as_ptr().cast() }
}

/// A device with a context and an in-order queue.
#[derive(Clone, Copy)]
pub struct Fixture {
    pub device: H,
    pub context: H,
    pub queue: H,
}

impl Fixture {
    pub fn new() -> Fixture {
        Fixture::of_platform("FerroCL")
    }

    pub fn of_platform(name: &str) -> Fixture {
        let mut device: H = 0;
        ok!(clGetDeviceIDs(platform(name), cl::DEVICE_TYPE_ALL, 1, &mut device, NULL));
        Fixture::of_device(device)
    }

    pub fn of_device(device: H) -> Fixture {
        let context = make!(clCreateContext(NULL, 1, &device, NULL, NULL)).unwrap();
        Fixture { device, context, queue: 0 }.with_queue(0)
    }

    /// The same context, with a new queue.
    pub fn with_queue(self, flags: u64) -> Fixture {
        Fixture {
            queue: make!(clCreateCommandQueue(self.context, self.device, flags)).unwrap(),
            ..self
        }
    }

    pub fn buffer<T>(self, contents: &[T]) -> H {
        make!(clCreateBuffer(self.context, cl::MEM_COPY_HOST_PTR, size_of_val(contents), contents))
            .unwrap()
    }

    pub fn read<T: Clone + Default>(self, buffer: H) -> Vec<T> {
        let size = query!(usize, clGetMemObjectInfo(buffer, cl::MEM_SIZE))[0];
        let mut contents = vec![T::default(); size / size_of::<T>()];
        ok!(clEnqueueReadBuffer(self.queue, buffer, 1, 0, size, &mut contents[..], 0, NULL, NULL));
        contents
    }

    pub fn map(self, buffer: H, flags: u64, offset: usize, size: usize) -> Result<P, i32> {
        make!(clEnqueueMapBuffer(self.queue, buffer, 1, flags, offset, size, 0, NULL, NULL))
            .map(ptr::with_exposed_provenance)
    }

    pub fn unmap(self, buffer: H, mapped: P) {
        ok!(clEnqueueUnmapMemObject(self.queue, buffer, mapped, 0, NULL, NULL));
    }

    pub fn source(self, source: &str) -> H {
        make!(clCreateProgramWithSource(self.context, 1, &source.as_ptr(), &source.len())).unwrap()
    }

    pub fn log(self, program: H) -> String {
        text(query!(u8, clGetProgramBuildInfo(program, self.device, cl::PROGRAM_BUILD_LOG)))
    }

    pub fn program(self, source: &str, options: &str) -> H {
        let (program, options) = (self.source(source), CString::new(options).unwrap());
        let status = call!(clBuildProgram(program, 0, NULL, &*options, NULL, NULL));
        assert_eq!(status, 0, "{}", self.log(program));
        program
    }

    /// The kernel `k` of a source, with these objects as its first arguments.
    pub fn kernel(self, source: &str, objects: &[H]) -> H {
        let program = self.program(source, "");
        let kernel = kernel_of(program, objects);
        ok!(clReleaseProgram(program));
        kernel
    }

    /// Enqueues a kernel after some events, and gives its event.
    pub fn launch(self, kernel: H, items: usize, waits: &[H]) -> H {
        let (mut event, count): (H, u32) = (0, waits.len() as u32);
        ok!(clEnqueueNDRangeKernel(
            self.queue,
            kernel,
            1,
            NULL,
            &items,
            NULL,
            count,
            list(waits),
            &mut event
        ));
        event
    }

    /// Enqueues a kernel that nothing will wait for by its event.
    pub fn run(self, kernel: H, items: usize) {
        ok!(clEnqueueNDRangeKernel(self.queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    }

    /// Checks that a kernel `k` of a built program does what [`STEP`] does.
    pub fn check_steps(self, program: H) {
        let buffer = self.buffer(&[1, 2, 3]);
        let kernel = kernel_of(program, &[buffer]);
        self.run(kernel, 3);
        assert_eq!(self.read::<i32>(buffer), [3, 5, 7]);
        ok!(clReleaseKernel(kernel));
        ok!(clReleaseMemObject(buffer));
    }

    pub fn gate(self) -> H {
        make!(clCreateUserEvent(self.context)).unwrap()
    }
}

pub fn kernel_of(program: H, objects: &[H]) -> H {
    let kernel = make!(clCreateKernel(program, c"k")).unwrap();
    for (index, object) in objects.iter().enumerate() {
        ok!(clSetKernelArg(kernel, index as u32, size_of::<H>(), object));
    }
    kernel
}

pub fn status(event: H) -> i32 {
    query!(i32, clGetEventInfo(event, cl::EVENT_COMMAND_EXECUTION_STATUS))[0]
}

/// Has `callback` called with the status, once an event has reached `status`.
pub fn on_status<F: FnOnce(i32) + Send + 'static>(event: H, status: i32, callback: F) {
    extern "system" fn relay<F: FnOnce(i32)>(_: H, status: i32, callback: Box<F>) {
        callback(status);
    }
    ok!(clSetEventCallback(event, status, relay::<F> as P, Box::into_raw(Box::new(callback)) as P));
}

/// A callback for any object, and its data, that together call `callback` once.
pub fn closure<F: FnOnce() + Send + 'static>(callback: F) -> (P, P) {
    extern "system" fn relay<F: FnOnce()>(_: H, callback: Box<F>) {
        callback();
    }
    (relay::<F> as P, ptr::from_mut(Box::leak(Box::new(callback))) as P)
}

/// How to run a test's body in a process of its own.
#[derive(Default)]
pub struct Child<'a> {
    /// Further `.icd` files for its loader.
    pub others: &'a [PathBuf],
    pub variables: &'a [(&'a str, &'a str)],
}

impl Child<'_> {
    /// Runs the calling test again in a new process, where this call runs `body` and exits.
    pub fn output(self, body: impl FnOnce()) -> Output {
        if env::var_os(CHILD).is_some() {
            body();
            // SAFETY: `exit` has no preconditions. It runs the handlers that a C program's would.
            unsafe { libc::exit(0) };
        }
        let thread = std::thread::current();
        Command::new(env::current_exe().unwrap())
            .args([
                thread.name().unwrap(),
                "--exact",
                "--include-ignored",
                "--nocapture",
                "--quiet",
                "--test-threads=2",
            ])
            .env(CHILD, "1")
            .env("OCL_ICD_VENDORS", vendors::folder(self.others))
            .envs(self.variables.iter().copied())
            .output()
            .unwrap()
    }

    /// Like [`Child::output`], for a body that must pass. Gives what it printed.
    pub fn run(self, body: impl FnOnce()) -> String {
        let output = self.output(body);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && errors.is_empty(), "{}\n{errors}", output.status);
        let printed = String::from_utf8(output.stdout).unwrap();
        printed.split_once("running 1 test\n").expect("the child found its test").1.to_owned()
    }
}

/// Runs a body that must pass and print nothing, in a process with four workers.
pub fn in_own_process(body: impl FnOnce()) {
    assert_eq!(Child { variables: &[("FERROCL_THREADS", "4")], ..Child::default() }.run(body), "");
}
