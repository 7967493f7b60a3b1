//! Checks the event graph and the scheduler under many interleavings of their threads. A lost
//! wake-up or a stranded job shows as a deadlock.

mod scheduler;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, Runner, thread};

use crate::graph::{Ending, Owner, Work};
use crate::scheduler::{Claims, Needs};
use crate::system::sync::Signal;
use crate::{
    Attributes, Command, CommandBuffer, Contents, Context, Event, Failure, Memory, Mode, Order,
    Platform, Profile, Queue, Request, Runtime, Settings, Status,
};

const SCHEDULES: usize = 300;

const DEPENDENCY: Status = Status::Failed(Failure::Dependency);

fn explore(scenario: impl Fn() + Clone + Send + Sync + 'static) {
    let mut config = Config::new();
    config.stack_size = 1 << 20;
    config.silence_warnings = true;
    Runner::new(RandomScheduler::new_from_seed(1, SCHEDULES), config.clone()).run(scenario.clone());
    Runner::new(PctScheduler::new_from_seed(1, 4, SCHEDULES), config).run(scenario);
}

fn check(scenario: fn(Arc<Context>)) {
    for (cores, seed) in [(1, None), (2, None), (3, None), (2, Some(1))] {
        explore(move || {
            let mut settings = Settings::default();
            (settings.threads, settings.seed) = (Some(cores), seed);
            let platform = Platform::new(&Runtime::new(settings), 0, vec![Profile::CPU]);
            scenario(Context::new(platform.devices(), Vec::new(), None));
        });
    }
}

fn queue(context: &Arc<Context>, out_of_order: bool) -> Arc<Queue> {
    let mode = Mode { out_of_order, profiling: false };
    Queue::new(context.clone(), context.devices()[0].clone(), mode, Vec::new()).unwrap()
}

fn enqueue(
    queue: &Arc<Queue>,
    command: Command,
    order: Order,
    waits: &[&Arc<Event>],
) -> Arc<Event> {
    let waits: Vec<_> = waits.iter().copied().cloned().collect();
    queue.enqueue(command, Request { label: 0, waits: &waits, order, blocking: false })
}

/// A command of several units, which both workers and helpers can run.
fn wide(context: &Arc<Context>) -> Command {
    const SIZE: usize = 384 << 10;
    let buffer =
        Memory::buffer(context.clone(), Attributes::default(), SIZE, Contents::Fresh).unwrap();
    let command = Command::fill(buffer.bytes(0, SIZE).unwrap(), &[1]).unwrap();
    assert!(command.needs().units > 2);
    command
}

/// Records the order in which commands run.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl Log {
    fn entry(&self, name: u8) -> Command {
        let log = self.clone();
        Command::native(move || log.0.lock().unwrap().push(name))
    }

    fn read(&self) -> Vec<u8> {
        self.0.lock().unwrap().clone()
    }
}

#[test]
fn an_in_order_queue_keeps_each_threads_order() {
    check(|context| {
        let (queue, log) = (queue(&context, false), Log::default());
        let threads = [*b"ab", *b"AB"].map(|[first, second]| {
            let (queue, log) = (queue.clone(), log.clone());
            thread::spawn(move || {
                let commands = [log.entry(first), wide(queue.context()), log.entry(second)];
                let events = commands.map(|command| enqueue(&queue, command, Order::Free, &[]));
                queue.finish();
                assert!(events.iter().all(|event| event.status() == Status::Complete));
            })
        });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        let (lower, upper): (Vec<u8>, Vec<u8>) =
            log.read().into_iter().partition(u8::is_ascii_lowercase);
        assert_eq!([lower, upper], [b"ab", b"AB"]);
    });
}

#[test]
fn a_barrier_divides_an_out_of_order_queue() {
    check(|context| {
        let (queue, log, gate) =
            (queue(&context, true), Log::default(), Event::user(context.clone()));
        let setter = gate.clone();
        thread::spawn(move || setter.set(None).unwrap());
        enqueue(&queue, log.entry(1), Order::Free, &[&gate]);
        let shared = enqueue(&queue, wide(&context), Order::Free, &[]);
        enqueue(&queue, log.entry(1), Order::Free, &[&shared]);
        enqueue(&queue, Command::nothing(), Order::Barrier, &[]);
        assert_eq!(enqueue(&queue, log.entry(2), Order::Free, &[]).wait(), Ok(()));
        assert_eq!(log.read(), [1, 1, 2]);
    });
}

#[test]
fn work_that_nobody_helps_with_is_not_stranded() {
    check(|context| {
        let (ours, theirs, done) =
            (queue(&context, false), queue(&context, false), Arc::new(Signal::default()));
        let first = enqueue(&ours, wide(&context), Order::Free, &[]);
        // The helper may be the one to make this ready, and has no interest in it.
        enqueue(&theirs, wide(&context), Order::Free, &[&first]);
        let setter = done.clone();
        enqueue(&theirs, Command::native(move || setter.raise()), Order::Free, &[]);
        theirs.flush();
        ours.finish();
        done.sleep();
    });
}

