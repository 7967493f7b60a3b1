//! Runs ready commands on the cores.
//!
//! There is no dispatcher. Whoever makes a command ready runs it, if it is brief, or puts it on the
//! [`Board`]. Two kinds of thread take jobs from there: *workers* of a private rayon pool, and
//! *helpers*, which are the application's threads while they wait. The board counts both, so that
//! no more are awake than there are cores.
//!
//! No job is ever stranded, because every thread that adds a job or stops looking for one calls
//! [`staff`], which wakes workers if the threads that are awake are too few.

mod board;
mod calls;
pub(crate) mod disorder;
mod fork;
mod job;
mod shuffle;

use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use crossbeam::utils::CachePadded;
use smallvec::SmallVec;

use self::board::Board;
pub(crate) use self::calls::Absence;
pub use self::calls::Call;
use self::calls::Exemption;
pub(crate) use self::fork::{resume_after_fork, watch_for_forks};
use self::job::Job;
pub(crate) use self::shuffle::mix;
use crate::command::BRIEF;
use crate::event::{Ready, Task, settle};
use crate::sync::{Guard, Lock, Signal};
use crate::threads::atomic::{AtomicU64, Ordering};
use crate::threads::{Pool, Spin, cores, global};
use crate::{Event, Queue};

/// The stack that generated code may use on a worker. Only the pages in use cost memory.
pub(crate) const KERNEL_STACK: usize = 63 << 20;

/// How long an idle thread looks for work before it sleeps: about what sleeping and waking cost.
const SPIN: Duration = Duration::from_micros(80);

/// How long the last core is kept for the thread that enqueued a job, in case it waits for it.
const GRACE: Duration = Duration::from_micros(10);

/// About what it costs to ready and end a command, however little it does.
const OVERHEAD: Duration = Duration::from_nanos(250);

/// How many small commands a thread runs in a row before other jobs get their turn.
const CHAIN_LIMIT: usize = 256;

global! {
    static BOARD: Lock<Board> = Lock::new(Board::new());

    /// Changes when a spinning thread should look at the board again.
    static NEWS: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(0));

    /// Changes when a helper arrives.
    static ARRIVALS: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(0));
}

#[derive(Clone, Copy)]
enum Role<'a> {
    Worker,
    Helper(&'a Interest<'a>),
}

/// The commands that a wait certainly depends on. A helper runs no others, since one of those could
/// keep it long after its own wait is over.
pub(crate) struct Interest<'a> {
    queue: Option<&'a Queue>,
    places: Range<u64>,
}

impl<'a> Interest<'a> {
    pub fn in_places(queue: &'a Queue, places: Range<u64>) -> Self {
        Interest { queue: Some(queue), places }
    }

    pub fn in_event(event: &'a Event) -> Self {
        match event.place() {
            Some((queue, at)) if queue.mode().out_of_order => {
                Interest::in_places(queue, at..at + 1)
            }
            Some((queue, at)) => Interest::in_places(queue, 0..at + 1),
            None => Interest { queue: None, places: 0..0 },
        }
    }

    fn covers(&self, job: &Job) -> bool {
        self.queue.zip(job.event().home()).is_some_and(|(ours, (queue, place))| {
            ptr::eq(ours, &**queue) && self.places.contains(&place)
        }) && job.task().command.suits_host()
    }
}

/// Starts a command that was ready when it was enqueued. The caller runs it if that is known to
/// take next to no time, or if it would only wait for it and no other thread could share the work.
pub(crate) fn start(task: Task, blocking: bool) {
    if task.command.units() == 0 {
        return submit(settle(&task.event, Ok(())));
    }
    if disorder::is_on() {
        return submit(Ready::from_buf([task]));
    }
    let (mut job, mut time_left) = (Job::new(task), BRIEF);
    loop {
        let command = &job.task().command;
        let time = command.brief_time().filter(|&time| time <= time_left);
        if !(time.is_some() || blocking && job.width == 1) || !command.suits_host() {
            return post([job]);
        }
        time_left = time_left.saturating_sub(time.unwrap_or(BRIEF) + OVERHEAD);
        let event = ptr::from_ref(job.event());
        job.run(|| false);
        let mut ready = job.end();
        match &ready[..] {
            // It is the next command of a command buffer.
            [next] if Arc::as_ptr(&next.event) == event && !time_left.is_zero() => {
                job = Job::new(ready.remove(0));
            }
            _ => return post_all(ready),
        }
    }
}

/// Hands commands that have become ready to other threads.
pub(crate) fn submit(ready: Ready) {
    if !ready.is_empty() {
        post_all(disorder::admit(ready));
    }
}

fn post_all(ready: Ready) {
    if !ready.is_empty() {
        post(ready.into_iter().map(Job::new));
    }
}

