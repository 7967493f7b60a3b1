//! Buffers, images and pipes. Their bytes never move, so a migration is nothing.

mod allocation;
mod budget;
mod format;
mod image;
mod map;
mod pipe;
mod svm;
mod transfer;
mod view;

use std::sync::{Arc, OnceLock};

use ferrocl_abi::kernel::Access;
use ferrocl_abi::limits::ALIGNMENT;

pub(crate) use allocation::Allocation;
pub(crate) use budget::Budget;
pub use format::{ChannelOrder, ChannelType, Format};
pub use image::Image;
pub use map::MapAccess;
pub(crate) use svm::SharedMemory;
pub(crate) use transfer::Transfer;
pub use view::{HostMemory, Pitches, View};

use self::budget::Charge;
use self::map::{Maps, Mirror};
use crate::callbacks::Destructors;
use crate::{
    Command, Context, Error, Identity, Mode, Order, Queue, Request, Result, ensure, refusal,
};

/// A buffer, an image or a pipe.
pub struct Memory {
    // Fields drop in this order: the callbacks of a sub-buffer come before those of its parent, and
    // those before the context's.
    destructors: Destructors,
    /// Its handle.
    pub identity: Identity,
    storage: Storage,
    context: Arc<Context>,
    attributes: Attributes,
    address: usize,
    size: usize,
    shape: Shape,
    maps: Maps,
    /// Only an object that has storage of its own, apart from the host's memory, has one.
    mirror: Option<OnceLock<Mirror>>,
}

enum Storage {
    Own { allocation: Allocation, _charge: Charge },
    Host(HostMemory),
    Shared { block: Arc<svm::Block>, address: usize },
    Part { parent: Arc<Memory>, offset: usize },
}

#[derive(Clone, Copy)]
enum Shape {
    Buffer,
    Image(Image),
    Pipe(PipeShape),
}

/// The size of a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PipeShape {
    /// Bytes in a packet.
    pub packet_size: u32,
    /// How many packets it holds.
    pub max_packets: u32,
}

/// What the API was told about a memory object, and must answer queries and check calls by.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// The flags, with those that it inherits.
    pub flags: u64,
    /// The list of properties.
    pub properties: Vec<u64>,
}

impl Attributes {
    /// What the flags let kernels do.
    pub fn kernel_access(&self) -> Access {
        const WRITE_ONLY: u64 = 1 << 1;
        const READ_ONLY: u64 = 1 << 2;
        match self.flags & (WRITE_ONLY | READ_ONLY) {
            WRITE_ONLY => Access::Write,
            READ_ONLY => Access::Read,
            _ => Access::ReadWrite,
        }
    }
}

/// What a new memory object holds.
#[derive(Clone, Copy, Debug)]
pub enum Contents {
    /// Zeros, or the pattern of a device's profile.
    Fresh,
    /// A copy of the host's memory.
    Copied(HostMemory),
    /// The host's memory itself. A device with a memory of its own keeps a copy.
    Borrowed(HostMemory),
}

impl Memory {
    /// Makes a buffer.
    pub fn buffer(
        context: Arc<Context>,
        attributes: Attributes,
        size: usize,
        contents: Contents,
    ) -> Result<Arc<Memory>> {
        context.check_allocation_size(size, Error::InvalidBufferSize)?;
        let buffer = Memory::holding(context, attributes, size, Shape::Buffer, contents)?;
        if let Some(host) = buffer.first_contents(contents) {
            let source = host.view([0; 3], [size, 1, 1], Pitches::default())?;
            buffer.initialise(source, buffer.bytes(0, size)?)?;
        }
        Ok(buffer)
    }

    /// Makes a pipe of `size` zeros.
    fn new_pipe(
        context: Arc<Context>,
        attributes: Attributes,
        size: usize,
        shape: PipeShape,
    ) -> Result<Arc<Memory>> {
        context.check_allocation_size(size, Error::AllocationFailed)?;
        let storage = Storage::own(&context, size, 0)?;
        Ok(Memory::new(context, attributes, storage, size).shaped(Shape::Pipe(shape)))
    }

    /// Makes a buffer of a part of this one.
    pub fn sub_buffer(
        self: &Arc<Self>,
        attributes: Attributes,
        offset: usize,
        size: usize,
    ) -> Result<Arc<Memory>> {
        ensure!(self.parent().is_none(), Error::InvalidMemory, "`buffer` is a sub-buffer");
        self.bytes(offset, size)?;
        ensure!(size > 0, Error::InvalidBufferSize, "the region's `size` is 0");
        ensure!(
            offset.is_multiple_of(ALIGNMENT as usize),
            Error::MisalignedSubBuffer,
            "the region's `origin` is {offset}, which is not a multiple of {ALIGNMENT}"
        );
        let storage = Storage::Part { parent: self.clone(), offset };
        Ok(Arc::new(Memory::new(self.context.clone(), attributes, storage, size)))
    }

    /// An object that is no part of another. [`Memory::first_contents`] are yet to be copied in.
    fn holding(
        context: Arc<Context>,
        attributes: Attributes,
        size: usize,
        shape: Shape,
        contents: Contents,
    ) -> Result<Arc<Memory>> {
        let is_separate = context.has_separate_memory();
        let (storage, mirror) = match contents {
            Contents::Borrowed(host) => match Storage::shared(&context, host, size)? {
                Some(shared) => (shared, None),
                None if is_separate => {
                    (Storage::own(&context, size, 0)?, Some(Mirror::Borrowed(host).into()))
                }
                None => (Storage::Host(host), None),
            },
            Contents::Copied(_) | Contents::Fresh => {
                let byte = if let Contents::Fresh = contents { context.fresh_byte() } else { 0 };
                (Storage::own(&context, size, byte)?, is_separate.then(OnceLock::new))
            }
        };
        let mut memory = Memory::new(context, attributes, storage, size);
        memory.mirror = mirror;
        Ok(memory.shaped(shape))
    }

