//! Buffers and images. Their bytes never move, so a map is an address and a migration is nothing.

mod allocation;
mod format;
mod image;
mod transfer;
mod view;

use std::sync::Arc;

use ferrocl_abi::limits::ALIGNMENT;

pub(crate) use allocation::Allocation;
pub use format::{ChannelOrder, ChannelType, Format};
pub use image::Image;
pub(crate) use transfer::Transfer;
pub use view::{HostMemory, Pitches, View};

use crate::callbacks::Destructors;
use crate::sync::Lock;
use crate::{Command, Context, Device, Error, Identity, Mode, Order, Queue, Request, Result};

/// A buffer or an image.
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
    image: Option<Image>,
    /// The address of each map that has not been undone.
    maps: Lock<Vec<usize>>,
}

enum Storage {
    Own(Allocation),
    Host(HostMemory),
    Part { parent: Arc<Memory>, offset: usize },
}

/// What the API was told about a memory object, and must answer queries and check calls by.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// The flags, with those that it inherits.
    pub flags: u64,
    /// The list of properties.
    pub properties: Vec<u64>,
}

/// What a new memory object holds.
#[derive(Clone, Copy, Debug)]
pub enum Contents {
    /// Zeros.
    Fresh,
    /// A copy of the host's memory.
    Copied(HostMemory),
    /// The host's memory itself.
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
        if size == 0 || !Device::can_allocate(size) {
            return Err(Error::InvalidBufferSize);
        }
        let buffer = Memory::new(context, attributes, Storage::new(size, contents)?, size, None);
        if let Contents::Copied(host) = contents {
            let source = host.view([0; 3], [size, 1, 1], Pitches::default())?;
            buffer.initialise(source, buffer.bytes(0, size)?)?;
        }
        Ok(buffer)
    }

    /// Makes a buffer of a part of this one.
    pub fn sub_buffer(
        self: &Arc<Self>,
        attributes: Attributes,
        offset: usize,
        size: usize,
    ) -> Result<Arc<Memory>> {
        if self.parent().is_some() {
            return Err(Error::InvalidMemory);
        }
        self.bytes(offset, size)?;
        if size == 0 {
            return Err(Error::InvalidBufferSize);
        }
        if !offset.is_multiple_of(ALIGNMENT as usize) {
            return Err(Error::MisalignedSubBuffer);
        }
        let storage = Storage::Part { parent: self.clone(), offset };
        Ok(Memory::new(self.context.clone(), attributes, storage, size, None))
    }

    fn new(
        context: Arc<Context>,
        attributes: Attributes,
        storage: Storage,
        size: usize,
        image: Option<Image>,
    ) -> Arc<Memory> {
        let address = match &storage {
            Storage::Own(allocation) => allocation.address(),
            Storage::Host(host) => host.0,
            Storage::Part { parent, offset } => parent.address + offset,
        };
        let (destructors, identity, maps) = Default::default();
        Arc::new(Memory {
            destructors,
            identity,
            storage,
            context,
            attributes,
            address,
            size,
            image,
            maps,
        })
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

    /// The address of its first byte.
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
            Storage::Own(_) | Storage::Host(_) => None,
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
        match self.image {
            Some(_) => Err(Error::InvalidMemory),
            None => self.view(origin, size, pitches),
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

    /// Notes that the host has been given the address of one of its views.
    pub fn map(&self, view: &View) {
        self.maps.lock().push(view.address());
    }

    /// Undoes the map that gave this address.
    pub fn unmap(&self, address: usize) -> Result<()> {
        let mut maps = self.maps.lock();
        let index = maps.iter().rposition(|&mapped| mapped == address);
        maps.swap_remove(index.ok_or(Error::InvalidValue)?);
        Ok(())
    }

    /// How many maps have not been undone.
    pub fn map_count(&self) -> usize {
        self.maps.lock().len()
    }

    /// Has `callback` called when the object is gone, before those that were added earlier.
    pub fn on_drop(&self, callback: impl FnOnce() + Send + 'static) {
        self.destructors.push(Box::new(callback));
    }
}

impl Storage {
    fn new(size: usize, contents: Contents) -> Result<Storage> {
        match contents {
            Contents::Borrowed(host) => Ok(Storage::Host(host)),
            _ => Allocation::new(size).map(Storage::Own).ok_or(Error::AllocationFailed),
        }
    }
}
