//! The machine code of a kernel, and the policy of when to make more.
//!
//! Launches of one [`Class`] share a family of variants, which all give the same bits. The first is
//! made at once: quick Cranelift code, or hot code if the launch is plainly long. The family notes
//! which [`Assumptions`] have held in every launch so far. Any variant but the hot one for just those
//! is provisional: it is charged for the time that it runs, and when that is well past the cost of
//! compiling, the hot one is made in the background and takes over, also in mid-launch. Assumptions
//! only ever get fewer, so a family stays small.
//!
//! The lock on the families is never held while code is made, so a launch that has code waits for no
//! compilation.
//!
//! If the optimiser fails, the family runs on plain code from then on, and a notice says so.

mod checker;
mod key;
mod pipeline;
mod probe;
mod records;
mod specialise;
mod stored;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use ferrocl_codegen::{Code, Sources};

pub use self::checker::Tracer;
use self::key::{Assumptions, Class, Key};
pub(crate) use self::key::{Tier, constants_change};
pub(crate) use self::pipeline::Made;
use self::probe::Probe;
pub use self::probe::View;
use crate::failure::{Failure, attempt, attempt_while};
use crate::grid::Grid;
use crate::thread::in_background;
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
    fn compile(kernel: &Kernel, key: Key) -> Result<Arc<Variant>, Failure> {
        attempt(|| {
            let start = Instant::now();
            let made =
                pipeline::compile(kernel, &key, &mut Probe::new(&kernel.program, None), None)?;
            // Hot code gains less from being specialised further than quick code does from being hot.
            let patience = if key.tier == Tier::Hot { 16 } else { 1 };
            Variant::load(kernel, key, made, start.elapsed().as_nanos() as u64 / 4 * patience)
        })
    }

    fn load(
        kernel: &Kernel,
        key: Key,
        made: Made,
        allowance: u64,
    ) -> Result<Arc<Variant>, Failure> {
        let program = &kernel.program;
        let folder = program.source_folder.as_deref().and_then(|it| it.path().to_str());
        let sources = Sources {
            files: &program.module.files,
            folder: folder.unwrap_or("."),
            globals: &program.module.globals,
        };
        let code = Code::load(&made.object, sources)?;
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

/// Compiles the code of a tier for such a launch, and describes it.
pub(crate) fn inspect<'a>(
    kernel: &'a Kernel,
    (grid, args): (&Grid, &[Arg]),
    tier: Tier,
    view: Option<View>,
    tracer: Option<Tracer<'a>>,
) -> Result<String, Failure> {
    let (class, stable) =
        (Class::of(kernel, grid, args), Assumptions::of(kernel.function(), grid, args));
    let key = Family::new(kernel, class, stable, Vec::new()).key(kernel, tier);
    attempt(|| {
        let mut probe = Probe::new(&kernel.program, view);
        pipeline::compile(kernel, &key, &mut probe, tracer).map(|_| probe.finish())
    })
}

/// The variants of one kernel.
#[derive(Default)]
pub(crate) struct Variants {
    families: Mutex<Vec<Family>>,
    /// Those that launches are compared on.
    compared: Mutex<Vec<Family>>,
}

