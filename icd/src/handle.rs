//! Handles, and the API's reference counts.
//!
//! A handle is the address of a [`Slot`]. Slots are never freed, so a loader, which reads a handle
//! before we see it, finds our dispatch table even behind a stale one. We never follow a handle
//! ourselves, but look its address up among the slots, so that another vendor's object or a wild
//! pointer gets an error code too.
//!
//! While the application holds references, the slot keeps the object alive. After that the handle
//! is refused, unless a query or a callback has *lent* it: a queue can still name its released
//! context. The slot is retired when the object goes, and rests a long while before it is reused.

use std::any::Any;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use crossbeam::queue::SegQueue;
use ferrocl_runtime::{
    CommandBuffer, Context, Device, Dispatch, Event, Identity, Kernel, Memory, Platform, Program,
    Queue, Sampler, Trace, are_reasons_wanted,
};

use crate::dispatch::{self, Table};
use crate::status::{Code, Result, ensure, refusal};
use crate::{cl, leaks, misuse};

/// A type of object that the application holds handles to.
pub trait Object: Any + Send + Sync {
    /// Marks its slots. A slot serves one type for ever.
    const TAG: u32;
    /// The code for a handle that is not one of these.
    const INVALID: Code;

    fn identity(&self) -> &Identity;

    /// Whether it lives as long as the process, so that references to it are not counted.
    fn is_permanent(&self) -> bool;
}

macro_rules! objects {
    ($($tag:literal: $name:ident, $c_name:literal, $invalid:expr, $is_permanent:expr;)*) => {
        const TAG_COUNT: usize = [$($tag),*].len();

        /// The types' names in C, by tag.
        const C_NAMES: [&str; TAG_COUNT] = [$($c_name),*];

        $(impl Object for $name {
            const TAG: u32 = $tag;
            const INVALID: Code = $invalid;

            fn identity(&self) -> &Identity {
                &self.identity
            }

            fn is_permanent(&self) -> bool {
                let is_permanent: fn(&Self) -> bool = $is_permanent;
                is_permanent(self)
            }
        })*
    };
}

objects! {
    1: Platform, "cl_platform_id", cl::INVALID_PLATFORM, |_| true;
    2: Device, "cl_device_id", cl::INVALID_DEVICE, |device| device.parent().is_none();
    3: Context, "cl_context", cl::INVALID_CONTEXT, |_| false;
    4: Queue, "cl_command_queue", cl::INVALID_COMMAND_QUEUE, |_| false;
    5: Memory, "cl_mem", cl::INVALID_MEM_OBJECT, |_| false;
    6: Program, "cl_program", cl::INVALID_PROGRAM, |_| false;
    7: Kernel, "cl_kernel", cl::INVALID_KERNEL, |_| false;
    8: Event, "cl_event", cl::INVALID_EVENT, |_| false;
    9: Sampler, "cl_sampler", cl::INVALID_SAMPLER, |_| false;
    10: CommandBuffer, "cl_command_buffer_khr", cl::INVALID_COMMAND_BUFFER_KHR, |_| false;
    11: Dispatch, "cl_mutable_command_khr", cl::INVALID_MUTABLE_COMMAND_KHR, |_| false;
}

/// What C calls `cl_context`, `cl_mem` and so on. Any bits are safe to hold.
#[repr(transparent)]
pub struct Handle<T>(usize, PhantomData<fn() -> T>);

impl<T: Object> Handle<T> {
    /// Gives the application its first reference to an object.
    pub fn new(object: Arc<T>) -> Handle<T> {
        let made = (leaks::are_watched() || are_reasons_wanted()).then(Trace::here);
        let (handle, mut entry) = Handle::enter(&object);
        entry.references += 1;
        entry.made = made;
        entry.held = Some(object);
        handle
    }

    /// Names an object without adding a reference.
    pub fn lend(object: &Arc<T>) -> Handle<T> {
        let (handle, mut entry) = Handle::enter(object);
        entry.lent.get_or_insert_with(|| Arc::downgrade(object) as Weak<Erased>);
        handle
    }

    fn enter(object: &Arc<T>) -> (Handle<T>, MutexGuard<'static, Entry>) {
        let address =
            object.identity().get_or_issue(|| Slot::issue(T::TAG).address(), Slot::retire);
        (Handle::from_address(address), Slot::find(address).expect("it was issued").lock())
    }

    pub fn from_address(address: usize) -> Handle<T> {
        Handle(address, PhantomData)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The object, if this is a live handle of the right type.
    pub fn get(self) -> Result<Arc<T>> {
        let object = self.entry()?.object();
        let object = object.and_then(|object| object.downcast::<T>().ok());
        let object = object.ok_or_else(|| self.refusal())?;
        if are_reasons_wanted() {
            misuse::note_object(object.clone());
        }
        Ok(object)
    }

    /// The objects of a list of handles.
    pub fn get_all<List: FromIterator<Arc<T>>>(handles: &[Handle<T>]) -> Result<List> {
        handles.iter().map(|handle| handle.get()).collect()
    }

    pub fn retain(self) -> Result {
        let object = self.get()?;
        if !object.is_permanent() {
            let mut entry = self.entry()?;
            entry.references = entry.references.checked_add(1).ok_or(cl::OUT_OF_RESOURCES)?;
            entry.held = Some(object.clone());
        }
        Ok(())
    }

    pub fn release(self) -> Result {
        // This reference outlives the lock, since the last one calls destructors and the slot.
        let object = self.get()?;
        if !object.is_permanent() {
            let mut entry = self.entry()?;
            ensure!(entry.references > 0, T::INVALID, "it was released more often than retained");
            entry.references -= 1;
            if entry.references == 0 {
                entry.held = None;
            }
        }
        Ok(())
    }

    /// The count that queries report. An object that only others keep alive has one.
    pub fn references(self) -> Result<u32> {
        Ok(self.entry()?.references.max(1))
    }

    fn entry(self) -> Result<MutexGuard<'static, Entry>> {
        let slot = Slot::find(self.0).filter(|slot| slot.tag.load(Ordering::Relaxed) == T::TAG);
        slot.map(Slot::lock).ok_or_else(|| self.refusal())
    }

