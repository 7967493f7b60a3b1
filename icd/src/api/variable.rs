//! The host's access to a program's variables, which SYCL's `device_global` rests on.

use std::ffi::c_char;

use ferrocl_runtime::{Command, Device, Event, Program, Queue};

use super::enqueue::Enqueue;
use super::svm;
use crate::args::{Out, present, string};
use crate::cl;
use crate::handle::Handle;
use crate::status::{About, status};

pub unsafe extern "system" fn enqueue_transfer<const IS_WRITE: bool>(
    queue: Handle<Queue>,
    program: Handle<Program>,
    name: *const c_char,
    blocking: u32,
    size: usize,
    offset: usize,
    host: *mut u8,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list and the name are as specified.
        let (enqueue, name) =
            unsafe { (Enqueue::new(queue, wait_count, waits, event)?, string(name)) };
        let (queue, program) = (&enqueue.queue, program.get().about("program")?);
        queue.context().check_same(program.context()).about("command_queue, program")?;
        let variable = program.variable(queue.device(), &present(name, "name")?)?;
        let own = variable.bytes(offset, size).about("offset, size")?;
        // SAFETY: the host's memory outlives the command, as specified.
        let host = unsafe { svm::view(queue, host, size) }.about("ptr, size")?;
        let (label, command) = match IS_WRITE {
            true => (cl::COMMAND_WRITE_GLOBAL_VARIABLE_INTEL, Command::copy(host, own)?),
            false => (cl::COMMAND_READ_GLOBAL_VARIABLE_INTEL, Command::copy(own, host)?),
        };
        enqueue.blocking(blocking).submit(label, command)
    })
}

pub unsafe extern "system" fn get_pointer(
    device: Handle<Device>,
    program: Handle<Program>,
    name: *const c_char,
    size: Out<usize>,
    pointer: Out<usize>,
) -> i32 {
    status(|| {
        // SAFETY: the name is as specified.
        let name = present(unsafe { string(name) }, "global_variable_name")?;
        let (device, program) = (device.get()?, program.get()?);
        present(pointer.is_wanted().then_some(()), "global_variable_pointer_ret")?;
        let variable = program.variable(&device, &name)?;
        size.put(variable.size());
        pointer.put(variable.address());
        Ok(())
    })
}
