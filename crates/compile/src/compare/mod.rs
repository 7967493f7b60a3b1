//! Compares a launch's optimised code with plain code, as `docs/verifying.md` describes.
//!
//! Just before the launch runs, its plain, quick and hot code each run on a copy of its memory, on
//! one thread. A difference counts only if the program is not to blame for it: see [`Trial::excuse`].

mod copies;
mod reproducer;

use std::fs::OpenOptions;
use std::io::Write;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use ferrocl_abi::kernel::ArgKind;
use ferrocl_check::{Kind, Kinds, Report, Witness};

use self::copies::{Contents, Copies, Difference};
use crate::failure::{Failure, attempt};
use crate::grid::Grid;
use crate::variant::Tier;
use crate::{Arg, Kernel, Launch, NdRange, Watch};

/// How the comparison of a launch has ended. Its name opens the launch's line in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// All code left the same bits.
    Same,
    /// The optimised code is wrong.
    Different,
    /// Skipped: the results depend on the order of work-items.
    Order,
    /// Skipped: they depend on what nothing wrote, or the kernel has a fault that checked mode reports.
    Undefined,
    /// Skipped: its memory cannot be copied.
    Memory,
    /// Skipped: some code for it could not be made.
    Code,
}

impl Verdict {
    /// Every verdict.
    pub const ALL: [Verdict; 6] =
        [Self::Same, Self::Different, Self::Order, Self::Undefined, Self::Memory, Self::Code];

    /// Its name in the log.
    pub fn name(self) -> &'static str {
        ["same", "different", "order", "undefined", "memory", "code"][self as usize]
    }
}

impl From<Failure> for Verdict {
    fn from(_: Failure) -> Verdict {
        Verdict::Code
    }
}

/// The comparison that a launch is due for, each time that it runs.
pub(crate) struct Comparison {
    kernel: Arc<Kernel>,
    range: NdRange,
    args: Vec<Arg>,
    threads: usize,
    witness: Arc<dyn Witness>,
    is_done: Mutex<bool>,
}

impl Comparison {
    pub(crate) fn new(
        kernel: Arc<Kernel>,
        range: NdRange,
        args: &[Arg],
        threads: usize,
        witness: Arc<dyn Witness>,
    ) -> Self {
        Comparison { kernel, range, args: args.to_vec(), threads, witness, is_done: false.into() }
    }

    /// Makes the comparison if no other thread has, and returns once it is over.
    ///
    /// # Safety
    /// The memory that the arguments name is alive, and the kernel stays within it.
    #[expect(unsafe_code)]
    pub(crate) unsafe fn ensure(&self) {
        let kernel = &self.kernel;
        let mut is_done = self.is_done.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut is_done, true) {
            return;
        }
        let compare = || {
            // SAFETY: the caller's promises.
            let copies = unsafe { Copies::of(&self.args) }.ok_or(Verdict::Memory)?;
            Trial { kernel, comparison: self, copies }.run()
        };
        let outcome = attempt(|| Ok(compare())).unwrap_or_else(|failure| Err(failure.into()));
        let verdict = outcome.err().unwrap_or(Verdict::Same);
        if let Some(path) = kernel.program.settings.verify_log {
            let line = format!("{} {}\n", verdict.name(), kernel.name().escape_debug());
            let file = OpenOptions::new().append(true).create(true).open(path);
            // A launch that is missing from the log is not counted as verified.
            _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
        }
    }

    /// The launch has ended, and may be run again.
    pub(crate) fn finish(&self) {
        *self.is_done.lock().unwrap_or_else(PoisonError::into_inner) = false;
        self.witness.finish();
    }
}

struct Trial<'a> {
    kernel: &'a Arc<Kernel>,
    comparison: &'a Comparison,
    copies: Copies,
}

