//! Legal disorder: under a seed, commands start as late as OpenCL allows, in a shuffled order.
//!
//! A command is *held* until the application *wants* it, by waiting for or polling it or something
//! that depends on it. Wanted commands run one at a time. Of those that are ready, the one with the
//! lowest *lot* goes first, and a lot follows from the seed and the command's place alone. So the
//! order does not depend on when threads happen to run.
//!
//! A flush promises progress, so a timer wants what was flushed and is still held. It gets quicker
//! each time that this was needed, or a pipeline of callbacks would crawl.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::{Call, mix, post_all};
use crate::event::{Ready, Task};
use crate::sync::{Guard, Lock};
use crate::threads::{self, global, seed};
use crate::{Event, Queue};

/// How long flushed commands are held at first, and at least.
const FIRST_DELAY: Duration = Duration::from_millis(250);
const LEAST_DELAY: Duration = Duration::from_millis(1);

global! {
    static DIRECTOR: Lock<Director> = Lock::new(Director::new());
}

/// A queue's serial number, and a place in it.
type Key = (u64, u64);

struct Director {
    held: BTreeMap<Key, Held>,
    /// The commands that are wanted and ready, by lot. The rest of the key makes it unique.
    line: BTreeMap<(u64, Key, u64), Task>,
    /// Whether a command is on the board.
    is_busy: bool,
    /// For each queue, the place that it has been flushed up to since the timer was last set.
    flushed: BTreeMap<u64, u64>,
    /// The flushes that the timer is set for.
    due: BTreeMap<u64, u64>,
    delay: Duration,
}

struct Held {
    /// The commands that it waits for.
    needs: Vec<Range<Key>>,
    /// Its work, once it is ready.
    task: Option<Task>,
}

#[inline]
pub(crate) fn is_on() -> bool {
    seed().is_some()
}

/// A command's own random number, if there is a seed.
#[inline]
pub(super) fn lot(event: &Event) -> Option<u64> {
    let (seed, (queue, place)) = (seed()?, key_of(event));
    Some([queue, place, event.number()].into_iter().fold(mix(seed), |lot, part| mix(lot ^ part)))
}

fn key_of(event: &Event) -> Key {
    event.home().map_or((0, 0), |(queue, place)| (queue.serial(), place))
}

fn span(queue: u64, places: Range<u64>) -> Range<Key> {
    (queue, places.start)..(queue, places.end)
}

/// Holds a new command, which waits for these events and, if it `follows`, for all before it.
pub(crate) fn hold<'a>(
    queue: &Queue,
    place: u64,
    follows: bool,
    waits: impl Iterator<Item = &'a Arc<Event>>,
) {
    let waits = waits.filter_map(|wait| wait.place());
    let mut needs: Vec<_> = waits.map(|(queue, at)| span(queue.serial(), at..at + 1)).collect();
    needs.extend(follows.then(|| span(queue.serial(), 0..place)));
    DIRECTOR.lock().held.insert((queue.serial(), place), Held { needs, task: None });
}

/// Notes that a command has ended. It may never have been wanted, if it had no work or failed.
pub(crate) fn forget(queue: &Queue, place: u64) {
    DIRECTOR.lock().held.remove(&(queue.serial(), place));
}

/// Lets some commands run, and all that they depend on. The caller must hold no lock.
pub(crate) fn want(queue: &Queue, places: Range<u64>) {
    let mut director = DIRECTOR.lock();
    director.want(vec![span(queue.serial(), places)]);
    let next = director.next();
    drop(director);
    post_all(next);
}

/// Makes sure that a queue's commands before `end` run some time. The caller must hold no lock.
pub(crate) fn flush(queue: &Queue, end: u64) {
    let mut director = DIRECTOR.lock();
    if director.held.range(span(queue.serial(), 0..end)).next().is_some() {
        let flushed = director.flushed.entry(queue.serial()).or_default();
        *flushed = end.max(*flushed);
        set_timer(director);
    }
}

/// Takes in commands that have become ready, and gives those to post.
#[inline]
pub(super) fn admit(ready: Ready) -> Ready {
    if is_on() { DIRECTOR.lock().admit(ready) } else { ready }
}

/// Like [`admit`], for what the end of a job has made ready.
#[inline]
pub(super) fn succeed(ready: Ready) -> Ready {
    if !is_on() {
        return ready;
    }
    let mut director = DIRECTOR.lock();
    director.is_busy = false;
    director.admit(ready)
}

/// Replaces the timer, whose thread stayed with the parent.
pub(super) fn resume_after_fork() {
    if is_on() {
        release_due(DIRECTOR.lock());
    }
}

fn set_timer(mut director: Guard<'static, Director>) {
    if director.due.is_empty() && !director.flushed.is_empty() {
        director.due = mem::take(&mut director.flushed);
        let delay = director.delay;
        drop(director);
        let ring = || {
            let _call = Call::enter();
            release_due(DIRECTOR.lock());
        };
        if !threads::after(delay, ring) {
            release_due(DIRECTOR.lock());
        }
    }
}

fn release_due(mut director: Guard<'static, Director>) {
    let (due, held) = (mem::take(&mut director.due), director.held.len());
    director.want(due.into_iter().map(|(queue, end)| span(queue, 0..end)).collect());
    if director.held.len() < held {
        director.delay = (director.delay / 2).max(LEAST_DELAY);
    }
    let next = director.next();
    drop(director);
    post_all(next);
    set_timer(DIRECTOR.lock());
}

impl Director {
    const fn new() -> Director {
        Director {
            held: BTreeMap::new(),
            line: BTreeMap::new(),
            is_busy: false,
            flushed: BTreeMap::new(),
            due: BTreeMap::new(),
            delay: FIRST_DELAY,
        }
    }

    fn want(&mut self, mut spans: Vec<Range<Key>>) {
        while let Some(span) = spans.pop() {
            let wanted: Vec<_> = self.held.extract_if(span, |_, _| true).collect();
            for (_, Held { needs, task }) in wanted {
                spans.extend(needs);
                task.into_iter().for_each(|task| self.line_up(task));
            }
        }
    }

    fn admit(&mut self, ready: Ready) -> Ready {
        for task in ready {
            match self.held.get_mut(&key_of(&task.event)) {
                Some(held) => held.task = Some(task),
                None => self.line_up(task),
            }
        }
        self.next()
    }

    fn line_up(&mut self, task: Task) {
        let event = &task.event;
        self.line.insert((lot(event).unwrap_or(0), key_of(event), event.number()), task);
    }

    /// The command whose turn it is, if none is running.
    fn next(&mut self) -> Ready {
        let next = if self.is_busy { None } else { self.line.pop_first() };
        self.is_busy |= next.is_some();
        next.into_iter().map(|(_, task)| task).collect()
    }
}
