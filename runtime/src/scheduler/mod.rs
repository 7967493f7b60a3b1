//! Runs [`Job`]s on the cores.
//!
//! There is no dispatcher. Whoever makes a job ready runs it, if it is brief, or puts it on the
//! [`Board`]. Two kinds of thread take jobs from there: *workers*, which are ours, and *helpers*,
//! which are the application's threads while they wait. The board counts both, so that no more are
//! awake than there are cores.
//!
//! No job is ever stranded, because every thread that adds a job, takes one or stops helping wakes
//! workers if the threads that are awake are too few, and every thread looks at the board before it
//! sleeps.
//!
//! A job that is the only one is also put in the inbox of each worker that is awake. So a series of
//! launches takes the board's lock a few times for each launch, however many threads there are.

mod board;
mod disorder;
mod fork;
mod job;
mod lanes;
mod posting;
mod serve;
mod shuffle;

use std::sync::Arc;
use std::time::Duration;

use crossbeam::utils::CachePadded;
use smallvec::SmallVec;

use self::board::{Board, Worker};
use self::disorder::Director;
pub(crate) use self::fork::Pause;
pub(crate) use self::job::{Claims, Interest, Job, Needs, Place, Plan, Ready};
use self::posting::{Posting, run_alone};
pub(crate) use self::shuffle::mix;
use crate::system::calls;
use crate::system::sync::{Guard, Lock};
use crate::system::threads::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use crate::system::threads::spawn;

/// The stack that a job may use on a worker. Only the pages in use cost memory.
pub(crate) const KERNEL_STACK: usize = 63 << 20;

/// Work that takes no longer than this costs less to do than to hand over to another thread.
pub(crate) const BRIEF: Duration = Duration::from_micros(20);

/// About what it costs to ready and end a job, however little it does.
const OVERHEAD: Duration = Duration::from_nanos(250);

/// The callers of its methods must hold no lock, unless a method says otherwise.
pub(crate) struct Scheduler<J> {
    cores: usize,
    /// What the order of jobs follows from, if it is to be shuffled.
    seed: Option<u64>,
    director: Lock<Director<J>>,
    /// Whether this is a forked child that has not called the driver yet.
    is_dormant: AtomicBool,
    board: CachePadded<Lock<Board<J>>>,
    /// Counts the times that jobs were added to the board. It changes only under that lock.
    edition: CachePadded<AtomicU64>,
    /// Whether the first worker to take the job in its inbox must wake others.
    needs_recruiter: CachePadded<AtomicBool>,
    /// The workers and helpers that have a job.
    running: CachePadded<AtomicUsize>,
    /// Changes when a helper arrives.
    arrivals: CachePadded<AtomicU64>,
}

type Postings<J> = SmallVec<[Arc<Posting<J>>; 1]>;

impl<J: Job> Scheduler<J> {
    /// It starts no thread until a job needs one.
    pub fn new(cores: usize, seed: Option<u64>) -> Arc<Scheduler<J>> {
        Arc::new(Scheduler {
            cores,
            seed,
            director: Lock::new(Director::new(seed.unwrap_or(0))),
            is_dormant: AtomicBool::new(false),
            board: Lock::new(Board::new(cores)).into(),
            edition: AtomicU64::new(0).into(),
            needs_recruiter: AtomicBool::new(false).into(),
            running: AtomicUsize::new(0).into(),
            arrivals: AtomicU64::new(0).into(),
        })
    }

    /// Has the workers end once they run out of work.
    pub fn close(&self) {
        let mut board = self.board.lock();
        board.is_closed = true;
        let alarms: Vec<_> = board.workers.iter_mut().filter_map(|it| it.alarm.take()).collect();
        board.awake_workers += alarms.len();
        alarms.iter().for_each(|alarm| alarm.raise());
    }

    /// Starts a job that was ready when it was made. The caller runs it if that is known to take
    /// next to no time, or if it would only wait for it and no other thread could share the work.
    pub fn start(self: &Arc<Self>, mut job: J, blocking: bool) {
        if self.is_disordered() {
            return self.submit(Ready::from_buf([job]));
        }
        let (mut plan, mut time_left) = (job.plan(), BRIEF);
        loop {
            let Needs { units, brief_time, suits_host, .. } = plan.needs;
            let time = brief_time.filter(|&time| time <= time_left);
            let is_narrow = units == 1 || plan.width.min(self.cores) == 1 || brief_time.is_some();
            if !(time.is_some() || blocking && is_narrow) || !suits_host {
                return self.post(Ready::from_buf([job]));
            }
            time_left = time_left.saturating_sub(time.unwrap_or(BRIEF) + OVERHEAD);
            let mut ready = run_alone(job, units);
            match &ready[..] {
                // It is the next part of the same command.
                [next] if !time_left.is_zero() && next.plan().place == plan.place => {
                    job = ready.remove(0);
                    plan = job.plan();
                }
                _ => return self.post(ready),
            }
        }
    }

