//! Commands: work as plain data, cut into units that can run on any threads in any order.

#![expect(unsafe_code)]

mod deed;
mod notes;
mod readback;

use std::cell::Cell;
use std::iter;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use ferrocl_compile::{Kernel as Code, Launch};
use smallvec::SmallVec;

use self::notes::Notes;
use self::readback::Readback;
use crate::graph::{Ending, Reach, Skipped, Stream, Work};
use crate::memory::{Marking, Site};
use crate::scheduler::{BRIEF, Claims, Needs};
use crate::storage::{Allocation, Transfer, Visit};
use crate::system::sync::Lock;
use crate::system::{self, Signals};
use crate::{Context, Event, Failure, Kind, MapAccess, Memory, Result, View};

/// The stack that we dare to use on a thread that is not ours.
const HOST_STACK: usize = 48 << 10;

/// A thread keeps this much scratch memory from one launch to the next.
const KEPT_SCRATCH: usize = 64 << 20;

thread_local!(static SCRATCH: Cell<Option<Allocation>> = const { Cell::new(None) });

/// The memory objects that a command keeps alive.
pub(crate) type Operands = SmallVec<[Arc<Memory>; 4]>;

/// Something for a queue to do.
pub struct Command {
    action: Action,
    operands: Operands,
    family: Option<Arc<dyn Family>>,
    sequel: Option<Box<dyn Sequel>>,
    /// Whether it may use unified shared memory that no operand is made of.
    follows_pointers: bool,
    visit: Option<Visit>,
    placed: Option<Box<Placed>>,
    notes: Option<Box<Notes>>,
}

/// A command in a context whose devices each have a copy of an object.
struct Placed {
    site: Site,
    /// Those of a transfer, as the first device has them.
    spans: [Option<Range<usize>>; 2],
    acquired: Once,
}

enum Action {
    Nothing,
    Transfer(Transfer),
    Kernel { launch: Arc<Launch>, may_wait: bool },
    Native(Lock<Option<Box<dyn FnOnce() + Send>>>),
}

/// What a command shares with the kernels that it enqueues, or was enqueued by.
pub(crate) trait Family: Send + Sync {
    /// Hears of the command's event, before any of its units runs.
    fn begin(&self, event: &Event);

    /// The commands that it has enqueued.
    fn take_children(&self) -> Vec<Arc<Event>>;
}

/// The commands that follow another under the same event.
pub(crate) trait Sequel: Send + Sync {
    /// The next that has work to do, which carries the rest.
    fn next(self: Box<Self>) -> Result<Option<Command>>;
}

impl Command {
    fn new(action: Action, operands: Operands) -> Command {
        Command {
            action,
            operands,
            family: None,
            sequel: None,
            follows_pointers: false,
            visit: None,
            placed: None,
            notes: None,
        }
    }

    /// A command that only orders others. Maps and migrations are such, as memory never moves.
    pub fn nothing() -> Command {
        Command::new(Action::Nothing, Operands::new())
    }

    /// Copies between views of the same size, which must not share bytes of a memory object.
    pub fn copy(source: View, target: View) -> Result<Command> {
        let transfer = source.copy_to(&target)?;
        let read = source.owner().filter(|_| target.owner().is_none());
        let readback = read.and_then(|owner| Readback::new(owner, source.region()));
        let notes = Notes::of_transfer(Marking::new(Some(&source), &target), readback);
        let operands = [source, target].into_iter().filter_map(View::into_owner).collect();
        Ok(Command { notes, ..Command::new(Action::Transfer(transfer), operands) })
    }

    /// Repeats a pattern along each row of a view. Its size must divide the rows' offset and size.
    pub fn fill(target: View, pattern: &[u8]) -> Result<Command> {
        let action = Action::Transfer(target.fill_with(pattern)?);
        let notes = Notes::of_transfer(Marking::new(None, &target), None);
        Ok(Command { notes, ..Command::new(action, target.into_owner().into_iter().collect()) })
    }

    /// Maps a view of `memory`. Gives the address for the host, and the command that makes it valid.
    pub fn map(memory: &Arc<Memory>, view: View, access: MapAccess) -> Result<(usize, Command)> {
        let (region, context) = (view.region(), memory.context());
        let (pointer, copy) = memory.begin_map(view, access)?;
        let notes = context.history.as_ref().map(|history| {
            let is_sealed = access == MapAccess::Read && context.checks().has(Kind::Mapped);
            let bytes = deed::span(region.moved_to(pointer));
            let seal = history.begin_map(bytes, is_sealed && region.is_dense());
            Notes::of_map(region, access != MapAccess::Read, seal)
        });
        Ok((pointer, Command { notes, ..Command::of_map(memory, copy)? }))
    }

