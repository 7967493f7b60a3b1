//! Device-side enqueue: what a kernel asks of the driver, and the records that it asks with.
//!
//! A kernel stores a [`Call`]'s words, of 64 bits each, in a private record and calls the driver
//! with it. Narrower integers are extended by their own sign, and pointers of any space are their
//! addresses. The answer is the `i32` result of the [service](crate::service).
//!
//! A `queue_t` and a `clk_event_t` are opaque 64-bit numbers, small enough for an answer to hold.
//! The driver looks them up, so a stale or wild one is refused.
//!
//! A block that is enqueued or queried is a *hidden kernel*, named in a record by the address of
//! a C string. Its name must be unique in the linked program. Its first argument is always a global
//! pointer to a copy of the captured data, aligned for any type. Each further argument takes one
//! word of [`Enqueue::args`]: the size of local memory, the address of an image's record, or the
//! bits of a sampler.

/// `CLK_NULL_QUEUE`
pub const NULL_QUEUE: u64 = 0;

/// `CLK_NULL_EVENT`. No event is all ones either, which is what Clang makes of that macro.
pub const NULL_EVENT: u64 = 0;

/// What a kernel asks for. The comments give the words of the record, and then the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Call {
    /// `enqueue_kernel`: an [`Enqueue`]; a [`status`].
    Enqueue = crate::service::FIRST_OF_ENQUEUE,
    /// `enqueue_marker`: the queue, and the three words of [`Events`]; a [`status`].
    Marker,
    /// `get_default_queue`: nothing; a queue.
    DefaultQueue,
    /// `get_kernel_work_group_size`: the kernel's name; a size.
    WorkGroupSize,
    /// `get_kernel_preferred_work_group_size_multiple`: the kernel's name; a size.
    PreferredMultiple,
    /// `get_kernel_sub_group_count_for_ndrange`: the kernel's name, and the address of an
    /// [`NdRange`]; a count.
    SubGroupCount,
    /// `get_kernel_max_sub_group_size_for_ndrange`: as for [`Call::SubGroupCount`]; a size.
    MaxSubGroupSize,
    /// `create_user_event`: nothing; an event.
    CreateUserEvent,
    /// `set_user_event_status`: an event, and an `int`; nothing.
    SetUserEventStatus,
    /// `retain_event`: an event; nothing.
    RetainEvent,
    /// `release_event`: an event; nothing.
    ReleaseEvent,
    /// `is_valid_event`: an event; 1 or 0.
    IsValidEvent,
    /// `capture_event_profiling_info`: an event, [`PROFILING_EXEC_TIME`], and the address of two
    /// `ulong`s; nothing.
    CaptureProfiling,
}

impl Call {
    const ALL: [Call; 13] = [
        Call::Enqueue,
        Call::Marker,
        Call::DefaultQueue,
        Call::WorkGroupSize,
        Call::PreferredMultiple,
        Call::SubGroupCount,
        Call::MaxSubGroupSize,
        Call::CreateUserEvent,
        Call::SetUserEventStatus,
        Call::RetainEvent,
        Call::ReleaseEvent,
        Call::IsValidEvent,
        Call::CaptureProfiling,
    ];

    /// Its number among the driver's services.
    pub const fn number(self) -> u64 {
        self as u64
    }

    /// The call with this number, if it is one of these.
    pub fn from_number(number: u64) -> Option<Call> {
        Call::ALL.into_iter().find(|call| call.number() == number)
    }
}

/// The record of [`Call::Enqueue`].
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Enqueue {
    /// The queue.
    pub queue: u64,
    /// One of [`flags`].
    pub flags: u64,
    /// The address of an [`NdRange`].
    pub range: u64,
    /// What it waits for, and where its own event goes.
    pub events: Events,
    /// The address of the hidden kernel's name.
    pub kernel: u64,
    /// The address of the captured data, which the driver copies.
    pub captured: u64,
    /// Bytes of captured data, which may be 0.
    pub captured_size: u64,
    /// The address of one word for each argument of the kernel but the first.
    pub args: u64,
}

/// The events of a command. All three are 0 in the forms of `enqueue_kernel` that have none.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Events {
    /// The length of the wait list.
    pub wait_count: u64,
    /// The address of the wait list, or 0.
    pub waits: u64,
    /// The address that the new event is written to, or 0.
    pub result: u64,
}

/// `ndrange_t`, as Clang and SPIR-V lay it out. Ten little-endian words read the same.
/// What lies past `dims` is ignored.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct NdRange {
    /// 1, 2 or 3.
    pub dims: u32,
    /// The first global id.
    pub offset: [u64; 3],
    /// The number of work-items.
    pub global: [u64; 3],
    /// The size of a work-group, or zeros if the driver is to choose.
    pub local: [u64; 3],
}

/// When a child may start: the values of `kernel_enqueue_flags_t`.
pub mod flags {
    /// `CLK_ENQUEUE_FLAGS_NO_WAIT`
    pub const NO_WAIT: u64 = 0;
    /// `CLK_ENQUEUE_FLAGS_WAIT_KERNEL`
    pub const WAIT_KERNEL: u64 = 1;
    /// `CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP`
    pub const WAIT_WORK_GROUP: u64 = 2;
}

/// `CLK_PROFILING_COMMAND_EXEC_TIME`
pub const PROFILING_EXEC_TIME: u64 = 1;

/// What an enqueue answers. The driver gives [`status::ENQUEUE_FAILURE`] for every failure unless
/// the program was built with `-g`.
pub mod status {
    /// `CLK_SUCCESS`
    pub const SUCCESS: i32 = 0;
    /// `CLK_ENQUEUE_FAILURE`
    pub const ENQUEUE_FAILURE: i32 = -101;
    /// `CLK_INVALID_QUEUE`
    pub const INVALID_QUEUE: i32 = -102;
    /// `CLK_INVALID_NDRANGE`
    pub const INVALID_NDRANGE: i32 = -160;
    /// `CLK_INVALID_EVENT_WAIT_LIST`
    pub const INVALID_EVENT_WAIT_LIST: i32 = -57;
    /// `CLK_DEVICE_QUEUE_FULL`
    pub const DEVICE_QUEUE_FULL: i32 = -161;
    /// `CLK_INVALID_ARG_SIZE`
    pub const INVALID_ARG_SIZE: i32 = -51;
    /// `CLK_EVENT_ALLOCATION_FAILURE`
    pub const EVENT_ALLOCATION_FAILURE: i32 = -100;
    /// `CLK_OUT_OF_RESOURCES`
    pub const OUT_OF_RESOURCES: i32 = -5;
}

/// What the device reports and enforces.
pub mod limits {
    /// Bytes in a queue that names no size.
    pub const PREFERRED_QUEUE_SIZE: u32 = 8 << 20;
    /// Bytes in the largest queue.
    pub const QUEUE_SIZE: u32 = 64 << 20;
    /// What a command takes of its queue until it ends, besides its captured data.
    pub const COMMAND_SIZE: u64 = 64;
    /// The queues that a context is promised. More work too.
    pub const QUEUES: u32 = 16;
    /// The events that the descendants of one launch by the host can hold at once.
    pub const EVENTS: u32 = 1 << 20;
}
