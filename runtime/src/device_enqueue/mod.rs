//! Device-side enqueue: the commands that kernels enqueue, and their events.
//!
//! A launch by the host and all its descendants are a [`Tree`], which keeps their memory, queues and
//! events alive. Children start when their parent's last work-group has ended. That satisfies all
//! three flags, and as a kernel cannot wait for an event, none can depend on an earlier start.

mod service;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use ferrocl_abi::enqueue::{limits, status};
use ferrocl_compile::{Arg, Kernel as Code, Launch};

use crate::command::{self, Operands};
use crate::launch::{self, Given, watch};
use crate::queue::{DeviceQueues, Room};
use crate::storage::Allocation;
use crate::system::sync::Lock;
use crate::{Build, Command, Device, Error, Event, Program, Queue, WorkSize};

/// What a kernel is told: a value, or one of [`status`].
type Answer<T> = Result<T, i32>;

struct Tree {
    program: Arc<Program>,
    build: Build,
    pub queues: DeviceQueues,
    pub operands: Operands,
    /// The queue and index of the host's command, from when it runs.
    home: OnceLock<(Arc<Queue>, u64)>,
    descendants: AtomicU64,
    events: Lock<Events>,
}

/// The events that kernels hold, by number, with their reference counts.
#[derive(Default)]
struct Events {
    held: HashMap<u64, (Arc<Event>, u64)>,
    last_number: u64,
}

/// One command of a tree.
struct Family {
    pub tree: Arc<Tree>,
    children: Lock<Vec<Arc<Event>>>,
    _captured: Option<Allocation>,
    _room: Option<Room>,
}

impl Command {
    /// Runs a kernel of `program` that may enqueue others.
    pub(crate) fn parent(
        code: &Code,
        mut launch: Arc<Launch>,
        operands: Operands,
        program: &Arc<Program>,
        device: &Device,
    ) -> crate::Result<Command> {
        let tree = Arc::new(Tree {
            program: program.clone(),
            build: program.last_build(device)?,
            queues: DeviceQueues::of(program.context(), device),
            operands: operands.clone(),
            home: OnceLock::new(),
            descendants: AtomicU64::new(0),
            events: Lock::default(),
        });
        let family = Family::new(tree, None, None);
        Arc::get_mut(&mut launch)
            .expect("a launch that enqueues is never shared")
            .serve_with(family.clone());
        Ok(Command::kernel(code, launch, operands).in_family(family))
    }
}

impl Family {
    fn new(tree: Arc<Tree>, captured: Option<Allocation>, room: Option<Room>) -> Arc<Family> {
        Arc::new(Family { tree, children: Lock::default(), _captured: captured, _room: room })
    }

    /// A child that only waits.
    pub fn marker(&self, room: Room) -> Command {
        let family = Family::new(self.tree.clone(), None, Some(room));
        Command::nothing().in_family(family)
    }

    /// A child that runs a block, whose first argument points to `captured`.
    pub fn block(
        &self,
        code: &Arc<Code>,
        size: &WorkSize,
        args: &[Arg],
        captured: Allocation,
        room: Room,
    ) -> Answer<Command> {
        let (queue, mut lack) = (self.tree.host_queue(), None);
        let given = Given::Captured(&self.tree.operands);
        let watch = watch(&self.tree.program, code, queue.device(), args, given, true);
        let launch = launch::prepare(queue.device(), code, size, args, watch, &mut lack);
        lack.inspect(|lack| queue.context().notify(lack));
        let launch = launch.map_err(|error| match error {
            Error::OutOfResources => status::OUT_OF_RESOURCES,
            _ => status::INVALID_NDRANGE,
        })?;
        let Some(mut launch) = launch else { return Ok(self.marker(room)) };
        let family = Family::new(self.tree.clone(), Some(captured), Some(room));
        launch.serve_with(family.clone());
        Ok(Command::kernel(code, launch.into(), Operands::new()).in_family(family))
    }

    /// Adds a child, and gives the number of its event if that is wanted.
    pub fn add(
        &self,
        command: Command,
        waits: &[Arc<Event>],
        names_it: bool,
    ) -> Answer<Option<u64>> {
        let (queue, index) = self.tree.home();
        let number = self.tree.descendants.fetch_add(1, Ordering::Relaxed) + 1;
        let command = command.with_visit(queue.context().visit());
        let event = Event::of_child(queue.clone(), (*index, number), Box::new(command));
        let name = names_it.then(|| self.tree.name(event.clone())).transpose()?;
        // A child that has failed already still fails its parent.
        _ = event.follow(waits.iter());
        self.children.lock().push(event);
        Ok(name)
    }
}

impl command::Family for Family {
    fn begin(&self, event: &Event) {
        if self.tree.home.get().is_none()
            && let Some((queue, (_, place))) = event.queue().zip(event.home())
        {
            self.tree.home.get_or_init(|| (queue, place.index));
        }
    }

    fn take_children(&self) -> Vec<Arc<Event>> {
        mem::take(&mut self.children.lock())
    }
}

impl Tree {
    fn home(&self) -> &(Arc<Queue>, u64) {
        self.home.get().expect("a command begins before it runs")
    }

    pub fn host_queue(&self) -> &Arc<Queue> {
        &self.home().0
    }

    /// Whether kernels are told why an enqueue failed.
    pub fn gives_reasons(&self) -> bool {
        self.build.options.split_whitespace().any(|option| option == "-g")
    }

    /// The hidden kernel of this name.
    pub fn block(&self, name: &[u8]) -> Answer<&Arc<Code>> {
        let kernels = self.build.executable().map_or(&[][..], |executable| executable.kernels());
        let is_it = |code: &&Arc<Code>| code.signature().hidden && code.name().as_bytes() == name;
        kernels.iter().find(is_it).ok_or(status::ENQUEUE_FAILURE)
    }

    /// Takes room for a command with this much captured data, in the queue of this number.
    pub fn reserve(&self, queue: u64, captured: u64) -> Answer<Room> {
        let queue = self.queues.all.iter().find(|it| it.number() == Some(queue));
        let bytes = captured.saturating_add(limits::COMMAND_SIZE);
        queue.ok_or(status::INVALID_QUEUE)?.reserve(bytes).ok_or(status::DEVICE_QUEUE_FULL)
    }

    /// Gives an event a number, and its first reference.
    pub fn name(&self, event: Arc<Event>) -> Answer<u64> {
        let mut events = self.events.lock();
        if events.held.len() >= limits::EVENTS as usize {
            return Err(status::EVENT_ALLOCATION_FAILURE);
        }
        // A number must fit an answer, and comes round again as late as possible.
        loop {
            let number = events.last_number % i32::MAX as u64 + 1;
            events.last_number = number;
            if let Entry::Vacant(free) = events.held.entry(number) {
                free.insert((event, 1));
                return Ok(number);
            }
        }
    }

    pub fn event(&self, number: u64) -> Option<Arc<Event>> {
        self.events.lock().held.get(&number).map(|(event, _)| event.clone())
    }

    pub fn retain(&self, number: u64) {
        if let Some((_, references)) = self.events.lock().held.get_mut(&number) {
            *references += 1;
        }
    }

    pub fn release(&self, number: u64) {
        let mut events = self.events.lock();
        let Some((_, references)) = events.held.get_mut(&number) else { return };
        *references -= 1;
        let last = (*references == 0).then(|| events.held.remove(&number));
        // A user event that goes unset fails its waiters, which must not happen under the lock.
        drop(events);
        drop(last);
    }
}
