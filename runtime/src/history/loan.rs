//! The host's memory that a non-blocking transfer uses, and that the host must leave alone until it
//! has waited.

use std::ops::Range;

use crate::system::sync::Lock;
use crate::system::{self, Unmapped};

pub(crate) struct Loan {
    pub bytes: Range<u64>,
    /// Whether the transfer writes to it.
    pub is_filled: bool,
    state: Lock<State>,
}

struct State {
    phase: Phase,
    /// A hash of what the memory should hold, if that is known.
    expected: Option<u64>,
    /// What the host has been seen to do to it.
    fate: Option<&'static str>,
}

#[derive(PartialEq)]
enum Phase {
    Waiting,
    Running,
    Ended,
}

impl Loan {
    pub fn new(bytes: Range<u64>, is_filled: bool) -> Loan {
        let expected = system::hash_memory(bytes.clone()).and_then(Result::ok);
        let state = Lock::new(State { phase: Phase::Waiting, expected, fate: None });
        Loan { bytes, is_filled, state }
    }

    /// Each thread calls this before it works on the transfer.
    pub fn begin(&self) {
        let state = &mut *self.state.lock();
        if self.is_filled && state.phase == Phase::Waiting {
            self.look(state);
            (state.phase, state.expected) = (Phase::Running, None);
        }
    }

    /// The transfer has ended, or will never run.
    pub fn end(&self) {
        let state = &mut *self.state.lock();
        if state.phase == Phase::Running {
            state.expected = system::hash_memory(self.bytes.clone()).and_then(Result::ok);
        }
        state.phase = Phase::Ended;
    }

    pub fn has_ended(&self) -> bool {
        self.state.lock().phase == Phase::Ended
    }

    /// The host is about to wait. Says what it has done wrong by now.
    pub fn complaint(&self) -> Option<String> {
        let state = &mut *self.state.lock();
        self.look(state);
        let (fate, size) = (state.fate?, self.bytes.end - self.bytes.start);
        let transfer = if self.is_filled { "read" } else { "write" };
        Some(format!(
            "the host has {fate} the {size} bytes of a non-blocking {transfer} before waiting for it"
        ))
    }

    fn look(&self, state: &mut State) {
        let Some(expected) = state.expected.filter(|_| state.fate.is_none()) else { return };
        state.fate = match system::hash_memory(self.bytes.clone()) {
            Some(Err(Unmapped)) => Some("freed"),
            Some(Ok(hash)) if hash != expected => Some("changed"),
            _ => None,
        };
    }
}
