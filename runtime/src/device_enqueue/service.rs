//! Reads what a running kernel asks for, as [`ferrocl_abi::enqueue`] lays it out, and answers.
//!
//! Queues and events are looked up. Addresses are followed: kernels are native code, and are
//! trusted with them as with any pointer.

#![expect(unsafe_code)]

use std::ffi::CStr;
use std::ptr;
use std::sync::Arc;

use ferrocl_abi::enqueue::{
    Call, Enqueue, Events, NULL_EVENT, NULL_QUEUE, NdRange, PROFILING_EXEC_TIME, flags, status,
};
use ferrocl_abi::image::Image;
use ferrocl_abi::kernel::ArgKind;
use ferrocl_abi::service::{Services, UNANSWERED};
use ferrocl_compile::{Arg, Kernel as Code};
use smallvec::{SmallVec, smallvec};

use super::{Answer, Family};
use crate::storage::Allocation;
use crate::{Command, Event, WorkSize, launch};

/// The words in the longest record.
const WORDS: usize = size_of::<Enqueue>() / 8;

impl Services for Family {
    fn serve(&self, service: u64, record: &mut [u8]) -> i32 {
        let Some(call) = Call::from_number(service) else { return UNANSWERED };
        let mut words = [0; WORDS];
        for (word, bytes) in words.iter_mut().zip(record.as_chunks::<8>().0) {
            *word = u64::from_ne_bytes(*bytes);
        }
        // SAFETY: kernels are trusted to pass the addresses that their call takes.
        let answer = unsafe { self.answer(call, words) };
        answer.unwrap_or_else(|code| match call {
            Call::Enqueue | Call::Marker if self.tree.gives_reasons() => code,
            Call::Enqueue | Call::Marker => status::ENQUEUE_FAILURE,
            _ => 0,
        })
    }
}

impl Family {
    /// # Safety
    /// The addresses among the words are those that [`Call`] describes.
    unsafe fn answer(&self, call: Call, words: [u64; WORDS]) -> Answer<i32> {
        let ([first, second, third, fourth, ..], tree) = (words, &self.tree);
        let device = tree.host_queue().device();
        // SAFETY: as the caller promises. An `Enqueue` is nothing but words.
        let answer = unsafe {
            match call {
                Call::Enqueue => return self.enqueue(words.as_ptr().cast::<Enqueue>().read()),
                Call::Marker => {
                    let events = Events { wait_count: second, waits: third, result: fourth };
                    if events.wait_count == 0 {
                        return Err(status::INVALID_EVENT_WAIT_LIST);
                    }
                    return self.submit(self.marker(tree.reserve(first, 0)?), events);
                }
                Call::WorkGroupSize => device.profile().group_limit(self.code(first)?),
                Call::PreferredMultiple => device.profile().preferred_multiple(self.code(first)?),
                Call::MaxSubGroupSize => self.code(first)?.sub_group_size().into(),
                Call::SubGroupCount => {
                    let (code, size) = (self.code(first)?, work_items(second)?);
                    let global = size.global.map(|side| side.max(1));
                    let local = size.local.unwrap_or_else(|| launch::suggest(global, code, device));
                    let items = local.into_iter().fold(1, u64::saturating_mul);
                    items.div_ceil(code.sub_group_size().into())
                }
                Call::DefaultQueue => {
                    tree.queues.default.as_ref().and_then(|it| it.number()).unwrap_or(NULL_QUEUE)
                }
                Call::CreateUserEvent => {
                    let event = Event::user(tree.host_queue().context().clone());
                    tree.name(event).unwrap_or(NULL_EVENT)
                }
                Call::IsValidEvent => tree.event(first).is_some().into(),
                Call::RetainEvent => {
                    tree.retain(first);
                    0
                }
                Call::ReleaseEvent => {
                    tree.release(first);
                    0
                }
                Call::SetUserEventStatus => {
                    self.set_status(first, second as i32);
                    0
                }
                Call::CaptureProfiling => {
                    self.capture(first, second, third);
                    0
                }
            }
        };
        Ok(answer as i32)
    }

