//! One run of a kernel over a range of work-items.

#![expect(unsafe_code)]

use std::ffi::CStr;
use std::ops::Range;
use std::slice;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ferrocl_abi::image::Image;
use ferrocl_abi::launch::{Context, Cursor, SCRATCH_MARGIN};
use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_abi::service::{self, Services};
use ferrocl_check::Monitor;
use smallvec::{SmallVec, smallvec};

use crate::Kernel;
use crate::argument::{Arg, little_endian};
use crate::compare::Comparison;
use crate::failure::Failure;
use crate::float_env::DefaultFloatEnv;
use crate::grid::Grid;
use crate::output::Output;
use crate::variant::{Choice, Made, Variant};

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

/// Why a launch cannot be made.
#[derive(Clone, Debug, thiserror::Error)]
#[error("no code could be generated for kernel `{kernel}`: {reason}")]
pub struct LaunchError {
    pub(crate) kernel: String,
    pub(crate) reason: Failure,
}

/// Machine code with its arguments, cut into units that can run on any threads in any order.
pub struct Launch {
    kernel: Arc<Kernel>,
    choice: Choice,
    grid: Grid,
    /// The block of arguments. Local memory comes last in the scratch memory, where it does not
    /// move if the code is replaced in mid-launch.
    args: SmallVec<[u64; 16]>,
    /// The scratch memory that is the code's own.
    code_scratch: u64,
    scratch_size: u64,
    output: Mutex<Output>,
    printer: Option<fn(&[u8])>,
    services: Option<Arc<dyn Services>>,
    /// Present if the kernel has checks compiled in.
    monitor: Option<Box<Monitor>>,
    comparison: Option<Box<Comparison>>,
}

impl Launch {
    pub(crate) fn new(kernel: &Arc<Kernel>, choice: Choice, grid: Grid, args: &[Arg]) -> Launch {
        /// Room for a better variant to need more than the first. Untouched pages cost nothing.
        const SPARE: u64 = 64 << 10;

        let needed = choice.variant.scratch_size(grid.local).next_multiple_of(ALIGNMENT);
        let code_scratch = if choice.is_provisional() { 2 * needed + SPARE } else { needed };
        let mut end = code_scratch;
        let (offsets, size) = &kernel.arg_layout;
        let mut block: SmallVec<[u64; 16]> = smallvec![0; size.div_ceil(8) as usize];
        for (arg, &offset) in args.iter().zip(offsets) {
            let words = &mut block[offset as usize / 8..];
            match arg {
                Arg::Bytes(bytes) | Arg::Struct(bytes, _) => {
                    for (word, chunk) in words.iter_mut().zip(bytes.chunks(8)) {
                        *word = little_endian(chunk);
                    }
                }
                Arg::Memory { address, .. } => words[0] = *address,
                Arg::Local(size) => {
                    words[0] = end;
                    end += size.next_multiple_of(ALIGNMENT);
                }
                Arg::Image(image) => {
                    assert!(
                        size_of_val(words) >= size_of::<Image>(),
                        "the argument is not an image"
                    );
                    // SAFETY: the words are aligned for an image, and enough.
                    unsafe { words.as_mut_ptr().cast::<Image>().write(*image) };
                }
                Arg::Sampler(bits) => words[0] = (*bits).into(),
            }
        }
        let (kernel, scratch_size, output) =
            (kernel.clone(), end + SCRATCH_MARGIN, Mutex::default());
        Launch {
            kernel,
            choice,
            grid,
            args: block,
            code_scratch,
            scratch_size,
            output,
            printer: None,
            services: None,
            monitor: None,
            comparison: None,
        }
    }

    pub(crate) fn monitored_by(self, monitor: Monitor) -> Launch {
        Launch { monitor: Some(Box::new(monitor)), ..self }
    }

    pub(crate) fn compared_by(self, comparison: Comparison) -> Launch {
        Launch { comparison: Some(Box::new(comparison)), ..self }
    }

    pub(crate) fn made(&self) -> &Made {
        &self.choice.variant.made
    }

