//! The machine code of a kernel, and the policy of when to make more.
//!
//! Launches of one [`Class`] share a family of variants, which all give the same bits. The first is
//! made at once: plain Cranelift code, or hot code if the launch is plainly long. The family notes
//! which [`Assumptions`] have held in every launch so far. Any variant but the hot one for just those
//! is provisional: it is charged for the time that it runs, and when that is well past the cost of
//! compiling, the hot one is made in the background and takes over, also in mid-launch. Assumptions
//! only ever get fewer, so a family stays small.

mod key;
mod pipeline;
mod probe;
mod specialise;
mod stored;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use ferrocl_codegen::Code;

use self::key::{Assumptions, Class, Key};
use self::pipeline::Made;
use self::probe::Probe;
pub use self::probe::View;
use crate::grid::Grid;
use crate::thread::{in_background, on_compile_thread};
use crate::{Arg, Backend, Kernel};

/// A launch of this many estimated instructions takes longer than making hot code for it.
const PLAINLY_LONG: u64 = 4_000_000;

/// Loaded machine code.
pub(crate) struct Variant {
    key: Key,
    pub(crate) made: Made,
    pub(crate) code: Code,
    /// Nanoseconds that it may run for while provisional, and how many of those are left.
    allowance: u64,
    credit: AtomicU64,
    is_being_replaced: AtomicBool,
    successor: OnceLock<Arc<Variant>>,
}

impl Variant {
    fn compile(kernel: &Kernel, key: Key) -> Result<Arc<Variant>, String> {
        let start = Instant::now();
        let made = pipeline::compile(kernel, &key, &mut Probe::new(&kernel.program, None))?;
        // Hot code gains less from being specialised further than plain code does from being hot.
        let allowance = start.elapsed().as_nanos() as u64 / 4 * if key.hot { 16 } else { 1 };
        Variant::load(kernel, key, made, allowance)
    }

    fn load(kernel: &Kernel, key: Key, made: Made, allowance: u64) -> Result<Arc<Variant>, String> {
        let code = Code::load(&made.object, kernel.name()).map_err(|error| error.to_string())?;
        let (credit, is_being_replaced, successor) =
            (allowance.into(), false.into(), OnceLock::new());
        Ok(Arc::new(Variant { key, made, code, allowance, credit, is_being_replaced, successor }))
    }

    /// Bytes of scratch memory that it needs for work-groups of this size.
    pub(crate) fn scratch_size(&self, mut local: [u64; 3]) -> u64 {
        let Made { fixed_scratch, frame_size, frame_per, .. } = self.made;
        let Some(width) = frame_per else { return fixed_scratch + frame_size };
        if self.key.class.as_one_row {
            local = [local.iter().product(), 1, 1];
        }
        let dim = usize::from(self.key.class.dim);
        local[dim] = local[dim].div_ceil(width.into());
        fixed_scratch + frame_size * local.iter().product::<u64>()
    }
}

/// Compiles the code that such a launch would end up on, and describes it.
pub(crate) fn inspect(
    kernel: &Kernel,
    grid: &Grid,
    args: &[Arg],
    view: View,
) -> Result<String, String> {
    let (class, stable) =
        (Class::of(kernel, grid, args), Assumptions::of(kernel.function(), grid, args));
    let key = Family { class, stable, variants: Vec::new() }.key(kernel, true);
    on_compile_thread(|| {
        let mut probe = Probe::new(&kernel.program, Some(view));
        pipeline::compile(kernel, &key, &mut probe).map(|_| probe.finish())
    })?
}

/// The variants of one kernel.
#[derive(Default)]
pub(crate) struct Variants(Mutex<Vec<Family>>);

struct Family {
    class: Class,
    /// What has been true of every launch.
    stable: Assumptions,
    variants: Vec<Arc<Variant>>,
}

/// The variant that a launch starts on.
pub(crate) struct Choice {
    pub(crate) variant: Arc<Variant>,
    /// What is true of the launch, if a better variant may come.
    provisional: Option<Box<Assumptions>>,
}

