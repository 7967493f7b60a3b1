//! Runs the compiler apart from the host's threads.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

use crate::activity::Compilation;
use crate::float_env::DefaultFloatEnv;
use crate::signals::with_signals_blocked;

/// The front end's depth limits are set to fit this. Only the pages that get used cost memory.
const STACK_SIZE: usize = 256 << 20;

thread_local! {
    static IS_COMPILING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `job` on a thread with a known stack and floating-point environment, and waits for it.
/// A panic, or the lack of a thread, becomes the error's text.
pub(crate) fn on_compile_thread<T: Send>(job: impl FnOnce() -> T + Send) -> Result<T, String> {
    if IS_COMPILING.get() {
        return Ok(job());
    }
    let _compilation = Compilation::begin();
    thread::scope(|scope| {
        let thread = with_signals_blocked(|| builder().spawn_scoped(scope, || fenced(job)));
        let thread = thread.map_err(|error| format!("cannot start the compiler: {error}"))?;
        thread.join().unwrap_or_else(|_| Err("the compiler's thread failed".to_owned()))
    })
}

/// Starts `job` on such a thread, and leaves it. If it cannot start or panics, nothing is done.
pub(crate) fn in_background(job: impl FnOnce() + Send + 'static) {
    let compilation = Compilation::begin();
    drop(with_signals_blocked(|| builder().spawn(|| drop((fenced(job), compilation)))));
}

fn builder() -> thread::Builder {
    thread::Builder::new().name("ferrocl-compile".to_owned()).stack_size(STACK_SIZE)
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
