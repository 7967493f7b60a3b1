//! Tells a checked launch what its kernel may touch, and passes its reports on.

use std::slice;
use std::sync::Arc;

use ferrocl_abi::kernel::Access;
use ferrocl_check::{Argument, Kind, Permit, Region, Report, Witness};
use ferrocl_compile::{Arg, Binary, Kernel as Code, Watch};

use crate::history::History;
use crate::system::sync::Lock;
use crate::{Attributes, Context, Device, Finding, Memory, Program};

/// Gives nothing unless kernels are checked. `operands` are the memory objects of the arguments, in
/// their order, or none at all. If the launch `is_open`, pointers in memory may lead anywhere.
pub(crate) fn watch(
    program: &Program,
    code: &Code,
    device: &Device,
    values: &[Arg],
    operands: &[Arc<Memory>],
    is_open: bool,
) -> Option<Watch> {
    let checks = program.context().checks();
    if checks.without(Kind::Verify).any() {
        program.context().runtime().count_launch(code.name());
    }
    let kinds = checks.without(Kind::Mapped).without(Kind::Leak).without(Kind::Api);
    let context = kinds.any().then(|| program.context().clone())?;
    let allocations = context.reachable().into_iter().map(|(bytes, attributes)| {
        Region::new(bytes.start as u64, bytes.len() as u64, permit(&attributes))
    });
    // The kernels that it enqueues leave no marks.
    operands.iter().filter(|_| code.enqueues()).for_each(|memory| memory.count_as_written());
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
    let mut operands = operands.iter();
    Some(Watch {
        kinds,
        arguments: values.iter().map(|value| argument(value, &mut operands)).collect(),
        allocations: allocations.collect(),
        is_open,
        witness: Arc::new(Messenger { context, binary, owed, _copied }),
    })
}

/// Takes the next of the operands if the argument has one.
fn argument(value: &Arg, operands: &mut slice::Iter<'_, Arc<Memory>>) -> Argument {
    let permit_of =
        |own: Option<&Arc<Memory>>| own.map_or(Permit::ReadWrite, |own| permit(own.attributes()));
    let marks_of = |own: Option<&Arc<Memory>>| own.and_then(|own| own.marks()).unwrap_or(0) as u64;
    match *value {
        Arg::Memory { address, .. } if address == 0 || value.is_anywhere() => {
            Argument::Memory(address, None)
        }
        Arg::Memory { address, before, size } => {
            let own = operands.next();
            let region = Region::new(address - before, before + size, permit_of(own));
            Argument::Memory(address, Some(Region { marks: marks_of(own), ..region }))
        }
        Arg::Image(image) => {
            let own = operands.next();
            Argument::Image(image, permit_of(own), marks_of(own))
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
        let owed = std::mem::take(&mut *self.owed.lock());
        owed.iter().for_each(|text| self.context.notify(text));
        self.context.review(History::judge);
    }
}
