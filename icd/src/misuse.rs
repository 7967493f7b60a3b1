//! Checked mode's report of each call that returns an error.

use std::any::Any;
use std::cell::Cell;
use std::sync::{Arc, Weak};

use ferrocl_runtime::{
    CommandBuffer, Context, Driver, Event, Finding, Kernel, Kind, Memory, Program, Queue, Report,
    Sampler, Trace, take_reason,
};

use crate::status::Code;
use crate::{cl, dispatch};

/// Codes that answer a fair question, such as whether there is a GPU.
const ANSWERS: [Code; 3] =
    [cl::PLATFORM_NOT_FOUND_KHR, cl::DEVICE_NOT_FOUND, cl::KERNEL_ARG_INFO_NOT_AVAILABLE];

thread_local! {
    /// The context of the first object that this thread's call has named.
    static CONTEXT: Cell<Option<Weak<Context>>> = const { Cell::new(None) };
    /// Where the object was made whose handle the call has refused.
    static REFUSED: Cell<Option<Trace>> = const { Cell::new(None) };
    static IS_EXCUSED: Cell<bool> = const { Cell::new(false) };
}

/// Keeps the error of this thread's call from being reported.
pub fn excuse() {
    IS_EXCUSED.set(true);
}

/// Notes an object that the call names, so that its context's callback can hear of an error.
#[cold]
pub fn note_object(object: Arc<dyn Any + Send + Sync>) {
    let owner = context_of(&object).as_ref().map(Arc::downgrade);
    _ = CONTEXT.try_with(|context| context.set(context.take().or(owner)));
}

/// Notes where an object was made that is released, or of another type than the call wants.
pub fn note_refused(made: Trace) {
    _ = REFUSED.try_with(|refused| refused.set(Some(made)));
}

/// The context that an object is, or belongs to.
pub fn context_of(object: &Arc<dyn Any + Send + Sync>) -> Option<Arc<Context>> {
    object.clone().downcast().ok().or_else(|| owner_of(&**object).cloned())
}

fn owner_of(object: &dyn Any) -> Option<&Arc<Context>> {
    (object.downcast_ref().map(Queue::context))
        .or_else(|| object.downcast_ref().map(Memory::context))
        .or_else(|| object.downcast_ref().map(Program::context))
        .or_else(|| object.downcast_ref().map(Kernel::context))
        .or_else(|| object.downcast_ref().map(Event::context))
        .or_else(|| object.downcast_ref().map(|it: &CommandBuffer| it.queue().context()))
        .or_else(|| object.downcast_ref().map(|sampler: &Sampler| &sampler.context))
}

/// Reports a call's error, and forgets what was noted during the call. `body` is the type name of
/// a closure in its entry point.
#[cold]
pub fn end_call(body: &str, code: Code) {
    let context = CONTEXT.try_with(Cell::take).ok().flatten().and_then(|weak| weak.upgrade());
    let (reason, made) = (code.take_reason(), REFUSED.try_with(Cell::take).ok().flatten());
    take_reason();
    if IS_EXCUSED.take() || code.0 == 0 || ANSWERS.contains(&code) {
        return;
    }
    let name = cl::code_name(code).map_or(format!("error {}", code.0), |name| format!("CL_{name}"));
    let message = reason.map_or(name.clone(), |reason| format!("{name}: {reason}"));
    let function = dispatch::enclosing_entry_point(body).map(str::to_owned);
    let report = Report { function, ..Report::new(Kind::Api, message) };
    let report = Finding::of_call(report).with("made", made.as_ref());
    match context {
        Some(context) => context.report(&report),
        None => _ = Driver::get().runtime().report(&report),
    }
}