impl Variants {
    pub(crate) fn choose(
        &self,
        kernel: &Kernel,
        grid: &Grid,
        args: &[Arg],
    ) -> Result<Choice, String> {
        let (class, truths) =
            (Class::of(kernel, grid, args), Assumptions::of(kernel.function(), grid, args));
        let mut families = self.lock();
        let position =
            families.iter().position(|family| family.class == class).unwrap_or_else(|| {
                let variants = stored::load(kernel, &class);
                families.push(Family { class, stable: truths.clone(), variants });
                families.len() - 1
            });
        let family = &mut families[position];
        if !family.stable.follow_from(&truths) {
            family.stable.narrow_to(&truths);
        }

        let suits = |variant: &&Arc<Variant>| variant.key.assumed.follow_from(&truths);
        let variant =
            match family.variants.iter().filter(suits).max_by_key(|variant| rank(&variant.key)) {
                Some(variant) => variant.clone(),
                None => {
                    let forced = kernel.program.settings.backend == Some(Backend::Wide);
                    let hot = forced
                        || grid.work_items().saturating_mul(kernel.summary.steps) >= PLAINLY_LONG;
                    // Once an argument has changed, others may: one variant for all saves waiting again.
                    let mut key = family.key(kernel, hot);
                    if !family.variants.is_empty() {
                        key.assumed.integers.clear();
                    }
                    let variant = on_compile_thread(|| Variant::compile(kernel, key))??;
                    family.variants.push(variant.clone());
                    stored::save(kernel, &family.class, &family.variants);
                    variant
                }
            };
        let is_final = variant.key.hot && family.stable.follow_from(&variant.key.assumed);
        Ok(Choice { variant, provisional: (!is_final).then(|| Box::new(truths)) })
    }

    /// Makes the hot variant that is to replace `old`. If that fails, `old` simply stays.
    fn promote(&self, kernel: &Kernel, old: &Variant) {
        let find =
            |families: &[Family]| families.iter().position(|family| family.class == old.key.class);
        let Some(position) = find(&self.lock()) else { return };
        let key = self.lock()[position].key(kernel, true);
        // Launches that were prepared earlier may still be running on `old`, and charging it.
        if self.lock()[position].variants.iter().any(|variant| variant.key == key) {
            return;
        }
        let Ok(new) = Variant::compile(kernel, key) else { return };
        self.lock()[position].variants.push(new.clone());
        let _ = old.successor.set(new.clone());
        let all = self.lock()[position].variants.clone();
        stored::save(kernel, &new.key.class, &all);
        // Launches that the new variant does not suit come back to the old one, and pay anew.
        old.credit.store(new.allowance, Ordering::Relaxed);
        old.is_being_replaced.store(false, Ordering::Relaxed);
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Family>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The more that a variant assumes, the better it is.
fn rank(key: &Key) -> (bool, usize) {
    let assumed = &key.assumed;
    (
        key.hot,
        assumed.integers.len()
            + assumed.local_size.iter().flatten().count()
            + usize::from(assumed.distinct),
    )
}

impl Family {
    fn key(&self, kernel: &Kernel, hot: bool) -> Key {
        let wanted = if hot { Backend::Wide } else { Backend::Cranelift };
        let wanted = kernel.program.settings.backend.unwrap_or(wanted);
        let backend = if ferrocl_wide::is_supported() { wanted } else { Backend::Cranelift };
        let assumed = if hot { self.stable.clone() } else { Assumptions::default() };
        Key { class: self.class.clone(), assumed, backend, hot }
    }
}

impl Choice {
    pub(crate) fn is_provisional(&self) -> bool {
        self.provisional.is_some()
    }

    /// The variant that has replaced this one, if it suits the launch.
    pub(crate) fn successor(&self) -> Option<&Variant> {
        let (next, truths) = (self.variant.successor.get()?, self.provisional.as_ref()?);
        next.key.assumed.follow_from(truths).then_some(next)
    }

    /// Notes that the variant has run for some time, and has it replaced if that is now worth it.
    pub(crate) fn charge(&self, kernel: &Arc<Kernel>, time: Duration) {
        let (variant, spent) = (&self.variant, time.as_nanos() as u64);
        let pay = |credit: u64| credit.checked_sub(spent);
        if variant.credit.fetch_update(Ordering::Relaxed, Ordering::Relaxed, pay).is_err()
            && !variant.is_being_replaced.swap(true, Ordering::Relaxed)
        {
            let (kernel, variant) = (kernel.clone(), variant.clone());
            in_background(move || kernel.variants.promote(&kernel, &variant));
        }
    }
}
