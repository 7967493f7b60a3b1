//! Programs, and what has been built of them for each device.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use ferrocl_abi::features::Features;
use ferrocl_compile::{Binary, BinaryKind, BuildError, Built, Executable, Header, Input};

use crate::system::sync::Lock;
use crate::{Context, Device, Error, Identity, Memory, Result, ensure, refusal};

/// Source, SPIR-V or binaries, and the kernels that they build to.
pub struct Program {
    /// Its handle.
    pub identity: Identity,
    context: Arc<Context>,
    devices: Vec<Arc<Device>>,
    origin: Origin,
    state: Lock<State>,
}

enum Origin {
    Source(Vec<u8>),
    /// A module, and the size of each of its specialisation constants.
    SpirV(Vec<u8>, BTreeMap<u32, usize>),
    /// One for each device.
    Binaries(Vec<Binary>),
    Linked {
        is_of_source: bool,
    },
}

struct State {
    /// One for each device.
    builds: Vec<Build>,
    /// A program that has kernel objects cannot be built again.
    kernel_count: usize,
    /// The bits of the specialisation constants that have been set.
    constants: BTreeMap<u32, u64>,
}

/// The last build, compilation or link for one device.
#[derive(Clone, Default)]
pub struct Build {
    /// How it went.
    pub status: BuildStatus,
    /// Its options.
    pub options: Arc<str>,
    /// Its errors and warnings.
    pub log: Arc<str>,
    /// What it made, or what the program was made from.
    pub binary: Option<Binary>,
    executable: Option<Arc<Executable>>,
}

/// How a build went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildStatus {
    /// There has been none.
    #[default]
    None,
    /// Another thread is at it.
    InProgress,
    /// It failed.
    Failed,
    /// It succeeded.
    Succeeded,
}

type Outcome = std::result::Result<Built, BuildError>;

impl Program {
    /// A program of OpenCL C, for all the context's devices.
    pub fn from_source(context: Arc<Context>, source: Vec<u8>) -> Arc<Program> {
        let devices = context.devices().to_vec();
        Program::new(context, devices, Origin::Source(source))
    }

    /// A program of SPIR-V, for all the context's devices.
    pub fn from_il(context: Arc<Context>, bytes: Vec<u8>) -> Result<Arc<Program>> {
        let sizes = Input::SpirV { bytes: &bytes, constants: &BTreeMap::new() }.constant_sizes();
        let sizes = sizes.map_err(|error| {
            // There is no program to hold a log.
            context.notify(error.log().trim_end());
            refusal!(Error::InvalidValue, "`il`: {}", first_error(&error))
        })?;
        let devices = context.devices().to_vec();
        Ok(Program::new(context, devices, Origin::SpirV(bytes, sizes)))
    }

    /// A program with a binary for each of some of the context's devices.
    pub fn from_binaries(
        context: Arc<Context>,
        binaries: Vec<(Arc<Device>, Binary)>,
    ) -> Result<Arc<Program>> {
        let (devices, binaries): (Vec<_>, _) = binaries.into_iter().unzip();
        context.check_devices(&devices)?;
        Ok(Program::new(context, devices, Origin::Binaries(binaries)))
    }

