//! The threads that the compiler runs on.
//!
//! They start when they are first needed, up to a limit, and stay. Work that somebody waits for goes
//! first, and work in the background always leaves one thread to that.

#![expect(unsafe_code)]

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::{hint, io, mem};

use ferrocl_compile::{STACK_SIZE, Threads};

use super::native::release_stack;
use super::sync::{Guard, Lock, Signal};
use super::threads::spawn;

type Work = Box<dyn FnOnce() + Send>;

#[derive(Clone)]
pub(crate) struct Compilers {
    /// Gives the most threads that there may be, which is at least two.
    limit: fn() -> usize,
    state: Arc<Lock<State>>,
}

#[derive(Default)]
pub(crate) struct State {
    /// Each with what tells its owner that it has ended.
    awaited: VecDeque<(Work, Arc<Signal>)>,
    background: VecDeque<Work>,
    threads: usize,
    /// What wakes each thread that sleeps. The last has the warmest caches.
    sleepers: Vec<Arc<Signal>>,
    running: usize,
    running_in_background: usize,
}

impl Compilers {
    pub fn new(limit: fn() -> usize) -> Compilers {
        Compilers { limit, state: Arc::default() }
    }

    /// Keeps other threads away while the process forks.
    pub fn pause(&self) -> Guard<'_, State> {
        self.state.lock()
    }

    /// Finds a thread for work that is about to be added. It fails only if there is none at all.
    fn recruit(&self, state: &mut State) -> io::Result<()> {
        if let Some(sleeper) = state.sleepers.pop() {
            sleeper.raise();
        } else if state.threads < (self.limit)() {
            let pool = self.clone();
            match spawn("ferrocl-compile", STACK_SIZE, move || pool.serve()) {
                Ok(()) => state.threads += 1,
                Err(error) if state.threads == 0 => return Err(error),
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn serve(&self) {
        widen_heap();
        let mut state = self.state.lock();
        let mut ended: Option<Arc<Signal>> = None;
        loop {
            let has_room = state.running_in_background + 1 < (self.limit)();
            let next = match state.awaited.pop_front() {
                Some((work, signal)) => Some((work, Some(signal))),
                None => state.background.pop_front_if(|_| has_room).map(|work| (work, None)),
            };
            let alarm = Arc::new(Signal::default());
            let is_background = next.as_ref().is_some_and(|(_, signal)| signal.is_none());
            state.running += usize::from(next.is_some());
            state.running_in_background += usize::from(is_background);
            state.sleepers.extend(next.is_none().then(|| alarm.clone()));
            drop(state);
            // Only now, so that the owner's next work finds this thread and starts no other.
            ended.take().inspect(|signal| signal.raise());
            let Some((work, signal)) = next else {
                release_stack();
                alarm.sleep();
                state = self.state.lock();
                continue;
            };
            _ = panic::catch_unwind(AssertUnwindSafe(work));
            ended = signal;
            state = self.state.lock();
            state.running -= 1;
            state.running_in_background -= usize::from(is_background);
        }
    }
}

/// glibc makes a new thread's heap writable a page at a time, each with a system call. Blocks just
/// under the size that it maps apart take it most of the way at once, and their pages stay untouched.
fn widen_heap() {
    let mut blocks = [const { Vec::<u8>::new() }; 12];
    for block in &mut blocks {
        _ = block.try_reserve_exact(120 << 10);
    }
    hint::black_box(blocks);
}

impl Threads for Compilers {
    fn run(&self, work: Box<dyn FnOnce() + Send + '_>, meanwhile: &dyn Fn()) -> io::Result<()> {
        let signal = Arc::new(Signal::default());
        let mut state = self.state.lock();
        self.recruit(&mut state)?;
        // SAFETY: what the work borrows outlives it, as this call waits until it has been consumed.
        let work = unsafe { mem::transmute::<Box<dyn FnOnce() + Send + '_>, Work>(work) };
        state.awaited.push_back((work, signal.clone()));
        drop(state);
        _ = panic::catch_unwind(AssertUnwindSafe(meanwhile));
        signal.sleep();
        Ok(())
    }

    fn start(&self, work: Work) {
        let mut state = self.state.lock();
        if self.recruit(&mut state).is_ok() {
            state.background.push_back(work);
        }
    }
}

impl State {
    /// Whether there is work that has not ended. It may hold locks of the compiler's.
    pub fn is_busy(&self) -> bool {
        self.running + self.awaited.len() + self.background.len() > 0
    }

    /// Starts afresh in the child of a fork.
    pub fn forget_threads(&mut self) {
        *self = State::default();
    }
}
