//! A copy of one object for each device of a context, where their memories are apart.
//!
//! A write reaches another device only once the application has *published* it: by waiting for a
//! command of the writing device, or by naming one in a wait list. So a command whose dependency
//! is missing reads old bytes, as it would with real devices, however the commands are timed.
//!
//! Each device has an epoch, which publishing ends. A command takes all epochs as its [`Horizon`] when
//! it is enqueued, and knows of the writes of earlier epochs. When it starts, it fetches what it
//! knows of. A kernel counts as writing whatever it may write, so it must not hide the write before
//! it from a concurrent reader: that write is first sent to all devices.

#![expect(unsafe_code)]

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr;

use smallvec::SmallVec;

use super::Allocation;
use crate::system::sync::Lock;

/// The epochs of a context's devices.
pub(crate) struct Epochs(Lock<Moment>);

#[derive(Clone)]
struct Moment {
    epochs: SmallVec<[u64; 4]>,
    /// How many user events have been set.
    releases: u64,
}

/// The device of a command, and what that knows of.
#[derive(Clone)]
pub(crate) struct Horizon {
    pub device: usize,
    /// The epoch of its own writes.
    epoch: u64,
    moment: Moment,
}

pub(crate) struct Copies {
    /// The first byte of each device's copy.
    starts: Vec<usize>,
    _allocations: Vec<Allocation>,
    /// By their offsets. They cover the object.
    pieces: Lock<BTreeMap<usize, Piece>>,
}

#[derive(Clone)]
struct Piece {
    end: usize,
    /// The device that has the latest bytes.
    source: usize,
    /// A bit for each device that has those.
    fresh: u64,
    /// Of the writes since all devices had the same bytes: the device, and the first and last epoch.
    writes: SmallVec<[(usize, u64, u64); 2]>,
}

impl Epochs {
    /// The most devices that can have copies.
    pub const MAX_DEVICES: usize = u64::BITS as usize;

    pub fn new(devices: usize) -> Epochs {
        Epochs(Lock::new(Moment { epochs: SmallVec::from_elem(0, devices), releases: 0 }))
    }

    /// Makes the writes of a device's commands so far known to those that are enqueued from now on.
    pub fn publish(&self, device: usize) {
        self.0.lock().epochs[device] += 1;
    }

    /// Hears that a user event is about to be set. The commands that it holds back may then rely on
    /// all that the host knows.
    pub fn release(&self) {
        self.0.lock().releases += 1;
    }

    pub fn horizon(&self, device: usize) -> Horizon {
        let moment = self.0.lock().clone();
        Horizon { device, epoch: moment.epochs[device], moment }
    }

    /// What a command knows of when it starts.
    pub fn at_start(&self, enqueued: &Horizon) -> Horizon {
        let now = self.0.lock();
        let moment = if now.releases == enqueued.moment.releases { &enqueued.moment } else { &now };
        Horizon { moment: moment.clone(), ..*enqueued }
    }
}

impl Copies {
    /// Adds copies to the `size` bytes at `first`, which are those of device 0.
    ///
    /// # Safety
    /// Those bytes are valid for as long as this lives.
    pub unsafe fn new(first: usize, size: usize, devices: usize) -> Option<Copies> {
        let allocations: Vec<_> =
            (1..devices).map(|_| Allocation::new(size)).collect::<Option<_>>()?;
        let starts =
            [first].into_iter().chain(allocations.iter().map(Allocation::address)).collect();
        let whole = Piece { end: size, source: 0, fresh: 1, writes: SmallVec::new() };
        Some(Copies { starts, _allocations: allocations, pieces: Lock::new([(0, whole)].into()) })
    }

    /// The address of a device's copy.
    pub fn start(&self, device: usize) -> usize {
        self.starts[device]
    }

    /// Readies some offsets for a command that is about to read them, and may write them.
    pub fn acquire(&self, bytes: Range<usize>, horizon: &Horizon, writes: bool) {
        let Horizon { device, epoch, ref moment } = *horizon;
        let is_published = |writer: usize, epoch: u64| moment.epochs[writer] > epoch;
        let is_known = |writer, epoch| writer == device || is_published(writer, epoch);
        let mut pieces = self.pieces.lock();
        split(&mut pieces, bytes.start);
        split(&mut pieces, bytes.end);
        for (&start, piece) in pieces.range_mut(bytes.clone()) {
            let knows_all = piece.writes.iter().all(|&(writer, _, last)| is_known(writer, last));
            if knows_all || piece.writes.iter().any(|&(writer, first, _)| is_known(writer, first)) {
                self.send(start, piece, device);
                piece.fresh |= u64::from(knows_all) << device;
            }
            if !writes {
                continue;
            }
            if piece.writes.iter().all(|&(writer, _, last)| is_published(writer, last)) {
                (0..self.starts.len())
                    .filter(|&other| other != device)
                    .for_each(|other| self.send(start, piece, other));
                piece.writes.clear();
            }
            (piece.source, piece.fresh) = (device, 1 << device);
            match piece.writes.iter_mut().find(|(writer, ..)| *writer == device) {
                Some((_, first, last)) => (*first, *last) = (epoch.min(*first), epoch.max(*last)),
                None => piece.writes.push((device, epoch, epoch)),
            }
        }
        join(&mut pieces, bytes);
    }

    fn send(&self, start: usize, piece: &Piece, device: usize) {
        if piece.fresh >> device & 1 == 0 {
            let at = |device| ptr::with_exposed_provenance_mut::<u8>(self.start(device) + start);
            // SAFETY: each copy is as long as the object, and a device that is not fresh is not the source.
            unsafe { ptr::copy_nonoverlapping(at(piece.source), at(device), piece.end - start) };
        }
    }
}

/// Makes a piece start at an offset, unless that is the end.
fn split(pieces: &mut BTreeMap<usize, Piece>, at: usize) {
    if let Some((_, piece)) = pieces.range_mut(..at).next_back().filter(|(_, piece)| piece.end > at)
    {
        let rest = piece.clone();
        piece.end = at;
        pieces.insert(at, rest);
    }
}

/// Joins the pieces among some offsets that have become alike.
fn join(pieces: &mut BTreeMap<usize, Piece>, bytes: Range<usize>) {
    let starts: Vec<usize> = pieces.range(bytes).map(|(&start, _)| start).collect();
    for pair in starts.windows(2).rev() {
        let [a, b] = [pair[0], pair[1]].map(|start| &pieces[&start]);
        if (a.source, a.fresh, &a.writes) == (b.source, b.fresh, &b.writes)
            && let Some(joined) = pieces.remove(&pair[1])
        {
            pieces.insert(pair[0], joined);
        }
    }
}