    /// The code for a handle that is not live, with the reason.
    #[cold]
    fn refusal(self) -> Code {
        let c_name = |tag: u32| C_NAMES[tag as usize - 1];
        let (wanted, slot) = (c_name(T::TAG), Slot::find(self.0));
        if let Some(made) = slot.and_then(|slot| slot.lock().made.clone()) {
            misuse::note_refused(made);
        }
        match slot.map_or(0, |slot| slot.tag.load(Ordering::Relaxed)) {
            0 if self.is_null() => refusal!(T::INVALID, "the `{wanted}` is NULL"),
            0 => refusal!(T::INVALID, "the `{wanted}` is not an object of this driver"),
            tag if tag == T::TAG => refusal!(T::INVALID, "the `{wanted}` has been released"),
            tag => refusal!(T::INVALID, "a `{}` is given for a `{wanted}`", c_name(tag)),
        }
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Handle(0, PhantomData)
    }
}

type Erased = dyn Any + Send + Sync;

/// An object that has a handle.
pub struct Live {
    pub object: Arc<Erased>,
    /// The name of its type in C.
    pub c_name: &'static str,
    /// Whether the application has a reference to release.
    pub is_held: bool,
    pub made: Option<Trace>,
}

/// The objects that have handles. It waits for no lock, as their holders may be gone at exit.
pub fn live_objects() -> impl Iterator<Item = Live> {
    BLOCKS.iter().filter_map(OnceLock::get).flatten().filter_map(|slot| {
        let entry = slot.entry.try_lock().ok()?;
        Some(Live {
            object: entry.object()?,
            c_name: C_NAMES[slot.tag.load(Ordering::Relaxed) as usize - 1],
            is_held: entry.references > 0,
            made: entry.made.clone(),
        })
    })
}

#[repr(C)]
struct Slot {
    dispatch: &'static Table,
    /// Where a loader of the second ICD version would keep its data.
    reserved: usize,
    tag: AtomicU32,
    entry: Mutex<Entry>,
}

#[derive(Default)]
struct Entry {
    references: u32,
    held: Option<Arc<Erased>>,
    lent: Option<Weak<Erased>>,
    /// In checked mode, where the application got it. This outlives the object.
    made: Option<Trace>,
}

impl Entry {
    fn object(&self) -> Option<Arc<Erased>> {
        self.held.clone().or_else(|| self.lent.as_ref()?.upgrade())
    }
}

/// Slots in the first block. Each later block is twice as large as the one before.
const FIRST_BLOCK: usize = 256;

/// How many other slots of its type are retired before a slot is reused.
const QUARANTINE: usize = 1024;

static BLOCKS: [OnceLock<Box<[Slot]>>; 32] = [const { OnceLock::new() }; 32];

/// How many slots have ever been issued.
static ISSUED: AtomicUsize = AtomicUsize::new(0);

/// The retired slots of each type, oldest first.
static RETIRED: [SegQueue<&Slot>; TAG_COUNT] = [const { SegQueue::new() }; TAG_COUNT];

impl Slot {
    fn issue(tag: u32) -> &'static Slot {
        let retired = &RETIRED[tag as usize - 1];
        let rested = if retired.len() > QUARANTINE { retired.pop() } else { None };
        rested.unwrap_or_else(|| {
            let index = ISSUED.fetch_add(1, Ordering::Relaxed) + FIRST_BLOCK;
            let block = (index / FIRST_BLOCK).ilog2() as usize;
            let slots = BLOCKS[block]
                .get_or_init(|| (0..FIRST_BLOCK << block).map(|_| Slot::unused()).collect());
            let slot = &slots[index - slots.len()];
            slot.tag.store(tag, Ordering::Relaxed);
            slot
        })
    }

    fn unused() -> Slot {
        Slot {
            dispatch: &dispatch::TABLE,
            reserved: 0,
            tag: AtomicU32::new(0),
            entry: Mutex::default(),
        }
    }

    fn retire(address: usize) {
        if let Some(slot) = Slot::find(address) {
            slot.lock().lent = None;
            RETIRED[slot.tag.load(Ordering::Relaxed) as usize - 1].push(slot);
        }
    }

    fn find(address: usize) -> Option<&'static Slot> {
        BLOCKS.iter().filter_map(OnceLock::get).find_map(|slots| {
            let index = address.wrapping_sub(slots.as_ptr().addr()) / size_of::<Slot>();
            slots.get(index).filter(|slot| slot.address() == address)
        })
    }

    fn address(&self) -> usize {
        ptr::from_ref(self).expose_provenance()
    }

    fn lock(&self) -> MutexGuard<'_, Entry> {
        self.entry.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
