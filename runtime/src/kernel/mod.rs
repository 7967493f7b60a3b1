//! Kernel objects: compiled code with the arguments set so far, and the checks before a launch.

mod indirect;
mod misuse;

use std::sync::{Arc, Weak};

use ferrocl_abi::kernel::{Access, ArgInfo, ArgKind, Signature};
use ferrocl_compile::{Arg, Kernel as Code, Watch};

pub use self::indirect::Declared;
use self::indirect::Indirect;
use crate::command::Operands;
use crate::launch::{self, Recent, watch};
use crate::memory::Reachable;
use crate::system::sync::Lock;
use crate::{
    ChannelOrder, Command, Context, Device, Error, Identity, Kind, Memory, Program, Result,
    Sampler, Sharing, Trace, WorkSize, ensure, refusal,
};

/// A generous guess at how much of a memory object one work-item touches.
const BYTES_PER_ITEM: u64 = 256;

/// Fewer work-items than this touch too little of any object for huge pages to pay.
const MANY_ITEMS: u64 = 512;

/// A kernel of a program, and its arguments.
pub struct Kernel {
    /// Its handle.
    pub identity: Identity,
    program: Arc<Program>,
    /// For each of the program's devices, if it was built for that.
    code: Vec<Option<Arc<Code>>>,
    /// Any of `code`. They all have the same name and arguments.
    model: Arc<Code>,
    args: Lock<Args>,
}

#[derive(Clone)]
struct Args {
    values: Vec<Arg>,
    bindings: Vec<Binding>,
    recent: Recent,
    /// Whether the kernel follows pointers to any of the host's memory, if the application has said.
    uses_system_memory: Option<bool>,
    /// Whether it has ever been given a pointer to shared virtual memory.
    has_seen_pointers: bool,
    indirect: Indirect,
}

#[derive(Clone)]
enum Binding {
    Unset,
    Plain,
    /// OpenCL forbids a kernel to keep its memory objects alive. Checked mode keeps where it was made.
    Memory(Weak<Memory>, Option<Trace>),
    /// A pointer. Its allocation is looked up at each launch, as the address may have been reused.
    Pointer {
        address: usize,
        needs: Sharing,
        /// Where its allocation was made, if checked mode has seen one. That tells it from any
        /// later one at its address.
        made: Option<Trace>,
    },
}

