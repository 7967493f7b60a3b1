//! Finds races between commands, and with the host, in checked mode.
//!
//! It judges by the order that the program has asked for. A command is *open* until the host could
//! know that it has ended. A new one comes after the open commands that its queue and its wait list
//! put before it, and races with any other that uses the same bytes. If either waits for a user event,
//! that is judged when the host sets it, as the host may wait for the other first.

mod loan;
mod seal;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use ferrocl_check::{Footprint, Kind, Report, Touch, Usage};

pub(crate) use self::loan::Loan;
pub(crate) use self::seal::Seal;
use self::seal::Seals;
use crate::graph::{Order, Request, Status};
use crate::scheduler::Place;
use crate::system::sync::Lock;
use crate::{Event, Finding, Trace};

/// So many of the latest commands are remembered.
const WINDOW: u64 = 256;

/// The extent of a command that may use any memory.
pub(crate) const EVERYWHERE: Range<u64> = 0..u64::MAX;

/// What a command does.
#[derive(Default)]
pub(crate) struct Deed {
    /// Such as "a fill", if it is no kernel.
    pub what: &'static str,
    pub kernel: Option<String>,
    /// What it may touch, and what it turns out to touch if that can be less.
    pub reach: Vec<Touch>,
    pub footprint: Option<Footprint>,
    /// No less than all that it may use.
    pub extent: Vec<Range<u64>>,
    /// Whether it copies into the host's memory.
    pub writes_host: bool,
    /// The host's memory, if that is one run of bytes and the command does not block.
    pub loan: Option<Arc<Loan>>,
    /// Of its operands that are made of the host's memory: those that a kernel reads, and the seals
    /// that it closes when it ends.
    pub host_inputs: Vec<Range<u64>>,
    pub seals: Vec<Arc<Seal>>,
    /// Where it was enqueued.
    pub trace: Option<Trace>,
}

/// A bit for each command of the window.
#[derive(Clone, Copy, Default)]
struct Set([u64; WINDOW as usize / 64]);

struct Open {
    id: u64,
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
    count: u64,
    queues: u64,
    /// Pairs with no order, of which a kernel has yet to leave its footprint.
    suspects: Vec<[Arc<Deed>; 2]>,
    /// The ids of pairs that have no order so far, and of which one has gates.
    gated: Vec<[u64; 2]>,
    /// The memory that reads may still fill though they are no longer open, as a callback is set.
    filling: Vec<Arc<Loan>>,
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
        let forgotten = state.open.pop_front_if(|oldest| oldest.id + WINDOW <= id);
        if let Some(forgotten) = forgotten {
            forgotten.deed.claim();
            state.filling.extend(forgotten.deed.filled());
            state.gated.retain(|&[earlier, _]| earlier > forgotten.id);
        }
        let mut is_host_to_blame = !state.filling.iter().any(|it| deed.borrows(&it.bytes));
        state.filling.retain(|loan| !loan.has_ended());
        state.findings.extend(state.seals.pass(&deed));
        for open in &mut state.open {
            open.past.put(id, false);
            let is_awaited =
                open.place.is_some_and(|place| places.contains(&place)) || after.contains(&open.id);
            if is_awaited || open.queue == queue && (follows_all || open.is_barrier) {
                past.add_all(open.past);
                gates.extend(&open.gates);
            }
        }
        gates.sort_unstable();
        gates.dedup();
        for open in &mut state.open {
            // What a command writes is no change of the host's.
            is_host_to_blame &= !open.deed.writes_to_loan(&deed);
            open.is_host_to_blame &= !deed.writes_to_loan(&open.deed);
            if deed.extent.iter().any(|bytes| open.deed.borrows(bytes)) {
                open.deed.claim();
            }
            let is_unordered = !(past.has(open.id) || open.is_stale);
            if is_unordered && conflict(&open.deed.reach, &deed.reach).is_some() {
                match gates.is_empty() && open.gates.is_empty() {
                    true => state.suspects.push([open.deed.clone(), deed.clone()]),
                    false => state.gated.push([open.id, id]),
                }
            }
        }
        past.put(id, true);
        let (is_barrier, place, is_stale) = (request.order == Order::Barrier, None, false);
        state.open.push_back(Open {
            id,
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
        let find =
            |id: u64| all.iter().find(|open| open.id == id && !open.is_stale && !is_in_doubt);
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
        let (mut state, mut past, mut findings) = (self.0.lock(), Set::default(), Vec::new());
        let State { open: all, filling, .. } = &mut *state;
        all.iter().filter(|open| is_known(open)).for_each(|open| past.add_all(open.past));
        for Open { deed, is_host_to_blame, .. } in all.iter().filter(|open| past.has(open.id)) {
            let complaint =
                deed.loan.as_ref().filter(|_| *is_host_to_blame).and_then(|it| it.complaint());
            findings.extend(complaint.map(|complaint| deed.finding(complaint)));
            deed.claim();
            filling.extend(deed.filled());
        }
        all.retain(|open| !past.has(open.id));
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
            seal.close();
            state.seals.add(seal);
        }
    }

