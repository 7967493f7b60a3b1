//! What buffers, images and pipes share: flags, queries, maps and migration.

use std::ptr;
use std::sync::Arc;

use ferrocl_runtime::{
    Attributes, Command, Contents, Event, HostMemory, MapAccess, Memory, Queue, View,
};

use super::device_address;
use super::enqueue::Enqueue;
use super::{Query, image};
use crate::args::{Out, Properties, UserData, list, present};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, info, unknown_query};
use crate::status::{About, Result, ensure, refusal, status};

pub const KERNEL_ACCESS: u64 = cl::MEM_READ_WRITE | cl::MEM_WRITE_ONLY | cl::MEM_READ_ONLY;
const HOST_ACCESS: u64 = cl::MEM_HOST_WRITE_ONLY | cl::MEM_HOST_READ_ONLY | cl::MEM_HOST_NO_ACCESS;
const HOST_POINTER: u64 = cl::MEM_USE_HOST_PTR | cl::MEM_ALLOC_HOST_PTR | cl::MEM_COPY_HOST_PTR;

/// Refuses unknown flags and flags that contradict each other.
pub fn check_flags(flags: u64) -> Result {
    let at_most_one = |group: u64| (flags & group).count_ones() <= 1;
    ensure!(
        flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0,
        cl::INVALID_VALUE,
        "`flags` is {flags:#x}, which has unknown bits"
    );
    ensure!(
        at_most_one(KERNEL_ACCESS) && at_most_one(HOST_ACCESS),
        cl::INVALID_VALUE,
        "`flags` is {flags:#x}, which names two kinds of access"
    );
    ensure!(
        flags & cl::MEM_USE_HOST_PTR == 0 || at_most_one(HOST_POINTER),
        cl::INVALID_VALUE,
        "`flags` has CL_MEM_USE_HOST_PTR with CL_MEM_ALLOC_HOST_PTR or CL_MEM_COPY_HOST_PTR"
    );
    Ok(())
}

/// The flags of an object that shares its parent's bytes. It may only narrow the access.
pub fn inherit_flags(flags: u64, parent: &Memory) -> Result<u64> {
    check_flags(flags)?;
    let theirs = parent.attributes().flags;
    let choose = |group: u64, anything: u64, nothing: u64| match (flags & group, theirs & group) {
        (0, inherited) => Ok(inherited),
        (ours, theirs) if ours == theirs || ours == nothing || theirs & !anything == 0 => Ok(ours),
        _ => Err(refusal!(cl::INVALID_VALUE, "`flags` allow access that the parent forbids")),
    };
    ensure!(
        flags & HOST_POINTER == 0,
        cl::INVALID_VALUE,
        "`flags` cannot choose the storage of a part of another object"
    );
    Ok(choose(KERNEL_ACCESS, cl::MEM_READ_WRITE, 0)?
        | choose(HOST_ACCESS, 0, cl::MEM_HOST_NO_ACCESS)?
        | theirs & HOST_POINTER)
}

/// No property of a memory object is supported, so a list can only be absent or empty.
pub fn attributes(flags: u64, properties: &Properties<u64>) -> Result<Attributes> {
    let properties = properties.read(cl::INVALID_PROPERTY, |name, _| {
        Err(refusal!(cl::INVALID_PROPERTY, "`properties` has {name:#x}, which is not supported"))
    })?;
    check_flags(flags)?;
    Ok(Attributes { flags, properties })
}

