//! How threads share out the units of a job.
//!
//! The units are cut into one *lane* of neighbours for each thread. A thread has the same lane in
//! every job of the same width, so it finds its data in its own cache, and in the memory that it
//! touched first. It claims runs of units from a counter that is on a cache line of its own. When its
//! lane is empty it steals, by claiming from the next lane that is not.
//!
//! Units that must start in order lie in a single lane.

use std::ops::Range;

use crossbeam::utils::CachePadded;

use crate::system::threads::atomic::{AtomicBool, AtomicU64, Ordering};

/// Beyond this many threads, neighbours share a lane.
const LIMIT: usize = u64::BITS as usize;

pub(super) struct Lanes {
    units: u64,
    width: usize,
    lanes: Box<[CachePadded<Lane>]>,
    /// A bit for each lane that has units left.
    open: AtomicU64,
}

struct Lane {
    /// The first unit that no thread has claimed.
    next: AtomicU64,
    is_taken: AtomicBool,
}

impl Lanes {
    /// For at most as many threads as there are units.
    pub fn new(units: u64, width: usize, is_ordered: bool) -> Lanes {
        let count = if is_ordered { 1 } else { width.min(LIMIT) };
        let lane = |index| Lane {
            next: AtomicU64::new(boundary(units, count, index)),
            is_taken: AtomicBool::new(false),
        };
        let lanes = (0..count).map(lane).map(CachePadded::new).collect();
        Lanes { units, width, lanes, open: AtomicU64::new(u64::MAX >> (LIMIT - count)) }
    }

    pub fn are_empty(&self) -> bool {
        self.open.load(Ordering::SeqCst) == 0
    }

    /// Gives up on the units that are left.
    pub fn close(&self) {
        self.open.store(0, Ordering::SeqCst);
        self.lanes.iter().for_each(|lane| lane.next.store(self.units, Ordering::Relaxed));
    }

    /// The lane that the thread in a seat starts on: its own, unless another thread has that.
    pub fn take(&self, seat: usize) -> usize {
        let count = self.lanes.len();
        let own = seat % self.width * count / self.width;
        if count < self.width {
            return own;
        }
        let is_free = |&index: &usize| !self.lanes[index].is_taken.swap(true, Ordering::Relaxed);
        (own..count).chain(0..own).find(is_free).unwrap_or(own)
    }

    /// The runs of units that fall to a thread which starts on the lane `own`.
    pub fn claims(&self, own: usize) -> impl Iterator<Item = Range<u64>> {
        let mut lane = own;
        std::iter::from_fn(move || self.claim(own, &mut lane))
    }

    /// Takes the next run of units from `lane`, or moves that on to one that has some.
    fn claim(&self, own: usize, lane: &mut usize) -> Option<Range<u64>> {
        loop {
            let [start, end] = [0, 1].map(|it| boundary(self.units, self.lanes.len(), *lane + it));
            let is_theft = *lane != own;
            let run_end = |next: u64| next + self.run_length(next - start, end - next, is_theft);
            let advance = |next| (next < end).then(|| run_end(next));
            let counter = &self.lanes[*lane].next;
            if let Ok(next) = counter.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance) {
                if run_end(next) == end {
                    self.open.fetch_and(!(1 << *lane), Ordering::SeqCst);
                }
                return Some(next..run_end(next));
            }
            // Whoever took this lane's last run may not have said so yet.
            let mut open = self.open.load(Ordering::SeqCst);
            if open & 1 << *lane != 0 {
                open = self.open.fetch_and(!(1 << *lane), Ordering::SeqCst) & !(1 << *lane);
            }
            if open == 0 {
                return None;
            }
            *lane = (*lane + open.rotate_right(*lane as u32).trailing_zeros() as usize) % LIMIT;
        }
    }

    /// Runs grow to an eighth of a thread's share, so that work that is all at the start is shared
    /// too, and shrink again, so that the threads end together. A thief's are shorter, since it comes
    /// late and seldom alone.
    fn run_length(&self, done: u64, left: u64, is_theft: bool) -> u64 {
        let share = self.units / self.width as u64;
        if self.width == 1 {
            return left.min((share / 8).max(1 << 10));
        }
        let threads = self.width.div_ceil(self.lanes.len()) as u64;
        let longest = if is_theft { share / 32 } else { share / 8 };
        (left.min(done) / (2 * threads)).clamp(share / 256, longest).clamp(1, left)
    }
}

/// The first unit of a lane.
fn boundary(units: u64, lanes: usize, index: usize) -> u64 {
    let (lanes, index) = (lanes as u64, index as u64);
    units / lanes * index + index.min(units % lanes)
}
