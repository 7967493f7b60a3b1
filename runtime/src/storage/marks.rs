//! Which bytes of an object have been written, for checked mode.

#![expect(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use super::Allocation;
use crate::system::sync::Lock;

/// A byte for each of the object's, as [`ferrocl_check::Region::marks`] says. They change as commands
/// run. A launch that is enqueued without them sets all when it ends, so none is ever wrongly unset.
pub(crate) struct Marks {
    size: usize,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    /// So many of the first are set. Until there are bytes, no others are.
    known: usize,
    bytes: Option<Allocation>,
    /// How many copies that may unset some have yet to run.
    doubts: usize,
    /// Whether a command that sets all has been enqueued since the last such copy.
    is_promised: bool,
}

impl Marks {
    pub fn new(size: usize, is_written: bool) -> Marks {
        let known = if is_written { size } else { 0 };
        Marks { size, state: Lock::new(State { known, ..State::default() }) }
    }

    /// Their address, for a launch that is enqueued now, unless it would find all set.
    pub fn address(&self) -> Option<usize> {
        let state = &mut *self.state.lock();
        self.is_in_doubt(state).then(|| self.bytes(state)).flatten()?;
        state.bytes.as_ref().map(Allocation::address)
    }

    /// Whether a command that is enqueued now may find any unset.
    pub fn may_be_unset(&self) -> bool {
        self.is_in_doubt(&mut self.state.lock())
    }

    /// Hears of a command that will set these.
    pub fn promise(&self, offsets: Range<usize>) {
        self.state.lock().is_promised |= offsets.len() == self.size;
    }

    /// Hears of a copy that may unset some, until [`Marks::end_doubt`].
    pub fn begin_doubt(&self) {
        let state = &mut *self.state.lock();
        (state.doubts, state.is_promised) = (state.doubts + 1, false);
    }

    pub fn end_doubt(&self) {
        self.state.lock().doubts -= 1;
    }

    pub fn set(&self, offsets: Range<usize>) {
        let state = &mut *self.state.lock();
        let is_next = offsets.start <= state.known;
        let new = offsets.start.max(state.known).min(offsets.end)..offsets.end;
        if (!is_next || state.bytes.is_some())
            && let Some(bytes) = self.bytes(state)
        {
            fill(&bytes[new]);
        }
        if is_next {
            state.known = state.known.max(offsets.end);
        }
    }

    pub fn first_unset(&self, offsets: Range<usize>) -> Option<usize> {
        let state = &mut *self.state.lock();
        let mut rest = offsets.start.max(state.known)..offsets.end;
        match made(state, self.size) {
            Some(bytes) => rest.find(|&offset| bytes[offset].load(Ordering::Relaxed) == 0),
            None => rest.next(),
        }
    }

    /// Makes those from `start` on like some of `source`'s, which may be these too.
    pub fn copy(&self, start: usize, source: &Marks, offsets: Range<usize>) {
        const CHUNK: usize = 64 << 10;
        for (from, to) in offsets.clone().zip(start..).step_by(CHUNK) {
            let chunk = from..offsets.end.min(from + CHUNK);
            match source.first_unset(chunk.clone()).and_then(|_| source.read(chunk.clone())) {
                Some(marks) => self.write(to, &marks),
                None => self.set(to..to + chunk.len()),
            }
        }
    }

    fn read(&self, offsets: Range<usize>) -> Option<Vec<u8>> {
        let state = &mut *self.state.lock();
        Some(self.bytes(state)?[offsets].iter().map(|it| it.load(Ordering::Relaxed)).collect())
    }

    fn write(&self, start: usize, marks: &[u8]) {
        let state = &mut *self.state.lock();
        let Some(bytes) = self.bytes(state) else { return };
        bytes[start..].iter().zip(marks).for_each(|(to, &mark)| to.store(mark, Ordering::Relaxed));
        state.known = state.known.min(start);
    }

    fn is_in_doubt(&self, state: &mut State) -> bool {
        if !state.is_promised
            && let Some(bytes) = made(state, self.size)
        {
            let rest = bytes[state.known..].iter();
            state.known += rest.take_while(|it| it.load(Ordering::Relaxed) != 0).count();
        }
        !state.is_promised && (state.known < self.size || state.doubts > 0)
    }

    /// Without room for the bytes, all count as set.
    fn bytes<'a>(&self, state: &'a mut State) -> Option<&'a [AtomicU8]> {
        if state.bytes.is_none() {
            state.bytes = Allocation::new(self.size);
            match made(state, self.size) {
                Some(bytes) => fill(&bytes[..state.known]),
                None => state.known = self.size,
            }
        }
        made(state, self.size)
    }
}

fn made(state: &State, size: usize) -> Option<&[AtomicU8]> {
    let start = std::ptr::with_exposed_provenance(state.bytes.as_ref()?.address());
    // SAFETY: the allocation has so many bytes, which start as zeros.
    Some(unsafe { std::slice::from_raw_parts(start, size) })
}

fn fill(marks: &[AtomicU8]) {
    // SAFETY: atomic bytes may be written through a shared reference.
    unsafe { marks.as_ptr().cast_mut().write_bytes(u8::MAX, marks.len()) };
}