    /// Says who answers the kernel's calls for services other than the clock.
    pub fn serve_with(&mut self, services: Arc<dyn Services>) {
        self.services = Some(services);
    }

    /// Says who takes what the kernel prints while it runs, as it may hang or crash afterwards.
    pub fn print_with(&mut self, printer: fn(&[u8])) {
        self.printer = Some(printer);
    }

    /// The name of its kernel.
    pub fn name(&self) -> &str {
        self.kernel.name()
    }

    /// What watches it, if it has checks compiled in.
    pub fn monitor(&self) -> Option<&Monitor> {
        self.monitor.as_deref()
    }

    /// The number of units. Each is one or more work-groups.
    pub fn units(&self) -> u64 {
        self.grid.count()
    }

    /// Bytes of scratch memory that each running thread needs.
    pub fn scratch_size(&self) -> usize {
        self.scratch_size as usize
    }

    /// Bytes of stack that the code needs, at most.
    pub fn stack_size(&self) -> usize {
        /// Enough for `printf`, and for the spills of nearly any variant that may take over.
        const LEAST: usize = 16 << 10;
        self.made().object.stack_size + LEAST
    }

    /// A rough upper bound on the time for one thread to run all units. There is none if the kernel
    /// has a loop of unknown length or prints, or is compared with plain code.
    pub fn time_bound(&self) -> Option<Duration> {
        // Even a kernel that does nothing goes round its loop.
        let steps = self.made().steps.filter(|_| self.comparison.is_none())?.max(1);
        Some(Duration::from_nanos(self.grid.work_items().saturating_mul(steps) / 2))
    }

    /// Runs some of the units. The thread's floating-point environment does not matter, and is kept.
    ///
    /// # Safety
    /// `scratch` is [`Launch::scratch_size`] writable bytes, aligned to
    /// [`ferrocl_abi::limits::ALIGNMENT`], that no other thread uses. The memory that the arguments
    /// name is alive, and the kernel stays within it.
    pub unsafe fn run(&self, mut units: Range<u64>, scratch: *mut u8) {
        /// How long a provisional variant runs before it looks for its successor again.
        const STINT: Duration = Duration::from_micros(100);

        // SAFETY: the caller's promises.
        self.comparison.as_ref().inspect(|comparison| unsafe { comparison.ensure() });
        let _shadows = self.monitor.as_ref().map(|monitor| {
            let state = self.args[self.args.len() - 1] as usize;
            // SAFETY: the last argument is local memory of this size, within the scratch memory.
            unsafe { scratch.add(state).write_bytes(0, monitor.state_size() as usize) };
            monitor.begin()
        });
        let _float_env = DefaultFloatEnv::enter();
        let (mut variant, mut batch) = (&*self.choice.variant, 1);
        while self.choice.is_provisional() && !units.is_empty() {
            if let Some(better) = self.choice.successor().filter(|better| self.has_room_for(better))
            {
                variant = better;
                break;
            }
            let (start, end) = (Instant::now(), units.end.min(units.start.saturating_add(batch)));
            // SAFETY: the caller's promises.
            unsafe { self.run_on(variant, units.start..end, scratch) };
            let spent = start.elapsed();
            self.choice.charge(&self.kernel, spent);
            (units.start, batch) = (end, if spent < STINT { batch * 4 } else { batch });
        }
        // SAFETY: the caller's promises, and the variant fits in the scratch memory.
        unsafe { self.run_on(variant, units, scratch) };
    }

    fn has_room_for(&self, variant: &Variant) -> bool {
        variant.scratch_size(self.grid.local) <= self.code_scratch
            && variant.made.object.stack_size <= self.stack_size()
            && (variant.made.fits_any_groups || !self.grid.is_refined())
    }

