//! Command queues, and what their events know of them.

mod on_device;

use std::any::Any;
use std::sync::Arc;

use self::on_device::OnDevice;
pub(crate) use self::on_device::{DeviceQueues, Room};
use crate::graph::{Graph, Owner, Stream};
use crate::history::{Deed, History};
use crate::{Command, Context, Device, Error, Event, Identity, Mode, Request, Result};

/// A stream of commands for one device.
pub struct Queue {
    /// Its handle.
    pub identity: Identity,
    context: Arc<Context>,
    device: Arc<Device>,
    properties: Vec<u64>,
    on_device: Option<OnDevice>,
    stream: Stream,
}

impl Queue {
    /// Makes a queue. `properties` are only kept for queries.
    pub fn new(
        context: Arc<Context>,
        device: Arc<Device>,
        mode: Mode,
        properties: Vec<u64>,
    ) -> Result<Arc<Queue>> {
        Queue::unshared(context, device, mode, properties).map(Arc::new)
    }

    fn unshared(
        context: Arc<Context>,
        device: Arc<Device>,
        mode: Mode,
        properties: Vec<u64>,
    ) -> Result<Queue> {
        device.position_in(context.devices())?;
        let stream = Stream::new(context.runtime().graph().clone(), device.compute_units(), mode);
        context.history.iter().for_each(|history| history.add_queue(mode.out_of_order));
        let identity = Identity::default();
        Ok(Queue { identity, context, device, properties, on_device: None, stream })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// The device that runs its commands.
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// The properties that it was made with.
    pub fn properties(&self) -> &[u64] {
        &self.properties
    }

    /// How it treats new commands.
    pub fn mode(&self) -> Mode {
        self.stream.mode()
    }

    /// Changes how it treats new commands, after finishing the old ones if their order changes.
    pub fn set_mode(&self, mode: Mode) {
        if mode.out_of_order != self.mode().out_of_order {
            self.context.history.iter().for_each(|history| history.add_queue(false));
            self.finish();
        }
        self.stream.set_mode(mode);
    }

    /// Runs a command that waits for no event and needs none, if it is brief and the queue is
    /// empty, and says whether it did. That spares a small launch most of its cost.
    #[inline]
    pub fn run_at_once(&self, command: &Command) -> bool {
        let _visit = self.context.visit();
        let is_plain = self.context.epochs.is_none() && self.context.history.is_none();
        is_plain && command.skip(&self.stream, false).is_some()
    }

    /// Adds a command. If it is ready and brief, it has run by the time this returns.
    pub fn enqueue(self: &Arc<Self>, mut command: Command, request: Request<'_>) -> Arc<Event> {
        let Some(history) = &self.context.history else { return self.add(command, request) };
        let add = |deed: Deed, after: &[u64]| {
            history.add(deed, self.key(), !self.mode().out_of_order, request, after)
        };
        let mut steps: Vec<u64> = Vec::new();
        for (deed, waits) in command.take_steps() {
            let after: Vec<u64> = waits.iter().map(|&wait| steps[wait as usize]).collect();
            steps.push(add(deed, &after));
        }
        let id = match steps[..] {
            [] => add(command.deed(&self.context, history.is_concurrent(), request.blocking), &[]),
            _ => add(Deed::default(), &steps),
        };
        self.context.review(History::judge);
        let event = self.add(command, request);
        history.name(id, &event);
        if request.blocking {
            event.publish();
        }
        event
    }

    fn key(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    #[inline]
    fn add(self: &Arc<Self>, command: Command, request: Request<'_>) -> Arc<Event> {
        let mut command = command.with_visit(self.context.visit());
        if self.context.epochs.is_some() {
            request.waits.iter().for_each(|wait| wait.publish());
            command.place(self.context.site(&self.device));
            if request.blocking {
                self.context.publish(&self.device);
            }
        }
        if request.waits.is_empty()
            && let Some(skipped) = command.skip(&self.stream, true)
        {
            return skipped.into_event(self.clone(), request.label);
        }
        let reach = self.context.users.is_kept().then(|| command.reach()).flatten();
        let event = self.stream.enqueue(self.clone(), Box::new(command), request);
        if let Some(reach) = reach {
            self.context.users.add(&event, reach);
        }
        event
    }

    /// Makes sure that the commands so far will run.
    pub fn flush(&self) {
        self.stream.flush();
    }

    /// Waits until the commands so far have ended, working on them meanwhile.
    pub fn finish(&self) {
        self.context.review(|history| history.close_queue(self.key()));
        self.context.publish(&self.device);
        self.stream.finish();
    }

    /// Reports, once, a command that failed for lack of resources if no event has shown a failure
    /// since. Otherwise an application that ignores events would read results that were never made.
    pub fn check_unseen_failure(&self) -> Result<()> {
        if self.stream.take_unseen_failure() { Err(Error::OutOfResources) } else { Ok(()) }
    }
}

impl Owner for Queue {
    fn graph(&self) -> &Graph {
        self.stream.graph()
    }

    fn stream(&self) -> Option<&Stream> {
        Some(&self.stream)
    }

    fn complain(&self, reason: &str) {
        self.context.notify(reason);
    }
}

/// The owner of a user event.
struct User(Arc<Context>);

impl Owner for User {
    fn graph(&self) -> &Graph {
        self.0.runtime().graph()
    }

    fn stream(&self) -> Option<&Stream> {
        None
    }

    fn complain(&self, reason: &str) {
        self.0.notify(reason);
    }
}

impl Event {
    /// An event that settles when [`Event::set`] is called.
    pub fn user(context: Arc<Context>) -> Arc<Event> {
        Event::settable(Arc::new(User(context)))
    }

    /// Hears that the application may learn of its end.
    /// What its device has written so far may then be relied on by the context's other devices.
    pub fn publish(&self) {
        self.context().review(|history| history.close_event(self));
        let Some(epochs) = &self.context().epochs else { return };
        match self.queue() {
            Some(queue) => queue.context.publish(&queue.device),
            None => epochs.release(),
        }
    }

    /// Hears that the application is about to set this user event, or to make it fail.
    pub fn announce(&self, has_failed: bool) {
        self.publish();
        self.context().review(|history| {
            history.open_gate(self, has_failed);
            history.judge()
        });
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<Context> {
        let owner: &dyn Any = &**self.owner();
        let of_user = || owner.downcast_ref().map(|User(context)| context);
        let context = owner.downcast_ref().map(Queue::context).or_else(of_user);
        context.expect("the application sees no other events")
    }

    /// Its command's queue. A user event has none.
    pub fn queue(&self) -> Option<Arc<Queue>> {
        let owner: Arc<dyn Any + Send + Sync> = self.owner().clone();
        owner.downcast().ok()
    }
}