    /// # Safety
    /// The addresses in the record are those that [`Enqueue`] describes.
    unsafe fn enqueue(&self, record: Enqueue) -> Answer<i32> {
        let room = self.tree.reserve(record.queue, record.captured_size)?;
        if !matches!(record.flags, flags::NO_WAIT | flags::WAIT_KERNEL | flags::WAIT_WORK_GROUP) {
            return Err(status::ENQUEUE_FAILURE);
        }
        let size = record.captured_size;
        let captured = Allocation::new(size as usize).ok_or(status::OUT_OF_RESOURCES)?;
        let address = captured.address() as u64;
        let mut args: SmallVec<[Arg; 4]> = smallvec![Arg::buffer(address, size)];
        // SAFETY: as the caller promises, and the copy has room for the captured data.
        unsafe {
            if size > 0 {
                at::<u8>(address).copy_from_nonoverlapping(at(record.captured), size as usize);
            }
            let code = self.code(record.kernel)?;
            for (index, arg) in code.signature().args.iter().skip(1).enumerate() {
                let word = at::<u64>(record.args).add(index).read_unaligned();
                args.push(match arg.kind {
                    ArgKind::Local if word == 0 => return Err(status::INVALID_ARG_SIZE),
                    ArgKind::Local => Arg::Local(word),
                    ArgKind::Image(..) => Arg::Image(at::<Image>(word).read_unaligned()),
                    ArgKind::Sampler => Arg::Sampler(word as u32),
                    _ => return Err(status::ENQUEUE_FAILURE),
                });
            }
            let command = self.block(code, &work_items(record.range)?, &args, captured, room)?;
            self.submit(command, record.events)
        }
    }

    /// # Safety
    /// The addresses are those that [`Events`] describes.
    unsafe fn submit(&self, command: Command, events: Events) -> Answer<i32> {
        let Events { wait_count, waits, result } = events;
        // SAFETY: as the caller promises.
        let wait = |index| unsafe { at::<u64>(waits).add(index as usize).read_unaligned() };
        let list = || (0..wait_count).map(|index| self.tree.event(wait(index))).collect();
        let waits: Option<SmallVec<[Arc<Event>; 4]>> =
            if (wait_count == 0) == (waits == 0) { list() } else { None };
        let waits = waits.ok_or(status::INVALID_EVENT_WAIT_LIST)?;
        if let Some(number) = self.add(command, &waits, result != 0)? {
            // SAFETY: as the caller promises.
            unsafe { at::<u64>(result).write_unaligned(number) };
        }
        Ok(status::SUCCESS)
    }

    /// # Safety
    /// `name` is the address of a C string.
    unsafe fn code(&self, name: u64) -> Answer<&Arc<Code>> {
        // SAFETY: as the caller promises.
        self.tree.block(unsafe { CStr::from_ptr(at(name)) }.to_bytes())
    }

    fn set_status(&self, event: u64, code: i32) {
        if let Some(event) = self.tree.event(event).filter(|_| code <= 0) {
            // The built-in has no way to say that the event was set before.
            _ = event.set((code < 0).then_some(code));
        }
    }

    /// # Safety
    /// `target` is 0, or the address of two words in the tree's global memory.
    unsafe fn capture(&self, event: u64, name: u64, target: u64) {
        let is_valid = name == PROFILING_EXEC_TIME && target != 0;
        if let Some(event) = self.tree.event(event).filter(|_| is_valid) {
            // The tree goes with its last command, just before that command's event completes.
            let memory = self.tree.operands.clone();
            event.capture_times(move |times| {
                let _kept = &memory;
                // SAFETY: as the caller promises.
                unsafe { at::<[u64; 2]>(target).write_unaligned(times) };
            });
        }
    }
}

/// # Safety
/// `range` is the address of an [`NdRange`].
unsafe fn work_items(range: u64) -> Answer<WorkSize> {
    // SAFETY: as the caller promises.
    let NdRange { dims, offset, global, local } = unsafe { at::<NdRange>(range).read_unaligned() };
    if !(1..=3).contains(&dims) {
        return Err(status::INVALID_NDRANGE);
    }
    let used = dims as usize;
    let pad = |mut sizes: [u64; 3], unused| {
        sizes[used..].fill(unused);
        sizes
    };
    let local = local[..used].iter().any(|&side| side != 0).then(|| pad(local, 1));
    Ok(WorkSize { dims, offset: pad(offset, 0), global: pad(global, 1), local })
}

fn at<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}