    fn new(context: Arc<Context>, devices: Vec<Arc<Device>>, origin: Origin) -> Arc<Program> {
        let build = |index| Build { binary: origin.binary(index), ..Build::default() };
        let builds = (0..devices.len()).map(build).collect();
        let state = State { builds, kernel_count: 0, constants: BTreeMap::new() };
        let (identity, state) = (Identity::default(), Lock::new(state));
        Arc::new(Program { identity, context, devices, origin, state })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// The devices that it can be built for.
    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    /// Its source, if it was made from that.
    pub fn source(&self) -> Option<&[u8]> {
        match &self.origin {
            Origin::Source(source) => Some(source),
            Origin::SpirV(..) | Origin::Binaries(_) | Origin::Linked { .. } => None,
        }
    }

    /// Whether it was made from source, or linked from programs that all were.
    pub(crate) fn is_of_source(&self) -> bool {
        matches!(self.origin, Origin::Source(_) | Origin::Linked { is_of_source: true })
    }

    /// Its SPIR-V if it was made from that, and the size of each specialisation constant.
    pub fn il(&self) -> Option<(&[u8], &BTreeMap<u32, usize>)> {
        match &self.origin {
            Origin::SpirV(bytes, sizes) => Some((bytes, sizes)),
            Origin::Source(_) | Origin::Binaries(_) | Origin::Linked { .. } => None,
        }
    }

    /// Sets a specialisation constant for the builds to come.
    pub fn specialise(&self, id: u32, bits: u64) {
        self.state.lock().constants.insert(id, bits);
    }

    /// Its last build for a device.
    pub fn last_build(&self, device: &Device) -> Result<Build> {
        Ok(self.state.lock().builds[device.position_in(&self.devices)?].clone())
    }

    /// Builds an executable for some of its devices, or with none named for all.
    pub fn build(&self, devices: &[Arc<Device>], options: &str) -> Result<()> {
        match &self.origin {
            Origin::Source(_) | Origin::SpirV(..) => {
                self.translate(devices, options, &[], |input, features| {
                    input.build(options, features)
                })
            }
            Origin::Binaries(binaries) => self.run(devices, options, |index| {
                let features = self.devices[index].profile().features;
                Some(ferrocl_compile::build_binary_for(&binaries[index], options, features))
            }),
            Origin::Linked { .. } => {
                Err(refusal!(Error::InvalidOperation, "`program` was made by linking"))
            }
        }
    }

    /// Compiles its source or SPIR-V to an object.
    pub fn compile(
        &self,
        devices: &[Arc<Device>],
        options: &str,
        headers: &[Header],
    ) -> Result<()> {
        self.translate(devices, options, headers, |input, features| {
            input.compile(options, features)
        })
    }

    /// Links objects and libraries. A link that fails still gives a program, which has the log.
    pub fn link(
        context: Arc<Context>,
        devices: &[Arc<Device>],
        options: &str,
        inputs: &[Arc<Program>],
    ) -> Result<(Arc<Program>, Result<()>)> {
        context.check_devices(devices)?;
        let devices = if devices.is_empty() { context.devices() } else { devices }.to_vec();
        let parts = |device: &Arc<Device>| {
            let binaries: Vec<_> =
                inputs.iter().filter_map(|input| input.linkable(device)).collect();
            // A device is linked if all inputs are compiled for it, and passed over if none is.
            let is_consistent = binaries.is_empty() || binaries.len() == inputs.len();
            ensure!(
                is_consistent,
                Error::InvalidOperation,
                "only some of `input_programs` are objects or libraries for a device"
            );
            Ok(binaries)
        };
        let parts = devices.iter().map(parts).collect::<Result<Vec<_>>>()?;
        ensure!(
            parts.iter().any(|binaries| !binaries.is_empty()),
            Error::InvalidOperation,
            "`input_programs` has no object or library for any of the devices"
        );
        let is_of_source = inputs.iter().all(|input| input.is_of_source());
        let program = Program::new(context, devices, Origin::Linked { is_of_source });
        let result = program.run(&[], options, |index| {
            let features = program.devices[index].profile().features;
            (!parts[index].is_empty())
                .then(|| ferrocl_compile::link_for(&parts[index], options, features))
        });
        Ok((program, result))
    }

    fn linkable(&self, device: &Device) -> Option<Binary> {
        let build = self.last_build(device).ok().filter(|b| b.status != BuildStatus::InProgress)?;
        build.binary.filter(|binary| binary.kind() != BinaryKind::Executable)
    }

    /// Runs a step on its source or SPIR-V, once for all the devices that have the same features.
    fn translate(
        &self,
        devices: &[Arc<Device>],
        options: &str,
        headers: &[Header],
        step: impl Fn(Input, Features) -> Outcome,
    ) -> Result<()> {
        let constants = self.state.lock().constants.clone();
        let input = match &self.origin {
            Origin::Source(text) => Input::Source { path: None, text, headers },
            Origin::SpirV(bytes, _) => Input::SpirV { bytes, constants: &constants },
            Origin::Binaries(_) | Origin::Linked { .. } => {
                return Err(refusal!(Error::InvalidOperation, "`program` has no source or IL"));
            }
        };
        let outcomes = RefCell::new(HashMap::new());
        self.run(devices, options, |index| {
            let features = self.devices[index].profile().features;
            Some(
                outcomes
                    .borrow_mut()
                    .entry(features)
                    .or_insert_with(|| step(input, features))
                    .clone(),
            )
        })
    }

    /// Records what `step` makes for each device's index. No lock is held meanwhile.
    fn run(
        &self,
        devices: &[Arc<Device>],
        options: &str,
        step: impl Fn(usize) -> Option<Outcome>,
    ) -> Result<()> {
        let chosen = self.choose(devices)?;
        let mut state = self.state.lock();
        let is_busy =
            chosen.iter().any(|&index| state.builds[index].status == BuildStatus::InProgress);
        ensure!(!is_busy, Error::InvalidOperation, "another build of `program` is in progress");
        let kernels = state.kernel_count;
        ensure!(kernels == 0, Error::InvalidOperation, "`program` has {kernels} kernel objects");
        chosen.iter().for_each(|&index| state.builds[index].status = BuildStatus::InProgress);
        drop(state);

        let mut result = Ok(());
        for index in chosen {
            let mut build = Build { options: options.into(), ..Build::default() };
            let device = &self.devices[index];
            let attempt = || step(index).map_or(Ok(()), |outcome| build.record(outcome, device));
            if let Err(error) =
                panic::catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| {
                    build.log = "error: internal error in the compiler\n".into();
                    Err(Error::BuildFailed)
                })
            {
                (build.status, build.binary) = (BuildStatus::Failed, self.origin.binary(index));
                result = Err(error);
            }
            self.state.lock().builds[index] = build;
        }
        result
    }

