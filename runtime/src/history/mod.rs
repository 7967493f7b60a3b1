//! Finds races between commands, and with the host, in checked mode.
//!
//! It judges by the order that the program has asked for. A command is *open* until the host could
//! know that it has ended. A new one comes after the open commands that its queue and its wait list
//! put before it, and races with any other that uses the same bytes. If either waits for a user event,
//! that is judged when the host sets it, as the host may wait for the other first.

mod deed;
mod loan;
mod seal;
mod set;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use ferrocl_check::{Kind, Report};

pub(crate) use self::deed::{Deed, EVERYWHERE};
use self::deed::{conflict, race};
pub(crate) use self::loan::Loan;
pub(crate) use self::seal::Seal;
use self::seal::Seals;
use self::set::Set;
use crate::graph::{Order, Request, Status};
use crate::scheduler::Place;
use crate::system::sync::Lock;
use crate::{Event, Finding, Trace};

/// So many open commands are remembered, as each new one is compared with them all.
const WINDOW: usize = 4096;

/// Of those that may use the same bytes as a new one, so many of the latest have that looked into.
const SUSPECTS: usize = 256;

struct Open {
    id: u64,
    /// No other open command has the same.
    slot: usize,
    deed: Arc<Deed>,
    queue: usize,
    place: Option<Place>,
    /// Itself, and all that it comes after.
    past: Set,
    is_barrier: bool,
    /// The addresses of the user events that it waits for, and that have yet to be set.
    gates: Vec<usize>,
    /// Whether it will never run; or its memory is gone, so that other memory may have the addresses.
    is_stale: bool,
    /// Whether only the host can change the memory of [`Deed::loan`].
    is_host_to_blame: bool,
}

#[derive(Default)]
pub(crate) struct History(Lock<State>);

#[derive(Default)]
struct State {
    open: VecDeque<Open>,
    slots: Set,
    count: u64,
    queues: u64,
    /// Pairs with no order, of which a kernel has yet to leave its footprint.
    suspects: Vec<[Arc<Deed>; 2]>,
    /// The ids of pairs that have no order so far, and of which one has gates.
    gated: Vec<[u64; 2]>,
    /// The memory that reads may still fill though they are no longer open, as a callback is set.
    filling: Vec<Arc<Loan>>,
    /// Any commands that may still run though they are no longer open.
    closed: VecDeque<Arc<Deed>>,
    /// Whether some command may write anywhere, even after it has ended.
    is_wild: bool,
    seals: Seals,
    /// What has been found as commands were added.
    findings: Vec<Finding>,
}

impl History {
    /// Notes a new queue. One that is out of order counts as several.
    pub fn add_queue(&self, is_out_of_order: bool) {
        self.0.lock().queues += 1 + u64::from(is_out_of_order);
    }

    /// Whether commands can race with each other yet.
    pub fn is_concurrent(&self) -> bool {
        self.0.lock().queues > 1
    }

    /// Notes a command, and gives its id. `queue` tells its queue from others. In a command buffer, it
    /// also comes `after` some ids.
    pub fn add(
        &self,
        deed: Deed,
        queue: usize,
        is_in_order: bool,
        request: Request<'_>,
        after: &[u64],
    ) -> u64 {
        let places: Vec<_> = request.waits.iter().filter_map(|it| Some(it.home()?.1)).collect();
        let is_unset = |wait: &&Arc<Event>| wait.is_user() && wait.status() < Status::Complete;
        let mut gates: Vec<usize> =
            request.waits.iter().filter(is_unset).map(|it| gate(it)).collect();
        let follows_all = is_in_order || request.order != Order::Free && request.waits.is_empty();

        let (deed, state) = (Arc::new(deed), &mut *self.0.lock());
        let (id, mut past) = (state.count, Set::default());
        state.count += 1;
        let is_full = state.open.len() == WINDOW;
        if let Some(forgotten) = state.open.pop_front_if(|_| is_full) {
            state.gated.retain(|&[earlier, _]| earlier > forgotten.id);
            state.retire(forgotten);
        }
        let mut is_host_to_blame = !state.filling.iter().any(|it| deed.borrows(&it.bytes));
        state.filling.retain(|loan| !loan.has_ended());
        let slot = state.slots.first_absent();
        state.slots.put(slot, true);
        // The latest come first, as their pasts hold most of the others.
        for open in state.open.iter_mut().rev() {
            open.past.put(slot, false);
            let is_awaited =
                open.place.is_some_and(|place| places.contains(&place)) || after.contains(&open.id);
            let is_before = is_awaited || open.queue == queue && (follows_all || open.is_barrier);
            if is_before && !past.has(open.slot) {
                past.add_all(&open.past);
                gates.extend(&open.gates);
            }
        }
        gates.sort_unstable();
        gates.dedup();
        state.pass_seals(&deed, &past);
        state.findings.extend(deed.misuse.clone().map(|it| deed.finding(Kind::Mapped, it)));
        let mut suspects = 0;
        for open in state.open.iter_mut().rev() {
            // What a command writes is no change of the host's.
            is_host_to_blame &= !open.deed.writes_to_loan(&deed);
            open.is_host_to_blame &= !deed.writes_to_loan(&open.deed);
            if deed.extent.iter().any(|bytes| open.deed.borrows(bytes)) {
                open.deed.claim();
            }
            let is_unordered = !(past.has(open.slot) || open.is_stale) && suspects < SUSPECTS;
            if is_unordered && open.deed.may_conflict(&deed) {
                suspects += 1;
                match gates.is_empty() && open.gates.is_empty() {
                    true => state.suspects.push([open.deed.clone(), deed.clone()]),
                    false => state.gated.push([open.id, id]),
                }
            }
        }
        past.put(slot, true);
        let (is_barrier, place, is_stale) = (request.order == Order::Barrier, None, false);
        state.open.push_back(Open {
            id,
            slot,
            deed,
            queue,
            place,
            past,
            is_barrier,
            is_stale,
            is_host_to_blame: is_host_to_blame && gates.is_empty(),
            gates,
        });
        id
    }