/// What an argument is set to.
#[derive(Clone, Copy)]
pub enum ArgValue<'a> {
    /// A scalar, vector, struct or union, or the id of a queue on the device.
    Bytes(&'a [u8]),
    /// A buffer, image or pipe, or a null pointer.
    Memory(Option<&'a Arc<Memory>>),
    /// This many bytes of local memory.
    Local(usize),
    /// A sampler.
    Sampler(&'a Sampler),
}

impl Kernel {
    /// Makes a kernel with no argument set.
    pub fn new(program: Arc<Program>, name: &str) -> Result<Arc<Kernel>> {
        let code = program.attach(name)?;
        let model = code.iter().flatten().next().expect("an attached kernel has code").clone();
        let count = model.signature().args.len();
        let args = Args {
            values: vec![Arg::Local(0); count],
            bindings: vec![Binding::Unset; count],
            recent: Recent::default(),
            uses_system_memory: None,
            has_seen_pointers: false,
            indirect: Indirect::default(),
        };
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

    /// The text of its attributes, which only a kernel from source has.
    pub fn attributes(&self) -> &str {
        if self.program.is_of_source() { &self.signature().attributes } else { "" }
    }

    /// Its code for a device.
    pub fn code(&self, device: &Device) -> Result<&Arc<Code>> {
        self.code[device.position_in(self.program.devices())?].as_ref().ok_or(Error::NoExecutable)
    }

    /// Bytes of local memory for a work-group, with the arguments that are set so far.
    pub fn local_memory(&self, device: &Device) -> Result<u64> {
        Ok(launch::local_memory(self.code(device)?, &self.args.lock().values))
    }

    /// The argument at an index.
    pub fn argument(&self, index: usize) -> Result<&ArgInfo> {
        let args = &self.signature().args;
        args.get(index).ok_or_else(|| {
            let (name, count) = (self.name(), args.len());
            refusal!(
                Error::InvalidArgIndex,
                "`arg_index` is {index}, and kernel `{name}` has {count} arguments"
            )
        })
    }

    /// Sets an argument.
    pub fn set_arg(&self, index: usize, value: ArgValue<'_>) -> Result<()> {
        let info = self.argument(index)?;
        let arg = match (info.kind, value) {
            (ArgKind::Value(size) | ArgKind::Aggregate(size), ArgValue::Bytes(bytes)) => {
                let is_whole = bytes.len() as u64 == size;
                match info.kind {
                    _ if !is_whole => return Err(Error::InvalidArgSize),
                    ArgKind::Value(_) => Arg::Bytes(bytes.into()),
                    _ => Arg::Struct(bytes.into(), Vec::new()),
                }
            }
            (ArgKind::Global | ArgKind::Constant, ArgValue::Memory(None)) => Arg::buffer(0, 0),
            (_, ArgValue::Memory(Some(memory))) => memory_argument(info, memory)?,
            (ArgKind::Image(..) | ArgKind::Pipe(_), ArgValue::Memory(None)) => {
                return Err(Error::InvalidMemory);
            }
            (ArgKind::Local, ArgValue::Local(size)) => {
                ensure!(
                    size > 0 || self.context().profiles().any(|it| it.features.version() >= 310),
                    Error::InvalidArgSize,
                    "local memory cannot be empty before OpenCL 3.1"
                );
                Arg::Local(size as u64)
            }
            (ArgKind::Queue, ArgValue::Bytes(id @ [_, _, _, _, _, _, _, _])) => {
                Arg::Bytes(id.into())
            }
            (ArgKind::Sampler, ArgValue::Sampler(sampler)) => Arg::Sampler(sampler.bits),
            _ => return Err(Error::InvalidArgValue),
        };
        let binding = match value {
            ArgValue::Memory(Some(memory)) => {
                Binding::Memory(Arc::downgrade(memory), memory.made.clone())
            }
            ArgValue::Bytes(bytes) => {
                self.context().take_from_host(bytes.as_ptr().addr(), bytes.len());
                Binding::Plain
            }
            _ => Binding::Plain,
        };
        let mut args = self.args.lock();
        (args.values[index], args.bindings[index]) = (arg, binding);
        Ok(())
    }

    /// Sets an argument to a pointer, which need not lead anywhere. A device `needs` so much of
    /// shared virtual memory to follow it.
    pub fn set_pointer(&self, index: usize, address: usize, needs: Sharing) -> Result<()> {
        ensure!(
            matches!(self.argument(index)?.kind, ArgKind::Global | ArgKind::Constant),
            Error::InvalidArgValue,
            "it is not a pointer to global or constant memory"
        );
        if address == 0 {
            return self.set_arg(index, ArgValue::Memory(None));
        }
        let context = self.context();
        let is_checked = context.checks().has(Kind::Released);
        let made = is_checked.then(|| context.memory_at(address)?.made.clone()).flatten();
        if let Some(freed) = context.freed_at(address) {
            context.report(&misuse::released(&self.model, index, freed.made.as_ref()));
        }
        let mut args = self.args.lock();
        args.values[index] = Arg::anywhere(address as u64);
        args.bindings[index] = Binding::Pointer { address, needs, made };
        args.has_seen_pointers |= needs > Sharing::None;
        Ok(())
    }

    /// Says whether the kernel follows pointers to any of the host's memory. Only checked mode cares.
    pub fn set_uses_system_memory(&self, uses: bool) {
        self.args.lock().uses_system_memory = Some(uses);
    }

    /// Says which memory the kernel follows pointers into.
    pub fn declare(&self, declared: Declared) {
        let mut args = self.args.lock();
        args.has_seen_pointers |= matches!(declared, Declared::Virtual(_));
        args.indirect.declare(declared);
    }

    /// The local size that a launch gets if it names none.
    pub fn suggested_local_size(&self, device: &Device, size: &WorkSize) -> Result<[u64; 3]> {
        let code = self.code(device).map_err(|_| Error::NoExecutable)?;
        if let Some(index) = self.args.lock().bindings.iter().position(Binding::is_unset) {
            return Err(self.unset(index));
        }
        let range = size.check(code, device)?;
        let range = range
            .ok_or_else(|| refusal!(Error::InvalidGlobalSize, "`global_work_size` is empty"))?;
        Ok(range.local.unwrap_or_else(|| launch::suggest(range.global, code, device)))
    }

    /// Checks the sizes of a launch, whose arguments need not be set yet.
    pub fn check_size(&self, device: &Device, size: &WorkSize) -> Result<()> {
        size.check(self.code(device).map_err(|_| Error::NoExecutable)?, device).map(drop)
    }

    /// Says that its launches are being timed, so that they start on the best code.
    pub fn expect_timing(&self, device: &Device) {
        self.code(device).iter().for_each(|code| code.expect_timing());
    }

    /// A command that runs the kernel with the arguments as they are now. The first launch of a
    /// kernel generates its machine code.
    pub fn launch(&self, device: &Device, size: &WorkSize) -> Result<Command> {
        let code = self.code(device).map_err(|_| Error::NoExecutable)?;
        // Declared before the lock, as dropping a memory object may call the application.
        let (mut operands, mut lack) = (Operands::new(), None);
        let mut args = self.args.lock();
        if let Err(index) = self.gather(&mut args, &mut operands, self.context().copy_of(device)) {
            let binding = args.bindings[index].clone();
            drop(args);
            return Err(match binding {
                Binding::Unset | Binding::Plain => self.unset(index),
                Binding::Memory(_, made) | Binding::Pointer { made, .. } => {
                    self.released(index, made.as_ref())
                }
            });
        }
        if self.context().devices().len() > 1 {
            check_device(device, &args.bindings, &operands)?;
        }
        let is_watched = self.context().checks().any();
        let watch = if is_watched { self.watch(code, device, &args, &operands) } else { None };
        let follows_pointers = args.indirect.has_unified();
        let Args { values, recent, .. } = &mut *args;
        let launch = recent.prepare(device, code, size, values, watch, &mut lack);
        drop(args);
        if lack.is_some() || code.may_have_notices() {
            self.notify(code, lack);
        }
        let items = size.global.into_iter().fold(1, u64::saturating_mul);
        if items >= MANY_ITEMS {
            let bytes = items.saturating_mul(BYTES_PER_ITEM);
            operands.iter().for_each(|memory| memory.expect_use(bytes));
        }
        let command = match launch? {
            None => Command::nothing(),
            Some(launch) if code.enqueues() => {
                Command::parent(code, launch, operands, &self.program, device)?
            }
            Some(launch) => Command::kernel(code, launch, operands),
        };
        Ok(command.following_pointers(follows_pointers))
    }

    #[cold]
    fn watch(
        &self,
        code: &Code,
        device: &Device,
        args: &Args,
        operands: &Operands,
    ) -> Option<Watch> {
        // By default any kernel may use the host's memory. But in one that is given nothing but
        // memory objects, a pointer to anywhere else is far more likely to be a fault.
        let has_all = device.profile().svm == Sharing::System;
        let is_open = args.uses_system_memory.unwrap_or(args.has_seen_pointers && has_all);
        let is_declared = args.indirect.test(operands.iter().map(|memory| memory.address()));
        let is_at_hand = |it: &Reachable| has_all || is_declared(&it.bytes, it.home);
        let given = launch::Given::Arguments(operands, &is_at_hand);
        watch(&self.program, code, device, &args.values, given, is_open)
    }

    #[cold]
    fn notify(&self, code: &Code, lack: Option<String>) {
        lack.into_iter().chain(code.take_notices()).for_each(|text| self.context().notify(&text));
    }

    /// Takes hold of the arguments' memory and finds the extent of pointers, or gives the index of
    /// an argument that is unset or gone. Objects that have several copies are taken in that of `copy`.
    fn gather(
        &self,
        args: &mut Args,
        operands: &mut Operands,
        copy: Option<usize>,
    ) -> std::result::Result<(), usize> {
        for (index, binding) in args.bindings.iter().enumerate() {
            match *binding {
                Binding::Unset => return Err(index),
                Binding::Plain => args.values[index].find_members(|address| {
                    let bytes = self.context().svm_extent(address as usize)?;
                    Some(bytes.start as u64..bytes.end as u64)
                }),
                Binding::Memory(ref memory, _) => {
                    let memory = memory.upgrade().ok_or(index)?;
                    match (&mut args.values[index], copy) {
                        (Arg::Memory { address, .. }, Some(copy)) => {
                            *address = memory.address_on(copy) as u64
                        }
                        (Arg::Image(image), Some(copy)) => {
                            image.data = memory.address_on(copy) as u64
                        }
                        _ => {}
                    }
                    operands.push(memory);
                }
                Binding::Pointer { address, ref made, .. } => {
                    let buffer = self.context().memory_at(address);
                    // A pointer to freed memory does no harm until it is followed.
                    let now = buffer.as_ref().and_then(|buffer| buffer.made.as_ref());
                    if made.as_ref().is_some_and(|made| !now.is_some_and(|now| now.is(made))) {
                        return Err(index);
                    }
                    let buffer = buffer.or_else(|| self.context().nothing_at(address));
                    args.values[index] = pointer_argument(address as u64, buffer.as_deref());
                    operands.extend(buffer);
                }
            }
        }
        Ok(())
    }

    /// In checked mode, reports the arguments that the host has mapped. It belongs to the moment
    /// when a launch is enqueued.
    pub fn check_maps(&self) {
        if !self.context().checks().has(Kind::Mapped) {
            return;
        }
        let bindings = self.args.lock().bindings.clone();
        for (index, binding) in bindings.into_iter().enumerate() {
            let memory = match binding {
                Binding::Memory(memory, _) => memory.upgrade(),
                Binding::Pointer { address, .. } => self.context().memory_at(address),
                Binding::Unset | Binding::Plain => None,
            };
            if let Some(found) = memory.and_then(|it| misuse::mapped(&self.model, index, &it)) {
                self.context().report(&found);
            }
        }
    }

    #[cold]
    fn released(&self, index: usize, made: Option<&Trace>) -> Error {
        let found = misuse::released(&self.model, index, made);
        self.context().report(&found);
        refusal!(Error::InvalidMemory, "{}", found.report.message)
    }

    #[cold]
    fn unset(&self, index: usize) -> Error {
        let (arg, kernel) = (&self.signature().args[index].name, self.name());
        refusal!(Error::UnsetArgs, "argument {index} (`{arg}`) of kernel `{kernel}` is not set")
    }
}

/// Refuses arguments that only other devices of the context can take.
fn check_device(device: &Device, bindings: &[Binding], operands: &Operands) -> Result<()> {
    for binding in bindings {
        if let Binding::Pointer { needs, .. } = *binding {
            let is_shared = device.profile().svm >= needs;
            ensure!(is_shared, Error::InvalidOperation, "the device cannot follow an SVM argument");
        }
    }
    let mut images = operands.iter().filter(|it| !it.is_buffer()).filter_map(|it| it.image().ok());
    images.try_for_each(|image| device.check_image(image))
}

fn memory_argument(info: &ArgInfo, memory: &Memory) -> Result<Arg> {
    match info.kind {
        ArgKind::Global | ArgKind::Constant if memory.is_buffer() => {}
        ArgKind::Global | ArgKind::Constant => return Err(memory.wrong_shape("a buffer")),
        ArgKind::Pipe(_) => _ = memory.pipe()?,
        ArgKind::Image(kind, access) => {
            let (image, allowed) = (memory.image()?, memory.attributes().kernel_access());
            ensure!(image.kind == kind, Error::InvalidMemory, "the image is of another type");
            ensure!(
                !info.is_depth || image.format.order == ChannelOrder::Depth,
                Error::InvalidMemory,
                "the image's channel order is not CL_DEPTH"
            );
            ensure!(
                access == allowed || [access, allowed].contains(&Access::ReadWrite),
                Error::InvalidArgValue,
                "the image's flags forbid the argument's access"
            );
            return memory.image_argument().map(Arg::Image);
        }
        _ => return Err(Error::InvalidArgValue),
    }
    Ok(Arg::buffer(memory.address() as u64, memory.size() as u64))
}

/// A pointer, with the whole object that it is in or just after, if that is known.
fn pointer_argument(address: u64, object: Option<&Memory>) -> Arg {
    let Some(object) = object else { return Arg::anywhere(address) };
    let before = address - object.address() as u64;
    Arg::Memory { address, before, size: object.size() as u64 - before }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // What a compilation in the background has left since the last launch.
        let notices = self.code.iter().flatten().flat_map(|code| code.take_notices());
        notices.for_each(|text| self.context().notify(&text));
        self.program.detach();
    }
}

impl Binding {
    fn is_unset(&self) -> bool {
        matches!(self, Binding::Unset)
    }
}
