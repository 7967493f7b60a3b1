//! What buffers, images and pipes share: flags, queries, maps and migration.

use std::ptr;
use std::sync::Arc;

use ferrocl_runtime::{
    Attributes, Command, Contents, Context, Event, HostMemory, Memory, Queue, View,
};

use super::device_address;
use super::enqueue::Enqueue;
use super::{Query, image};
use crate::args::{Out, Properties, UserData, list, present};
use crate::cl;
use crate::flags::{MapFlags, MemFlags, MigrationFlags};
use crate::handle::Handle;
use crate::info::{Info, info, unknown_query};
use crate::status::{About, Result, ensure, refusal, status};

/// No property of a memory object is supported, so a list can only be absent or empty.
pub fn attributes(flags: MemFlags, properties: &Properties<u64>) -> Result<Attributes> {
    let properties = properties.read(cl::INVALID_PROPERTY, |name, _| {
        Err(refusal!(cl::INVALID_PROPERTY, "`properties` has {name:#x}, which is not supported"))
    })?;
    flags.check()?;
    Ok(flags.into_attributes(properties))
}

/// What the flags say to do with the host's pointer.
///
/// # Safety
/// `host` is NULL or points to the bytes of the whole object, and with `CL_MEM_USE_HOST_PTR` they
/// outlive it.
pub unsafe fn contents(flags: MemFlags, host: *mut u8) -> Result<Contents> {
    // SAFETY: as the caller promises.
    let host = (!host.is_null()).then(|| unsafe { HostMemory::new(host) });
    let (uses, copies) = (MemFlags::USE_HOST_PTR, MemFlags::COPY_HOST_PTR);
    match (flags & (uses | copies), host) {
        (wanted, None) if wanted.is_empty() => Ok(Contents::Fresh),
        (MemFlags::USE_HOST_PTR, Some(host)) => Ok(Contents::Borrowed(host)),
        (MemFlags::COPY_HOST_PTR, Some(host)) => Ok(Contents::Copied(host)),
        (_, None) => Err(refusal!(cl::INVALID_HOST_PTR, "`host_ptr` is NULL, and `flags` need it")),
        _ => Err(refusal!(
            cl::INVALID_HOST_PTR,
            "`host_ptr` is given, and `flags` neither use nor copy it"
        )),
    }
}

/// # Safety
/// `start` is NULL, or meets the contract of [`HostMemory::new`].
pub unsafe fn host_memory(start: *mut u8) -> Result<HostMemory> {
    ensure!(!start.is_null(), cl::INVALID_VALUE, "the pointer is NULL");
    // SAFETY: as the caller promises.
    Ok(unsafe { HostMemory::new(start) })
}

/// The direction of an entry point that serves both reads and writes.
pub const READ: bool = false;
pub const WRITE: bool = true;

/// A read or write by the host of a view of `memory`.
pub fn transfer(is_write: bool, memory: &Memory, view: View, host: View) -> Result<Command> {
    MemFlags::of(memory).check_host_access(!is_write, is_write)?;
    Ok(if is_write { Command::copy(host, view) } else { Command::copy(view, host) }?)
}

/// A pointer that a map returns, or NULL.
#[derive(Default)]
#[repr(transparent)]
pub struct Mapped(*mut u8);

/// Maps a view of `memory`.
pub fn map(
    enqueue: Enqueue,
    label: u32,
    memory: &Arc<Memory>,
    view: View,
    flags: MapFlags,
) -> Result<Mapped> {
    let access = flags.access()?;
    let writes = flags.intersects(MapFlags::WRITE | MapFlags::WRITE_INVALIDATE_REGION);
    MemFlags::of(memory).check_host_access(flags.contains(MapFlags::READ), writes)?;
    let (address, command) = Command::map(memory, view, access)?;
    enqueue.submit(label, command).inspect_err(|_| _ = memory.unmap(address))?;
    Ok(Mapped(ptr::with_exposed_provenance_mut(address)))
}

pub unsafe extern "system" fn enqueue_unmap(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    mapped: Mapped,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: the wait list is as specified.
        let enqueue = unsafe { Enqueue::new(queue, wait_count, waits, event) }?;
        let memory = enqueue.memory(memory)?;
        let is_mappable = memory.is_buffer() || memory.image().is_ok();
        ensure!(is_mappable, cl::INVALID_MEM_OBJECT, "`memobj` is a pipe");
        enqueue.submit(cl::COMMAND_UNMAP_MEM_OBJECT, Command::unmap(&memory, mapped.0.addr())?)
    })
}

pub unsafe extern "system" fn enqueue_migrate(
    queue: Handle<Queue>,
    count: u32,
    objects: *const Handle<Memory>,
    flags: MigrationFlags,
    wait_count: u32,
    waits: *const Handle<Event>,
    event: Out<Handle<Event>>,
) -> i32 {
    status(|| {
        // SAFETY: both lists are as specified.
        let (enqueue, objects) = unsafe {
            (
                Enqueue::new(queue, wait_count, waits, event)?,
                list(count, objects).about("mem_objects")?,
            )
        };
        objects.iter().try_for_each(|&object| enqueue.memory(object).map(drop))?;
        flags.check()?;
        enqueue.submit(cl::COMMAND_MIGRATE_MEM_OBJECTS, Command::nothing())
    })
}

pub extern "system" fn set_destructor_callback(
    memory: Handle<Memory>,
    callback: Option<extern "system" fn(Handle<Memory>, UserData)>,
    data: UserData,
) -> i32 {
    status(|| {
        let (object, callback) = (memory.get()?, present(callback, "pfn_notify")?);
        object.on_drop(move || callback(memory, data));
        Ok(())
    })
}

impl Query for Memory {
    fn query(&self, handle: Handle<Memory>, name: u32) -> Result<Info> {
        let (flags, properties) = (MemFlags::of(self), &self.attributes().properties);
        match name {
            cl::MEM_TYPE if self.pipe().is_ok() => info::<u32>(cl::MEM_OBJECT_PIPE),
            cl::MEM_TYPE => info::<u32>(
                self.image().map_or(cl::MEM_OBJECT_BUFFER, |i| image::type_code(i.kind)),
            ),
            cl::MEM_FLAGS => info::<MemFlags>(flags),
            cl::MEM_PROPERTIES => info::<[u64]>(properties),
            cl::MEM_DEVICE_ADDRESS_EXT => device_address::query(self),
            cl::MEM_SIZE => info::<usize>(self.size()),
            cl::MEM_HOST_PTR => info::<usize>(if flags.contains(MemFlags::USE_HOST_PTR) {
                self.host_address()?
            } else {
                0
            }),
            cl::MEM_MAP_COUNT => info::<u32>(self.map_count()),
            cl::MEM_REFERENCE_COUNT => info::<u32>(handle.references()?),
            cl::MEM_CONTEXT => info::<Handle<Context>>(self.context()),
            cl::MEM_ASSOCIATED_MEMOBJECT => {
                info::<Handle<Memory>>(self.parent().map(|(parent, _)| parent))
            }
            cl::MEM_OFFSET => info::<usize>(self.parent().map_or(0, |(_, offset)| offset)),
            cl::MEM_USES_SVM_POINTER => info::<bool>(self.is_buffer() && self.is_shared()),
            _ => unknown_query(name),
        }
    }
}