    /// Some memory is gone.
    pub fn forget(&self, bytes: Range<u64>) {
        let state = &mut *self.0.lock();
        state.seals.lift(&bytes);
        for open in &mut state.open {
            if open.deed.reach.iter().any(|touch| touch.overlaps(&bytes)) {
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
        Some(unread.deed.finding("the host has never waited for a non-blocking read".to_owned()))
    }
}

impl Deed {
    fn touches(&self) -> Option<&[Touch]> {
        self.footprint.as_ref().map_or(Some(&self.reach), |it| it.get()).map(Vec::as_slice)
    }

    fn filled(&self) -> Option<Arc<Loan>> {
        self.loan.clone().filter(|loan| loan.is_filled)
    }

    fn claim(&self) {
        self.loan.as_deref().inspect(|loan| loan.claim());
    }

    fn borrows(&self, bytes: &Range<u64>) -> bool {
        self.loan.as_ref().is_some_and(|loan| overlap(&loan.bytes, bytes))
    }

    fn may_write(&self, bytes: &Range<u64>) -> bool {
        let writes = |touch: &Touch| touch.usage != Usage::Read && touch.overlaps(bytes);
        self.extent.contains(&EVERYWHERE) || self.reach.iter().any(writes)
    }

    fn writes_to_loan(&self, other: &Deed) -> bool {
        other.loan.as_ref().is_some_and(|loan| self.may_write(&loan.bytes))
    }

    fn finding(&self, message: String) -> Finding {
        Finding::from(Report::new(Kind::Race, message)).with("enqueued", self.trace.as_ref())
    }

    fn describe(&self, touch: &Touch) -> String {
        let name = self.kernel.as_deref().map(ferrocl_abi::name::readable);
        let who = name.map_or(self.what.to_owned(), |name| format!("kernel `{name}`"));
        let verb = if touch.usage == Usage::Read { "reads" } else { "writes" };
        let through = touch.name.as_ref().map(|name| format!(" through `{name}`"));
        format!("{who} {verb}{}", through.unwrap_or_default())
    }
}

fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start < other.end && other.start < one.end
}

fn gate(event: &Event) -> usize {
    std::ptr::from_ref(event).addr()
}

fn conflict<'a>(theirs: &'a [Touch], ours: &'a [Touch]) -> Option<[&'a Touch; 2]> {
    theirs.iter().find_map(|one| Some([one, ours.iter().find(|other| one.conflicts(other))?]))
}

fn race([earlier, later]: [&Deed; 2], [theirs, ours]: [&Touch; 2]) -> Finding {
    let (first, second) = (earlier.describe(theirs), later.describe(ours));
    let message = format!("{second} memory that {first}, and no event or queue orders the two");
    let kernel = later.kernel.clone().or_else(|| earlier.kernel.clone());
    Finding::from(Report { kernel, ..Report::new(Kind::Race, message) })
        .with("enqueued", later.trace.as_ref())
        .with("enqueued earlier", earlier.trace.as_ref())
}

impl Set {
    fn has(&self, id: u64) -> bool {
        self.0[(id % WINDOW / 64) as usize] >> (id % 64) & 1 != 0
    }

    fn put(&mut self, id: u64, is_in: bool) {
        let word = &mut self.0[(id % WINDOW / 64) as usize];
        *word = *word & !(1 << (id % 64)) | u64::from(is_in) << (id % 64);
    }

    fn add_all(&mut self, others: Set) {
        self.0.iter_mut().zip(others.0).for_each(|(word, other)| *word |= other);
    }
}
