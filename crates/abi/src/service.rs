//! What a running kernel can ask of the driver, apart from printing.
//!
//! A call names a service by its number, and passes a record in private memory that the service may
//! read and write. The lanes of a vector call one after another.

/// Writes a `u64` of nanoseconds, which never decreases, into the record.
pub const CLOCK: u64 = 0;

/// The first of the numbers that are kept for device-side enqueue.
pub const FIRST_OF_ENQUEUE: u64 = 0x100;

/// The first of the numbers that are kept for checked mode.
pub const FIRST_OF_CHECKS: u64 = 0x200;

/// The first of the numbers that only name a record of [`crate::variables`]: this plus the position of
/// its description among the module's variables. Nobody answers, and a back end need not call.
pub const FIRST_OF_RECORDS: u64 = 1 << 32;

/// The result of a call that nobody answers.
pub const UNANSWERED: i32 = -1;

/// Answers the calls of a launch, on the threads that run it.
pub trait Services: Send + Sync {
    /// Carries out one call, and gives its result.
    fn serve(&self, service: u64, record: &mut [u8]) -> i32;
}
