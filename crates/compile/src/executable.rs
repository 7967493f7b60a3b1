//! Linked programs and their kernels.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ferrocl_abi::image::{Image, sampler};
use ferrocl_abi::kernel::{ArgInfo, ArgKind, Signature};
use ferrocl_abi::launch::{SUB_GROUP_SIZE, arg_offsets};
use ferrocl_abi::limits::{PRIVATE_MEMORY, WORK_GROUP_SIZE};
use ferrocl_codegen::{is_debugged, is_profiled};
use ferrocl_ir::{FuncId, Function, Module, Space};

use crate::checked::Twins;
use crate::constants::Constants;
use crate::failure::Failure;
use crate::grid::{Grid, dividing_size};
use crate::notices::Notices;
use crate::summary::{Summaries, Summary};
use crate::variant::{self, Choice, Tier, Tracer, Variants, View};
use crate::{Arg, Binary, Launch, LaunchError, NdRange, Settings};

/// A fully linked program.
pub struct Executable {
    kernels: Vec<Arc<Kernel>>,
    program: Arc<Program>,
}

/// What the kernels of an executable share.
#[derive(Clone)]
pub(crate) struct Program {
    /// What it was made from.
    pub(crate) binary: Binary,
    pub(crate) notices: Arc<Notices>,
    pub(crate) module: Arc<Module>,
    pub(crate) constants: Arc<Constants>,
    pub(crate) settings: Settings,
    /// Where a debugger finds its source.
    pub(crate) source_folder: Option<Arc<tempfile::TempDir>>,
    /// The module's hash, once the disk cache has needed it.
    pub(crate) hash: OnceLock<Option<u128>>,
}

/// Why the device cannot run a program.
#[derive(Debug, thiserror::Error)]
pub enum LimitError {
    /// A kernel needs more private memory than the device has.
    #[error(
        "kernel `{0}` needs {1} bytes of private memory for each work-item; the limit is {PRIVATE_MEMORY}"
    )]
    PrivateMemory(String, u64),
    /// There is no room for the program's constant data.
    #[error("there is no room for {0} bytes of constant data")]
    ConstantMemory(u64),
}

impl Executable {
    /// Takes the linked module of a binary.
    pub(crate) fn new(
        binary: &Binary,
        module: Arc<Module>,
        settings: Settings,
    ) -> Result<Executable, LimitError> {
        let constants = Arc::new(Constants::new(&module).map_err(LimitError::ConstantMemory)?);
        let mut settings =
            binary.units().iter().fold(settings, |all, it| all.with_options(&it.options));
        settings.describes |= is_debugged() || is_profiled();
        let source_folder =
            is_debugged().then(|| crate::source_folder::write(binary)).flatten().map(Arc::new);
        let (binary, (notices, hash)) = (binary.clone(), Default::default());
        let program =
            Arc::new(Program { binary, notices, module, constants, settings, source_folder, hash });
        let mut summaries = Summaries::default();
        let mut kernels = Vec::new();
        for (id, func) in program.module.functions.iter() {
            let Some(signature) = &func.kernel else { continue };
            let mut summary = summaries.of(&program.module, id);
            if summary.private_memory > PRIVATE_MEMORY {
                return Err(LimitError::PrivateMemory(func.name.clone(), summary.private_memory));
            }
            summary.sees_groups |= signature.args.iter().any(|arg| arg.kind == ArgKind::Local);
            kernels.push(Kernel::new(program.clone(), id, summary));
        }
        Ok(Executable { kernels, program })
    }

    /// Bytes of its variables in global memory.
    pub fn variables_size(&self) -> u64 {
        let globals = self.program.module.globals.values();
        globals.filter(|global| global.space == Space::Global).map(|global| global.size).sum()
    }

    /// The address and the size of the variable in global memory that has this name.
    pub fn variable(&self, name: &str) -> Option<(u64, u64)> {
        let Program { module, constants, .. } = &*self.program;
        let named = |name: &str| module.globals.iter().find(|(_, global)| global.name == name);
        let id = match named(&ferrocl_abi::spirv::host_alias(name)) {
            Some((_, alias)) => alias.relocations.first()?.target,
            None => named(name)?.0,
        };
        let global = Some(&module.globals[id]).filter(|global| global.space == Space::Global)?;
        Some((constants.address() + constants.offsets[id], global.size))
    }

    /// The kernels, hidden ones too, in the order of the source.
    pub fn kernels(&self) -> &[Arc<Kernel>] {
        &self.kernels
    }
}

/// A kernel and the machine code made for it so far. It keeps alive all that it needs.
pub struct Kernel {
    pub(crate) program: Arc<Program>,
    pub(crate) id: FuncId,
    pub(crate) summary: Summary,
    /// The offset of each argument in their block, and its size.
    pub(crate) arg_layout: (Vec<u64>, u64),
    pub(crate) variants: Variants,
    pub(crate) twins: Twins,
    /// Whether a comparison with plain code has failed.
    pub(crate) has_differed: AtomicBool,
    /// See [`Kernel::expect_timing`].
    pub(crate) is_timed: AtomicBool,
}

impl Kernel {
    pub(crate) fn new(program: Arc<Program>, id: FuncId, summary: Summary) -> Arc<Kernel> {
        let signature = program.module.functions[id].kernel.as_ref();
        let (arg_layout, (variants, twins, has_differed, is_timed)) =
            (signature.map(arg_offsets).unwrap_or_default(), Default::default());
        Arc::new(Kernel {
            program,
            id,
            summary,
            arg_layout,
            variants,
            twins,
            has_differed,
            is_timed,
        })
    }