    fn new(context: Arc<Context>, attributes: Attributes, storage: Storage, size: usize) -> Memory {
        let address = match &storage {
            Storage::Own { allocation, .. } => allocation.address(),
            Storage::Host(host) => host.0,
            Storage::Shared { address, .. } => *address,
            Storage::Part { parent, offset } => parent.address + offset,
        };
        let (destructors, identity, maps, mirror) = Default::default();
        let shape = Shape::Buffer;
        Memory {
            destructors,
            identity,
            storage,
            context,
            attributes,
            address,
            size,
            shape,
            maps,
            mirror,
        }
    }

    fn shaped(mut self, shape: Shape) -> Arc<Memory> {
        self.shape = shape;
        Arc::new(self)
    }

    /// The host's memory that a new object must start as a copy of.
    fn first_contents(&self, contents: Contents) -> Option<HostMemory> {
        match contents {
            Contents::Copied(host) | Contents::Borrowed(host) => {
                matches!(self.storage, Storage::Own { .. }).then_some(host)
            }
            Contents::Fresh => None,
        }
    }

    /// Copies the first contents in. A queue of its own lets a large copy use every core.
    fn initialise(&self, source: View, target: View) -> Result<()> {
        let device = self.context.devices().first().ok_or(Error::InvalidContext)?;
        let queue = Queue::new(self.context.clone(), device.clone(), Mode::default(), Vec::new())?;
        let request = Request { label: 0, waits: &[], order: Order::Free, blocking: true };
        let event = queue.enqueue(Command::copy(source, target)?, request);
        event.wait().map_err(|_| Error::OutOfResources)
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// What the API was told about it.
    pub fn attributes(&self) -> &Attributes {
        &self.attributes
    }

    /// The address of its first byte, as kernels see it.
    pub fn address(&self) -> usize {
        self.address
    }

    /// Its length in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The object whose bytes it shares, and where in that it starts.
    pub fn parent(&self) -> Option<(&Arc<Memory>, usize)> {
        match &self.storage {
            Storage::Part { parent, offset } => Some((parent, *offset)),
            Storage::Own { .. } | Storage::Host(_) | Storage::Shared { .. } => None,
        }
    }

    /// Whether it is neither an image nor a pipe.
    pub fn is_buffer(&self) -> bool {
        matches!(self.shape, Shape::Buffer)
    }

    /// Its size, if it is a pipe.
    pub fn pipe(&self) -> Result<&PipeShape> {
        match &self.shape {
            Shape::Pipe(pipe) => Ok(pipe),
            _ => Err(self.wrong_shape("a pipe")),
        }
    }

    #[cold]
    pub(crate) fn wrong_shape(&self, wanted: &str) -> Error {
        let given = match self.shape {
            Shape::Buffer => "a buffer",
            Shape::Image(_) => "an image",
            Shape::Pipe(_) => "a pipe",
        };
        refusal!(Error::InvalidMemory, "{given} is given for {wanted}")
    }

    /// Whether it is made of shared virtual memory.
    pub fn is_shared(&self) -> bool {
        matches!(self.root().storage, Storage::Shared { .. })
    }

    /// The maps of all objects that have the same storage.
    fn maps(&self) -> &Maps {
        match &self.storage {
            Storage::Part { parent, .. } => parent.maps(),
            Storage::Shared { block, .. } => &block.maps,
            Storage::Own { .. } | Storage::Host(_) => &self.maps,
        }
    }

    fn root(&self) -> &Memory {
        self.parent().map_or(self, |(parent, _)| parent.root())
    }

    /// A run of a buffer's bytes.
    pub fn bytes(self: &Arc<Self>, offset: usize, size: usize) -> Result<View> {
        self.rectangle([offset, 0, 0], [size, 1, 1], Pitches::default())
    }

    /// A box of a buffer's bytes.
    pub fn rectangle(
        self: &Arc<Self>,
        origin: [usize; 3],
        size: [usize; 3],
        pitches: Pitches,
    ) -> Result<View> {
        match self.shape {
            Shape::Buffer => self.view(origin, size, pitches),
            _ => Err(self.wrong_shape("a buffer")),
        }
    }

    fn view(
        self: &Arc<Self>,
        origin: [usize; 3],
        size: [usize; 3],
        pitches: Pitches,
    ) -> Result<View> {
        let end = self.address.checked_add(self.size).ok_or(Error::InvalidValue)?;
        View::new(Some(self.clone()), self.address..end, origin, size, pitches)
    }

    /// Has `callback` called when the object is gone, before those that were added earlier.
    pub fn on_drop(&self, callback: impl FnOnce() + Send + 'static) {
        self.destructors.push(Box::new(callback));
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.maps().remove_all(self.maker());
    }
}

impl Storage {
    fn own(context: &Context, size: usize, byte: u8) -> Result<Storage> {
        let (allocation, _charge) = context.allocate(size, size, byte)?;
        Ok(Storage::Own { allocation, _charge })
    }
}