    /// Undoes the map that gave this address, and hands its region back to the device.
    pub fn unmap(memory: &Arc<Memory>, pointer: usize) -> Result<Command> {
        let copy = memory.end_map(pointer)?;
        memory.context().review(|history| history.end_map(pointer as u64));
        Command::of_map(memory, copy)
    }

    /// Undoes a map of shared memory, which the host may use until the command has ended.
    pub fn svm_unmap(context: &Context, pointer: usize) -> Command {
        let command = Command::nothing().with_visit(context.visit());
        context.svm_unmap(pointer);
        command
    }

    fn of_map(memory: &Arc<Memory>, copy: Option<[View; 2]>) -> Result<Command> {
        match copy {
            Some([source, target]) => Command::copy(source, target),
            None => Ok(Command::nothing().keeping([memory.clone()])),
        }
    }

    /// Calls a function of the host's.
    pub fn native(call: impl FnOnce() + Send + 'static) -> Command {
        let signals = Signals::of_caller();
        let call = Box::new(move || signals.call(call));
        Command::new(Action::Native(Lock::new(Some(call))), Operands::new())
    }

    /// Keeps more memory objects alive until the command ends.
    pub fn keeping(mut self, operands: impl IntoIterator<Item = Arc<Memory>>) -> Command {
        self.operands.extend(operands);
        self
    }

    /// Runs a launch of `code`. `operands` must hold all the memory that its arguments name.
    pub(crate) fn kernel(code: &Code, launch: Arc<Launch>, operands: Operands) -> Command {
        let may_wait = code.may_wait();
        Command::new(Action::Kernel { launch, may_wait }, operands)
    }

    pub(crate) fn in_family(self, family: Arc<dyn Family>) -> Command {
        Command { family: Some(family), ..self }
    }

    pub(crate) fn followed_by(self, sequel: Box<dyn Sequel>) -> Command {
        Command { sequel: Some(sequel), ..self }
    }

    pub(crate) fn following_pointers(self, follows_pointers: bool) -> Command {
        Command { follows_pointers, ..self }
    }

    /// Keeps the devices' own memory accessible until it ends, and all that follow it have.
    pub(crate) fn with_visit(self, visit: Option<Visit>) -> Command {
        Command { visit, ..self }
    }

    /// Makes it work on one device's copies of its operands. A kernel's arguments name those already.
    pub(crate) fn place(&mut self, site: Option<Site>) {
        let Some(site) = site else { return };
        let mut spans = [None, None];
        if let Action::Transfer(transfer) = &mut self.action {
            spans = transfer.spans();
            transfer.relocate(|address| {
                let moved =
                    self.operands.iter().find_map(|it| it.translate(address, site.device()));
                moved.unwrap_or(address)
            });
        }
        self.placed = Some(Box::new(Placed { site, spans, acquired: Once::new() }));
    }

    /// Brings its device's copies up to date, as far as it may rely on that.
    #[cold]
    fn acquire(&self, Placed { site, spans, acquired }: &Placed) {
        acquired.call_once(|| {
            let horizon = site.horizon();
            for memory in &self.operands {
                match self.action {
                    Action::Nothing => {}
                    Action::Transfer(_) => {
                        let sides = spans.iter().zip([false, true]);
                        for (span, writes) in
                            sides.filter_map(|(span, writes)| Some((span.clone()?, writes)))
                        {
                            memory.acquire(span, &horizon, writes);
                        }
                    }
                    Action::Kernel { .. } | Action::Native(_) => memory.acquire_whole(&horizon),
                }
            }
        });
    }

    /// The unified shared memory that it may use, if any.
    pub(crate) fn reach(&self) -> Option<Reach> {
        if self.follows_pointers || self.sequel.is_some() {
            return Some(Reach::Anywhere);
        }
        let starts: SmallVec<_> =
            self.operands.iter().filter_map(|it| it.unified_start()).collect();
        (!starts.is_empty()).then_some(Reach::Only(starts))
    }

    pub(crate) fn into_operands(self) -> Operands {
        self.operands
    }

    /// The same command again, unless it is of a kind that can run only once.
    pub(crate) fn duplicate(&self) -> Option<Command> {
        let action = match &self.action {
            Action::Nothing => Action::Nothing,
            Action::Transfer(transfer) => Action::Transfer(transfer.clone()),
            Action::Kernel { .. } | Action::Native(_) => return None,
        };
        let notes = self.notes.as_deref().and_then(Notes::again);
        Some(Command { notes, ..Command::new(action, self.operands.clone()) })
    }

