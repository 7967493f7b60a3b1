//! Lets a forked child go on using OpenCL.
//!
//! Only the forking thread lives on in the child. So before a fork the other threads are asked to
//! stop where they hold no lock and leave nothing half done: at the end of their current run of
//! units, of their call to the driver, or of their compilation.
//!
//! The child inherits the jobs that are left, and starts threads of its own for them once it
//! calls the driver. A job whose threads did not stop in time fails in the child.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{mem, thread};

use crossbeam::channel::Sender;
use ferrocl_compile::compilations_in_progress;

use super::board::Board;
use super::calls::{self, Exemption};
use super::{BOARD, disorder, post_all, staff};
use crate::callbacks::{Callback, MAILBOX};
use crate::os;
use crate::sync::Guard;

/// How long a fork waits for threads that run the application's code, which may never end.
const PATIENCE: Duration = Duration::from_secs(1);

/// How often the threads on both sides of a fork's pause look whether they can go on.
pub(super) const POLL: Duration = Duration::from_micros(100);

/// How many threads are forking.
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// Those that a kernel which did not stop began during a fork. They never end in the child.
static LOST_COMPILATIONS: AtomicUsize = AtomicUsize::new(0);

/// Whether this is a child that has not called the driver yet.
static IS_DORMANT: AtomicBool = AtomicBool::new(false);

type Held = (Guard<'static, Board>, Guard<'static, Option<Sender<Callback>>>, Exemption);

thread_local! {
    /// The process-wide locks, which the forking thread holds so that no other does.
    static HELD: Cell<Option<Held>> = const { Cell::new(None) };
}

/// Must be called before the first use of a process-wide lock.
pub(crate) fn watch_for_forks() {
    // With a `Once`, a fork by another thread at this very moment would leave the child stuck.
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.load(Ordering::Relaxed) && !IS_WATCHING.swap(true, Ordering::Relaxed) {
        os::at_fork(before, in_parent, in_child);
    }
}

pub(super) fn is_pausing() -> bool {
    FORKING.load(Ordering::SeqCst) > 0
}

/// Takes up the work that was inherited from the parent. The caller must hold no lock.
#[inline]
pub(crate) fn resume_after_fork() {
    if IS_DORMANT.load(Ordering::Relaxed) && IS_DORMANT.swap(false, Ordering::Relaxed) {
        let lost = BOARD.lock().remove_jobs(|entry| entry.threads > 0);
        for job in lost {
            post_all(job.abandon("the command was running when the process forked"));
        }
        disorder::resume_after_fork();
        staff(BOARD.lock());
    }
}

extern "C" fn before() {
    FORKING.fetch_add(1, Ordering::SeqCst);
    let mut deadline = Instant::now() + PATIENCE;
    let board = loop {
        let board = BOARD.lock();
        // Calls and jobs start compilations, so these are counted last.
        let is_quiet = board.running == 0 && calls::by_others() == 0;
        if compilations_in_progress() > LOST_COMPILATIONS.load(Ordering::Relaxed) {
            deadline = Instant::now() + PATIENCE;
        } else if is_quiet || Instant::now() >= deadline {
            break board;
        }
        drop(board);
        thread::sleep(POLL);
    };
    _ = HELD.try_with(|held| held.set(Some((board, MAILBOX.lock(), Exemption::new()))));
}

extern "C" fn in_parent() {
    _ = HELD.try_with(Cell::take);
    FORKING.fetch_sub(1, Ordering::Relaxed);
    staff(BOARD.lock());
}

extern "C" fn in_child() {
    if let Ok(Some((mut board, mut mailbox, _exemption))) = HELD.try_with(Cell::take) {
        // The pool and the channel expect threads that are gone, so they are not even dropped.
        *board = Board { jobs: mem::take(&mut board.jobs), ..Board::new() };
        mem::forget(mailbox.take());
    }
    calls::forget_others();
    LOST_COMPILATIONS.store(compilations_in_progress(), Ordering::Relaxed);
    FORKING.store(0, Ordering::Relaxed);
    IS_DORMANT.store(true, Ordering::Relaxed);
}
