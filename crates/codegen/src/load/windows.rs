//! Stands for `observers` on Windows, where the system itself is told how to walk out of the code.
//! Exception handlers, crash dumps, debuggers and profilers all rely on that.

#![expect(unsafe_code)]

use super::Sources;
use crate::{Frame, Object};

/// A `RUNTIME_FUNCTION`: the offsets of a function's start, its end and its `UNWIND_INFO`.
type Entry = [u32; 3];

#[link(name = "kernel32")]
unsafe extern "system" {
    fn RtlAddFunctionTable(table: *const Entry, count: u32, base: u64) -> u8;
    fn RtlDeleteFunctionTable(table: *const Entry) -> u8;
}

/// The address of a table that the system knows for as long as this lives.
pub(super) struct Registration(usize);

/// Whether the process has a debugger that is told of source.
pub fn is_debugged() -> bool {
    false
}

/// Whether its stacks may be walked, as any may here.
pub fn is_profiled() -> bool {
    cfg!(target_arch = "x86_64")
}

/// Appends what must lie within 4 GiB of the code: how each routine is unwound, and then the table.
pub(super) fn append(object: &Object, bytes: &mut Vec<u8>) {
    let mut table: Vec<Entry> = Vec::new();
    for routine in &object.routines {
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        table.push([routine.bytes.start, routine.bytes.end, bytes.len() as u32]);
        bytes.extend(unwind_info(&routine.frame));
    }
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes.extend(table.iter().flatten().flat_map(|offset| offset.to_le_bytes()));
}

/// `code` is the object as it was loaded, with what [`append`] has added.
pub(super) fn tell(object: &Object, code: &[u8], _: Sources<'_>) -> Option<Registration> {
    let count = object.routines.len();
    let table = code[code.len() - count * size_of::<Entry>()..].as_ptr();
    // SAFETY: the table is there, in order and aligned, and outlives the registration.
    let is_added =
        unsafe { RtlAddFunctionTable(table.cast(), count as u32, code.as_ptr().addr() as u64) };
    (is_added != 0).then(|| Registration(table.expose_provenance()))
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: the table has been added.
        unsafe { RtlDeleteFunctionTable(std::ptr::with_exposed_provenance(self.0)) };
    }
}

/// The steps that undo a prologue, the last first. Each has the offset from which it applies, what
/// was done, and a register.
fn unwind_info(frame: &Frame) -> Vec<u8> {
    const VERSION: u8 = 1;
    const PUSH: u8 = 0;
    const SET_FRAME_POINTER: u8 = 3;
    const SAVE: u8 = 5;
    const RSP: u8 = 4;
    const RBP: u8 = 5;
    let (size, pointer, steps) = match frame {
        Frame::None => (0, 0, Vec::new()),
        Frame::Linked => {
            let size = Frame::LINK.len() as u8;
            (size, RBP, vec![[size, SET_FRAME_POINTER], [1, PUSH | RBP << 4]])
        }
        Frame::Realigned { ready, old_stack_pointer, pushed } => {
            // The stack pointer is restored as any saved register would be.
            let size = u8::try_from(*ready).unwrap_or(u8::MAX);
            let [a, b, c, d] = old_stack_pointer.to_le_bytes();
            let pushes = pushed.iter().rev().map(|register| [size, PUSH | register << 4]);
            (size, 0, [[size, SAVE | RSP << 4], [a, b], [c, d]].into_iter().chain(pushes).collect())
        }
    };
    [&[VERSION, size, steps.len() as u8, pointer], steps.as_flattened()].concat()
}
