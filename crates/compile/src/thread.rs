//! Runs the compiler apart from the caller's thread, on those that its user provides.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Once, OnceLock};
use std::{io, thread};

use crate::float_env::DefaultFloatEnv;

/// The stack that the compiler needs. The front end's depth limits are set to fit it.
pub const STACK_SIZE: usize = 256 << 20;

/// Threads with stacks of [`STACK_SIZE`].
pub trait Threads: Send + Sync {
    /// Has one do `work`, calls `meanwhile`, and then waits for the work.
    fn run(&self, work: Box<dyn FnOnce() + Send + '_>, meanwhile: &dyn Fn()) -> io::Result<()>;

    /// Has one do `work` some time, if there is one to be had.
    fn start(&self, work: Box<dyn FnOnce() + Send>);
}

static THREADS: OnceLock<Box<dyn Threads>> = OnceLock::new();

thread_local! {
    static IS_COMPILING: Cell<bool> = const { Cell::new(false) };
}

/// Has all compilations run on these. A program that has no host to care for need not name any.
pub fn use_threads(threads: Box<dyn Threads>) {
    _ = THREADS.set(threads);
}

/// Runs `job` with a known stack and floating-point environment, and waits for it. A panic, or the
/// lack of a thread, becomes the error's text.
pub(crate) fn on_compile_thread<T: Send>(job: impl FnOnce() -> T + Send) -> Result<T, String> {
    on_compile_thread_while(job, &|| ())
}

/// The same, with something for the caller to do that shortens the job. It may be left undone.
pub(crate) fn on_compile_thread_while<T: Send>(
    job: impl FnOnce() -> T + Send,
    meanwhile: &dyn Fn(),
) -> Result<T, String> {
    if IS_COMPILING.get() {
        return Ok(job());
    }
    let mut outcome = None;
    let work = Box::new(|| outcome = Some(fenced(job)));
    threads()
        .run(work, meanwhile)
        .map_err(|error| format!("cannot start the compiler: {error}"))?;
    outcome.unwrap_or_else(|| Err("the compiler's thread failed".to_owned()))
}

/// Starts `job` in the same way, and leaves it. If it cannot start or panics, nothing is done.
pub(crate) fn in_background(job: impl FnOnce() + Send + 'static) {
    threads().start(Box::new(|| drop(fenced(job))));
}

fn threads() -> &'static dyn Threads {
    THREADS.get().map_or(&OneForEach, Box::as_ref)
}

/// A new thread for each piece of work.
struct OneForEach;

impl Threads for OneForEach {
    fn run(&self, work: Box<dyn FnOnce() + Send + '_>, meanwhile: &dyn Fn()) -> io::Result<()> {
        let builder = thread::Builder::new().stack_size(STACK_SIZE);
        thread::scope(|scope| builder.spawn_scoped(scope, work).map(|_| meanwhile()))
    }

    fn start(&self, work: Box<dyn FnOnce() + Send>) {
        _ = thread::Builder::new().stack_size(STACK_SIZE).spawn(work);
    }
}

fn fenced<T>(job: impl FnOnce() -> T) -> Result<T, String> {
    thread_local! {
        static PANIC: Cell<String> = const { Cell::new(String::new()) };
    }
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| match IS_COMPILING.get() {
            true => PANIC.set(info.to_string()),
            false => earlier(info),
        }));
    });

    IS_COMPILING.set(true);
    let _float_env = DefaultFloatEnv::enter();
    panic::catch_unwind(AssertUnwindSafe(job)).map_err(|_| PANIC.take())
}