    /// # Safety
    /// As for [`Launch::run`]; and the variant suits this launch.
    unsafe fn run_on(&self, variant: &Variant, units: Range<u64>, scratch: *mut u8) {
        let grid = &self.grid;
        let mut context = Context {
            global_size: grid.range.global,
            global_offset: grid.range.offset,
            local_size: grid.local,
            enqueued_local_size: grid.local,
            num_groups: grid.groups,
            work_dim: grid.range.dims.into(),
            args: self.args.as_ptr() as u64,
            constants: self.kernel.program.constants.address(),
            frames: variant.made.fixed_scratch,
            frames_end: self.code_scratch,
            scratch_size: self.scratch_size,
            printf,
            service: serve,
            launch: &raw const *self as u64,
        };
        let mut run_row = |group, end, local_size| {
            context.local_size = local_size;
            // SAFETY: the scratch memory starts with room for a cursor, and the rest is the caller's promise.
            unsafe {
                scratch.cast::<Cursor>().write(Cursor { group, end, local_id: [0; 3] });
                variant.code.entry()(&context, scratch);
            }
        };
        // Checked mode keeps its own state in local memory, and reports what the pattern would show.
        let fresh_byte = self.kernel.program.settings.fresh_byte.filter(|_| self.monitor.is_none());
        let Some(byte) = fresh_byte else { return grid.for_each_row(units, run_row) };
        for unit in units {
            // Local variables lie before the frames, and local arguments after them.
            for bytes in [0..variant.made.fixed_scratch, self.code_scratch..self.scratch_size] {
                let size = (bytes.end - bytes.start) as usize;
                // SAFETY: both ranges are within the scratch memory.
                unsafe { scratch.add(bytes.start as usize).write_bytes(byte, size) };
            }
            grid.for_each_row(unit..unit + 1, &mut run_row);
        }
    }

    /// Ends the launch, after all its units have run, and gives what it printed that nobody has taken.
    pub fn finish(&self) -> Vec<u8> {
        if let Some(monitor) = &self.monitor {
            monitor.finish();
        }
        self.comparison.as_ref().inspect(|comparison| comparison.finish());
        std::mem::take(&mut *self.output.lock().unwrap_or_else(PoisonError::into_inner)).pending
    }
}

/// # Safety
/// The context is one that [`Launch::run_on`] made, and the rest is as [`ferrocl_abi::printf`] says.
unsafe extern "C" fn printf(
    context: *const Context,
    format: *const u8,
    args: *const u8,
    size: u64,
) -> i32 {
    let string_at = |address: u64| match address {
        0 => b"(null)".to_vec(),
        // SAFETY: the kernel passes only strings for the format and for `%s`.
        _ => unsafe { CStr::from_ptr(address as *const _) }.to_bytes().to_vec(),
    };
    // SAFETY: the caller's promises.
    let (launch, args) = unsafe {
        let args = if size == 0 { &[] } else { slice::from_raw_parts(args, size as usize) };
        (&*((*context).launch as *const Launch), args)
    };
    let print = || {
        let mut text = Vec::new();
        let well_formed =
            ferrocl_abi::printf::format(&string_at(format as u64), args, &string_at, &mut text);
        let mut output = launch.output.lock().unwrap_or_else(PoisonError::into_inner);
        output.add(&text, launch.printer) && well_formed
    };
    if std::panic::catch_unwind(std::panic::AssertUnwindSafe(print)).unwrap_or(false) {
        0
    } else {
        -1
    }
}

/// # Safety
/// The context is one that [`Launch::run_on`] made, and the record is `size` bytes of private memory.
unsafe extern "C" fn serve(
    context: *const Context,
    number: u64,
    record: *mut u8,
    size: u64,
) -> i32 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

    // SAFETY: the caller's promises.
    let (launch, record) = unsafe {
        let record =
            if size == 0 { &mut [] } else { slice::from_raw_parts_mut(record, size as usize) };
        (&*((*context).launch as *const Launch), record)
    };
    let answer = || match (number, &launch.services) {
        (service::CLOCK, _) => {
            record.copy_from_slice(&(EPOCH.elapsed().as_nanos() as u64).to_le_bytes());
            0
        }
        (service::FIRST_OF_CHECKS, _) => {
            launch.monitor.as_ref().inspect(|monitor| monitor.hear(record));
            0
        }
        (_, Some(services)) => services.serve(number, record),
        (_, None) => service::UNANSWERED,
    };
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(answer)).unwrap_or(service::UNANSWERED)
}
