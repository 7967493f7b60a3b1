//! One run of a kernel over a range of work-items.

use std::ops::Range;
use std::time::Duration;

use ferrocl_abi::image::Image;
use smallvec::SmallVec;

/// The work-items of a launch. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    /// 1, 2 or 3.
    pub dims: u32,
    /// The first global id.
    pub offset: [u64; 3],
    /// The number of work-items; none is 0.
    pub global: [u64; 3],
    /// The size of a work-group, which need not divide the global size.
    pub local: Option<[u64; 3]>,
}

/// The value of a kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    /// A scalar, vector, struct or union.
    Bytes(SmallVec<[u8; 16]>),
    /// Global or constant memory; both are 0 for a null pointer.
    Memory {
        /// Where it starts.
        address: u64,
        /// Its length in bytes.
        size: u64,
    },
    /// This many bytes of local memory.
    Local(u64),
    /// An image.
    Image(Image),
    /// A sampler, as [`ferrocl_abi::image::sampler`] describes it.
    Sampler(u32),
}

/// Why a launch cannot be made.
#[derive(Clone, Debug, thiserror::Error)]
#[error("no code could be generated for kernel `{kernel}`: {reason}")]
pub struct LaunchError {
    kernel: String,
    reason: String,
}

/// Machine code with its arguments, cut into units that can run on any threads in any order.
pub struct Launch {}

impl Launch {
    /// The number of units. Each is one or more work-groups.
    pub fn units(&self) -> u64 {
        todo!()
    }

    /// Bytes of scratch memory that each running thread needs.
    pub fn scratch_size(&self) -> usize {
        todo!()
    }

    /// Bytes of stack that the code needs, at most.
    pub fn stack_size(&self) -> usize {
        todo!()
    }

    /// A rough upper bound on the time for one thread to run all units. There is none if the kernel
    /// has a loop of unknown length, or prints.
    pub fn time_bound(&self) -> Option<Duration> {
        todo!()
    }

    /// Runs some of the units. The thread's floating-point environment does not matter, and is kept.
    ///
    /// # Safety
    /// `scratch` is [`Launch::scratch_size`] writable bytes, aligned to
    /// [`ferrocl_abi::limits::ALIGNMENT`], that no other thread uses. The memory that the arguments
    /// name is alive, and the kernel stays within it.
    #[expect(unsafe_code)]
    pub unsafe fn run(&self, _units: Range<u64>, _scratch: *mut u8) {
        todo!()
    }

    /// Ends the launch, after all its units have run, and gives what it printed.
    pub fn finish(&self) -> Vec<u8> {
        todo!()
    }
}
