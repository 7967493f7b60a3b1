//! Starts the driver's threads.

use std::cell::Cell;
use std::ffi::{CString, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::{io, mem, ptr};

use super::super::USUAL_STACK;
use super::{Cores, Signals};

type Body = Box<dyn FnOnce() + Send>;

/// The part of a large stack that all but the most deeply nested work stays within.
const SHALLOW: usize = 2 << 20;

thread_local! {
    /// The address and the size of the rest of this thread's stack.
    static DEPTHS: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
}

/// Starts a thread that takes none of the host's signals, and may run on any of the process's cores.
/// A stack that is larger than usual is never freed, so it is for threads that stay.
#[cfg_attr(all(test, feature = "model"), expect(dead_code))]
pub(crate) fn spawn(
    name: &str,
    stack_size: usize,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    // A thread of ours passes its cores on. It must not ask again, which takes the dynamic linker's
    // lock: the host may hold that while it waits for us, in a library's constructor.
    let (name, cores) =
        (CString::new(name)?, (!Signals::is_on_drivers_thread()).then(Cores::of_process));
    let stack = (stack_size > USUAL_STACK).then(|| Stack::map(stack_size)).transpose()?;
    let depths = stack.as_ref().map(|it| (it.start.expose_provenance(), it.size - SHALLOW));
    let body: Box<Body> = Box::new(Box::new(move || {
        // SAFETY: the name is a C string.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
        cores.iter().for_each(Cores::admit_this_thread);
        Signals::mark_thread_as_drivers();
        DEPTHS.set(depths);
        work();
    }));
    // SAFETY: the attributes are initialised before use. If the thread starts it owns the body and
    // the stack, and otherwise both are still ours.
    unsafe {
        let (mut attributes, mut thread, body) = (mem::zeroed(), 0, Box::into_raw(body));
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setdetachstate(&mut attributes, libc::PTHREAD_CREATE_DETACHED);
        match &stack {
            Some(stack) => libc::pthread_attr_setstack(&mut attributes, stack.start, stack.size),
            None => libc::pthread_attr_setstacksize(&mut attributes, stack_size),
        };
        let create = || libc::pthread_create(&mut thread, &attributes, enter, body.cast());
        let code = Signals::of_driver().blocked_for(create);
        libc::pthread_attr_destroy(&mut attributes);
        if code != 0 {
            drop(Box::from_raw(body));
            return Err(io::Error::from_raw_os_error(code));
        }
    }
    mem::forget(stack);
    Ok(())
}

/// Gives back the memory that deep recursion has used.
pub(crate) fn release_stack() {
    if let Some((start, size)) = DEPTHS.get()
        && ptr::from_ref(&size).addr() > start + size + SHALLOW / 2
    {
        // SAFETY: no frame lies in this part of the stack.
        unsafe {
            libc::madvise(ptr::with_exposed_provenance_mut(start), size, libc::MADV_DONTNEED)
        };
    }
}

extern "C" fn enter(body: *mut c_void) -> *mut c_void {
    // SAFETY: `spawn` gave up this box for the thread.
    let body = unsafe { Box::from_raw(body.cast::<Body>()) };
    _ = panic::catch_unwind(AssertUnwindSafe(body));
    ptr::null_mut()
}

/// Memory that the kernel knows for a stack. Unlike the C library's stacks, it does not count
/// against `ulimit -d`.
struct Stack {
    start: *mut c_void,
    size: usize,
}

impl Stack {
    fn map(size: usize) -> io::Result<Stack> {
        /// A whole page, whatever size those have.
        const GUARD: usize = 64 << 10;
        let (size, access) = (size + GUARD, libc::PROT_READ | libc::PROT_WRITE);
        let kind = libc::MAP_STACK | libc::MAP_GROWSDOWN | libc::MAP_NORESERVE;
        // SAFETY: a new mapping, at an address of the system's choice, disturbs nothing, and the
        // guard is a part of it.
        unsafe {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANON | kind;
            let start = libc::mmap(ptr::null_mut(), size, access, flags, -1, 0);
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            libc::mprotect(start, GUARD, libc::PROT_NONE);
            Ok(Stack { start, size })
        }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping that no thread has used.
        unsafe { libc::munmap(self.start, self.size) };
    }
}