struct Family {
    class: Class,
    /// What has been true of every launch.
    stable: Assumptions,
    variants: Vec<Arc<Variant>>,
    /// The best tier that is still to be tried.
    ceiling: Tier,
    /// Launches that lack a variant take turns here, so that each variant is made once.
    turn: Arc<Mutex<()>>,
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
    ) -> Result<Choice, Failure> {
        let truths = Assumptions::of(kernel.function(), grid, args);
        let mut families = self.lock();
        let position = Family::find(&mut families, kernel, Class::of(kernel, grid, args), &truths);
        let family = &families[position];
        if let Some(variant) = family.best(&truths) {
            return Ok(family.choice(variant, truths));
        }
        let turn = family.turn.clone();
        drop(families);
        let _turn = turn.lock().unwrap_or_else(PoisonError::into_inner);
        let is_hot = is_plainly_long(kernel, grid, args, &truths)
            || kernel.is_timed.load(Ordering::Relaxed)
            || kernel.program.settings.backend == Some(Backend::Wide);
        let tier = if is_hot { Tier::Hot } else { Tier::Quick };
        let made_meanwhile = self.lock()[position].best(&truths);
        let start = || {
            let key = self.lock()[position].key(kernel, tier);
            let prepare = || {
                stored::prepare(kernel, &key.class);
                if key.backend == Backend::Wide {
                    ferrocl_wide::prepare();
                }
            };
            attempt_while(|| self.start(kernel, position, key.clone()), &prepare)
        };
        let variant = made_meanwhile.map_or_else(start, Ok)?;
        Ok(self.lock()[position].choice(variant, truths))
    }

    /// Makes a variant that a launch waits for.
    fn start(
        &self,
        kernel: &Kernel,
        position: usize,
        mut key: Key,
    ) -> Result<Arc<Variant>, Failure> {
        // Once an argument has changed, others may: one variant for all saves waiting again.
        if !self.lock()[position].variants.is_empty() {
            key.assumed.integers.clear();
        }
        let is_plain = key.tier.is_plain();
        match Variant::compile(kernel, key) {
            Ok(variant) => {
                let mut families = self.lock();
                let family = &mut families[position];
                family.variants.push(variant.clone());
                let all = family.is_sound(kernel).then(|| family.variants.clone());
                drop(families);
                all.and_then(|all| stored::save(kernel, &variant.key.class, &all));
                Ok(variant)
            }
            Err(failure) if is_plain => Err(failure),
            Err(failure) => {
                let key = self.lock()[position].key(kernel, Tier::Plain);
                let plain = Variant::compile(kernel, key)?;
                self.fall_back(kernel, &mut self.lock()[position], plain.clone(), &failure);
                Ok(plain)
            }
        }
    }

    /// Makes the hot variant that is to replace `old`.
    fn promote(&self, kernel: &Kernel, old: &Variant) {
        let find =
            |families: &[Family]| families.iter().position(|family| family.class == old.key.class);
        let Some(position) = find(&self.lock()) else { return };
        let key_of = |tier| self.lock()[position].key(kernel, tier);
        let key = key_of(Tier::Hot);
        // Launches that were prepared earlier may still be running on `old`, and charging it.
        if key.tier != Tier::Hot || self.lock()[position].variants.iter().any(|it| it.key == key) {
            return;
        }
        let new = match Variant::compile(kernel, key) {
            Ok(new) => new,
            // The fault may be in the code that is running too.
            Err(failure @ Failure::Bug(_))
                if let Ok(plain) = Variant::compile(kernel, key_of(Tier::Plain)) =>
            {
                self.fall_back(kernel, &mut self.lock()[position], plain.clone(), &failure);
                return drop(old.successor.set(plain));
            }
            Err(failure) => {
                self.lock()[position].ceiling = old.key.tier;
                return self.notify(kernel, "stays on its first code", &failure);
            }
        };
        self.lock()[position].variants.push(new.clone());
        let _ = old.successor.set(new.clone());
        let all = self.lock()[position].variants.clone();
        stored::save(kernel, &new.key.class, &all);
        // Launches that the new variant does not suit come back to the old one, and pay anew.
        old.credit.store(new.allowance, Ordering::Relaxed);
        old.is_being_replaced.store(false, Ordering::Relaxed);
    }

    fn fall_back(&self, kernel: &Kernel, family: &mut Family, plain: Arc<Variant>, why: &Failure) {
        (family.variants, family.ceiling) = (vec![plain], Tier::Plain);
        self.notify(kernel, "runs on plain code, which is slow", why);
    }

    fn notify(&self, kernel: &Kernel, outcome: &str, why: &Failure) {
        let name = ferrocl_abi::name::readable(kernel.name());
        let text = format!("kernel `{name}` could not be optimised, and {outcome}: {why}");
        kernel.program.notices.add(text);
    }

    /// The code of one tier for a launch, which is not replaced. It is kept apart from what launches
    /// run on, so as not to change what they do.
    pub(crate) fn choose_tier(
        &self,
        kernel: &Kernel,
        grid: &Grid,
        args: &[Arg],
        tier: Tier,
    ) -> Result<Choice, Failure> {
        let truths = Assumptions::of(kernel.function(), grid, args);
        let mut families = self.compared.lock().unwrap_or_else(PoisonError::into_inner);
        let position = Family::find(&mut families, kernel, Class::of(kernel, grid, args), &truths);
        let family = &mut families[position];
        let key = family.key(kernel, tier);
        let known = family.variants.iter().find(|variant| variant.key == key).cloned();
        let compile =
            || Variant::compile(kernel, key).inspect(|new| family.variants.push(new.clone()));
        Ok(Choice { variant: known.map_or_else(compile, Ok)?, provisional: None })
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Family>> {
        self.families.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_plainly_long(kernel: &Kernel, grid: &Grid, args: &[Arg], truths: &Assumptions) -> bool {
    // A few work-items that loop are likely to go through all of their buffers, and cannot change
    // their code on the way.
    let known = args.iter().filter(|arg| !arg.is_anywhere()).flat_map(Arg::objects);
    let bytes = known.map(|object| object.end - object.start).max().unwrap_or(0);
    grid.work_items().saturating_mul(kernel.summary.steps) >= PLAINLY_LONG
        || (truths.is_few && kernel.summary.has_loops && bytes >= PLAINLY_LONG / 2)
}

/// The more that a variant assumes, the better it is.
fn rank(key: &Key) -> (Tier, usize) {
    let assumed = &key.assumed;
    (
        key.tier,
        assumed.integers.len()
            + assumed.members.len()
            + assumed.local_size.iter().flatten().count()
            + usize::from(assumed.distinct)
            + usize::from(assumed.has_long_rows)
            + usize::from(assumed.is_few),
    )
}

impl Family {
    fn new(
        kernel: &Kernel,
        class: Class,
        stable: Assumptions,
        variants: Vec<Arc<Variant>>,
    ) -> Family {
        let ceiling = if kernel.program.settings.plain { Tier::Plain } else { Tier::Hot };
        Family { class, stable, variants, ceiling, turn: Arc::default() }
    }

    /// The position of a launch's family, which then assumes no more than is true of that.
    fn find(
        families: &mut Vec<Family>,
        kernel: &Kernel,
        class: Class,
        truths: &Assumptions,
    ) -> usize {
        let position =
            families.iter().position(|family| family.class == class).unwrap_or_else(|| {
                let variants = stored::load(kernel, &class);
                families.push(Family::new(kernel, class, truths.clone(), variants));
                families.len() - 1
            });
        let family = &mut families[position];
        if !family.stable.follow_from(truths) {
            family.stable.narrow_to(truths);
        }
        position
    }

    /// The best variant so far that suits a launch.
    fn best(&self, truths: &Assumptions) -> Option<Arc<Variant>> {
        let suits = |variant: &&Arc<Variant>| variant.key.assumed.follow_from(truths);
        let best = self.variants.iter().filter(suits).max_by_key(|variant| rank(&variant.key));
        best.filter(|variant| variant.key.tier <= self.ceiling).cloned()
    }

    fn choice(&self, variant: Arc<Variant>, truths: Assumptions) -> Choice {
        let is_final = variant.key.tier == self.ceiling
            && (self.ceiling != Tier::Hot || self.stable.follow_from(&variant.key.assumed));
        Choice { variant, provisional: (!is_final).then(|| Box::new(truths)) }
    }

    /// Whether no compilation has failed. A later process should meet the failure, and tell of it.
    fn is_sound(&self, kernel: &Kernel) -> bool {
        self.ceiling == Tier::Hot || kernel.program.settings.plain
    }

    fn key(&self, kernel: &Kernel, tier: Tier) -> Key {
        let tier = tier.min(self.ceiling);
        let wanted = match kernel.program.settings.backend {
            _ if tier.is_plain() || !kernel.program.settings.cpu().is_wide() => Backend::Cranelift,
            None if tier == Tier::Hot => Backend::Wide,
            named => named.unwrap_or(Backend::Cranelift),
        };
        let assumed = if tier == Tier::Hot { self.stable.clone() } else { Assumptions::default() };
        Key { class: self.class.clone(), assumed, backend: wanted, tier }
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
