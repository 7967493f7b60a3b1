//! The list of generated code that gdb and lldb read: gdb's "JIT Compilation Interface".

#![expect(unsafe_code)]

use std::hint::black_box;
use std::ptr;
use std::sync::{Mutex, PoisonError};

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    image: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

/// Guards the descriptor and all its entries.
static LIST: Mutex<()> = Mutex::new(());

// SAFETY: the library binds its own references to it, and the debugger reads each library's.
#[unsafe(export_name = "__jit_debug_descriptor")]
static mut DESCRIPTOR: Descriptor =
    Descriptor { version: 1, action: 0, relevant: ptr::null_mut(), first: ptr::null_mut() };

/// The debugger has a breakpoint here.
// SAFETY: as for the descriptor.
#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn announce() {
    black_box(&raw const DESCRIPTOR);
}

/// An ELF image that is in the list for as long as this lives.
pub(in crate::load) struct Registration {
    entry: usize,
    _image: Vec<u8>,
}

impl Registration {
    pub(super) fn new(image: Vec<u8>) -> Registration {
        let _guard = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        let (previous, size) = (ptr::null_mut(), image.len() as u64);
        // SAFETY: the lock is held, and every entry in the list is alive.
        unsafe {
            let next = DESCRIPTOR.first;
            let entry =
                Box::into_raw(Box::new(Entry { next, previous, image: image.as_ptr(), size }));
            if let Some(next) = next.as_mut() {
                next.previous = entry;
            }
            (DESCRIPTOR.first, DESCRIPTOR.relevant, DESCRIPTOR.action) = (entry, entry, REGISTER);
            announce();
            Registration { entry: entry.expose_provenance(), _image: image }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _guard = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = ptr::with_exposed_provenance_mut::<Entry>(self.entry);
        // SAFETY: the lock is held, every entry in the list is alive, and this one is from a box.
        unsafe {
            let Entry { next, previous, .. } = *entry;
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => DESCRIPTOR.first = next,
            }
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            (DESCRIPTOR.relevant, DESCRIPTOR.action) = (entry, UNREGISTER);
            announce();
            drop(Box::from_raw(entry));
        }
    }
}
