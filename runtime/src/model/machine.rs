//! A simulated machine with a core for each thread, on which the real scheduler runs.
//!
//! Each thread has a clock, and the one that is furthest behind goes next. Time passes for work, for
//! waking, and for each lock and atomic, which is a cache line: a use of one that another thread has
//! written, or a write to one that another has used, is *contended* and takes a transfer. The
//! transfers for writes to one line take turns. Plain memory and reference counts cost nothing.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Mutex;

use shuttle::scheduler::{Schedule, Scheduler, Task, TaskId};
use shuttle::{Config, MaxSteps, Runner};

// Nanoseconds. The first is what `bench/line_transfer.c` measures between two cores of an AMD EPYC.
const TRANSFER: u64 = 120;
const HIT: u64 = 5;
pub(crate) const POLL: u64 = 250;
pub(crate) const WAKING: u64 = 40_000;

// All the threads of a schedule take turns on one real thread, and so share this.
thread_local!(static MACHINE: RefCell<Option<Machine>> = const { RefCell::new(None) });

#[derive(Default)]
struct Machine {
    clocks: BTreeMap<usize, u64>,
    current: usize,
    tally: Tally,
}

/// What has happened since the start.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub nanoseconds: u64,
    pub contended: u64,
    /// How often locks were taken, by the type that they guard.
    pub locks: BTreeMap<&'static str, u64>,
}

pub(crate) fn simulate(scenario: impl Fn() + Send + Sync + 'static) {
    let mut config = Config::new();
    (config.stack_size, config.max_steps, config.silence_warnings) =
        (1 << 18, MaxSteps::None, true);
    Runner::new(Earliest { has_run: false }, config).run(scenario);
    MACHINE.take();
}

fn with_machine<T>(act: impl FnOnce(&mut Machine) -> T) -> Option<T> {
    MACHINE.with_borrow_mut(|machine| machine.as_mut().map(act))
}

pub(crate) fn is_on() -> bool {
    with_machine(|_| ()).is_some()
}

pub(crate) fn tally() -> Tally {
    with_machine(|machine| machine.tally.clone()).unwrap_or_default()
}

pub(crate) fn spend(nanoseconds: u64) {
    with_machine(|machine| *machine.clocks.entry(machine.current).or_default() += nanoseconds);
}

pub(super) fn count_lock(guarded: &'static str) {
    with_machine(|machine| *machine.tally.locks.entry(guarded).or_default() += 1);
}

#[derive(Default)]
pub(super) struct Line(Mutex<Copies>);

#[derive(Default)]
struct Copies {
    /// A bit for each thread whose cache has the line.
    holders: u128,
    /// When the last transfer for a write ends.
    busy_until: u64,
}

impl Line {
    pub const fn new() -> Line {
        Line(Mutex::new(Copies { holders: 0, busy_until: 0 }))
    }

    pub fn read<T>(&self, outcome: T) -> T {
        self.charge(false);
        outcome
    }

    pub fn written<T>(&self, outcome: T) -> T {
        self.charge(true);
        outcome
    }

    /// Takes the line to be in some other thread's cache.
    pub fn evict(&self) {
        self.0.lock().unwrap().holders = 1 << 127;
    }

    fn charge(&self, writes: bool) {
        with_machine(|machine| {
            let (mut copies, own) = (self.0.lock().unwrap(), 1 << machine.current);
            let clock = machine.clocks.entry(machine.current).or_default();
            let has_others = copies.holders & !own != 0;
            if has_others && (writes || copies.holders & own == 0) {
                machine.tally.contended += 1;
                *clock = copies.busy_until.max(*clock) + TRANSFER;
                copies.busy_until = if writes { *clock } else { copies.busy_until };
            } else {
                *clock += HIT;
            }
            copies.holders = if writes { own } else { copies.holders | own };
        });
    }
}

struct Earliest {
    has_run: bool,
}

impl Scheduler for Earliest {
    fn new_execution(&mut self) -> Option<Schedule> {
        MACHINE.set(Some(Machine::default()));
        (!std::mem::replace(&mut self.has_run, true)).then(|| Schedule::new(0))
    }

    fn next_task(&mut self, tasks: &[&Task], _: Option<TaskId>, _: bool) -> Option<TaskId> {
        with_machine(|Machine { clocks, current, tally }| {
            // A parked thread is on offer too, as it may wake for no reason. Here none does.
            let awake = tasks.iter().filter(|task| !task.blocked()).map(|task| task.id());
            let clock_of = |id: TaskId| clocks.get(&id.into()).copied().unwrap_or(0);
            let next = awake.min_by_key(|&id| clock_of(id))?;
            // A thread that was blocked has lost the time meanwhile.
            (*current, tally.nanoseconds) = (next.into(), tally.nanoseconds.max(clock_of(next)));
            clocks.insert(*current, tally.nanoseconds);
            Some(next)
        })?
    }

    fn next_u64(&mut self) -> u64 {
        0
    }
}
