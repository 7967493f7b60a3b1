//! Legal disorder: under a seed, jobs start as late as OpenCL allows, in a shuffled order.
//!
//! A job is *held* until the application *wants* it, by waiting for or polling it or something that
//! depends on it. Wanted jobs run one at a time. Of those that are ready, the one with the lowest
//! *lot* goes first, and a lot follows from the seed and the job's place alone. So the order does not
//! depend on when threads happen to run.
//!
//! A flush promises progress, so a timer wants what was flushed and is still held. It gets quicker
//! each time that this was needed, or a pipeline of callbacks would crawl.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::{Job, Place, Ready, Scheduler, mix};
use crate::system::USUAL_STACK;
use crate::system::calls::Call;
use crate::system::sync::Guard;
use crate::system::threads::{spawn, thread};

/// How long flushed jobs are held at first, and at least.
const FIRST_DELAY: Duration = Duration::from_millis(250);
const LEAST_DELAY: Duration = Duration::from_millis(1);

/// A stream, and an index in it.
type Key = (u64, u64);

pub(super) struct Director<J> {
    seed: u64,
    held: BTreeMap<Key, Held<J>>,
    /// The jobs that are wanted and ready, by lot. The place makes the key unique.
    line: BTreeMap<(u64, Place), J>,
    /// Whether a job is on the board.
    is_busy: bool,
    /// For each stream, the index that it has been flushed up to since the timer was last set.
    flushed: BTreeMap<u64, u64>,
    /// The flushes that the timer is set for.
    due: BTreeMap<u64, u64>,
    delay: Duration,
}

struct Held<J> {
    /// The jobs that it waits for.
    needs: Vec<Range<Key>>,
    /// Its work, once it is ready.
    job: Option<J>,
}

fn span(stream: u64, indices: Range<u64>) -> Range<Key> {
    (stream, indices.start)..(stream, indices.end)
}

fn lot(seed: u64, Place { stream, index, number }: Place) -> u64 {
    [stream, index, number].into_iter().fold(mix(seed), |lot, part| mix(lot ^ part))
}

impl<J: Job> Scheduler<J> {
    #[inline]
    pub fn is_disordered(&self) -> bool {
        self.seed.is_some()
    }

    /// A job's own random number, if there is a seed.
    pub(super) fn lot(&self, place: Place) -> Option<u64> {
        self.seed.map(|seed| lot(seed, place))
    }

    /// Holds a job that is yet to be ready. It waits for those at `waits` and, if it `follows`, for
    /// all before it. The caller may hold its stream's lock.
    pub fn hold(&self, place: Place, follows: bool, waits: impl Iterator<Item = Place>) {
        let mut needs: Vec<_> = waits.map(|it| span(it.stream, it.index..it.index + 1)).collect();
        needs.extend(follows.then(|| span(place.stream, 0..place.index)));
        self.director.lock().held.insert((place.stream, place.index), Held { needs, job: None });
    }

    /// Notes that a job has ended. It may never have been wanted, if it had no work or failed.
    pub fn forget(&self, place: Place) {
        if self.is_disordered() {
            self.director.lock().held.remove(&(place.stream, place.index));
        }
    }

    /// Lets some jobs run, and all that they depend on.
    pub fn want(self: &Arc<Self>, stream: u64, indices: Range<u64>) {
        if self.is_disordered() {
            let mut director = self.director.lock();
            director.want(vec![span(stream, indices)]);
            let next = director.next();
            drop(director);
            self.post(next);
        }
    }

    /// Makes sure that a stream's jobs before `end` run some time.
    pub fn flush(self: &Arc<Self>, stream: u64, end: u64) {
        let mut director = self.director.lock();
        if director.held.range(span(stream, 0..end)).next().is_some() {
            let flushed = director.flushed.entry(stream).or_default();
            *flushed = end.max(*flushed);
            self.set_timer(director);
        }
    }

    /// Takes in jobs that have become ready, and gives those to post.
    #[inline]
    pub(super) fn admit(&self, ready: Ready<J>) -> Ready<J> {
        if self.is_disordered() { self.director.lock().admit(ready) } else { ready }
    }

    /// Like [`Scheduler::admit`], for what the end of a job has made ready.
    #[inline]
    pub(super) fn succeed(&self, ready: Ready<J>) -> Ready<J> {
        if !self.is_disordered() {
            return ready;
        }
        let mut director = self.director.lock();
        director.is_busy = false;
        director.admit(ready)
    }

    /// Replaces the timer, whose thread stayed with the parent of a fork.
    pub(super) fn restart_timer(self: &Arc<Self>) {
        if self.is_disordered() {
            self.release_due();
        }
    }

    fn set_timer(self: &Arc<Self>, mut director: Guard<'_, Director<J>>) {
        if director.due.is_empty() && !director.flushed.is_empty() {
            director.due = mem::take(&mut director.flushed);
            let (scheduler, delay) = (self.clone(), director.delay);
            drop(director);
            let ring = move || {
                thread::sleep(delay);
                let _call = Call::enter();
                scheduler.release_due();
            };
            if spawn("ferrocl-timer", USUAL_STACK, ring).is_err() {
                self.release_due();
            }
        }
    }

    fn release_due(self: &Arc<Self>) {
        let mut director = self.director.lock();
        let (due, held) = (mem::take(&mut director.due), director.held.len());
        director.want(due.into_iter().map(|(stream, end)| span(stream, 0..end)).collect());
        if director.held.len() < held {
            director.delay = (director.delay / 2).max(LEAST_DELAY);
        }
        let next = director.next();
        drop(director);
        self.post(next);
        self.set_timer(self.director.lock());
    }
}

impl<J: Job> Director<J> {
    pub fn new(seed: u64) -> Director<J> {
        let (held, line, flushed, due) = Default::default();
        Director { seed, held, line, is_busy: false, flushed, due, delay: FIRST_DELAY }
    }

    fn want(&mut self, mut spans: Vec<Range<Key>>) {
        while let Some(span) = spans.pop() {
            let wanted: Vec<_> = self.held.extract_if(span, |_, _| true).collect();
            for (_, Held { needs, job }) in wanted {
                spans.extend(needs);
                job.into_iter().for_each(|job| self.line_up(job));
            }
        }
    }

    fn admit(&mut self, ready: Ready<J>) -> Ready<J> {
        for job in ready {
            let Place { stream, index, .. } = job.plan().place;
            match self.held.get_mut(&(stream, index)) {
                Some(held) => held.job = Some(job),
                None => self.line_up(job),
            }
        }
        self.next()
    }

    fn line_up(&mut self, job: J) {
        let place = job.plan().place;
        self.line.insert((lot(self.seed, place), place), job);
    }

    /// The job whose turn it is, if none is running.
    fn next(&mut self) -> Ready<J> {
        let next = if self.is_busy { None } else { self.line.pop_first() };
        self.is_busy |= next.is_some();
        next.into_iter().map(|(_, job)| job).collect()
    }
}
