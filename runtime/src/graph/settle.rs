//! The walk that passes an event's end on to all that waits for it.

use std::mem;
use std::sync::Arc;

use smallvec::SmallVec;

use super::event::Outcome;
use super::task::Rest;
use super::{Ending, Event, Failure, Status, Task, Work};
use crate::system::threads::atomic::Ordering;

type Ready = crate::scheduler::Ready<Task>;

/// Ends an event, and with it every marker and every failure that follows from that. Gives the
/// commands that can now run. The caller must hold no lock.
#[must_use]
pub(super) fn settle(event: &Arc<Event>, outcome: Outcome) -> Ready {
    let mut walk = Walk::default();
    walk.visit(event, outcome);
    walk.complete()
}

/// Keeps an event open after its command has ended: lets the command's children start, and goes on
/// with `next`, if there is one, when they have ended. The caller must hold no lock.
#[must_use]
pub(super) fn prolong(event: &Arc<Event>, Ending { children, next }: Ending) -> Ready {
    let mut walk = Walk::default();
    let work = match next {
        Ok(Some(work)) if children.is_empty() => {
            walk.proceed(event.clone(), work);
            return walk.complete();
        }
        Ok(Some(work)) => work,
        Ok(None) => {
            event.state.lock().clock.iter_mut().for_each(|clock| clock.end());
            Box::new(Rest)
        }
        Err(failure) => {
            // None of them has started, so there is nothing to wait for.
            walk.ending.push((event.clone(), Err(failure)));
            children.into_iter().for_each(|child| walk.fail(child));
            return walk.complete();
        }
    };
    event.state.lock().work = Some(work);
    event.is_parent.store(true, Ordering::Relaxed);
    event.block();
    for child in children {
        match child.precede(event) {
            Ok(()) => walk.unblock(child),
            Err(_) => event.is_spoilt.store(true, Ordering::Relaxed),
        }
    }
    walk.unblock(event.clone());
    walk.complete()
}

#[derive(Default)]
struct Walk {
    ending: Vec<(Arc<Event>, Outcome)>,
    ready: Ready,
}

impl Walk {
    fn complete(mut self) -> Ready {
        while let Some((event, outcome)) = self.ending.pop() {
            self.visit(&event, outcome);
        }
        self.ready
    }

    fn visit(&mut self, event: &Arc<Event>, outcome: Outcome) {
        // The stream learns of a failure before anyone else can, so that a command that is enqueued
        // in answer to it is spared.
        if let (Err(Failure::Resources), Some(stream)) = (outcome, event.stream()) {
            stream.set_unseen_failure(true);
        }
        let place = event.place();
        if let (Err(_), Some((stream, place))) = (outcome, place) {
            stream.doom_after(place.index).into_iter().for_each(|follower| self.fail(follower));
        }
        let Some(successors) = publish(event, outcome) else { return };
        if let Some((stream, place)) = place {
            stream.graph().scheduler.forget(place);
            stream.retire(place.index).into_iter().for_each(|follower| self.unblock(follower));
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
            Some(_) if event.is_spoilt.load(Ordering::Relaxed) => {
                self.ending.push((event, Err(Failure::Dependency)));
            }
            Some(work) => self.proceed(event, work),
            None => {}
        }
    }

    fn proceed(&mut self, event: Arc<Event>, work: Box<dyn Work>) {
        match Task::new(&event, work) {
            Some(task) => self.ready.push(task),
            None => self.ending.push((event, Ok(()))),
        }
    }

    fn fail(&mut self, event: Arc<Event>) {
        if event.is_parent.load(Ordering::Relaxed) {
            event.is_spoilt.store(true, Ordering::Relaxed);
            self.unblock(event);
        } else {
            self.ending.push((event, Err(Failure::Dependency)));
        }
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
    state.status = status;
    if let Some(clock) = state.clock.as_mut().filter(|_| outcome.is_ok()) {
        clock.complete();
    }
    let unrun = state.work.take();
    let (due, waiters) = (state.take_due(), mem::take(&mut state.waiters));
    let successors = mem::take(&mut state.successors);
    drop(state);
    // This may free buffers, and so call their destructors.
    drop(unrun);
    event.call_back(due, status);
    waiters.iter().for_each(|waiter| waiter.raise());
    Some(successors)
}
