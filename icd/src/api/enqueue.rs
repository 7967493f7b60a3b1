//! What every `clEnqueue...` call does before and after it makes its command.

use std::sync::Arc;

use ferrocl_runtime::{Command, Event, Failure, Memory, Order, Queue, Request};
use smallvec::SmallVec;

use crate::args::{Out, optional_list};
use crate::cl;
use crate::handle::Handle;
use crate::status::Result;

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
        let queue = queue.get()?;
        // SAFETY: the contract is the same.
        let waits = unsafe { optional_list(wait_count, waits) }.and_then(Handle::get_all);
        let waits = waits.map_err(|_| cl::INVALID_EVENT_WAIT_LIST)?;
        Ok(Enqueue { event: Some(event), ..Enqueue::after(queue, waits)? })
    }

    /// For a call that gives no event.
    pub fn after(queue: Arc<Queue>, waits: SmallVec<[Arc<Event>; 4]>) -> Result<Enqueue> {
        waits.iter().try_for_each(|wait| queue.context().check_same(wait.context()))?;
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
        let memory = memory.get()?;
        self.queue.context().check_same(memory.context())?;
        Ok(memory)
    }

    /// Enqueues a command of the type `label`.
    pub fn submit(self, label: u32, command: Command) -> Result {
        let Enqueue { queue, waits, event: out, order, blocking } = self;
        let event = queue.enqueue(command, Request { label, waits: &waits, order, blocking });
        // A user event that another thread releases meanwhile must be free to go.
        drop(waits);
        if blocking {
            event.wait().map_err(|failure| match failure {
                Failure::Resources => cl::OUT_OF_RESOURCES,
                _ => cl::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            })?;
            queue.check_unseen_failure()?;
        }
        if let Some(out) = out.filter(Out::is_wanted) {
            out.put(Handle::new(event));
        }
        Ok(())
    }
}