fn post(jobs: impl IntoIterator<Item = Job>) {
    watch_for_forks();
    let mut board = BOARD.lock();
    board.add(jobs);
    // The workers that wake fill the last core, unless the application has taken it by then.
    let reserved = usize::from(board.host_is_away() && cores() > 1);
    let limit = cores().saturating_sub(board.awake() + reserved);
    let limit = limit.max(usize::from(board.awake() == board.running));
    wake(board, limit);
    NEWS.fetch_add(1, Ordering::Relaxed);
}

/// Works on the commands of `interest` until `signal` is raised.
pub(crate) fn help(signal: &Arc<Signal>, interest: Interest<'_>) {
    resume_after_fork();
    watch_for_forks();
    let _absence = Absence::begin();
    let mut board = BOARD.lock();
    board.helpers += 1;
    ARRIVALS.fetch_add(1, Ordering::Relaxed);
    board = serve(board, Role::Helper(&interest), || signal.is_raised());
    board.helpers -= 1;
    if signal.is_raised() {
        return staff(board);
    }
    board.sleepers.push(signal.clone());
    staff(board);
    signal.sleep();
    BOARD.lock().sleepers.retain(|other| !Arc::ptr_eq(other, signal));
}

/// What a worker does from waking to sleeping.
fn work() {
    let mut board = serve(BOARD.lock(), Role::Worker, || false);
    board.workers -= 1;
}

/// Takes jobs until `is_done`, or until none has turned up for a while.
fn serve(
    mut board: Guard<'static, Board>,
    role: Role<'_>,
    is_done: impl Fn() -> bool,
) -> Guard<'static, Board> {
    let mut spin = None;
    while !is_done() && !fork::is_pausing() {
        if let Some(job) = board.join(role) {
            recruit(board);
            board = take_part(job, role);
            spin = None;
            continue;
        }
        let spin = spin.get_or_insert_with(|| Spin::new(SPIN));
        if spin.is_over() || !board.has_core_to_spare() {
            break;
        }
        let seen = NEWS.load(Ordering::Relaxed);
        drop(board);
        spin.until(|| is_done() || NEWS.load(Ordering::Relaxed) != seen);
        board = BOARD.lock();
    }
    board
}

/// Finds company for a thread that has just taken a job.
fn recruit(mut board: Guard<'static, Board>) {
    if board.host_is_away() && board.awake() + 1 == cores() && board.shortage() > 0 {
        let seen = ARRIVALS.load(Ordering::Relaxed);
        drop(board);
        Spin::new(GRACE).until(|| ARRIVALS.load(Ordering::Relaxed) != seen);
        board = BOARD.lock();
    }
    staff(board);
}

/// Runs a share of a job. The last thread to leave it ends it, and goes on to the small commands
/// that this makes ready, which spares a chain of them the way over the board.
fn take_part(job: Arc<Job>, role: Role<'_>) -> Guard<'static, Board> {
    let _exemption = Exemption::new();
    job.run(fork::is_pausing);
    let mut board = BOARD.lock();
    if let Some(job) = board.leave(job) {
        drop(board);
        let mut ready: SmallVec<[Job; 1]> = job.end().into_iter().map(Job::new).collect();
        for _ in 0..CHAIN_LIMIT {
            let is_mine = |job: &Job| match role {
                Role::Worker => true,
                Role::Helper(interest) => interest.covers(job),
            };
            let [job] = &ready[..] else { break };
            if !job.task().command.is_brief() || !is_mine(job) || fork::is_pausing() {
                break;
            }
            let job = ready.remove(0);
            job.run(|| false);
            ready.extend(job.end().into_iter().map(Job::new));
        }
        board = BOARD.lock();
        if !ready.is_empty() {
            // This thread looks at the board next, and recruits others if it takes a job.
            board.add(ready);
            NEWS.fetch_add(1, Ordering::Relaxed);
        }
    }
    board.running -= 1;
    board
}

/// Makes sure that the open jobs get as many threads as they can use.
fn staff(board: Guard<'static, Board>) {
    if board.awake() > board.running && board.demand() > 0 {
        NEWS.fetch_add(1, Ordering::Relaxed);
    }
    wake(board, usize::MAX);
}

/// Wakes at most `limit` of the workers that are lacking. Each wakes more when it takes a job, so
/// that no thread pays for more than two.
fn wake(mut board: Guard<'static, Board>, limit: usize) {
    let count = board.shortage().min(limit).min(2);
    if count == 0 || fork::is_pausing() {
        return;
    }
    board.pool = board.pool.or_else(Pool::start);
    let Some(pool) = board.pool else {
        let lost = board.remove_jobs(|entry| entry.threads == 0);
        drop(board);
        return lost.iter().for_each(|job| post_all(job.abandon("no thread could be started")));
    };
    board.workers += count;
    drop(board);
    (0..count).for_each(|_| pool.spawn(work));
}
