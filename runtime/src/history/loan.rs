//! The host's memory that a non-blocking transfer uses, and that the host must leave alone until it
//! has waited.
//!
//! No call shows a load from it. So a read's bytes are held back until they are *claimed*: by the host's
//! wait, or by a command that may use them. A host that looks too early never sees them.

use std::ops::Range;

use crate::storage::Parcel;
use crate::system::sync::Lock;
use crate::system::{self, Unmapped};

pub(crate) struct Loan {
    pub bytes: Range<u64>,
    /// Whether the transfer writes to it.
    pub is_filled: bool,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    /// A hash of what the memory should hold, if that is known.
    expected: Option<u64>,
    parcel: Option<Parcel>,
    has_run: bool,
    has_ended: bool,
    is_claimed: bool,
    /// Whether the host has changed or freed it. It may then hold anything, and is left alone.
    is_lost: bool,
}

impl Loan {
    pub fn new(bytes: Range<u64>, is_filled: bool) -> Loan {
        let parcel =
            is_filled.then(|| Parcel::new(bytes.start as usize..bytes.end as usize)).flatten();
        let stays = !is_filled || parcel.is_some();
        let expected = stays.then(|| system::hash_memory(bytes.clone())?.ok()).flatten();
        Loan { bytes, is_filled, state: Lock::new(State { expected, parcel, ..State::default() }) }
    }

    /// Where the transfer is to write, if not to the host's memory.
    pub fn detour(&self) -> Option<usize> {
        self.state.lock().parcel.as_ref().map(Parcel::address)
    }

    /// Each thread calls this before it works on the transfer.
    pub fn begin(&self) {
        self.state.lock().has_run = true;
    }

    /// The transfer has ended, or will never run.
    pub fn end(&self) {
        let state = &mut *self.state.lock();
        state.has_ended = true;
        self.deliver(state);
    }

    pub fn has_ended(&self) -> bool {
        self.state.lock().has_ended
    }

    /// Lets a read's bytes reach the host's memory, now or as soon as they are there.
    pub fn claim(&self) {
        let state = &mut *self.state.lock();
        if self.is_filled {
            (state.is_claimed, state.expected) = (true, None);
            self.deliver(state);
        }
    }

    /// The host is about to wait. Says what it has done wrong by now.
    pub fn complaint(&self) -> Option<String> {
        let state = &mut *self.state.lock();
        let expected = state.expected?;
        let fate = match system::hash_memory(self.bytes.clone())? {
            Err(Unmapped) => "freed",
            Ok(hash) if hash != expected => "changed",
            Ok(_) => return None,
        };
        state.is_lost = true;
        let size = self.bytes.end - self.bytes.start;
        let transfer = if self.is_filled { "read" } else { "write" };
        Some(format!(
            "the host has {fate} the {size} bytes of a non-blocking {transfer} before waiting for it"
        ))
    }

    fn deliver(&self, state: &mut State) {
        if let Some(parcel) = state.parcel.take_if(|_| state.has_ended && state.is_claimed)
            && state.has_run
            && !(state.is_lost || system::is_gone(&self.bytes))
        {
            parcel.deliver();
        }
    }
}
