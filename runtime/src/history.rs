//! Finds races between commands, and with the host, in checked mode.
//!
//! It judges by the order that the program has asked for. A command is *open* until the host could
//! know that it has ended. A new one comes after the open commands that its queue and its wait list
//! put before it, and races with any other that uses the same bytes.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use ferrocl_check::{Footprint, Kind, Report, Touch, Usage};

use crate::graph::{Order, Request, Status};
use crate::scheduler::Place;
use crate::system::sync::Lock;
use crate::{Event, system};

/// So many of the latest commands are remembered.
const WINDOW: u64 = 256;

/// What a command does.
#[derive(Default)]
pub(crate) struct Deed {
    /// Such as "a fill", if it is no kernel.
    pub what: &'static str,
    pub kernel: Option<String>,
    /// What it may touch, and what it turns out to touch if that can be less.
    pub reach: Vec<Touch>,
    pub footprint: Option<Footprint>,
    /// The host's memory that it copies from, or into.
    pub reads_host: Option<Range<u64>>,
    pub writes_host: bool,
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
    /// Whether it waits for a user event, which the host may set after anything.
    is_vague: bool,
    /// Whether its memory is gone, so that other memory may have the addresses.
    is_stale: bool,
    /// A hash of [`Deed::reads_host`], which the host must leave alone.
    loan: Option<u64>,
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

    /// Notes a command, and gives its id. `queue` tells its queue from others.
    pub fn add(&self, deed: Deed, queue: usize, is_in_order: bool, request: Request<'_>) -> u64 {
        let places: Vec<_> = request.waits.iter().filter_map(|it| Some(it.home()?.1)).collect();
        let is_unset = |wait: &Arc<Event>| wait.is_user() && wait.status() < Status::Complete;
        let mut is_vague = request.waits.iter().any(is_unset);
        let follows_all = is_in_order || request.order != Order::Free && request.waits.is_empty();
        let lent = deed.reads_host.clone().filter(|_| !request.blocking);
        let mut loan = lent.clone().and_then(system::hash_memory).and_then(Result::ok);

        let (deed, state) = (Arc::new(deed), &mut *self.0.lock());
        let (id, mut past) = (state.count, Set::default());
        state.count += 1;
        state.open.pop_front_if(|oldest| oldest.id + WINDOW <= id);
        for open in &mut state.open {
            open.past.put(id, false);
            let is_awaited = open.place.is_some_and(|place| places.contains(&place));
            if is_awaited || open.queue == queue && (follows_all || open.is_barrier) {
                past.add_all(open.past);
                is_vague |= open.is_vague;
            }
        }
        for open in &mut state.open {
            // What a command writes is no change of the host's.
            loan.take_if(|_| open.deed.writes(&lent));
            open.loan.take_if(|_| deed.writes(&open.deed.reads_host));
            let is_unordered = !(past.has(open.id) || is_vague || open.is_vague || open.is_stale);
            if is_unordered && conflict(&open.deed.reach, &deed.reach).is_some() {
                state.suspects.push([open.deed.clone(), deed.clone()]);
            }
        }
        past.put(id, true);
        let (is_barrier, loan) = (request.order == Order::Barrier, loan.filter(|_| !is_vague));
        let (place, is_stale) = (None, false);
        state.open.push_back(Open {
            id,
            deed,
            queue,
            place,
            past,
            is_barrier,
            is_vague,
            is_stale,
            loan,
        });
        id
    }

    /// Gives a command its event.
    pub fn name(&self, id: u64, event: &Event) {
        if let Some(open) = self.0.lock().open.iter_mut().rfind(|open| open.id == id) {
            open.place = event.home().map(|(_, place)| place);
        }
    }

    /// The host may learn that this event has ended.
    pub fn close_event(&self, event: &Event) -> Vec<Report> {
        let place = event.home().map(|(_, place)| place);
        self.close(|open| open.place.is_some() && open.place == place)
    }

    /// The host may learn that all commands of a queue have ended.
    pub fn close_queue(&self, queue: usize) -> Vec<Report> {
        self.close(|open| open.queue == queue)
    }

    fn close(&self, is_known: impl Fn(&Open) -> bool) -> Vec<Report> {
        let (mut state, mut past, mut loans) = (self.0.lock(), Set::default(), Vec::new());
        state.open.iter().filter(|open| is_known(open)).for_each(|open| past.add_all(open.past));
        state.open.retain(|open| {
            loans.extend(open.deed.reads_host.clone().zip(open.loan).filter(|_| past.has(open.id)));
            !past.has(open.id)
        });
        drop(state);
        let check = |(bytes, hash): (Range<u64>, u64)| {
            let (size, now) = (bytes.end - bytes.start, system::hash_memory(bytes)?);
            let fate = if now.is_ok() { "changed" } else { "freed" };
            let message = format!(
                "the host has {fate} the {size} bytes of a non-blocking write before waiting for it"
            );
            (now != Ok(hash)).then(|| Report::new(Kind::Race, message))
        };
        loans.into_iter().filter_map(check).collect()
    }

    /// Some memory is gone.
    pub fn forget(&self, bytes: Range<u64>) {
        for open in &mut self.0.lock().open {
            open.is_stale |= open.deed.reach.iter().any(|touch| touch.overlaps(&bytes));
        }
    }

    /// The races that can be told by now.
    pub fn judge(&self) -> Vec<Report> {
        let mut reports = Vec::new();
        self.0.lock().suspects.retain(|[earlier, later]| {
            let Some((theirs, ours)) = earlier.touches().zip(later.touches()) else { return true };
            reports.extend(conflict(theirs, ours).map(|touches| race([earlier, later], touches)));
            false
        });
        reports
    }

    /// What is wrong if the context goes now.
    pub fn last_report(&self) -> Option<Report> {
        let is_unread = self.0.lock().open.iter().any(|open| open.deed.writes_host);
        let message = "the host has never waited for a non-blocking read";
        is_unread.then(|| Report::new(Kind::Race, message))
    }
}

impl Deed {
    fn touches(&self) -> Option<&[Touch]> {
        self.footprint.as_ref().map_or(Some(&self.reach), |it| it.get()).map(Vec::as_slice)
    }

    fn writes(&self, bytes: &Option<Range<u64>>) -> bool {
        let mut writes = self.reach.iter().filter(|touch| touch.usage != Usage::Read);
        bytes.as_ref().is_some_and(|bytes| writes.any(|touch| touch.overlaps(bytes)))
    }

    fn describe(&self, touch: &Touch) -> String {
        let name = self.kernel.as_deref().map(ferrocl_abi::name::readable);
        let who = name.map_or(self.what.to_owned(), |name| format!("kernel `{name}`"));
        let verb = if touch.usage == Usage::Read { "reads" } else { "writes" };
        let through = touch.name.as_ref().map(|name| format!(" through `{name}`"));
        format!("{who} {verb}{}", through.unwrap_or_default())
    }
}

fn conflict<'a>(theirs: &'a [Touch], ours: &'a [Touch]) -> Option<[&'a Touch; 2]> {
    theirs.iter().find_map(|one| Some([one, ours.iter().find(|other| one.conflicts(other))?]))
}

fn race([earlier, later]: [&Deed; 2], [theirs, ours]: [&Touch; 2]) -> Report {
    let (first, second) = (earlier.describe(theirs), later.describe(ours));
    let message = format!("{second} memory that {first}, and no event or queue orders the two");
    let kernel = later.kernel.clone().or_else(|| earlier.kernel.clone());
    Report { kernel, ..Report::new(Kind::Race, message) }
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
