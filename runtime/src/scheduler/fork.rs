//! Lets a forked child go on using OpenCL.
//!
//! Only the forking thread lives on in the child. So before a fork the other threads are asked to
//! stop at the end of their current run of units, where they hold no lock and leave no unit half
//! done. The child inherits the jobs that are left, and starts threads of its own for them once it
//! calls the driver. A job whose threads did not stop in time fails in the child.

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{mem, thread};

use crossbeam::channel::Sender;

use super::board::Board;
use super::{BOARD, staff, submit};
use crate::callbacks::{Callback, MAILBOX};
use crate::os;
use crate::sync::Guard;

/// How long a fork waits for the threads to stop.
const PATIENCE: Duration = Duration::from_secs(1);

/// How many threads are forking.
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// Whether this is a child that has not called the driver yet.
static IS_DORMANT: AtomicBool = AtomicBool::new(false);

type Held = (Guard<'static, Board>, Guard<'static, Option<Sender<Callback>>>);

thread_local! {
    /// The process-wide locks, which the forking thread holds so that no other does.
    static HELD: Cell<Option<Held>> = const { Cell::new(None) };
}

/// Must be called before the first use of a process-wide lock.
pub(crate) fn watch_for_forks() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| os::at_fork(before, in_parent, in_child));
}

pub(super) fn is_pausing() -> bool {
    FORKING.load(Ordering::Relaxed) > 0
}

/// Takes up the work that was inherited from the parent. The caller must hold no lock.
#[inline]
pub(crate) fn resume_after_fork() {
    if IS_DORMANT.load(Ordering::Relaxed) && IS_DORMANT.swap(false, Ordering::Relaxed) {
        let lost = BOARD.lock().remove_jobs(|entry| entry.threads > 0);
        for job in lost {
            submit(job.abandon("the command was running when the process forked"));
        }
        staff(BOARD.lock());
    }
}

extern "C" fn before() {
    FORKING.fetch_add(1, Ordering::Relaxed);
    let deadline = Instant::now() + PATIENCE;
    let mut board = BOARD.lock();
    while board.running > 0 && Instant::now() < deadline {
        drop(board);
        thread::sleep(Duration::from_micros(100));
        board = BOARD.lock();
    }
    _ = HELD.try_with(|held| held.set(Some((board, MAILBOX.lock()))));
}

extern "C" fn in_parent() {
    _ = HELD.try_with(Cell::take);
    FORKING.fetch_sub(1, Ordering::Relaxed);
    staff(BOARD.lock());
}

extern "C" fn in_child() {
    if let Ok(Some((mut board, mut mailbox))) = HELD.try_with(Cell::take) {
        // The pool and the channel expect threads that are gone, so they are not even dropped.
        *board = Board { jobs: mem::take(&mut board.jobs), ..Board::new() };
        mem::forget(mailbox.take());
    }
    FORKING.store(0, Ordering::Relaxed);
    IS_DORMANT.store(true, Ordering::Relaxed);
}