    /// The indices of the devices that a step for `named` covers: those, and their sub-devices.
    fn choose(&self, named: &[Arc<Device>]) -> Result<Vec<usize>> {
        let own =
            |device: &Arc<Device>| Ok(self.devices[device.position_in(&self.devices)?].clone());
        let named = named.iter().map(own).collect::<Result<Vec<_>>>()?;
        let is_covered =
            |&index: &usize| named.is_empty() || self.devices[index].position_in(&named).is_ok();
        Ok((0..self.devices.len()).filter(is_covered).collect())
    }

    /// Whether the application may ask about its kernels' arguments. Source must be built with the
    /// option for that; binaries and SPIR-V always have the answers.
    pub fn has_arg_info(&self) -> bool {
        let has_option = |build: &Build| {
            build.options.split_whitespace().any(|option| option == "-cl-kernel-arg-info")
        };
        self.source().is_none() || self.state.lock().builds.iter().any(has_option)
    }

    /// The names of its kernels.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let state = self.state.lock();
        let executable = state.builds.iter().find_map(Build::executable).ok_or_else(not_built)?;
        Ok(visible(executable).map(|kernel| kernel.name().to_owned()).collect())
    }

    /// The names of the kernels that are the same for all the devices that it is built for.
    pub fn common_kernel_names(&self) -> Result<Vec<String>> {
        let mut names = self.kernel_names()?;
        let state = self.state.lock();
        if state.builds.len() > 1 {
            names.retain(|name| state.find(name).is_ok());
        }
        Ok(names)
    }

    /// A buffer of the variable in global memory that has this name, as it is on a device.
    pub fn variable(&self, device: &Device, name: &str) -> Result<Arc<Memory>> {
        let build = self.last_build(device)?;
        let found = build.executable().ok_or_else(not_built)?.variable(name);
        let (start, size) = found.ok_or_else(|| {
            refusal!(Error::InvalidArgValue, "`program` has no variable `{name}` in global memory")
        })?;
        Ok(Memory::lent(self.context.clone(), start as usize..(start + size) as usize, build))
    }

    /// Finds a kernel for each device that the program is built for, and counts a kernel object.
    pub(crate) fn attach(&self, name: &str) -> Result<Vec<Option<Arc<ferrocl_compile::Kernel>>>> {
        let mut state = self.state.lock();
        state.find(name).inspect(|_| state.kernel_count += 1)
    }

    /// Undoes [`Program::attach`].
    pub(crate) fn detach(&self) {
        self.state.lock().kernel_count -= 1;
    }
}

