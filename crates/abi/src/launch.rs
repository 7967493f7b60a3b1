//! How generated code is entered, and the records that it reads.
//!
//! Every generated function is an [`Entry`], so that back ends need only one calling convention.
//! Arguments and results of calls between them pass through the scratch memory. Code holds no
//! address: all come from its two parameters.

use crate::image::Image;
use crate::kernel::{ArgKind, Signature};

/// Runs the work-groups that the [`Cursor`] at the start of the scratch memory names.
pub type Entry = unsafe extern "C" fn(context: *const Context, scratch: *mut u8);

/// Prints for a kernel; see [`crate::printf`].
pub type Printf = unsafe extern "C" fn(
    context: *const Context,
    format: *const u8,
    args: *const u8,
    size: u64,
) -> i32;

/// Carries out a call for a kernel; see [`crate::service`].
pub type Service =
    unsafe extern "C" fn(context: *const Context, service: u64, record: *mut u8, size: u64) -> i32;

/// What all threads share while they run work-groups of one size.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Context {
    /// `get_global_size`
    pub global_size: [u64; 3],
    /// `get_global_offset`
    pub global_offset: [u64; 3],
    /// `get_local_size`
    pub local_size: [u64; 3],
    /// `get_enqueued_local_size`
    pub enqueued_local_size: [u64; 3],
    /// `get_num_groups`
    pub num_groups: [u64; 3],
    /// `get_work_dim`
    pub work_dim: u64,
    /// The address of the arguments, laid out by [`arg_offsets`].
    pub args: u64,
    /// The address of the program's constant and global variables.
    pub constants: u64,
    /// Where in the scratch memory the frames start: one for each vector of work-items.
    pub frames: u64,
    /// Where in the scratch memory the frames end, and the local memory of arguments starts.
    pub frames_end: u64,
    /// The size of the scratch memory.
    pub scratch_size: u64,
    /// The driver's `printf`.
    pub printf: Printf,
    /// The driver's other services.
    pub service: Service,
    /// How those two find their launch; of no concern to generated code.
    pub launch: u64,
}

/// The start of a thread's scratch memory.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Cursor {
    /// The first work-group to run. Code that calls a function keeps it current.
    pub group: [u64; 3],
    /// The work-groups run along dimension 0, up to but without this one.
    pub end: u64,
    /// The local id of the first lane, for functions that the kernel calls.
    pub local_id: [u64; 3],
}

/// The work-items in a full sub-group, unless a device is set up with another number.
pub const SUB_GROUP_SIZE: u16 = 16;

/// Unused bytes at both ends of the scratch memory, the [`Cursor`] apart. They let code read and
/// write back a whole vector of private or local memory of which only some lanes are valid.
pub const SCRATCH_MARGIN: u64 = 512;

/// Where each argument lies in a launch's block of arguments, and the size of the block.
///
/// Values, aggregates and [`Image`]s are there themselves, buffers as their address, local memory as
/// its offset in the scratch memory, and samplers as 32 bits.
pub fn arg_offsets(signature: &Signature) -> (Vec<u64>, u64) {
    let mut end = 0u64;
    let offsets = signature.args.iter().map(|arg| {
        let size = match arg.kind {
            ArgKind::Value(size) | ArgKind::Aggregate(size) => size,
            ArgKind::Image(..) => size_of::<Image>() as u64,
            ArgKind::Global | ArgKind::Constant | ArgKind::Local | ArgKind::Sampler => 8,
            ArgKind::Pipe(_) | ArgKind::Queue => 8,
        };
        let offset = end.next_multiple_of(8);
        end = offset + size;
        offset
    });
    (offsets.collect(), end)
}