    /// The host is about to set a user event, or to make it fail.
    pub fn open_gate(&self, event: &Event, has_failed: bool) {
        let State { open: all, gated, suspects, .. } = &mut *self.0.lock();
        for open in all.iter_mut() {
            open.is_stale |= has_failed && open.gates.contains(&gate(event));
            open.gates.retain(|&own| own != gate(event));
        }
        // Such a command may be what sets it, or tell the host to.
        let is_in_doubt = all.iter().any(|open| open.deed.extent.contains(&EVERYWHERE));
        let find = |id: u64| {
            let open = &all[all.binary_search_by_key(&id, |open| open.id).ok()?];
            (!open.is_stale && !is_in_doubt).then_some(open)
        };
        gated.retain(|&[earlier, later]| {
            let Some((earlier, later)) = find(earlier).zip(find(later)) else { return false };
            let is_free = earlier.gates.is_empty() && later.gates.is_empty();
            suspects.extend(is_free.then(|| [earlier.deed.clone(), later.deed.clone()]));
            !is_free
        });
    }

    /// Gives a command its event.
    pub fn name(&self, id: u64, event: &Event) {
        if let Some(open) = self.0.lock().open.iter_mut().rfind(|open| open.id == id) {
            open.place = event.home().map(|(_, place)| place);
        }
    }

    /// The host may learn that this event has ended.
    pub fn close_event(&self, event: &Event) -> Vec<Finding> {
        let place = event.home().map(|(_, place)| place);
        self.close(|open| open.place.is_some() && open.place == place)
    }

    /// The host may learn that all commands of a queue have ended.
    pub fn close_queue(&self, queue: usize) -> Vec<Finding> {
        self.close(|open| open.queue == queue)
    }

    fn close(&self, is_known: impl Fn(&Open) -> bool) -> Vec<Finding> {
        let (state, mut past, mut findings) = (&mut *self.0.lock(), Set::default(), Vec::new());
        for open in state.open.iter().rev() {
            if is_known(open) && !past.has(open.slot) {
                past.add_all(&open.past);
            }
        }
        for _ in 0..if past.is_empty() { 0 } else { state.open.len() } {
            let Some(open) = state.open.pop_front() else { break };
            if !past.has(open.slot) {
                state.open.push_back(open);
                continue;
            }
            let loan = open.deed.loan.as_ref().filter(|_| open.is_host_to_blame);
            findings.extend(
                loan.and_then(|it| it.complaint()).map(|it| open.deed.finding(Kind::Race, it)),
            );
            state.retire(open);
        }
        findings
    }

    /// The host gives the driver these bytes of its own to read at once.
    pub fn take_from_host(&self, bytes: Range<u64>) -> Vec<Finding> {
        let state = self.0.lock();
        let fills = |open: &&Open| open.deed.writes_host && open.deed.borrows(&bytes);
        let message = "the host passes on memory of a non-blocking read before waiting for it";
        let report = || Finding::of_call(Report::new(Kind::Race, message));
        let read = state.open.iter().rfind(fills);
        read.map(|open| report().with("enqueued", open.deed.trace.as_ref())).into_iter().collect()
    }