impl State {
    fn find(&self, name: &str) -> Result<Vec<Option<Arc<ferrocl_compile::Kernel>>>> {
        let built = self.builds.iter().filter_map(Build::executable).count();
        let find = |build: &Build| visible(build.executable()?).find(|k| k.name() == name).cloned();
        let code: Vec<_> = self.builds.iter().map(find).collect();
        let Some(first) = code.iter().flatten().next() else {
            return Err(match built {
                0 => not_built(),
                _ => no_kernel(&self.builds, name),
            });
        };
        let alike = code.iter().flatten().filter(|k| k.signature().args == first.signature().args);
        ensure!(
            alike.count() == built,
            Error::InvalidKernelDefinition,
            "kernel `{name}` is not the same for all the devices that `program` is built for"
        );
        Ok(code)
    }
}

fn first_error(error: &BuildError) -> &str {
    error.log().lines().find_map(|line| line.strip_prefix("error: ")).unwrap_or("see the build log")
}

/// A kernel of SPIR-V may have been left out, and few programs read the log of a build that succeeds.
fn no_kernel(builds: &[Build], name: &str) -> Error {
    let quoted = format!("kernel `{}`", ferrocl_abi::name::readable(name));
    let mut warnings = builds.iter().flat_map(|build| build.log.lines());
    match warnings.find_map(|line| line.strip_prefix("warning: ").filter(|it| it.contains(&quoted)))
    {
        Some(reason) => refusal!(Error::InvalidKernelName, "{reason}"),
        None => refusal!(Error::InvalidKernelName, "`program` has no kernel `{name}`"),
    }
}

fn not_built() -> Error {
    refusal!(Error::NoExecutable, "`program` has no executable: it was not built, or that failed")
}

/// The kernels that the application can see.
fn visible(executable: &Executable) -> impl Iterator<Item = &Arc<ferrocl_compile::Kernel>> {
    executable.kernels().iter().filter(|kernel| !kernel.signature().hidden)
}

impl Origin {
    fn binary(&self, index: usize) -> Option<Binary> {
        match self {
            Origin::Binaries(binaries) => Some(binaries[index].clone()),
            Origin::Source(_) | Origin::SpirV(..) | Origin::Linked { .. } => None,
        }
    }
}

impl Build {
    /// Bytes of its variables in global memory.
    pub fn variables_size(&self) -> u64 {
        self.executable().map_or(0, Executable::variables_size)
    }

    pub(crate) fn executable(&self) -> Option<&Executable> {
        self.executable.as_deref().filter(|_| self.status == BuildStatus::Succeeded)
    }

    fn record(&mut self, outcome: Outcome, device: &Device) -> Result<()> {
        let mut log = String::new();
        let result = outcome.and_then(|built| {
            log = built.log;
            if built.binary.kind() == BinaryKind::Executable {
                let usual = device.runtime().settings().compiler;
                let settings = device.profile().compiling(usual.with_options(&self.options));
                self.executable = Some(Arc::new(built.binary.executable(settings)?));
            }
            (self.status, self.binary) = (BuildStatus::Succeeded, Some(built.binary));
            Ok(())
        });
        self.log = (log + result.as_ref().err().map_or("", BuildError::log)).into();
        result.map_err(|error| {
            let first = first_error(&error);
            match &error {
                BuildError::InvalidOptions(_) => {
                    refusal!(Error::InvalidOptions, "`options`: {first}")
                }
                BuildError::Failed(_) => refusal!(Error::BuildFailed, "{first}"),
            }
        })
    }
}