    /// Runs it here and now, if it is brief and self-contained and the stream lets it.
    #[inline]
    pub(crate) fn skip(&self, stream: &Stream, wants_times: bool) -> Option<Skipped> {
        let needs = self.needs();
        let stands_alone = self.sequel.is_none() && self.family.is_none();
        if !(stands_alone && needs.brief_time.is_some() && needs.suits_host) {
            return None;
        }
        let run = || self.run_units(iter::once(0..needs.units)).is_some();
        stream.skip(wants_times, run).inspect(|_| self.finish())
    }

    /// Gives none if there is no memory to run it with.
    fn run_units(&self, claims: impl Iterator<Item = Range<u64>>) -> Option<()> {
        self.placed.iter().for_each(|placed| self.acquire(placed));
        match &self.action {
            Action::Nothing => claims.for_each(drop),
            Action::Transfer(transfer) => {
                self.notes.as_deref().inspect(|notes| notes.begin());
                // SAFETY: the operands own the views' memory, or the application has vouched for it.
                claims.for_each(|units| unsafe { transfer.run(units) });
            }
            Action::Kernel { launch, .. } => with_scratch(launch.scratch_size(), |scratch| {
                // SAFETY: the scratch memory is this thread's, large enough and aligned, and the
                // operands keep the arguments alive. Kernels are trusted to stay within them.
                claims.for_each(|units| unsafe { launch.run(units, scratch) });
            })?,
            Action::Native(call) => {
                self.operands.iter().for_each(|memory| memory.count_as_written());
                claims.filter_map(|_| call.lock().take()).for_each(|it| it());
            }
        }
        Some(())
    }

    /// Hands over what it has to tell, after all its units have run. The caller must hold no lock.
    fn finish(&self) {
        self.notes.as_deref().inspect(|notes| notes.end());
        if let Action::Kernel { launch, .. } = &self.action {
            let text = launch.finish();
            if !text.is_empty() {
                system::print(&text);
            }
        }
    }
}

impl Work for Command {
    #[inline]
    fn needs(&self) -> Needs {
        match &self.action {
            Action::Nothing => {
                let has_work = self.notes.as_ref().is_some_and(|notes| !notes.seals.is_empty());
                Needs { units: has_work.into(), ..Needs::NONE }
            }
            Action::Transfer(transfer) => transfer.needs(),
            Action::Kernel { launch, may_wait } => Needs {
                units: launch.units(),
                brief_time: launch.time_bound().filter(|&time| time <= BRIEF),
                // The driver's part in an enqueue needs stack too.
                suits_host: self.family.is_none() && launch.stack_size() <= HOST_STACK,
                is_ordered: *may_wait,
            },
            Action::Native(_) => {
                Needs { units: 1, brief_time: None, suits_host: false, is_ordered: false }
            }
        }
    }

    fn run(&self, event: &Event, claims: Claims<'_>) -> std::result::Result<(), &'static str> {
        self.family.iter().for_each(|family| family.begin(event));
        self.run_units(claims).ok_or("no memory for a kernel's private and local variables")
    }

    fn end(mut self: Box<Self>, has_failed: bool) -> Ending {
        let sequel = self.sequel.take().filter(|_| !has_failed);
        let children = self.family.as_deref().map_or_else(Vec::new, Family::take_children);
        // The operands go first: a buffer that was released is gone when a wait returns.
        let wind_up = move || {
            self.finish();
            let (visit, placed) = (self.visit.take(), self.placed.take());
            drop(self);
            let mut next = sequel.map_or(Ok(None), Sequel::next)?.map(|it| it.with_visit(visit));
            if let Some(next) = &mut next {
                next.place(placed.map(|placed| placed.site));
            }
            Result::Ok(next)
        };
        let next = match panic::catch_unwind(AssertUnwindSafe(wind_up)) {
            Ok(Ok(next)) if !has_failed => Ok(next.map(|it| Box::new(it) as Box<dyn Work>)),
            _ => Err(Failure::Resources),
        };
        Ending { children, next }
    }
}

fn with_scratch(size: usize, run: impl FnOnce(*mut u8)) -> Option<()> {
    // A thread that is exiting has lost its variables, but may still call us from a destructor.
    let kept = SCRATCH.try_with(Cell::take).ok().flatten().filter(|kept| kept.size() >= size);
    let scratch = kept.or_else(|| Allocation::new(size))?;
    scratch.expect_use(size as u64);
    run(std::ptr::with_exposed_provenance_mut(scratch.address()));
    if scratch.size() <= KEPT_SCRATCH {
        _ = SCRATCH.try_with(|slot| slot.set(Some(scratch)));
    }
    Some(())
}