    /// The host is to see some mapped memory at these addresses. Gives its seal, if it `is_sealed`.
    pub fn begin_map(&self, bytes: Range<u64>, is_sealed: bool) -> Option<Arc<Seal>> {
        let seals = &mut self.0.lock().seals;
        seals.lift(&bytes);
        is_sealed.then(|| Seal::of_map(bytes)).inspect(|seal| seals.add(seal.clone()))
    }

    /// The host undoes the map that gave this address.
    pub fn end_map(&self, pointer: u64) -> Vec<Finding> {
        Vec::from_iter(self.0.lock().seals.end_map(pointer))
    }

    /// The host gives these bytes of its own to a new object.
    pub fn adopt(&self, bytes: Range<u64>) {
        let state = &mut *self.0.lock();
        state.seals.lift(&bytes);
        if !state.open.iter().any(|open| open.deed.may_write(&bytes)) {
            let seal = Seal::of_object(bytes);
            state.seals.add(seal.clone());
            seal.close();
        }
    }

    /// The host frees some shared memory, which does not wait for the commands that use it.
    pub fn free(&self, bytes: Range<u64>) -> Vec<Finding> {
        let mut state = self.0.lock();
        let State { open: all, suspects, .. } = &mut *state;
        // A command that calls the host may be where it does so.
        if !all.iter().any(|open| open.deed.is_native()) {
            let deed = Deed::of_free("the host", [bytes.clone()]);
            let deed = Arc::new(Deed { trace: Some(Trace::here()), ..deed });
            let users = all.iter().rev().filter(|it| !it.is_stale && it.deed.may_conflict(&deed));
            suspects.extend(users.take(SUSPECTS).map(|user| [user.deed.clone(), deed.clone()]));
        }
        drop(state);
        self.forget(bytes);
        self.judge()
    }

    /// Some memory is gone.
    pub fn forget(&self, bytes: Range<u64>) {
        let state = &mut *self.0.lock();
        state.seals.forget(&bytes);
        for open in &mut state.open {
            let strays_there = open.deed.strays && open.deed.may_use(&bytes);
            if strays_there || open.deed.reach.iter().any(|touch| touch.overlaps(&bytes)) {
                // Its destructor may tell the host that a read has ended.
                open.deed.claim();
                open.is_stale = true;
            }
        }
    }

    /// The races that can be told by now.
    pub fn judge(&self) -> Vec<Finding> {
        let state = &mut *self.0.lock();
        let mut reports = std::mem::take(&mut state.findings);
        state.suspects.retain(|[earlier, later]| {
            let Some((theirs, ours)) = earlier.touches().zip(later.touches()) else { return true };
            reports.extend(conflict(theirs, ours).map(|touches| race([earlier, later], touches)));
            false
        });
        reports
    }

    /// What is wrong if the context goes now.
    pub fn last_finding(&self) -> Option<Finding> {
        // At the process's end, the lock's holder may be gone.
        let state = self.0.try_lock()?;
        let unread = state.open.iter().find(|open| open.deed.writes_host)?;
        Some(unread.deed.finding(Kind::Race, "the host has never waited for a non-blocking read"))
    }
}

impl State {
    /// A command is no longer open.
    fn retire(&mut self, Open { slot, deed, .. }: Open) {
        self.slots.put(slot, false);
        deed.claim();
        self.filling.extend(deed.filled());
        self.closed.extend((!deed.has_ended()).then_some(deed));
    }

    fn pass_seals(&mut self, deed: &Deed, past: &Set) {
        self.is_wild |= deed.extent.contains(&EVERYWHERE);
        while self.closed.pop_front_if(|oldest| oldest.has_ended()).is_some() {}
        let State { open, closed, queues, is_wild, seals, findings, .. } = self;
        let has_rival = |test: &dyn Fn(&Deed) -> bool| {
            let unordered = open.iter().filter(|it| !past.has(it.slot)).map(|it| &it.deed);
            let mut rivals = unordered.chain(&*closed).filter(|other| !other.has_ended());
            *queues > 1 && (*is_wild || closed.len() > WINDOW || rivals.any(|other| test(other)))
        };
        findings.extend(seals.pass(deed, has_rival));
    }
}

fn gate(event: &Event) -> usize {
    std::ptr::from_ref(event).addr()
}
