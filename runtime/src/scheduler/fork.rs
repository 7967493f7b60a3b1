//! The scheduler's part in a fork.
//!
//! The child inherits the jobs that are left, and starts threads of its own for them once it
//! calls the driver. A job whose threads did not stop in time fails in the child.

use std::mem;
use std::sync::Arc;

use super::board::Board;
use super::{Job, Scheduler};
use crate::system::sync::Guard;
use crate::system::threads::atomic::Ordering;

/// Keeps other threads away from the board while the process forks.
pub(crate) struct Pause<'a, J> {
    scheduler: &'a Arc<Scheduler<J>>,
    board: Guard<'a, Board<J>>,
}

impl<J: Job> Scheduler<J> {
    pub fn pause(self: &Arc<Self>) -> Pause<'_, J> {
        Pause { scheduler: self, board: self.board.lock() }
    }

    /// Takes up the work that was inherited from the parent.
    #[inline]
    pub fn resume_after_fork(self: &Arc<Self>) {
        if self.is_dormant.load(Ordering::Relaxed) && self.is_dormant.swap(false, Ordering::Relaxed)
        {
            let lost = self.board.lock().remove_all(|it| it.threads() > 0 || !it.has_units());
            self.abandon(lost, "the command was running when the process forked");
            self.restart_timer();
            self.staff(self.board.lock());
        }
    }
}

impl<J: Job> Pause<'_, J> {
    /// Whether no thread is at work on a job.
    pub fn is_quiet(&self) -> bool {
        self.scheduler.running() == 0
    }

    /// The process's own pause must be over.
    pub fn end_in_parent(self) {
        self.scheduler.staff(self.board);
    }

    pub fn end_in_child(mut self) {
        let mut board = Board::new(self.scheduler.cores);
        board.postings = mem::take(&mut self.board.postings);
        // Threads that are gone may have been at the workers' inboxes.
        mem::forget(mem::replace(&mut *self.board, board));
        self.scheduler.running.store(0, Ordering::SeqCst);
        self.scheduler.is_dormant.store(true, Ordering::Relaxed);
    }
}
