//! Kernel objects: compiled code with the arguments set so far, and the checks before a launch.

use std::sync::{Arc, Weak};

use ferrocl_abi::kernel::{ArgKind, Signature};
use ferrocl_abi::limits::{LOCAL_MEMORY, WORK_GROUP_SIZE};
use ferrocl_compile::{Arg, NdRange};

use crate::command::Operands;
use crate::scheduler::KERNEL_STACK;
use crate::sync::Lock;
use crate::{Command, Context, Device, Error, Identity, Memory, Program, Result, Sampler};

/// A kernel of a program, and its arguments.
pub struct Kernel {
    /// Its handle.
    pub identity: Identity,
    program: Arc<Program>,
    /// For each of the program's devices, if it was built for that.
    code: Vec<Option<Arc<ferrocl_compile::Kernel>>>,
    /// Any of `code`. They all have the same name and arguments.
    model: Arc<ferrocl_compile::Kernel>,
    args: Lock<Args>,
}

#[derive(Clone)]
struct Args {
    values: Vec<Arg>,
    bindings: Vec<Binding>,
}

#[derive(Clone)]
enum Binding {
    Unset,
    Plain,
    /// OpenCL forbids a kernel to keep its memory objects alive.
    Memory(Weak<Memory>),
}

/// What an argument is set to.
#[derive(Clone, Copy)]
pub enum ArgValue<'a> {
    /// A scalar, vector, struct or union.
    Bytes(&'a [u8]),
    /// A buffer or image, or a null pointer.
    Memory(Option<&'a Arc<Memory>>),
    /// This many bytes of local memory.
    Local(usize),
    /// A sampler.
    Sampler(&'a Sampler),
}

/// The work-items of a launch. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug)]
pub struct WorkSize {
    /// 1, 2 or 3.
    pub dims: u32,
    /// The first global id.
    pub offset: [u64; 3],
    /// The number of work-items, which may be 0.
    pub global: [u64; 3],
    /// The size of a work-group, unless the driver is to choose.
    pub local: Option<[u64; 3]>,
}

impl Kernel {
    /// Makes a kernel with no argument set.
    pub fn new(program: Arc<Program>, name: &str) -> Result<Arc<Kernel>> {
        let code = program.attach(name)?;
        let model = code.iter().flatten().next().expect("an attached kernel has code").clone();
        let count = model.signature().args.len();
        let args =
            Args { values: vec![Arg::Local(0); count], bindings: vec![Binding::Unset; count] };
        let (identity, args) = (Identity::default(), Lock::new(args));
        Ok(Arc::new(Kernel { identity, program, code, model, args }))
    }

    /// Makes a kernel that starts with this one's arguments.
    pub fn duplicate(&self) -> Result<Arc<Kernel>> {
        let kernel = Kernel::new(self.program.clone(), self.name())?;
        kernel.args.lock().clone_from(&self.args.lock());
        Ok(kernel)
    }

    /// The program that it is part of.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<Context> {
        self.program.context()
    }

    /// Its name in the source.
    pub fn name(&self) -> &str {
        self.model.name()
    }

    /// Its arguments and attributes.
    pub fn signature(&self) -> &Signature {
        self.model.signature()
    }

    /// Its code for a device.
    pub fn code(&self, device: &Device) -> Result<&Arc<ferrocl_compile::Kernel>> {
        self.code[device.position_in(self.program.devices())?].as_ref().ok_or(Error::NoExecutable)
    }

    /// Bytes of local memory for a work-group, with the arguments that are set so far.
    pub fn local_memory(&self, device: &Device) -> Result<u64> {
        Ok(self.args.lock().local_memory(self.code(device)?))
    }

    /// Sets an argument.
    pub fn set_arg(&self, index: usize, value: ArgValue<'_>) -> Result<()> {
        let kind = self.signature().args.get(index).ok_or(Error::InvalidArgIndex)?.kind;
        let arg = match (kind, value) {
            (ArgKind::Value(size) | ArgKind::Aggregate(size), ArgValue::Bytes(bytes)) => {
                let is_whole = bytes.len() as u64 == size;
                is_whole.then(|| Arg::Bytes(bytes.into())).ok_or(Error::InvalidArgSize)?
            }
            (ArgKind::Global | ArgKind::Constant, ArgValue::Memory(buffer)) => match buffer {
                Some(image) if image.image().is_ok() => return Err(Error::InvalidMemory),
                Some(b) => Arg::Memory { address: b.address() as u64, size: b.size() as u64 },
                None => Arg::Memory { address: 0, size: 0 },
            },
            (ArgKind::Image(kind, _), ArgValue::Memory(image)) => {
                let image = image.filter(|memory| memory.image().is_ok_and(|i| i.kind == kind));
                Arg::Image(image.ok_or(Error::InvalidMemory)?.image_argument()?)
            }
            (ArgKind::Local, ArgValue::Local(0)) => return Err(Error::InvalidArgSize),
            (ArgKind::Local, ArgValue::Local(size)) => Arg::Local(size as u64),
            (ArgKind::Sampler, ArgValue::Sampler(sampler)) => Arg::Sampler(sampler.bits),
            _ => return Err(Error::InvalidArgValue),
        };
        let binding = match value {
            ArgValue::Memory(Some(memory)) => Binding::Memory(Arc::downgrade(memory)),
            _ => Binding::Plain,
        };
        let mut args = self.args.lock();
        (args.values[index], args.bindings[index]) = (arg, binding);
        Ok(())
    }

    /// The local size that a launch gets if it names none.
    pub fn suggested_local_size(&self, device: &Device, size: &WorkSize) -> Result<[u64; 3]> {
        let code = self.code(device).map_err(|_| Error::NoExecutable)?;
        if self.args.lock().bindings.iter().any(|binding| matches!(binding, Binding::Unset)) {
            return Err(Error::UnsetArgs);
        }
        let range = size.check(code)?.ok_or(Error::InvalidGlobalSize)?;
        Ok(range
            .local
            .unwrap_or_else(|| code.suggested_local_size(range.global, device.compute_units())))
    }

    /// A command that runs the kernel with the arguments as they are now. The first launch of a
    /// kernel generates its machine code.
    pub fn launch(&self, device: &Device, size: &WorkSize) -> Result<Command> {
        let code = self.code(device).map_err(|_| Error::NoExecutable)?;
        // Declared before the lock, as dropping a memory object may call the application.
        let mut operands = Operands::new();
        let args = self.args.lock();
        for binding in &args.bindings {
            match binding {
                Binding::Unset => return Err(Error::UnsetArgs),
                Binding::Plain => {}
                Binding::Memory(memory) => {
                    operands.push(memory.upgrade().ok_or(Error::InvalidMemory)?)
                }
            }
        }
        let Some(range) = size.check(code)? else { return Ok(Command::nothing()) };
        let lack = |what: &str, bytes: u64, limit: u64| {
            format!(
                "kernel `{}` needs {bytes} bytes of {what}, and the device has {limit}",
                self.name()
            )
        };
        let reason = match args.local_memory(code) {
            bytes if bytes > LOCAL_MEMORY => lack("local memory", bytes, LOCAL_MEMORY),
            _ => match code.prepare(&range, &args.values, device.compute_units()) {
                Ok(launch) if launch.stack_size() <= KERNEL_STACK => {
                    return Ok(Command::kernel(launch, operands));
                }
                Ok(launch) => lack("stack", launch.stack_size() as u64, KERNEL_STACK as u64),
                Err(error) => error.to_string(),
            },
        };
        drop(args);
        self.context().report(&reason);
        Err(Error::OutOfResources)
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.detach();
    }
}

impl Args {
    fn local_memory(&self, code: &ferrocl_compile::Kernel) -> u64 {
        self.values.iter().fold(code.local_memory(), |total, value| match value {
            Arg::Local(size) => total.saturating_add(*size),
            _ => total,
        })
    }
}

impl WorkSize {
    /// Checks the sizes against the kernel's demands and limits. An empty range gives none.
    fn check(&self, code: &ferrocl_compile::Kernel) -> Result<Option<NdRange>> {
        let WorkSize { dims, offset, global, local } = *self;
        if global.contains(&0) {
            return Ok(None);
        }
        if global.into_iter().try_fold(1, u64::checked_mul).is_none() {
            return Err(Error::InvalidGlobalSize);
        }
        if (0..3).any(|axis| offset[axis].checked_add(global[axis]).is_none()) {
            return Err(Error::InvalidGlobalOffset);
        }
        let Signature { required_size, uniform_groups, .. } = *code.signature();
        let local = local.or(required_size);
        if let Some(local) = local {
            let items = local.into_iter().fold(1, u64::saturating_mul);
            let divides = || (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
            if items == 0
                || required_size.is_some_and(|required| required != local)
                || uniform_groups && !divides()
            {
                return Err(Error::InvalidGroupSize);
            }
            if local.iter().any(|&side| side > WORK_GROUP_SIZE) {
                return Err(Error::InvalidItemSize);
            }
            if items > code.max_group_size() {
                return Err(Error::InvalidGroupSize);
            }
        }
        Ok(Some(NdRange { dims, offset, global, local }))
    }
}
