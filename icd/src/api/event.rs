//! Events.

use std::sync::Arc;

use ferrocl_runtime::{Context, Event, Failure, Queue, Status};
use smallvec::SmallVec;

use super::Query;
use crate::args::{Out, UserData, list, present};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, answer, info, unknown_query};
use crate::status::{About, Result, create, ensure, refusal, status};

pub extern "system" fn create_user(context: Handle<Context>, status: Out<i32>) -> Handle<Event> {
    create(status, || context.get().map(Event::user))
}

pub extern "system" fn set_user_status(event: Handle<Event>, code: i32) -> i32 {
    status(|| {
        let event = event.get()?;
        ensure!(event.is_user(), cl::INVALID_EVENT, "`event` is not a user event");
        ensure!(
            code <= cl::COMPLETE,
            cl::INVALID_VALUE,
            "`execution_status` is {code}, and must be CL_COMPLETE or negative"
        );
        event.announce(code < cl::COMPLETE);
        Ok(event.set((code < cl::COMPLETE).then_some(code))?)
    })
}

pub unsafe extern "system" fn wait(count: u32, events: *const Handle<Event>) -> i32 {
    status(|| {
        // SAFETY: the list is as specified.
        let events = unsafe { list(count, events) }.and_then(Handle::get_all);
        let events: SmallVec<[Arc<Event>; 4]> = events.about("event_list")?;
        for event in &events {
            events[0].context().check_same(event.context()).about("event_list")?;
            event.publish();
        }
        // The last is likely to end last, and waiting for it first spares a sleep for each other.
        let failures = events.iter().rev().filter(|event| event.wait().is_err()).count();
        ensure!(
            failures == 0,
            cl::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "{failures} of the events in `event_list` failed"
        );
        Ok(())
    })
}

pub extern "system" fn set_callback(
    event: Handle<Event>,
    code: i32,
    callback: Option<extern "system" fn(Handle<Event>, i32, UserData)>,
    data: UserData,
) -> i32 {
    status(|| {
        let (event, callback) = (event.get()?, present(callback, "pfn_notify")?);
        let mut statuses = [Status::Submitted, Status::Running, Status::Complete].into_iter();
        let status = statuses.find(|&status| to_code(status) == code).ok_or_else(|| {
            refusal!(
                cl::INVALID_VALUE,
                "`command_exec_callback_type` is {code}, which has no callbacks"
            )
        })?;
        event.publish();
        event.on_status(status, move |event, status| {
            callback(Handle::lend(event), to_code(status), data)
        });
        Ok(())
    })
}

fn to_code(status: Status) -> i32 {
    match status {
        Status::Submitted => cl::SUBMITTED,
        Status::Running => cl::RUNNING,
        Status::Complete => cl::COMPLETE,
        Status::Failed(Failure::User(code)) => code,
        Status::Failed(Failure::Dependency) => cl::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST.0,
        Status::Failed(Failure::Resources) => cl::OUT_OF_RESOURCES.0,
    }
}

impl Query for Event {
    fn query(&self, handle: Handle<Event>, name: u32) -> Result<Info> {
        match name {
            cl::EVENT_COMMAND_QUEUE => info::<Handle<Queue>>(self.queue().as_ref()),
            cl::EVENT_CONTEXT => info::<Handle<Context>>(self.context()),
            cl::EVENT_COMMAND_TYPE => info::<u32>(self.label().unwrap_or(cl::COMMAND_USER)),
            cl::EVENT_COMMAND_EXECUTION_STATUS => {
                self.publish();
                info::<i32>(to_code(self.status()))
            }
            cl::EVENT_REFERENCE_COUNT => info::<u32>(handle.references()?),
            _ => unknown_query(name),
        }
    }
}

pub unsafe extern "system" fn get_profiling_info(
    event: Handle<Event>,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    let query = || {
        let event = event.get()?;
        event.publish();
        let (times, completed) = event.times().zip(event.completion_time()).ok_or_else(|| {
            refusal!(
                cl::PROFILING_INFO_NOT_AVAILABLE,
                "`event` is not complete, or is not of a queue with CL_QUEUE_PROFILING_ENABLE"
            )
        })?;
        match name {
            cl::PROFILING_COMMAND_QUEUED | cl::PROFILING_COMMAND_SUBMIT => {
                info::<u64>(times.queued)
            }
            cl::PROFILING_COMMAND_START => info::<u64>(times.start),
            cl::PROFILING_COMMAND_END => info::<u64>(times.end),
            cl::PROFILING_COMMAND_COMPLETE => info::<u64>(completed),
            _ => unknown_query(name),
        }
    };
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &query) }
}
