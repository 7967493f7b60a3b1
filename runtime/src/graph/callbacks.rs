//! The thread that calls the application back about events.
//!
//! Callbacks run in order on one thread of their own. So a callback that blocks holds up no command,
//! none runs under a lock that the application took before it called us, and a pipeline in which
//! each callback sets the next does not grow the stack.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use crossbeam::channel::{self, Sender};

use crate::system::USUAL_STACK;
use crate::system::calls::{Absence, Call};
use crate::system::sync::{Guard, Lock, Signal};
use crate::system::threads::spawn;

type Callback = Box<dyn FnOnce() + Send>;

/// The way to the thread, once it has started.
pub(super) type Way = Option<Sender<Callback>>;

/// How long a wait lingers for the callbacks of what it waited for.
const COURTESY: Duration = Duration::from_millis(20);

thread_local!(static IS_CALLBACK_THREAD: Cell<bool> = const { Cell::new(false) });

#[derive(Default)]
pub(super) struct Mailbox(Lock<Way>);

impl Mailbox {
    pub fn lock(&self) -> Guard<'_, Way> {
        self.0.lock()
    }

    /// Has the thread call `callback`. The caller must hold no lock.
    pub fn post(&self, callback: Callback) {
        let mut way = self.lock();
        if way.is_none() {
            *way = start_thread();
        }
        let unsent = match &*way {
            Some(sender) => sender.send(callback).err().map(|error| error.0),
            None => Some(callback),
        };
        drop(way);
        if let Some(callback) = unsent {
            callback();
        }
    }

    /// Gives the callbacks that were posted so far a moment to finish.
    ///
    /// OpenCL does not promise that they have run when a wait returns, but programs assume it. The
    /// limit keeps a callback that needs something of the waiting thread's from deadlocking with it.
    pub fn linger(&self) {
        if !IS_CALLBACK_THREAD.get() {
            let signal = Arc::new(Signal::default());
            let done = signal.clone();
            self.post(Box::new(move || done.raise()));
            let _absence = Absence::begin();
            signal.sleep_at_most(COURTESY);
        }
    }
}

fn start_thread() -> Way {
    let (sender, receiver) = channel::unbounded::<Callback>();
    let serve = move || {
        IS_CALLBACK_THREAD.set(true);
        for callback in receiver {
            let _call = Call::enter();
            _ = panic::catch_unwind(AssertUnwindSafe(callback));
        }
    };
    spawn("ferrocl-notify", USUAL_STACK, serve).ok().map(|()| sender)
}
