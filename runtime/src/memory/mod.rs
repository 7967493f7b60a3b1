//! Buffers, images and pipes. Their bytes move only as commands need them, so a migration is nothing.

mod addressed;
mod copies;
mod first_copy;
mod image;
mod map;
mod pipe;
mod svm;
mod unified;
mod unwritten;
mod view;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) use self::addressed::Reachable;
pub(crate) use self::copies::Site;
pub use self::map::MapAccess;
use self::map::Mirror;
pub use self::unified::Unified;
pub(crate) use self::unwritten::Marking;
pub use self::view::{HostMemory, View};
use crate::storage::{Allocation, Block, Charge, Copies, Maps, Marks};
use crate::system::Destructors;
use crate::system::sync::Lock;
use crate::{
    Attributes, Context, Error, Identity, Image, Kind, Pitches, Result, Trace, ensure, refusal,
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
    maps: Lock<Maps>,
    /// Only an object that has storage of its own, apart from the host's memory, has one.
    mirror: Option<OnceLock<Mirror>>,
    /// Only such an object has these, if its context has several devices.
    copies: Option<Box<Copies>>,
    /// Only a buffer or an image that is not made of other memory has these, in checked mode.
    marks: Option<Arc<Marks>>,
    /// Where it was made, in checked mode.
    pub(crate) made: Option<Trace>,
}

enum Storage {
    Own { allocation: Allocation, _charge: Charge },
    Host(HostMemory),
    Shared { block: Arc<Block>, address: usize },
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

    /// A buffer of bytes that stay where they are for as long as `owner` lives.
    pub(crate) fn lent(
        context: Arc<Context>,
        bytes: Range<usize>,
        owner: impl Send + 'static,
    ) -> Arc<Memory> {
        let storage = Storage::Host(HostMemory(bytes.start));
        let memory = Memory::new(context, Attributes::default(), storage, bytes.len());
        memory.on_drop(move || drop(owner));
        Arc::new(memory)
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
        let alignment = self.context.profiles().map(|profile| profile.alignment).min().unwrap_or(1);
        ensure!(
            offset.is_multiple_of(alignment as usize),
            Error::MisalignedSubBuffer,
            "the region's `origin` is {offset}, which is not a multiple of {alignment}"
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
        if let Contents::Copied(host) = contents {
            context.take_from_host(host.0, size);
        }
        let is_separate = context.has_separate_memory();
        let shared = match contents {
            Contents::Borrowed(host) | Contents::Copied(host) => {
                Storage::shared(&context, host, size)?
            }
            Contents::Fresh => None,
        };
        let (storage, mirror) = match contents {
            Contents::Borrowed(host) => match shared {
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
        memory.add_copies()?;
        if memory.context.checks().has(Kind::Unwritten)
            && !matches!(contents, Contents::Borrowed(_))
        {
            memory.marks = Some(Marks::new(size, !matches!(contents, Contents::Fresh)).into());
        }
        if let (Some(history), Storage::Host(host)) = (&memory.context.history, &memory.storage) {
            history.adopt(host.0 as u64..(host.0 + size) as u64);
        }
        Ok(memory.shaped(shape))
    }

    fn new(context: Arc<Context>, attributes: Attributes, storage: Storage, size: usize) -> Memory {
        let address = match &storage {
            Storage::Own { allocation, .. } => allocation.address(),
            Storage::Host(host) => host.0,
            Storage::Shared { address, .. } => *address,
            Storage::Part { parent, offset } => parent.address + offset,
        };
        let (destructors, identity, maps, mirror, copies, marks) = Default::default();
        let made = match &storage {
            Storage::Shared { block, .. } => block.made.clone(),
            _ => context.trace(),
        };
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
            copies,
            marks,
            made,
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

    /// The start of the allocation of unified shared memory that it is made of.
    pub(crate) fn unified_start(&self) -> Option<usize> {
        let Storage::Shared { block, .. } = &self.root().storage else { return None };
        block.is_unified().then(|| block.bytes().start)
    }

    /// The maps of all objects that have the same storage.
    fn maps(&self) -> &Lock<Maps> {
        match &self.storage {
            Storage::Part { parent, .. } => parent.maps(),
            Storage::Shared { block, .. } => &block.maps,
            Storage::Own { .. } | Storage::Host(_) => &self.maps,
        }
    }

    /// Hears that about so many of its bytes are going to be touched.
    #[inline]
    pub(crate) fn expect_use(&self, bytes: u64) {
        match &self.root().storage {
            Storage::Own { allocation, .. } => allocation.expect_use(bytes.min(self.size as u64)),
            Storage::Shared { block, .. } => {
                block.place.allocation.expect_use(bytes.min(self.size as u64))
            }
            Storage::Host(_) | Storage::Part { .. } => {}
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
        self.destructors.push(callback);
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.maps().lock().remove_all(self.maker());
        self.withdraw_address();
        // A destructor tells the host that the object's commands have ended.
        if let Some(history) = &self.context.history
            && (matches!(self.storage, Storage::Own { .. } | Storage::Host(_))
                || !self.destructors.is_empty())
        {
            history.forget(self.address as u64..(self.address + self.size) as u64);
        }
    }
}

impl Storage {
    fn own(context: &Context, size: usize, byte: u8) -> Result<Storage> {
        let _charge = context.budget.charge(size as u64)?;
        let allocation = Allocation::filled(size, byte).ok_or_else(|| no_room(size))?;
        Ok(Storage::Own { allocation, _charge })
    }
}

impl Context {
    /// Refuses with `error` a size that none of its devices allows for one object.
    fn check_allocation_size(&self, size: usize, error: Error) -> Result<()> {
        ensure!(size > 0, error, "`size` is 0");
        ensure!(
            self.devices().iter().any(|device| device.can_allocate(size as u64)),
            error,
            "the object has {size} bytes, and CL_DEVICE_MAX_MEM_ALLOC_SIZE is {}",
            self.devices().iter().map(|device| device.allocation_size()).max().unwrap_or(0)
        );
        Ok(())
    }
}

fn no_room(size: usize) -> Error {
    refusal!(Error::AllocationFailed, "the system has no room for {size} bytes")
}
