//! A test as machine code.

use std::sync::Arc;
use std::thread;

use ferrocl_abi::image::Image;
use ferrocl_abi::kernel::ArgKind;
use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_check::Kinds;
use ferrocl_compile::{Arg, Executable, Kernel, Launch, Member, NdRange, Settings, Tracer};

use super::backends::{Backend, is_emulated};
use super::guarded::Guarded;
use super::script::{Argument, Run, struct_bytes};
use super::{Test, checked};

/// Stack for the thread itself and for `printf`, beside what a launch asks for.
const SPARE_STACK: usize = 256 << 10;

pub(super) struct Native {
    executable: Executable,
    buffers: Vec<(Guarded, Option<Image>)>,
    threads: usize,
    checks: Kinds,
}

impl Native {
    pub fn new(test: &Test, settings: Settings, threads: usize) -> Result<Native, String> {
        let settings = Settings { sub_group_size: test.script.sub_group_size, ..settings };
        let executable = test.binary.executable(settings).map_err(|error| error.to_string())?;
        let buffers = test.script.buffers.iter().map(|b| (Guarded::new(&b.contents), b.image));
        let threads = if is_emulated() { 1 } else { threads };
        Ok(Native { executable, buffers: buffers.collect(), threads, checks: Kinds::NONE })
    }

    /// The checks would report a buffer that is not aligned.
    pub fn checking(mut self, checks: Kinds) -> Native {
        for (memory, _) in self.buffers.iter_mut().filter(|_| checks.any()) {
            *memory =
                Guarded::aligned(&memory.read().expect("nothing has run"), ALIGNMENT as usize);
        }
        Native { checks, ..self }
    }

    /// Shows `tracer` each step of compiling for a launch.
    pub fn trace(&self, run: &Run, tracer: Tracer<'_>) -> Result<(), String> {
        let (kernel, range, args) = self.launch_of(run)?;
        kernel.trace(&range, &args, self.threads, tracer).map_err(|error| error.to_string())
    }

    fn launch_of(&self, run: &Run) -> Result<(&Arc<Kernel>, NdRange, Vec<Arg>), String> {
        let kernel = self.executable.kernels().iter().find(|kernel| kernel.name() == run.kernel);
        let kernel = kernel.ok_or("there is no such kernel")?;
        let kinds = kernel.signature().args.iter().map(|info| info.kind);
        let args = run.args.iter().zip(kinds).map(|(arg, kind)| self.argument(arg, kind));
        let local = run.range.local.or(kernel.signature().required_size);
        Ok((kernel, NdRange { local, ..run.range }, args.collect()))
    }

    fn argument(&self, arg: &Argument, kind: ArgKind) -> Arg {
        match *arg {
            Argument::Buffer(index, offset) => {
                let (memory, image) = &self.buffers[index];
                let address = memory.start().expose_provenance() as u64;
                match (image, kind) {
                    (Some(image), ArgKind::Image(..)) => {
                        Arg::Image(Image { data: address, ..*image })
                    }
                    _ => Arg::Memory {
                        address: address + offset,
                        before: offset,
                        size: memory.size() - offset,
                    },
                }
            }
            Argument::Null => Arg::buffer(0, 0),
            Argument::Local(size) => Arg::Local(size),
            Argument::Sampler(bits) => Arg::Sampler(bits),
            Argument::Bytes(ref bytes) => Arg::Bytes(bytes[..].into()),
            Argument::Struct(ref bytes, ref pointers) => {
                let start = |index: usize| self.buffers[index].0.start().expose_provenance() as u64;
                let members = pointers.iter().map(|&(at, index, _)| Member {
                    offset: at as u32,
                    object: start(index)..start(index) + self.buffers[index].0.size(),
                });
                Arg::Struct(struct_bytes(bytes, pointers, start).into(), members.collect())
            }
        }
    }
}

impl Backend for Native {
    fn run(&mut self, run: &Run) -> Result<Option<Vec<u8>>, String> {
        let (kernel, range, args) = self.launch_of(run)?;
        let (watch, reports) = checked::watch(self.checks, &args);
        let launch = match self.checks.any() {
            true => kernel.prepare_checked(&range, &args, self.threads, watch),
            false => kernel.prepare(&range, &args, self.threads),
        };
        let launch = launch.map_err(|e| e.to_string())?;
        // Falling back on plain code would hide a fault.
        kernel.take_notices().into_iter().try_for_each(Err)?;

        let bound = |share: usize| launch.units() * share as u64 / self.threads as u64;
        thread::scope(|scope| {
            let workers = (0..self.threads).map(|share| {
                let (launch, units) = (&launch, bound(share)..bound(share + 1));
                let builder = thread::Builder::new().stack_size(launch.stack_size() + SPARE_STACK);
                builder.spawn_scoped(scope, move || work(launch, units)).expect("a thread")
            });
            let workers: Vec<_> = workers.collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("no panic"))
        })?;
        reports.expect_none()?;
        Ok(Some(launch.finish()))
    }

    fn read(&self, buffer: usize) -> Result<Vec<u8>, String> {
        self.buffers[buffer].0.read()
    }
}

fn work(launch: &Launch, units: std::ops::Range<u64>) -> Result<(), String> {
    if units.is_empty() {
        return Ok(());
    }
    let size = launch.scratch_size().next_multiple_of(ALIGNMENT as usize);
    let scratch = Guarded::new(&vec![0x5a; size]);
    // SAFETY: the scratch memory is this thread's, and is aligned as its size is. The buffers
    // outlive the launch, and the interpreter has found that the kernel stays within them.
    #[expect(unsafe_code)]
    let run = || unsafe { launch.run(units, scratch.start()) };
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    let run = || if is_emulated() { super::bochs::emulating(run) } else { run() };
    run();
    scratch.read().map(drop)
}
