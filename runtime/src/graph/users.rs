//! The commands that may be using allocations, for a free that waits for them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use super::Event;
use crate::system::sync::Lock;

/// What a command may use.
pub(crate) enum Reach {
    /// The allocations that start at these addresses.
    Only(SmallVec<[usize; 4]>),
    /// Any that it finds a pointer to.
    Anywhere,
}

#[derive(Default)]
pub(crate) struct Users {
    /// A context that has had no such allocation is spared the list.
    is_kept: AtomicBool,
    list: Lock<Vec<(Weak<Event>, Reach)>>,
}

impl Users {
    pub fn begin(&self) {
        self.is_kept.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub fn is_kept(&self) -> bool {
        self.is_kept.load(Ordering::Relaxed)
    }

    pub fn add(&self, event: &Arc<Event>, reach: Reach) {
        let mut list = self.list.lock();
        if list.len() == list.capacity() {
            list.retain(|(event, _)| event.strong_count() > 0);
            let kept = list.len();
            list.reserve(kept);
        }
        list.push((Arc::downgrade(event), reach));
    }

    /// Waits until the commands so far that may use an allocation have ended.
    pub fn wait_for(&self, start: usize) {
        let may_use = |reach: &Reach| match reach {
            Reach::Only(starts) => starts.contains(&start),
            Reach::Anywhere => true,
        };
        let list = self.list.lock();
        let users = list.iter().filter(|(_, reach)| may_use(reach));
        let mut users: Vec<Weak<Event>> = users.map(|(event, _)| event.clone()).collect();
        drop(list);
        // One that has failed has ended too.
        users.iter().filter_map(Weak::upgrade).for_each(|event| _ = event.wait());
        users.sort_unstable_by_key(Weak::as_ptr);
        let has_ended = |event: &Weak<Event>| {
            event.strong_count() == 0
                || users.binary_search_by_key(&event.as_ptr(), Weak::as_ptr).is_ok()
        };
        self.list.lock().retain(|(event, _)| !has_ended(event));
    }
}
