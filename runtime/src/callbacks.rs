//! Calling the application back.
//!
//! Event callbacks run in order on one thread of their own. So a callback that blocks holds up no
//! command, none runs under a lock that the application took before it called us, and a pipeline
//! in which each callback sets the next does not grow the stack.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crossbeam::channel::{self, Sender};
use ferrocl_compile::with_signals_blocked;

use crate::scheduler::{self, Absence, Call};
use crate::sync::{Lock, Signal};

pub(crate) type Callback = Box<dyn FnOnce() + Send>;

/// What a program's main thread usually has. Only the pages in use cost memory.
const STACK_SIZE: usize = 8 << 20;

/// How long a wait lingers for the callbacks of what it waited for.
const COURTESY: Duration = Duration::from_millis(20);

/// The way to the callback thread, once it has started.
pub(crate) static MAILBOX: Lock<Option<Sender<Callback>>> = Lock::new(None);

thread_local!(static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) });

/// Has the callback thread call `callback`. The caller must hold no lock.
pub(crate) fn post(callback: Callback) {
    scheduler::watch_for_forks();
    let mut mailbox = MAILBOX.lock();
    if mailbox.is_none() {
        *mailbox = start_thread();
    }
    let unsent = match &*mailbox {
        Some(sender) => sender.send(callback).err().map(|error| error.0),
        None => Some(callback),
    };
    drop(mailbox);
    if let Some(callback) = unsent {
        callback();
    }
}

/// Gives the callbacks that were posted so far a moment to finish.
///
/// OpenCL does not promise that they have run when a wait returns, but programs assume it. The
/// limit keeps a callback that needs something of the waiting thread's from deadlocking with it.
pub(crate) fn linger() {
    if !IS_CALLBACK_THREAD.get() {
        let signal = Arc::new(Signal::default());
        let done = signal.clone();
        post(Box::new(move || done.raise()));
        let _absence = Absence::begin();
        signal.sleep_at_most(COURTESY);
    }
}

fn start_thread() -> Option<Sender<Callback>> {
    let (sender, receiver) = channel::unbounded::<Callback>();
    let serve = move || {
        IS_CALLBACK_THREAD.set(true);
        for callback in receiver {
            let _call = Call::enter();
            _ = panic::catch_unwind(AssertUnwindSafe(callback));
        }
    };
    let builder = thread::Builder::new().name("ferrocl-notify".into()).stack_size(STACK_SIZE);
    with_signals_blocked(|| builder.spawn(serve)).ok().map(|_| sender)
}

/// Callbacks that run, last first, on the thread that drops their object.
#[derive(Default)]
pub(crate) struct Destructors(Lock<Vec<Callback>>);

impl Destructors {
    pub fn push(&self, callback: Callback) {
        self.0.lock().push(callback);
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}
