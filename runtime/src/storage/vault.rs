//! Memory that kernels know by its address, and that the host must not touch.
//!
//! Its pages are inaccessible unless a command of the context is under way. So a program that follows
//! such a pointer on the host gets the same fault as it would with a discrete GPU. Memory that the
//! host may map is [veiled](super::veil) instead.

#![expect(unsafe_code)]

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::veil::Veils;
use crate::system::sync::Lock;
use crate::system::{self, LARGEST_PAGE};

/// Each splits a mapping of the process in three, and the system limits those. Further memory stays
/// accessible.
const MAX_DEPOSITS: usize = 4096;

#[derive(Default)]
pub(crate) struct Vault(Lock<State>);

#[derive(Default)]
struct State {
    visits: usize,
    /// The size of each run of pages, by its start.
    runs: BTreeMap<usize, usize>,
    veils: Veils,
}

/// Keeps the vault open while it lives.
pub(crate) struct Visit(Arc<Vault>);

/// Pages that are in the vault while it lives.
pub(crate) struct Deposit {
    vault: Arc<Vault>,
    start: usize,
}

impl Vault {
    /// What the start and the size of a deposit are multiples of.
    pub const UNIT: usize = LARGEST_PAGE;

    pub fn visit(self: &Arc<Self>) -> Visit {
        let mut state = self.0.lock();
        state.visits += 1;
        if state.visits == 1 {
            state.set_access(true);
        }
        Visit(self.clone())
    }

    /// # Safety
    /// The pages are the caller's until the deposit is dropped, and are used only during visits.
    pub unsafe fn deposit(self: &Arc<Self>, pages: Range<usize>) -> Option<Deposit> {
        let mut state = self.0.lock();
        (state.runs.len() < MAX_DEPOSITS).then(|| {
            state.runs.insert(pages.start, pages.len());
            // SAFETY: as the caller promises.
            unsafe { system::set_access(pages.start, pages.len(), state.visits > 0) };
            Deposit { vault: self.clone(), start: pages.start }
        })
    }

    /// Hides bytes from the host, behind `pattern`, whenever they are not mapped.
    ///
    /// # Safety
    /// The bytes are the caller's until the deposit is dropped.
    pub unsafe fn veil(self: &Arc<Self>, bytes: Range<usize>, pattern: u8) -> Option<Deposit> {
        let (mut state, start) = (self.0.lock(), bytes.start);
        let under_way = state.visits > 0;
        // SAFETY: as the caller promises.
        unsafe { state.veils.add(bytes, pattern, under_way) }
            .then(|| Deposit { vault: self.clone(), start })
    }
}

impl Deposit {
    /// Says whether the host has a map of veiled bytes.
    pub fn set_mapped(&self, is_mapped: bool) {
        let mut state = self.vault.0.lock();
        let under_way = state.visits > 0;
        state.veils.set_mapped(self.start, is_mapped, under_way);
    }

    /// Shows veiled bytes for good.
    pub fn unveil(&self) {
        self.vault.0.lock().veils.remove(self.start);
    }
}

impl State {
    fn set_access(&mut self, is_open: bool) {
        self.veils.update(is_open);
        for (&start, &size) in &self.runs {
            // SAFETY: as the makers of the deposits have promised.
            unsafe { system::set_access(start, size, is_open) };
        }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let mut state = self.0.0.lock();
        state.visits -= 1;
        if state.visits == 0 {
            state.set_access(false);
        }
    }
}

impl Drop for Deposit {
    fn drop(&mut self) {
        self.unveil();
        if let Some(size) = self.vault.0.lock().runs.remove(&self.start) {
            // SAFETY: this makes the pages as they were before the deposit.
            unsafe { system::set_access(self.start, size, true) };
        }
    }
}
