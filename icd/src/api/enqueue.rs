//! What every `clEnqueue...` call does before and after it makes its command.

use std::sync::Arc;

use ferrocl_runtime::{Command, Event, Failure, Memory, Order, Queue, Request};
use smallvec::SmallVec;

use crate::args::{Out, optional_list};
use crate::cl;
use crate::handle::Handle;
use crate::status::{About, Result, ensure, refusal};

/// A checked queue and wait list, and the place for the new event.
pub struct Enqueue {
    pub queue: Arc<Queue>,
    waits: SmallVec<[Arc<Event>; 4]>,
    event: Option<Out<Handle<Event>>>,
    order: Order,
    blocking: bool,
}

impl Enqueue {
    /// # Safety
    /// `waits` is NULL or points to `wait_count` handles.
    pub unsafe fn new(
        queue: Handle<Queue>,
        wait_count: u32,
        waits: *const Handle<Event>,
        event: Out<Handle<Event>>,
    ) -> Result<Enqueue> {
        // SAFETY: the contract is the same.
        unsafe { Enqueue::on(host_queue(queue)?, wait_count, waits, event) }
    }

    /// Whether the application will be able to ask how long the command took.
    pub fn is_timed(&self) -> bool {
        self.event.is_some() && self.queue.mode().profiling
    }

    /// For a queue that is checked already.
    ///
    /// # Safety
    /// As for [`Enqueue::new`].
    #[inline]
    pub unsafe fn on(
        queue: Arc<Queue>,
        wait_count: u32,
        waits: *const Handle<Event>,
        event: Out<Handle<Event>>,
    ) -> Result<Enqueue> {
        let waits = match (wait_count, waits.is_null()) {
            (0, true) => SmallVec::new(),
            // SAFETY: the contract is the same.
            _ => unsafe { optional_list(wait_count, waits) }
                .and_then(Handle::get_all)
                .map_err(|code| code.into_code(cl::INVALID_EVENT_WAIT_LIST))
                .about("event_wait_list")?,
        };
        Ok(Enqueue { event: Some(event).filter(Out::is_wanted), ..Enqueue::after(queue, waits)? })
    }

    /// For a call that gives no event.
    #[inline]
    pub fn after(queue: Arc<Queue>, waits: SmallVec<[Arc<Event>; 4]>) -> Result<Enqueue> {
        for wait in &waits {
            queue.context().check_same(wait.context()).about("command_queue, event_wait_list")?;
        }
        Ok(Enqueue { queue, waits, event: None, order: Order::Free, blocking: false })
    }

    pub fn blocking(self, blocking: u32) -> Enqueue {
        Enqueue { blocking: blocking != 0, ..self }
    }

    pub fn order(self, order: Order) -> Enqueue {
        Enqueue { order, ..self }
    }

    /// A memory object of the queue's context.
    pub fn memory(&self, memory: Handle<Memory>) -> Result<Arc<Memory>> {
        memory_for(&self.queue, memory)
    }

    /// Enqueues a command of the type `label`.
    #[inline]
    pub fn submit(self, label: u32, command: Command) -> Result {
        if self.event.is_some() || !self.waits.is_empty() || !self.queue.run_at_once(&command) {
            return self.add(label, command);
        }
        if self.blocking { check_unseen_failure(&self.queue) } else { Ok(()) }
    }

    fn add(self, label: u32, command: Command) -> Result {
        let Enqueue { queue, waits, event: out, order, blocking } = self;
        let event = queue.enqueue(command, Request { label, waits: &waits, order, blocking });
        // A user event that another thread releases meanwhile must be free to go.
        drop(waits);
        if blocking {
            event.wait().map_err(|failure| match failure {
                Failure::Resources => refusal!(cl::OUT_OF_RESOURCES, "the command could not run"),
                _ => refusal!(
                    cl::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                    "an event in `event_wait_list`, or an earlier command, has failed"
                ),
            })?;
            check_unseen_failure(&queue)?;
        }
        if let Some(out) = out {
            out.put(Handle::new(event));
        }
        Ok(())
    }
}

/// A queue that takes the host's commands.
#[inline]
pub fn host_queue(queue: Handle<Queue>) -> Result<Arc<Queue>> {
    let queue = queue.get().about("command_queue")?;
    let is_on_host = queue.size().is_none();
    ensure!(is_on_host, cl::INVALID_COMMAND_QUEUE, "`command_queue` is a queue on the device");
    Ok(queue)
}

/// A memory object of a queue's context.
pub fn memory_for(queue: &Queue, memory: Handle<Memory>) -> Result<Arc<Memory>> {
    let memory = memory.get()?;
    queue.context().check_same(memory.context())?;
    Ok(memory)
}

/// Refuses a wait, once, if a command has failed where the application could not see it.
pub fn check_unseen_failure(queue: &Queue) -> Result {
    let is_fine = queue.check_unseen_failure().is_ok();
    ensure!(is_fine, cl::OUT_OF_RESOURCES, "an earlier command of the queue could not run");
    Ok(())
}