#[test]
fn racing_failures_end_each_command_once_and_leave_the_queue_usable() {
    check(|context| {
        let (queue, log) = (queue(&context, false), Log::default());
        let gates = [Some(-1), Some(-2), None].map(|failure| {
            let gate = Event::user(context.clone());
            let setter = gate.clone();
            thread::spawn(move || setter.set(failure).unwrap());
            gate
        });
        enqueue(&queue, log.entry(1), Order::Free, &[&gates[2]]);
        let doomed = enqueue(&queue, log.entry(2), Order::Free, &gates.each_ref());
        let dependent = enqueue(&queue, log.entry(3), Order::Free, &[&doomed]);
        assert_eq!(dependent.wait(), Err(Failure::Dependency));
        let later = enqueue(&queue, log.entry(4), Order::Free, &[]);
        queue.finish();
        assert_eq!([doomed.status(), later.status()], [DEPENDENCY, Status::Complete]);
        assert_eq!(log.read(), [1, 4]);
    });
}

#[test]
fn a_user_event_has_one_setter_and_wakes_every_waiter() {
    check(|context| {
        let (event, setters) = (Event::user(context), Arc::new(AtomicUsize::new(0)));
        let threads = [None, Some(-1), Some(-2)].map(|failure| {
            let (event, setters) = (event.clone(), setters.clone());
            thread::spawn(move || {
                setters.fetch_add(event.set(failure).is_ok().into(), Ordering::Relaxed);
                event.wait()
            })
        });
        let outcome = event.wait();
        assert!(threads.into_iter().all(|thread| thread.join().unwrap() == outcome));
        assert_eq!(setters.load(Ordering::Relaxed), 1);
    });
}

/// A fill of a buffer's one byte, which is brief.
fn store(buffer: &Arc<Memory>, value: u8) -> Command {
    Command::fill(buffer.bytes(0, 1).unwrap(), &[value]).unwrap()
}

fn byte(context: &Arc<Context>) -> Arc<Memory> {
    Memory::buffer(context.clone(), Attributes::default(), 1, Contents::Fresh).unwrap()
}

#[test]
fn a_command_that_skips_the_queue_overtakes_none() {
    check(|context| {
        let (queue, log) = (queue(&context, false), Log::default());
        let threads = [1, 2].map(|name| {
            let (queue, log) = (queue.clone(), log.clone());
            thread::spawn(move || {
                let earlier = enqueue(&queue, log.entry(name), Order::Free, &[]);
                if queue.run_at_once(&store(&byte(queue.context()), name)) {
                    assert_eq!(earlier.status(), Status::Complete);
                }
                queue.finish();
            })
        });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        assert_eq!(log.read().len(), 2);
    });
}

#[test]
fn runs_of_a_command_buffer_overlap_and_each_ends_once() {
    check(|context| {
        let (queue, log) = (queue(&context, true), Log::default());
        let commands = CommandBuffer::new(queue.clone(), Attributes::default());
        for command in [store(&byte(&context), 1), wide(&context), store(&byte(&context), 2)] {
            commands.record(command, &[]).unwrap();
        }
        commands.finalize().unwrap();
        let runs = [(); 2].map(|()| enqueue(&queue, commands.replay().unwrap(), Order::Free, &[]));
        assert_eq!(enqueue(&queue, log.entry(1), Order::Free, &runs.each_ref()).wait(), Ok(()));
        assert_eq!(log.read(), [1]);
    });
}

/// Work that does nothing but leave these children behind.
struct Parent(Vec<Arc<Event>>);

impl Work for Parent {
    fn needs(&self) -> Needs {
        Needs { units: 1, ..Needs::NONE }
    }

    fn run(&self, _: &Event, claims: Claims<'_>) -> Result<(), &'static str> {
        claims.for_each(drop);
        Ok(())
    }

    fn end(self: Box<Self>, _: bool) -> Ending {
        Ending { children: self.0, next: Ok(None) }
    }
}

#[test]
fn a_parent_outlasts_its_children_even_if_one_fails() {
    check(|context| {
        let (queue, log, gate) =
            (queue(&context, false), Log::default(), Event::user(context.clone()));
        let [doomed, first, second] = [1, 2, 3].map(|name| {
            Event::of_child(queue.clone(), (0, name.into()), Box::new(log.entry(name)))
        });
        doomed.follow([&gate].into_iter()).unwrap();
        second.follow([&first].into_iter()).unwrap();
        thread::spawn(move || gate.set(Some(-1)).unwrap());
        let request = Request { label: 0, waits: &[], order: Order::Free, blocking: false };
        let work = Box::new(Parent(vec![second, doomed, first]));
        let parent = queue.stream().unwrap().enqueue(queue.clone(), work, request);
        assert_eq!(parent.wait(), Err(Failure::Dependency));
        assert_eq!(log.read(), [2, 3]);
    });
}

#[test]
fn a_seed_gives_one_order_under_every_schedule() {
    static ORDER: OnceLock<Vec<u8>> = OnceLock::new();
    check(|context| {
        let (queue, log) = (queue(&context, true), Log::default());
        for round in [0, 3] {
            let first = enqueue(&queue, log.entry(round), Order::Free, &[]);
            enqueue(&queue, log.entry(round + 1), Order::Free, &[&first]);
            enqueue(&queue, log.entry(round + 2), Order::Free, &[]);
            queue.finish();
        }
        assert_eq!(log.read().len(), 6);
        if context.runtime().settings().seed.is_some() {
            assert_eq!(&log.read(), ORDER.get_or_init(|| log.read()));
        }
    });
}
