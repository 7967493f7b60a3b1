//! The walk that passes an event's end on to all that waits for it.

use std::mem;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Event, Failure, Outcome, Status};
use crate::{Command, os};

/// A command that nothing blocks.
pub(crate) struct Task {
    pub event: Arc<Event>,
    pub command: Command,
}

pub(crate) type Ready = SmallVec<[Task; 1]>;

/// Ends an event, and with it every marker and every failure that follows from that. Gives the
/// commands that can now run. The caller must hold no lock.
#[must_use]
pub(crate) fn settle(event: &Arc<Event>, outcome: Outcome) -> Ready {
    let mut walk = Walk::default();
    walk.visit(event, outcome);
    while let Some((event, outcome)) = walk.ending.pop() {
        walk.visit(&event, outcome);
    }
    walk.ready
}

#[derive(Default)]
struct Walk {
    ending: Vec<(Arc<Event>, Outcome)>,
    ready: Ready,
}

impl Walk {
    fn visit(&mut self, event: &Arc<Event>, outcome: Outcome) {
        // The queue learns of a failure before anyone else can, so that a command that is enqueued
        // in answer to it is spared.
        if let (Err(failure), Some((queue, place))) = (outcome, event.place()) {
            if failure == Failure::Resources {
                queue.set_unseen_failure(true);
            }
            queue.doom_after(place).into_iter().for_each(|follower| self.fail(follower));
        }
        let Some(successors) = publish(event, outcome) else { return };
        if let Some(follower) = event.place().and_then(|(queue, place)| queue.retire(place)) {
            self.unblock(follower);
        }
        for successor in successors {
            match outcome {
                Ok(()) => self.unblock(successor),
                Err(_) => self.fail(successor),
            }
        }
    }

    fn unblock(&mut self, event: Arc<Event>) {
        match event.unblock() {
            Some(command) if command.units() == 0 => self.ending.push((event, Ok(()))),
            Some(command) => self.ready.push(Task { event, command }),
            None => {}
        }
    }

    fn fail(&mut self, event: Arc<Event>) {
        self.ending.push((event, Err(Failure::Dependency)));
    }
}

/// Sets the final status, tells callbacks and waiters, and gives the successors. An event that
/// several failures reach is published by the first.
fn publish(event: &Arc<Event>, outcome: Outcome) -> Option<SmallVec<[Arc<Event>; 2]>> {
    let status = outcome.map_or_else(Status::Failed, |()| Status::Complete);
    let mut state = event.state.lock();
    if state.status >= Status::Complete {
        return None;
    }
    let has_started = mem::replace(&mut state.status, status) == Status::Running;
    if let Some(times) = &mut state.times {
        times.end = os::now();
        if !has_started {
            times.start = times.end;
        }
    }
    let unrun = outcome.is_err().then(|| state.command.take().map(Box::new));
    let (due, waiters) = (state.take_due(), mem::take(&mut state.waiters));
    let successors = mem::take(&mut state.successors);
    drop(state);
    // This may free buffers, and so call their destructors.
    drop(unrun);
    event.call_back(due, status);
    waiters.iter().for_each(|waiter| waiter.raise());
    Some(successors)
}
