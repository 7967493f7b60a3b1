//! Command buffers: commands that are checked once and run many times.
//!
//! A run shares the list of steps as it was when the run was enqueued. An update makes new steps,
//! so runs may overlap each other and updates.

mod replay;

use std::mem;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use self::replay::Replay;
use crate::command::Operands;
use crate::system::sync::Lock;
use crate::{
    Attributes, Command, Device, Error, Identity, Kernel, Kind, Queue, Result, WorkSize, ensure,
    refusal,
};

/// A list of commands that is enqueued as one. Each is known by its position, counted from 0.
pub struct CommandBuffer {
    /// Its handle.
    pub identity: Identity,
    queue: Arc<Queue>,
    attributes: Attributes,
    out_of_order: bool,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    steps: Arc<Vec<Step>>,
    /// The position of the last barrier.
    barrier: Option<u32>,
    is_finalized: bool,
    /// How many launches lack an argument.
    incomplete: usize,
    dispatches: Vec<Arc<Dispatch>>,
}

/// Where a command buffer is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It takes more commands.
    Recording,
    /// It takes no more, but a launch still lacks an argument.
    Incomplete,
    /// It can be enqueued.
    Executable,
}

#[derive(Clone)]
struct Step {
    action: Arc<Action>,
    /// The earlier steps that it must follow, in a buffer that is out of order.
    pub waits: SmallVec<[u32; 2]>,
}

enum Action {
    Fixed(Box<Command>),
    /// The kernel is a copy that nothing changes. There are operands once all arguments are set.
    Launch {
        kernel: Arc<Kernel>,
        size: WorkSize,
        operands: Option<Operands>,
    },
}

/// The application's name for a recorded launch, which lives as long as its command buffer.
pub struct Dispatch {
    /// Its handle.
    pub identity: Identity,
    /// The kernel that it was recorded from, which it no longer follows.
    pub kernel: Arc<Kernel>,
    /// What it was recorded with. They are only kept for the API.
    pub attributes: Attributes,
    buffer: Weak<CommandBuffer>,
    position: u32,
}

/// A copy of a recorded launch, to be changed and given to [`CommandBuffer::update`].
pub struct Update {
    /// The launch.
    pub dispatch: Arc<Dispatch>,
    /// It has the launch's arguments.
    pub kernel: Arc<Kernel>,
    /// The launch's work-items.
    pub size: WorkSize,
}

impl CommandBuffer {
    /// Makes an empty one, for a queue's device and order. `attributes` are only kept for the API.
    pub fn new(queue: Arc<Queue>, attributes: Attributes) -> Arc<CommandBuffer> {
        let (identity, state) = Default::default();
        let out_of_order = queue.mode().out_of_order;
        Arc::new(CommandBuffer { identity, queue, attributes, out_of_order, state })
    }

    /// The queue that it was made for.
    pub fn queue(&self) -> &Arc<Queue> {
        &self.queue
    }

    /// What it was made with.
    pub fn attributes(&self) -> &Attributes {
        &self.attributes
    }

    /// Where it is in its life.
    pub fn phase(&self) -> Phase {
        self.state.lock().phase()
    }

    /// How many commands it has.
    pub fn count(&self) -> u32 {
        self.state.lock().steps.len() as u32
    }

    /// Adds a copy or a fill that follows the commands at `waits`, and gives its position.
    pub fn record(&self, command: Command, waits: &[u32]) -> Result<u32> {
        let action = Arc::new(Action::Fixed(command.into()));
        self.state.lock().push(&action, waits.into())
    }

    /// Adds a barrier, which follows the commands at `waits`, or all if those are none.
    pub fn record_barrier(&self, waits: &[u32]) -> Result<u32> {
        let mut state = self.state.lock();
        let waits = match waits {
            [] => (state.barrier.unwrap_or(0)..state.steps.len() as u32).collect(),
            _ => waits.into(),
        };
        let position = state.push(&Arc::new(Action::Fixed(Command::nothing().into())), waits)?;
        state.barrier = Some(position);
        Ok(position)
    }

    /// Adds a launch with the kernel's arguments as they are now, and generates its code.
    pub fn record_launch(
        self: &Arc<Self>,
        kernel: Arc<Kernel>,
        size: WorkSize,
        may_lack_args: bool,
        attributes: Attributes,
        waits: &[u32],
    ) -> Result<Arc<Dispatch>> {
        let action = Action::launch(kernel.duplicate()?, size, self.queue.device(), may_lack_args)?;
        let mut state = self.state.lock();
        let position = state.push(&action, waits.into())?;
        let (identity, buffer) = (Identity::default(), Arc::downgrade(self));
        let dispatch = Arc::new(Dispatch { identity, kernel, attributes, buffer, position });
        state.dispatches.push(dispatch.clone());
        Ok(dispatch)
    }

    /// Ends the recording.
    pub fn finalize(&self) -> Result<()> {
        let was_finalized = mem::replace(&mut self.state.lock().is_finalized, true);
        ensure!(!was_finalized, Error::InvalidOperation, "`command_buffer` is finalized already");
        Ok(())
    }

