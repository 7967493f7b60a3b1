//! What workers and helpers do between waking and sleeping.

use std::sync::Arc;
use std::time::Duration;

use super::board::{Board, Inbox};
use super::posting::{Posting, run_alone};
use super::{Interest, Job, Scheduler};
use crate::system::calls::{self, Absence, Exemption};
use crate::system::sync::{Guard, Signal};
use crate::system::threads::Spin;
use crate::system::threads::atomic::Ordering;

/// How long an idle thread looks for work before it sleeps: about what sleeping and waking cost.
const SPIN: Duration = Duration::from_micros(80);

/// How long the last core is kept for the thread that made a job, in case it waits for it.
const GRACE: Duration = Duration::from_micros(10);

/// How many brief jobs a thread runs in a row before others get their turn.
const CHAIN_LIMIT: usize = 256;

enum Role<'a, J> {
    Worker { index: usize, inbox: &'a Inbox<J> },
    Helper { interest: &'a Interest, signal: &'a Signal },
}

impl<J> Role<'_, J> {
    fn interest(&self) -> Option<&Interest> {
        match self {
            Role::Worker { .. } => None,
            Role::Helper { interest, .. } => Some(interest),
        }
    }

    fn is_done(&self) -> bool {
        matches!(self, Role::Helper { signal, .. } if signal.is_raised())
    }

    /// Decides its lane. The last worker wakes only in a helper's place, and comes round to its seat.
    fn seat(&self) -> usize {
        match self {
            Role::Worker { index, .. } => index + 1,
            Role::Helper { .. } => 0,
        }
    }
}

impl<J: Job> Scheduler<J> {
    /// Works on the jobs of `interest` until `signal` is raised.
    pub fn help(self: &Arc<Self>, signal: &Arc<Signal>, interest: &Interest) {
        self.resume_after_fork();
        let _absence = Absence::begin();
        let mut board = self.board.lock();
        board.helpers += 1;
        self.arrivals.fetch_add(1, Ordering::Relaxed);
        board = self.serve(board, &Role::Helper { interest, signal });
        board.helpers -= 1;
        if signal.is_raised() {
            return self.staff(board);
        }
        board.sleepers.push(signal.clone());
        self.staff(board);
        signal.sleep();
        self.board.lock().sleepers.retain(|other| !Arc::ptr_eq(other, signal));
    }

    /// The life of a worker.
    pub(super) fn work(self: &Arc<Self>, index: usize, inbox: &Inbox<J>) {
        loop {
            let mut board = self.serve(self.board.lock(), &Role::Worker { index, inbox });
            board.awake_workers -= 1;
            if board.is_closed {
                return;
            }
            let alarm = Arc::new(Signal::default());
            board.workers[index].alarm = Some(alarm.clone());
            drop(board);
            alarm.sleep();
        }
    }

    /// Takes jobs until the role is done, or none has turned up for a while.
    fn serve<'a>(
        self: &'a Arc<Self>,
        mut board: Guard<'a, Board<J>>,
        role: &Role<'_, J>,
    ) -> Guard<'a, Board<J>> {
        let mut spin = None;
        while !role.is_done() && !calls::is_pausing() {
            let (seen, is_only) =
                (self.edition.load(Ordering::Relaxed), board.only_job().is_some());
            if let Some(posting) = board.join(role.interest(), self.running() < self.cores) {
                self.running.fetch_add(1, Ordering::SeqCst);
                self.recruit(board);
                spin = None;
                board = match self.take_part(&posting, role) {
                    Some(board) => board,
                    None if is_only => self.stand_by(seen, &mut spin, role),
                    None => self.board.lock(),
                };
            } else if spin.as_ref().is_some_and(Spin::is_over) || !board.has_core_to_spare() {
                break;
            } else {
                drop(board);
                board = self.stand_by(seen, &mut spin, role);
            }
        }
        board
    }

    /// Spins while the board has nothing for this thread, as was so in the edition `seen`, and takes
    /// the jobs that come to its inbox. Returns when the board needs another look.
    fn stand_by(
        self: &Arc<Self>,
        mut seen: u64,
        spin: &mut Option<Spin>,
        role: &Role<'_, J>,
    ) -> Guard<'_, Board<J>> {
        let edition = || self.edition.load(Ordering::SeqCst);
        loop {
            spin.get_or_insert_with(|| Spin::new(SPIN))
                .until(|| role.is_done() || edition() != seen);
            let Role::Worker { inbox, .. } = role else { break };
            let Some((posting, offered)) = inbox.lock().take() else { break };
            if offered != edition() {
                break;
            }
            seen = offered;
            if posting.vacancies() == 0 {
                continue;
            }
            // Whoever adds a job or forks says so first and counts the running threads next. So they
            // know that this one is taken, or it knows of them.
            let has_core = self.running.fetch_add(1, Ordering::SeqCst) < self.cores;
            if !(has_core && edition() == offered && !calls::is_pausing() && posting.join()) {
                self.running.fetch_sub(1, Ordering::SeqCst);
                break;
            }
            *spin = None;
            let flag = &self.needs_recruiter;
            if flag.load(Ordering::SeqCst) && flag.swap(false, Ordering::SeqCst) {
                self.recruit(self.board.lock());
            }
            if let Some(board) = self.take_part(&posting, role) {
                return board;
            }
        }
        self.board.lock()
    }

    /// Finds company for a thread that has just taken a job.
    fn recruit<'a>(self: &'a Arc<Self>, mut board: Guard<'a, Board<J>>) {
        let is_last_core = board.host_is_away() && board.awake() + 1 == self.cores;
        if is_last_core && board.shortage(self.running()) > 0 {
            let seen = self.arrivals.load(Ordering::Relaxed);
            drop(board);
            Spin::new(GRACE).until(|| self.arrivals.load(Ordering::Relaxed) != seen);
            board = self.board.lock();
        }
        self.staff(board);
    }

    /// Runs a share of a job. The thread that ends it goes on to the brief jobs that this makes
    /// ready, which spares a chain of them the way over the board. It alone comes back with the lock.
    fn take_part(
        &self,
        posting: &Arc<Posting<J>>,
        role: &Role<'_, J>,
    ) -> Option<Guard<'_, Board<J>>> {
        let _exemption = Exemption::new();
        let board = posting.work(role.seat(), calls::is_pausing).map(|ready| {
            let mut ready = self.succeed(ready);
            for _ in 0..if self.is_disordered() { 0 } else { CHAIN_LIMIT } {
                let [job] = &ready[..] else { break };
                let plan = job.plan();
                let is_mine = role.interest().is_none_or(|interest| interest.covers(&plan));
                if plan.needs.brief_time.is_none() || !is_mine || calls::is_pausing() {
                    break;
                }
                ready = run_alone(ready.remove(0), plan.needs.units);
            }
            let postings = self.prepare(ready);
            let mut board = self.board.lock();
            board.remove(posting);
            if !postings.is_empty() {
                self.publish(&mut board, postings);
            }
            board
        });
        self.running.fetch_sub(1, Ordering::SeqCst);
        board
    }
}