/// What the flags say to do with the host's pointer.
///
/// # Safety
/// `host` is NULL or points to the bytes of the whole object, and with `CL_MEM_USE_HOST_PTR` they
/// outlive it.
pub unsafe fn contents(flags: u64, host: *mut u8) -> Result<Contents> {
    // SAFETY: as the caller promises.
    let host = (!host.is_null()).then(|| unsafe { HostMemory::new(host) });
    match (flags & (cl::MEM_USE_HOST_PTR | cl::MEM_COPY_HOST_PTR), host) {
        (0, None) => Ok(Contents::Fresh),
        (cl::MEM_USE_HOST_PTR, Some(host)) => Ok(Contents::Borrowed(host)),
        (cl::MEM_COPY_HOST_PTR, Some(host)) => Ok(Contents::Copied(host)),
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

/// Refuses to read or write for the host what the object's flags forbid.
fn check_host_access(memory: &Memory, reads: bool, writes: bool) -> Result {
    let is_allowed = match memory.attributes().flags & HOST_ACCESS {
        cl::MEM_HOST_WRITE_ONLY => !reads,
        cl::MEM_HOST_READ_ONLY => !writes,
        cl::MEM_HOST_NO_ACCESS => !reads && !writes,
        _ => true,
    };
    ensure!(is_allowed, cl::INVALID_OPERATION, "the object's CL_MEM_HOST flag forbids this access");
    Ok(())
}

/// The direction of an entry point that serves both reads and writes.
pub const READ: bool = false;
pub const WRITE: bool = true;

/// A read or write by the host of a view of `memory`.
pub fn transfer(is_write: bool, memory: &Memory, view: View, host: View) -> Result<Command> {
    check_host_access(memory, !is_write, is_write)?;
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
    flags: u64,
) -> Result<Mapped> {
    let access = map_access(flags)?;
    let writes = flags & (cl::MAP_WRITE | cl::MAP_WRITE_INVALIDATE_REGION) != 0;
    check_host_access(memory, flags & cl::MAP_READ != 0, writes)?;
    let (address, command) = Command::map(memory, view, access)?;
    enqueue.submit(label, command).inspect_err(|_| _ = memory.unmap(address))?;
    Ok(Mapped(ptr::with_exposed_provenance_mut(address)))
}

/// No flags at all are taken to allow everything.
pub fn map_access(flags: u64) -> Result<MapAccess> {
    match flags {
        cl::MAP_READ => Ok(MapAccess::Read),
        cl::MAP_WRITE_INVALIDATE_REGION => Ok(MapAccess::Overwrite),
        _ if flags & !(cl::MAP_READ | cl::MAP_WRITE) == 0 => Ok(MapAccess::Write),
        _ => Err(refusal!(cl::INVALID_VALUE, "`map_flags` is {flags:#x}, which is no valid set")),
    }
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
    flags: u64,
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
        check_migration_flags(flags)?;
        enqueue.submit(cl::COMMAND_MIGRATE_MEM_OBJECTS, Command::nothing())
    })
}

pub fn check_migration_flags(flags: u64) -> Result {
    let known = cl::MIGRATE_MEM_OBJECT_HOST | cl::MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(
        flags & !known == 0,
        cl::INVALID_VALUE,
        "`flags` is {flags:#x}, which has unknown bits"
    );
    Ok(())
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
        let Attributes { flags, properties } = self.attributes();
        match name {
            cl::MEM_TYPE if self.pipe().is_ok() => info(cl::MEM_OBJECT_PIPE),
            cl::MEM_TYPE => {
                info(self.image().map_or(cl::MEM_OBJECT_BUFFER, |i| image::type_code(i.kind)))
            }
            cl::MEM_FLAGS => info(flags),
            cl::MEM_PROPERTIES => info(properties),
            cl::MEM_DEVICE_ADDRESS_EXT => device_address::query(self),
            cl::MEM_SIZE => info(self.size()),
            cl::MEM_HOST_PTR => {
                info(if flags & cl::MEM_USE_HOST_PTR == 0 { 0 } else { self.host_address()? })
            }
            cl::MEM_MAP_COUNT => info(self.map_count() as u32),
            cl::MEM_REFERENCE_COUNT => info(handle.references()?),
            cl::MEM_CONTEXT => info(self.context()),
            cl::MEM_ASSOCIATED_MEMOBJECT => info(self.parent().map(|(parent, _)| parent)),
            cl::MEM_OFFSET => info(self.parent().map_or(0, |(_, offset)| offset)),
            cl::MEM_USES_SVM_POINTER => info(self.is_buffer() && self.is_shared()),
            _ => unknown_query(name),
        }
    }
}