    pub(crate) fn function(&self) -> &Function {
        &self.program.module.functions[self.id]
    }

    /// The name in the source.
    pub fn name(&self) -> &str {
        &self.function().name
    }

    /// Its arguments and attributes.
    pub fn signature(&self) -> &Signature {
        self.function().kernel.as_ref().expect("only kernels are made into a `Kernel`")
    }

    /// Bytes of local memory that it declares, apart from its arguments.
    pub fn local_memory(&self) -> u64 {
        let variables =
            self.summary.local_variables.iter().map(|&id| &self.program.module.globals[id]);
        // What the work-group functions use is the driver's, and takes nothing from the limit.
        let own = variables.filter(|variable| !variable.name.starts_with("__work_group_"));
        own.map(|variable| variable.size).fold(0, u64::saturating_add)
    }

    /// Bytes of private memory for each work-item, at most.
    pub fn private_memory(&self) -> u64 {
        self.summary.private_memory
    }

    /// The largest work-group that it can run in.
    pub fn max_group_size(&self) -> u64 {
        /// At a barrier or a wait, the private memory of the whole group is alive at once.
        const GROUP_MEMORY: u64 = 256 << 20;
        let each = if self.summary.has_barrier || self.summary.may_wait {
            self.private_memory()
        } else {
            0
        };
        1 << (GROUP_MEMORY / each.max(1)).min(WORK_GROUP_SIZE).ilog2()
    }

    /// The work-items in a full sub-group.
    pub fn sub_group_size(&self) -> u16 {
        let named = self.signature().sub_group_size.or(self.program.settings.sub_group_size);
        named.unwrap_or(SUB_GROUP_SIZE)
    }

    /// Work-groups run best if their first dimension is a multiple of this.
    pub fn preferred_multiple(&self) -> u64 {
        16
    }

    /// The local size that a launch gets if it names none, on `threads` threads.
    pub fn suggested_local_size(&self, global: [u64; 3], threads: usize) -> [u64; 3] {
        let required = self.signature().required_size;
        required.unwrap_or_else(|| dividing_size(global, self.max_group_size(), threads))
    }

    /// Says that its launches are timed, as by a tuner. They then start on hot code, so that the first
    /// times are like later ones.
    pub fn expect_timing(&self) {
        self.is_timed.store(true, Ordering::Relaxed);
    }

    /// Readies a launch for `threads` threads, compiling a variant if none suits it. The range and
    /// the arguments must have been checked against the signature and the limits.
    pub fn prepare(
        self: &Arc<Self>,
        range: &NdRange,
        args: &[Arg],
        threads: usize,
    ) -> Result<Launch, LaunchError> {
        let mut grid = Grid::best(self, range, args, threads);
        let choice = self.choose(&grid, args)?;
        if choice.variant.made.fits_any_groups {
            grid = grid.refined(self, threads);
        }
        Ok(Launch::new(self, choice, grid, args))
    }

    pub(crate) fn prepare_on(
        self: &Arc<Self>,
        grid: Grid,
        args: &[Arg],
    ) -> Result<Launch, LaunchError> {
        Ok(Launch::new(self, self.choose(&grid, args)?, grid, args))
    }

    fn choose(&self, grid: &Grid, args: &[Arg]) -> Result<Choice, LaunchError> {
        self.variants.choose(self, grid, args).map_err(|reason| self.failure(reason))
    }

    /// Describes the hot code for a large launch in work-groups of this size. Buffers are taken to be
    /// apart, images to be 8-bit RGBA and samplers to be linear; no other argument is known.
    pub fn inspect(&self, local: [u64; 3], view: View) -> Result<String, LaunchError> {
        const GROUPS: u64 = 1024;
        const RGBA: u32 = 0x10b5;
        const UNORM_INT8: u32 = 0x10d2;
        let local = self.signature().required_size.unwrap_or(local);
        let global = local.map(|size| if size == 1 { 1 } else { size * GROUPS });
        let range = NdRange { dims: 3, offset: [0; 3], global, local: Some(local) };
        let stand_in = |arg: &ArgInfo| match arg.kind {
            ArgKind::Image(..) => Arg::Image(Image {
                channel_order: RGBA,
                channel_type: UNORM_INT8,
                ..Image::default()
            }),
            ArgKind::Sampler => {
                Arg::Sampler(sampler::ADDRESS_CLAMP_TO_EDGE | sampler::FILTER_LINEAR)
            }
            _ => Arg::Local(0),
        };
        let args: Vec<Arg> = self.signature().args.iter().map(stand_in).collect();
        let launch = (&Grid::of(self, &range, 1), &args[..]);
        variant::inspect(self, launch, Tier::Hot, Some(view), None).map_err(|why| self.failure(why))
    }

    /// Compiles the quick and the hot code for a launch, and shows `tracer` each step.
    pub fn trace(
        &self,
        range: &NdRange,
        args: &[Arg],
        threads: usize,
        tracer: Tracer<'_>,
    ) -> Result<(), LaunchError> {
        let grid = Grid::of(self, range, threads);
        for tier in [Tier::Quick, Tier::Hot] {
            let made = variant::inspect(self, (&grid, args), tier, None, Some(tracer));
            made.map_err(|why| self.failure(why))?;
        }
        Ok(())
    }

    pub(crate) fn failure(&self, reason: Failure) -> LaunchError {
        LaunchError { kernel: self.name().to_owned(), reason }
    }
}
