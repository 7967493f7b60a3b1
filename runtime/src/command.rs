//! Commands: work as plain data, cut into units that can run on any threads in any order.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use ferrocl_compile::Launch;
use smallvec::SmallVec;

use crate::callbacks::Callback;
use crate::memory::{Allocation, Transfer};
use crate::sync::Lock;
use crate::{Error, Memory, Result, View, os};

/// Work that takes no longer than this costs less to do than to hand over to another thread.
const BRIEF: Duration = Duration::from_micros(20);

/// The stack that we dare to use on a thread that is not ours.
const HOST_STACK: usize = 48 << 10;

/// A thread keeps this much scratch memory from one launch to the next.
const KEPT_SCRATCH: usize = 64 << 20;

thread_local!(static SCRATCH: Cell<Option<Allocation>> = const { Cell::new(None) });

/// The memory objects that a command keeps alive.
pub(crate) type Operands = SmallVec<[Arc<Memory>; 4]>;

/// Something for a queue to do.
pub struct Command {
    work: Work,
    operands: Operands,
}

#[allow(clippy::large_enum_variant, reason = "a box would cost every launch an allocation")]
enum Work {
    Nothing,
    Transfer(Transfer),
    Kernel(Launch),
    Native(Lock<Option<Callback>>),
}

impl Command {
    /// A command that only orders others. Maps and migrations are such, as memory never moves.
    pub fn nothing() -> Command {
        Command { work: Work::Nothing, operands: Operands::new() }
    }

    /// Copies between views of the same size, which must not share bytes of a memory object.
    pub fn copy(source: View, target: View) -> Result<Command> {
        let transfer = Transfer::copy(&source, &target)?;
        let operands = [source, target].into_iter().filter_map(View::into_owner).collect();
        Ok(Command { work: Work::Transfer(transfer), operands })
    }

    /// Repeats a pattern along each row of a view. Its size must divide the rows' offset and size.
    pub fn fill(target: View, pattern: &[u8]) -> Result<Command> {
        let work = Work::Transfer(Transfer::fill(&target, pattern)?);
        Ok(Command { work, operands: target.into_owner().into_iter().collect() })
    }

    /// Calls a function of the host's.
    pub fn native(call: impl FnOnce() + Send + 'static) -> Command {
        Command { work: Work::Native(Lock::new(Some(Box::new(call)))), operands: Operands::new() }
    }

    /// Keeps more memory objects alive until the command ends.
    pub fn keeping(mut self, operands: impl IntoIterator<Item = Arc<Memory>>) -> Command {
        self.operands.extend(operands);
        self
    }

    /// Runs a kernel. `operands` must hold all the memory that its arguments name.
    pub(crate) fn kernel(launch: Launch, operands: Operands) -> Command {
        Command { work: Work::Kernel(launch), operands }
    }

    pub(crate) fn units(&self) -> u64 {
        match &self.work {
            Work::Nothing => 0,
            Work::Transfer(transfer) => transfer.units(),
            Work::Kernel(launch) => launch.units(),
            Work::Native(_) => 1,
        }
    }

    /// Whether it is known to take one thread next to no time.
    pub(crate) fn is_brief(&self) -> bool {
        match &self.work {
            Work::Nothing => true,
            Work::Transfer(transfer) => transfer.units() <= 1,
            Work::Kernel(launch) => launch.time_bound().is_some_and(|time| time <= BRIEF),
            Work::Native(_) => false,
        }
    }

    /// Whether a thread of the application's, whose stack may be small, can run it.
    pub(crate) fn suits_host(&self) -> bool {
        match &self.work {
            Work::Nothing | Work::Transfer(_) => true,
            Work::Kernel(launch) => launch.stack_size() <= HOST_STACK,
            Work::Native(_) => false,
        }
    }

    /// Runs the ranges of units that `claim` gives, until it gives none.
    pub(crate) fn run(&self, claim: impl FnMut() -> Option<Range<u64>>) -> Result<()> {
        let claims = std::iter::from_fn(claim);
        match &self.work {
            Work::Nothing => {}
            // SAFETY: the operands own the views' memory, or the application has vouched for it.
            Work::Transfer(transfer) => claims.for_each(|units| unsafe { transfer.run(units) }),
            Work::Kernel(launch) => with_scratch(launch.scratch_size(), |scratch| {
                // SAFETY: the scratch memory is this thread's, large enough and aligned, and the
                // operands keep the arguments alive. Kernels are trusted to stay within them.
                claims.for_each(|units| unsafe { launch.run(units, scratch) });
            })?,
            Work::Native(call) => claims.filter_map(|_| call.lock().take()).for_each(|call| call()),
        }
        Ok(())
    }

    /// Ends the command, after all its units have run.
    pub(crate) fn finish(&self) {
        if let Work::Kernel(launch) = &self.work {
            let text = launch.finish();
            if !text.is_empty() {
                os::print(&text);
            }
        }
    }
}

fn with_scratch(size: usize, run: impl FnOnce(*mut u8)) -> Result<()> {
    // A thread that is exiting has lost its variables, but may still call us from a destructor.
    let kept = SCRATCH.try_with(Cell::take).ok().flatten().filter(|kept| kept.size() >= size);
    let scratch = kept.or_else(|| Allocation::new(size)).ok_or(Error::OutOfResources)?;
    run(std::ptr::with_exposed_provenance_mut(scratch.address()));
    if scratch.size() <= KEPT_SCRATCH {
        _ = SCRATCH.try_with(|slot| slot.set(Some(scratch)));
    }
    Ok(())
}
