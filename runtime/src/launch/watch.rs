//! Tells a checked launch what its kernel may touch, and passes its reports on.

use std::ops::Range;
use std::sync::Arc;

use ferrocl_abi::kernel::Access;
use ferrocl_check::{Argument, Kind, Permit, Region, Report, Witness};
use ferrocl_compile::{Arg, Binary, Kernel as Code, Watch};

use crate::history::History;
use crate::memory::Reachable;
use crate::storage::Marks;
use crate::system::sync::Lock;
use crate::{Attributes, Context, Device, Finding, Memory, Program};

/// The memory objects that a launch has.
pub(crate) enum Given<'a> {
    /// Those of its arguments, in their order, and which allocations it may follow pointers into.
    Arguments(&'a [Arc<Memory>], &'a dyn Fn(&Reachable) -> bool),
    /// Those that a block may have captured pointers to.
    Captured(&'a [Arc<Memory>]),
}

/// Gives nothing unless kernels are checked. If the launch `is_open`, pointers in memory may lead anywhere.
pub(crate) fn watch(
    program: &Program,
    code: &Code,
    device: &Device,
    values: &[Arg],
    given: Given<'_>,
    is_open: bool,
) -> Option<Watch> {
    let checks = program.context().checks();
    if checks.without(Kind::Verify).any() {
        program.context().runtime().count_launch(code.name());
    }
    let kinds = checks.without(Kind::Mapped).without(Kind::Leak).without(Kind::Api);
    let context = kinds.any().then(|| program.context().clone())?;
    let (operands, captured, is_at_hand): (_, _, &dyn Fn(&Reachable) -> bool) = match given {
        Given::Arguments(operands, is_at_hand) => (operands, &[][..], is_at_hand),
        Given::Captured(captured) => (&[][..], captured, &|_| true),
    };
    let (mut lent, reachable) = (Lent::default(), context.reachable());
    // Writes through a pointer that is trusted leave no marks.
    let is_trusted = reachable.len() > Region::MOST || values.iter().any(Arg::is_anywhere);
    let reachable = reachable.into_iter().map(|it| {
        let permit = if is_at_hand(&it) { permit(&it.attributes) } else { Permit::Undeclared };
        let marks = it.marks.map_or(0, |marks| lent.add(marks, 0..it.bytes.len(), is_trusted));
        Region { marks, permit, ..region(it.bytes, &it.attributes) }
    });
    let captured = captured.iter().filter(|it| it.is_buffer() && !it.is_shared());
    let captured = captured.filter(|it| !it.has_public_address());
    let captured =
        captured.map(|it| region(it.address()..it.address() + it.size(), it.attributes()));
    let allocations = reachable.chain(captured).collect();
    let mut objects = operands.iter().map(|memory| {
        // The kernels that it enqueues start when it has ended, and get no marks for its buffers.
        let lend = |(marks, offsets)| lent.add(marks, offsets, code.enqueues());
        (permit(memory.attributes()), memory.own_marks().map_or(0, lend))
    });
    let arguments = values.iter().map(|value| argument(value, &mut objects)).collect();
    let freed =
        operands.iter().filter(|memory| checks.has(Kind::Released) && memory.has_lost_host());
    let message = "the host has freed the memory of an argument with CL_MEM_USE_HOST_PTR";
    let kernel = Some(code.name().to_owned());
    let report = |memory: &Arc<Memory>| {
        let report = Report { kernel: kernel.clone(), ..Report::new(Kind::Released, message) };
        context.runtime().report(&Finding::of_call(report).with("made", memory.made.as_ref()))
    };
    let owed = Lock::new(freed.filter_map(report).collect());
    let binary = program.last_build(device).ok().and_then(|build| build.binary);
    let copied = values.iter().flat_map(Arg::members).filter(|_| kinds.has(Kind::Verify));
    let _copied = copied.filter_map(|it| context.svm_buffer(it.object.start as usize)).collect();
    let has_rivals = context.history.as_deref().is_some_and(History::is_concurrent);
    let witness = Arc::new(Messenger { context, binary, owed, lent, _copied });
    Some(Watch {
        kinds,
        arguments,
        allocations,
        is_open,
        has_rivals,
        trusts_restrict: false,
        witness,
    })
}

/// The marks of what a launch may write to.
#[derive(Default)]
struct Lent {
    /// Those that it keeps up to date, and must not outlive.
    kept: Vec<Arc<Marks>>,
    /// Those that it may not, and that are set when it ends.
    neglected: Vec<(Arc<Marks>, Range<usize>)>,
}

impl Lent {
    /// Gives the address of some marks, or 0 if the launch can do without.
    fn add(&mut self, marks: Arc<Marks>, offsets: Range<usize>, may_neglect: bool) -> u64 {
        let address = marks.address().map(|start| start + offsets.start);
        match address.is_none() || may_neglect {
            true => self.neglected.push((marks, offsets)),
            false => self.kept.push(marks),
        }
        address.unwrap_or(0) as u64
    }
}

fn region(bytes: Range<usize>, attributes: &Attributes) -> Region {
    Region::new(bytes.start as u64, bytes.len() as u64, permit(attributes))
}

/// Takes the permit and the marks of the next of the `objects`, if the argument has one.
fn argument(value: &Arg, objects: &mut impl Iterator<Item = (Permit, u64)>) -> Argument {
    let mut next = || objects.next().unwrap_or((Permit::ReadWrite, 0));
    match *value {
        Arg::Memory { address, .. } if address == 0 || value.is_anywhere() => {
            Argument::Memory(address, None)
        }
        Arg::Memory { address, before, size } => {
            let (permit, marks) = next();
            let region = Region { start: address - before, size: before + size, permit, marks };
            Argument::Memory(address, Some(region))
        }
        Arg::Image(image) => {
            let (permit, marks) = next();
            Argument::Image(image, permit, marks)
        }
        Arg::Local(size) => Argument::Local(size),
        Arg::Bytes(_) | Arg::Struct(..) | Arg::Sampler(_) => Argument::Other,
    }
}

fn permit(attributes: &Attributes) -> Permit {
    match attributes.kernel_access() {
        Access::Read => Permit::ReadOnly,
        Access::Write => Permit::WriteOnly,
        Access::ReadWrite => Permit::ReadWrite,
    }
}

struct Messenger {
    context: Arc<Context>,
    binary: Option<Binary>,
    /// A kernel may run under its queue's lock, so the context's callback has to wait.
    owed: Lock<Vec<String>>,
    lent: Lent,
    /// What structs point into. A comparison reads it all, even if the kernel does not.
    _copied: Vec<Arc<Memory>>,
}

impl Witness for Messenger {
    fn source_line(&self, file: u16, line: u32) -> Option<String> {
        self.binary.as_ref()?.source_line(file, line)
    }

    fn report(&self, report: &Report) {
        let text = self.context.runtime().report(&report.clone().into());
        self.owed.lock().extend(text);
    }

    fn finish(&self) {
        self.lent.neglected.iter().for_each(|(marks, offsets)| marks.set(offsets.clone()));
        let owed = std::mem::take(&mut *self.owed.lock());
        owed.iter().for_each(|text| self.context.notify(text));
        self.context.review(History::judge);
    }
}