impl Trial<'_> {
    /// Succeeds if all code leaves the same bits.
    fn run(mut self) -> Result<(), Verdict> {
        let (kernel, summary) = (self.kernel, &self.kernel.summary);
        let has_pipes =
            kernel.signature().args.iter().any(|arg| matches!(arg.kind, ArgKind::Pipe(_)));
        let optimised = [self.launch(Tier::Quick)?, self.launch(Tier::Hot)?];
        // Only hot code knows where the pointers in structs lead.
        let [first, hot] = optimised.each_ref().map(Launch::made);
        if has_pipes
            || summary.enqueues
            || summary.has_global_variables
            || (first.roams && hot.roams)
        {
            return Err(Verdict::Memory);
        }
        if first.waits {
            return Err(Verdict::Order);
        }
        let plain = self.results_of(Tier::Plain)?;
        for (launch, code) in optimised.iter().zip(["first", "hot"]) {
            self.copies.run(launch, None);
            if let Some(difference) = self.copies.difference(&plain, kernel.signature()) {
                self.excuse(&plain)?;
                self.report(code, &difference);
                return Err(Verdict::Different);
            }
        }
        Ok(())
    }

    fn launch(&self, tier: Tier) -> Result<Launch, Failure> {
        let (kernel, Comparison { range, threads, .. }) = (self.kernel, self.comparison);
        let grid = match tier.is_plain() {
            true => Grid::named(kernel, range, *threads),
            false => Grid::best(kernel, range, self.copies.args(), *threads),
        };
        let choice = kernel.variants.choose_tier(kernel, &grid, self.copies.args(), tier)?;
        Ok(Launch::new(kernel, choice, grid, self.copies.args()))
    }

    fn results_of(&mut self, tier: Tier) -> Result<Contents, Verdict> {
        let fill = if let Tier::Filled(byte) = tier { Some(byte) } else { None };
        let launch = self.launch(tier)?;
        self.copies.run(&launch, fill);
        self.copies.contents().ok_or(Verdict::Memory)
    }

    /// Fails if OpenCL leaves the launch's results open: it uses atomic operations whose order matters,
    /// gives other results when unwritten memory holds other bits, or has a race or another fault.
    fn excuse(&mut self, plain: &Contents) -> Result<(), Verdict> {
        const PATTERNS: [u8; 2] = [0x3f, 0xc1];
        if self.kernel.summary.orders_by_atomics {
            return Err(Verdict::Order);
        }
        for byte in PATTERNS {
            self.results_of(Tier::Filled(byte))?;
            if self.copies.difference(plain, self.kernel.signature()).is_some() {
                return Err(Verdict::Undefined);
            }
        }

        let (sender, faults) = mpsc::channel();
        let (args, Comparison { range, threads, .. }) = (self.copies.args(), self.comparison);
        let kinds = [Kind::Race, Kind::Bounds, Kind::Null, Kind::Barrier];
        let kinds = kinds.into_iter().fold(Kinds::NONE, Kinds::with);
        // A false `restrict` makes results differ whatever the order.
        let watch =
            Watch { trusts_restrict: true, ..Watch::of(kinds, args, Arc::new(Faults(sender))) };
        let checked = self.kernel.prepare_checked(range, args, *threads, watch);
        self.copies.run(&checked.map_err(|_| Verdict::Code)?, None);
        match faults.try_recv() {
            Ok(Kind::Race) => Err(Verdict::Order),
            Ok(_) => Err(Verdict::Undefined),
            Err(_) => Ok(()),
        }
    }

    /// A kernel's first difference is saved and reported.
    fn report(&self, code: &str, difference: &Difference) {
        let kernel = self.kernel;
        if kernel.has_differed.swap(true, Ordering::Relaxed) {
            return;
        }
        let Difference { argument, offset, plain, optimised } = difference;
        let name = &kernel.signature().args[*argument].name;
        let saved = match reproducer::save(kernel, &self.comparison.range, &self.copies) {
            Ok(path) => format!("a test is saved as {}", path.display()),
            Err(error) => format!("no test could be saved: {error}"),
        };
        let message = format!(
            "the {code} code leaves {optimised:#010x} at offset {offset} of argument {argument} \
             (`{name}`), and plain code {plain:#010x}; {saved}"
        );
        let kernel = Some(ferrocl_abi::name::readable(kernel.name()).to_string());
        self.comparison.witness.report(&Report { kernel, ..Report::new(Kind::Verify, message) });
    }
}

/// Notes the kinds of a launch's faults.
struct Faults(mpsc::Sender<Kind>);

impl Witness for Faults {
    fn source_line(&self, _file: u16, _line: u32) -> Option<String> {
        None
    }

    fn report(&self, report: &Report) {
        _ = self.0.send(report.kind);
    }

    fn finish(&self) {}
}
