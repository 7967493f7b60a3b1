//! Limits of the device that the compiler relies on and the runtime reports.

/// The most work-items in a work-group, and in any one of its dimensions.
pub const WORK_GROUP_SIZE: u64 = 4096;

/// Bytes of local memory for one work-group.
pub const LOCAL_MEMORY: u64 = 256 << 10;

/// Bytes of private memory for one work-item.
pub const PRIVATE_MEMORY: u64 = 16 << 20;

/// The alignment of the largest type (`long16`), of buffers and of a worker's scratch memory.
pub const ALIGNMENT: u64 = 128;

/// The alignment that keeps an object of this size within one page, if it is small enough for a table
/// that generated code reads whole. Across the end of a page, that would be read lane by lane.
pub fn table_alignment(size: u64) -> u64 {
    const LARGEST: u64 = 512;
    if size <= LARGEST { size.next_power_of_two() } else { 1 }
}

/// Bytes that one launch can print. A `printf` whose text does not fit fails.
pub const PRINTF_BUFFER: u64 = 256 << 20;

/// Bytes in one program-scope variable.
pub const GLOBAL_VARIABLE: u64 = 256 << 20;

/// The sizes of sub-group that a kernel can require.
pub const SUB_GROUP_SIZES: [u16; 4] = [4, 8, 16, 32];