    /// Changes some of its launches for the runs that are enqueued from now on: all, or none.
    pub fn update(&self, updates: Vec<Update>) -> Result<()> {
        let mut actions = Vec::new();
        for Update { dispatch, kernel, size } in updates {
            let is_ours = std::ptr::eq(dispatch.buffer.as_ptr(), self);
            ensure!(is_ours, Error::InvalidValue, "`command` is of another command buffer");
            let action = Action::launch(kernel, size, self.queue.device(), true)?;
            actions.push((dispatch.position as usize, action));
        }
        // The old actions go after the lock, as their memory objects may call the application.
        let mut state = self.state.lock();
        for (position, action) in &mut actions {
            state.incomplete += usize::from(action.is_incomplete());
            mem::swap(action, &mut Arc::make_mut(&mut state.steps)[*position].action);
            state.incomplete -= usize::from(action.is_incomplete());
        }
        Ok(())
    }

    /// A command that runs all its commands, as they are now.
    pub fn replay(&self) -> Result<Command> {
        let state = self.state.lock();
        let (phase, steps) = (state.phase(), state.steps.clone());
        drop(state);
        let reason = match phase {
            Phase::Recording => "`command_buffer` is not finalized",
            Phase::Incomplete => "a kernel in `command_buffer` has an argument that is not set",
            Phase::Executable => {
                if self.queue.context().checks().has(Kind::Mapped) {
                    steps
                        .iter()
                        .filter_map(Step::launch)
                        .for_each(|(kernel, _)| kernel.check_maps());
                }
                let replay = Replay::new(steps, self.queue.device().clone(), self.out_of_order);
                let context = self.queue.context();
                return match &context.history {
                    Some(history) => replay.start_checked(context, history, self.out_of_order),
                    None => replay.start(),
                };
            }
        };
        Err(refusal!(Error::InvalidOperation, "{reason}"))
    }
}

impl State {
    fn phase(&self) -> Phase {
        match (self.is_finalized, self.incomplete) {
            (false, _) => Phase::Recording,
            (true, 0) => Phase::Executable,
            (true, _) => Phase::Incomplete,
        }
    }

    fn push(&mut self, action: &Arc<Action>, mut waits: SmallVec<[u32; 2]>) -> Result<u32> {
        ensure!(!self.is_finalized, Error::InvalidOperation, "`command_buffer` is finalized");
        let position = u32::try_from(self.steps.len() + 1).map_err(|_| Error::OutOfResources)? - 1;
        let are_earlier = waits.iter().all(|&wait| wait < position);
        ensure!(are_earlier, Error::InvalidValue, "a command waits for one that is not recorded");
        waits.extend(self.barrier);
        self.incomplete += usize::from(action.is_incomplete());
        Arc::make_mut(&mut self.steps).push(Step { action: action.clone(), waits });
        Ok(position)
    }
}

impl Step {
    fn launch(&self) -> Option<(&Kernel, WorkSize)> {
        match &*self.action {
            Action::Fixed(_) => None,
            Action::Launch { kernel, size, .. } => Some((&**kernel, *size)),
        }
    }

    /// A command for one run. A launch is readied anew, to get the best code that there is by now.
    pub fn command(&self, device: &Device) -> Result<Command> {
        match &*self.action {
            Action::Fixed(command) => command.duplicate().ok_or(Error::InvalidOperation),
            Action::Launch { kernel, size, .. } => kernel.launch(device, size),
        }
    }
}

impl Action {
    /// Checks a launch by making one, and keeps its memory objects alive.
    fn launch(
        kernel: Arc<Kernel>,
        size: WorkSize,
        device: &Device,
        may_lack_args: bool,
    ) -> Result<Arc<Action>> {
        let operands = match kernel.launch(device, &size) {
            Ok(trial) => Some(trial.into_operands()),
            Err(Error::UnsetArgs) if may_lack_args => {
                kernel.check_size(device, &size).map(|()| None)?
            }
            Err(error) => return Err(error),
        };
        Ok(Arc::new(Action::Launch { kernel, size, operands }))
    }

    fn is_incomplete(&self) -> bool {
        matches!(self, Action::Launch { operands: None, .. })
    }
}

impl Dispatch {
    /// Its command buffer, unless that is going.
    pub fn buffer(&self) -> Option<Arc<CommandBuffer>> {
        self.buffer.upgrade()
    }

    /// Its position in the command buffer.
    pub fn position(&self) -> u32 {
        self.position
    }

    /// Its work-items as they are now, unless its command buffer is going.
    pub fn size(&self) -> Result<WorkSize> {
        self.inspect(|_, size| Ok(size))
    }

    /// The launch as it is now, unless its command buffer is going.
    pub fn current(self: &Arc<Self>) -> Result<Update> {
        let dispatch = self.clone();
        self.inspect(|kernel, size| Ok(Update { dispatch, kernel: kernel.duplicate()?, size }))
    }

    fn inspect<T>(&self, read: impl FnOnce(&Kernel, WorkSize) -> Result<T>) -> Result<T> {
        let buffer = self.buffer().ok_or(Error::InvalidOperation)?;
        let step = buffer.state.lock().steps[self.position as usize].clone();
        let (kernel, size) = step.launch().expect("only launches have a dispatch");
        read(kernel, size)
    }
}
