//! The scheduler alone: under many schedules of a few threads, and on a simulated 64 cores.

use std::sync::{Arc, Mutex};

use shuttle::thread;

use super::explore;
use crate::scheduler::{Claims, Interest, Job, Needs, Place, Plan, Ready, Scheduler};
use crate::system::sync::Signal;
use crate::system::threads::machine::{self, Tally};

#[derive(Clone, Copy)]
struct Shape {
    units: u64,
    is_ordered: bool,
    /// The nanoseconds that a unit takes.
    cost: fn(u64) -> u64,
}

/// A series of launches, each of which readies the next.
struct Sweep {
    shape: Shape,
    launches_left: u64,
    /// The thread that has run each unit.
    runners: Mutex<Vec<Option<thread::ThreadId>>>,
    history: Arc<History>,
}

#[derive(Default)]
struct History {
    runners: Mutex<Vec<Vec<thread::ThreadId>>>,
    has_ended: Arc<Signal>,
}

impl Sweep {
    fn new(shape: Shape, launches: u64, history: Arc<History>) -> Sweep {
        let runners = Mutex::new(vec![None; shape.units as usize]);
        Sweep { shape, launches_left: launches - 1, runners, history }
    }

    /// Runs launches, and waits as `clFinish` does. Gives the thread of each unit of each.
    fn run(
        scheduler: &Arc<Scheduler<Sweep>>,
        shape: Shape,
        launches: u64,
    ) -> Vec<Vec<thread::ThreadId>> {
        let history = Arc::<History>::default();
        scheduler.start(Sweep::new(shape, launches, history.clone()), false);
        scheduler.help(&history.has_ended, &Interest { stream: 0, indices: 0..u64::MAX });
        std::mem::take(&mut history.runners.lock().unwrap())
    }
}

impl Job for Sweep {
    fn plan(&self) -> Plan {
        let Shape { units, is_ordered, .. } = self.shape;
        let needs = Needs { units, brief_time: None, suits_host: true, is_ordered };
        Plan { needs, width: usize::MAX, place: Place { stream: 0, index: 0, number: 0 } }
    }

    fn start(&self) {}

    fn run(&self, claims: Claims<'_>) -> Result<(), &'static str> {
        for unit in claims.flatten() {
            let has_run = |unit: u64| self.runners.lock().unwrap()[unit as usize].is_some();
            while self.shape.is_ordered && !machine::is_on() && unit > 0 && !has_run(unit - 1) {
                thread::yield_now();
            }
            machine::spend((self.shape.cost)(unit));
            let runner = Some(thread::current().id());
            if std::mem::replace(&mut self.runners.lock().unwrap()[unit as usize], runner).is_some()
            {
                return Err("a unit ran twice");
            }
        }
        Ok(())
    }

    fn complain(&self, _: &str) {}

    fn end(self, has_failed: bool) -> Ready<Sweep> {
        assert!(!has_failed);
        let runners = self.runners.into_inner().unwrap().into_iter();
        let runners = runners.map(|runner| runner.expect("every unit has run")).collect();
        self.history.runners.lock().unwrap().push(runners);
        if self.launches_left == 0 {
            self.history.has_ended.raise();
            return Ready::new();
        }
        Ready::from_buf([Sweep::new(self.shape, self.launches_left, self.history)])
    }

    fn abandon(&self) -> Ready<Sweep> {
        unreachable!("there are always threads")
    }
}

#[test]
fn every_unit_runs_once_and_those_that_wait_get_their_turn() {
    for (cores, is_ordered) in [(2, false), (3, false), (4, false), (3, true)] {
        explore(move || {
            let (scheduler, shape) =
                (Scheduler::new(cores, None), Shape { units: 5, is_ordered, cost: |_| 0 });
            let other = scheduler.clone();
            let rival = thread::spawn(move || Sweep::run(&other, shape, 1).len());
            assert_eq!((Sweep::run(&scheduler, shape, 4).len(), rival.join().unwrap()), (4, 1));
            scheduler.close();
        });
    }
}

/// The mean figures of one launch among many that the host waits for one by one.
struct Figures {
    microseconds: f64,
    /// How much of that time the cores spend on units.
    efficiency: f64,
    contended_per_unit: f64,
    board_locks: f64,
    /// How many of the units ran on the same thread in the launch before.
    affinity: f64,
}

fn on_64_cores(shape: Shape) -> Figures {
    const CORES: usize = 64;
    const LAUNCHES: usize = 6;
    let outcome = Arc::new(Mutex::new(None));
    let slot = outcome.clone();
    machine::simulate(move || {
        let scheduler = Scheduler::new(CORES, None);
        // The workers start.
        Sweep::run(&scheduler, Shape { units: 640, cost: |_| 50_000, ..shape }, 1);
        Sweep::run(&scheduler, shape, 2);
        let before = machine::tally();
        let runs: Vec<_> = (0..LAUNCHES).flat_map(|_| Sweep::run(&scheduler, shape, 1)).collect();
        *slot.lock().unwrap() = Some((before, machine::tally(), runs));
        scheduler.close();
    });
    let (before, after, runs) = outcome.lock().unwrap().take().unwrap();
    let each = |count: fn(&Tally) -> u64| (count(&after) - count(&before)) as f64 / LAUNCHES as f64;
    let (time, units) = (each(|tally| tally.nanoseconds), shape.units as f64);
    let pairs = runs.windows(2).flat_map(|pair| pair[0].iter().zip(&pair[1]));
    Figures {
        microseconds: time / 1000.0,
        efficiency: (0..shape.units).map(shape.cost).sum::<u64>() as f64 / CORES as f64 / time,
        contended_per_unit: each(|tally| tally.contended) / units,
        board_locks: each(|it| {
            it.locks.iter().filter(|it| it.0.contains("Board")).map(|it| it.1).sum()
        }),
        affinity: pairs.filter(|(a, b)| a == b).count() as f64 / units / (LAUNCHES - 1) as f64,
    }
}

/// With `--nocapture` it prints the table of `docs/runtime.md`.
#[test]
#[expect(clippy::print_stdout)]
fn launches_scale_to_64_cores() {
    let even = Shape { units: 4096, is_ordered: false, cost: |_| 1_000 };
    let figures = [
        ("4,096 units of 1 µs", even),
        ("65,536 units of 1 µs", Shape { units: 65_536, ..even }),
        ("1,024 units of 50 µs", Shape { units: 1024, cost: |_| 50_000, ..even }),
        ("4,096 units, from 0 to 20 µs", Shape { cost: |unit| unit * 5, ..even }),
        ("4,096 units of 1 µs, in order", Shape { is_ordered: true, ..even }),
    ]
    .map(|(name, shape)| {
        let it @ Figures { microseconds, contended_per_unit, board_locks, .. } = on_64_cores(shape);
        let [efficiency, affinity] = [it.efficiency, it.affinity].map(|part| 100.0 * part);
        println!(
            "| {name} | {microseconds:.0} | {efficiency:.0}% | {contended_per_unit:.2} | \
             {board_locks:.0} | {affinity:.0}% |"
        );
        it
    });
    let [short, long, coarse, uneven, ordered] = &figures;
    assert!(figures.iter().all(|it| it.board_locks < 16.0));
    assert!([short, long, coarse].iter().all(|it| it.affinity > 0.8));
    assert!([long, coarse, uneven].iter().all(|it| it.efficiency > 0.85));
    assert!(long.contended_per_unit < 0.05 && short.efficiency > 1.5 * ordered.efficiency);
}