    /// Hands jobs that have become ready to other threads.
    pub fn submit(self: &Arc<Self>, ready: Ready<J>) {
        if !ready.is_empty() {
            self.post(self.admit(ready));
        }
    }

    fn post(self: &Arc<Self>, ready: Ready<J>) {
        if ready.is_empty() {
            return;
        }
        let postings = self.prepare(ready);
        let mut board = self.board.lock();
        self.publish(&mut board, postings);
        // The workers that wake fill the last core, unless the application has taken it by then.
        let reserved = usize::from(board.host_is_away() && self.cores > 1);
        let limit = self.cores.saturating_sub(board.awake() + reserved);
        let is_everyone_busy = board.awake() <= self.running();
        self.wake(board, limit.max(usize::from(is_everyone_busy)));
    }

    fn prepare(&self, ready: Ready<J>) -> Postings<J> {
        let post = |job| Arc::new(Posting::new(job, self.cores, |plan| self.lot(plan.place)));
        ready.into_iter().map(post).collect()
    }

    /// Adds jobs, and tells the threads that spin.
    fn publish(&self, board: &mut Board<J>, postings: Postings<J>) {
        board.postings.extend(postings);
        let edition = self.edition.load(Ordering::Relaxed) + 1;
        if let Some(only) = board.only_job() {
            let is_short = only.plan.width > 1 && board.awake() < self.cores;
            self.needs_recruiter.store(is_short, Ordering::SeqCst);
            for worker in board.workers.iter().filter(|worker| worker.alarm.is_none()) {
                *worker.inbox.lock() = Some((only.clone(), edition));
            }
        }
        self.edition.store(edition, Ordering::SeqCst);
    }

    fn running(&self) -> usize {
        self.running.load(Ordering::SeqCst)
    }

    /// Makes sure that the open jobs get as many threads as they can use.
    fn staff(self: &Arc<Self>, board: Guard<'_, Board<J>>) {
        self.wake(board, usize::MAX);
    }

    /// Wakes at most `limit` of the workers that are lacking. Each wakes more when it takes a job, so
    /// that no thread pays for more than two.
    fn wake(self: &Arc<Self>, mut board: Guard<'_, Board<J>>, limit: usize) {
        let count = if limit == 0 { 0 } else { board.shortage(self.running()).min(limit).min(2) };
        if count == 0 || calls::is_pausing() {
            return;
        }
        let mut alarms = SmallVec::<[_; 2]>::new();
        for _ in 0..count {
            match board.workers.iter_mut().find_map(|worker| worker.alarm.take()) {
                Some(alarm) => alarms.push(alarm),
                None if self.add_worker(&mut board) => {}
                None => break,
            }
            board.awake_workers += 1;
        }
        let lost = match board.workers.is_empty() {
            true => board.remove_all(|posting| posting.threads() == 0),
            false => Vec::new(),
        };
        drop(board);
        alarms.iter().for_each(|alarm| alarm.raise());
        self.abandon(lost, "no thread could be started");
    }

    /// Starts a worker, and says whether the system had one to give.
    fn add_worker(self: &Arc<Self>, board: &mut Board<J>) -> bool {
        let (index, inbox) = (board.workers.len(), Arc::default());
        let (scheduler, own_inbox) = (self.clone(), Arc::clone(&inbox));
        let work = move || scheduler.work(index, &own_inbox);
        let has_started =
            spawn(&format!("ferrocl-{index}"), KERNEL_STACK + (1 << 20), work).is_ok();
        board.workers.extend(has_started.then_some(Worker { inbox, alarm: None }));
        has_started
    }

    fn abandon(self: &Arc<Self>, lost: Vec<Arc<Posting<J>>>, reason: &str) {
        for posting in lost {
            self.post(self.succeed(posting.abandon(reason)));
        }
    }
}
