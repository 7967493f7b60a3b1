//! Commands: work as plain data, cut into units that can run on any threads in any order.

#![expect(unsafe_code)]

mod buffer;
mod family;
mod recent;
mod replay;
mod service;

use std::cell::Cell;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use ferrocl_compile::Launch;
use smallvec::SmallVec;

pub use self::buffer::{CommandBuffer, Dispatch, Phase, Update};
use self::family::Family;
pub(crate) use self::recent::Recent;
use self::replay::Replay;
use crate::callbacks::Callback;
use crate::event::{Outcome, Ready, prolong, settle};
use crate::memory::{Allocation, Transfer};
use crate::sync::Lock;
use crate::{Error, Event, Failure, Memory, Result, View, os};

/// Work that takes no longer than this costs less to do than to hand over to another thread.
pub(crate) const BRIEF: Duration = Duration::from_micros(20);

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
    /// What it shares with the kernels that it enqueues, or was enqueued by.
    family: Option<Arc<Family>>,
    /// The rest of its command buffer.
    replay: Option<Box<Replay>>,
}

enum Work {
    Nothing,
    Transfer(Transfer),
    Kernel(Arc<Launch>),
    Native(Lock<Option<Callback>>),
}

impl Command {
    fn new(work: Work, operands: Operands) -> Command {
        Command { work, operands, family: None, replay: None }
    }

    /// A command that only orders others. Maps and migrations are such, as memory never moves.
    pub fn nothing() -> Command {
        Command::new(Work::Nothing, Operands::new())
    }

    /// Copies between views of the same size, which must not share bytes of a memory object.
    pub fn copy(source: View, target: View) -> Result<Command> {
        let transfer = Transfer::copy(&source, &target)?;
        let operands = [source, target].into_iter().filter_map(View::into_owner).collect();
        Ok(Command::new(Work::Transfer(transfer), operands))
    }

    /// Repeats a pattern along each row of a view. Its size must divide the rows' offset and size.
    pub fn fill(target: View, pattern: &[u8]) -> Result<Command> {
        let work = Work::Transfer(Transfer::fill(&target, pattern)?);
        Ok(Command::new(work, target.into_owner().into_iter().collect()))
    }

    /// Calls a function of the host's.
    pub fn native(call: impl FnOnce() + Send + 'static) -> Command {
        Command::new(Work::Native(Lock::new(Some(Box::new(call)))), Operands::new())
    }

    /// Keeps more memory objects alive until the command ends.
    pub fn keeping(mut self, operands: impl IntoIterator<Item = Arc<Memory>>) -> Command {
        self.operands.extend(operands);
        self
    }

    /// Runs a kernel. `operands` must hold all the memory that its arguments name.
    pub(crate) fn kernel(launch: impl Into<Arc<Launch>>, operands: Operands) -> Command {
        Command::new(Work::Kernel(launch.into()), operands)
    }

    /// The same command again, unless it is of a kind that can run only once.
    fn duplicate(&self) -> Option<Command> {
        let work = match &self.work {
            Work::Nothing => Work::Nothing,
            Work::Transfer(transfer) => Work::Transfer(transfer.clone()),
            Work::Kernel(_) | Work::Native(_) => return None,
        };
        Some(Command::new(work, self.operands.clone()))
    }

    pub(crate) fn units(&self) -> u64 {
        match &self.work {
            Work::Nothing => 0,
            Work::Transfer(transfer) => transfer.units(),
            Work::Kernel(launch) => launch.units(),
            Work::Native(_) => 1,
        }
    }

    /// The most time that it takes one thread, if that is known to be next to none.
    pub(crate) fn brief_time(&self) -> Option<Duration> {
        match &self.work {
            Work::Nothing => Some(Duration::ZERO),
            Work::Transfer(transfer) => transfer.share_of_unit(BRIEF),
            Work::Kernel(launch) => launch.time_bound().filter(|&time| time <= BRIEF),
            Work::Native(_) => None,
        }
    }

    pub(crate) fn is_brief(&self) -> bool {
        self.brief_time().is_some()
    }

    /// Whether its event completes as soon as its own units have run.
    pub(crate) fn stands_alone(&self) -> bool {
        self.replay.is_none() && self.family.is_none()
    }

    /// Whether a thread of the application's, whose stack may be small, can run it.
    pub(crate) fn suits_host(&self) -> bool {
        match &self.work {
            Work::Nothing | Work::Transfer(_) => true,
            // The driver's part in an enqueue needs stack too.
            Work::Kernel(_) if self.family.is_some() => false,
            Work::Kernel(launch) => launch.stack_size() <= HOST_STACK,
            Work::Native(_) => false,
        }
    }

    /// Tells it its event, before it runs.
    pub(crate) fn begin(&self, event: &Event) {
        self.family.iter().for_each(|family| family.begin(event));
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

    /// Hands over what it has to tell, after all its units have run. The caller must hold no lock.
    pub(crate) fn finish(&self) {
        if let Work::Kernel(launch) = &self.work {
            let text = launch.finish();
            if !text.is_empty() {
                os::print(&text);
            }
        }
    }

    /// Ends the command once no thread runs it, and settles its event or gives that more to wait
    /// for. The caller must hold no lock.
    pub(crate) fn end(mut self, event: &Arc<Event>, outcome: Outcome) -> Ready {
        let replay = self.replay.take();
        let children = self.family.as_deref().map_or_else(Vec::new, Family::take_children);
        // The operands go first: a buffer that was released is gone when a wait returns.
        let wind_up = move || {
            self.finish();
            drop(self);
            outcome?;
            replay.map_or(Ok(None), Replay::next).map_err(|_| Failure::Resources)
        };
        let next = panic::catch_unwind(AssertUnwindSafe(wind_up));
        match next.unwrap_or(Err(Failure::Resources)) {
            Ok(None) if children.is_empty() => settle(event, Ok(())),
            next => prolong(event, children, next),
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
