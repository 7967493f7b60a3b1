//! What a command does, and whether two need an order.

use std::ops::Range;
use std::sync::{Arc, Weak};

use ferrocl_check::{Footprint, Kind, Report, Touch, Usage};

use super::{Loan, Seal};
use crate::{Finding, Trace};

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
    /// Whether its footprint may also have shared memory that it does not plainly reach.
    pub strays: bool,
    /// Whether its writes stand for freeing.
    pub frees: bool,
    /// What is wrong with it, given the host's maps.
    pub misuse: Option<String>,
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
    /// It leads nowhere once the command has ended.
    pub life: Weak<()>,
}

impl Deed {
    pub fn of_free(what: &'static str, freed: impl IntoIterator<Item = Range<u64>>) -> Deed {
        let reach = freed.into_iter().map(|bytes| Touch { bytes, usage: Usage::Write, name: None });
        Deed { what, reach: reach.collect(), frees: true, ..Deed::default() }
    }

    pub(super) fn is_native(&self) -> bool {
        self.kernel.is_none() && self.extent.contains(&EVERYWHERE)
    }

    pub(super) fn may_conflict(&self, other: &Deed) -> bool {
        let may_meet = |one: &Deed, other: &Deed| {
            one.strays && (other.strays || other.reach.iter().any(|it| one.may_use(&it.bytes)))
        };
        conflict(&self.reach, &other.reach).is_some()
            || may_meet(self, other)
            || may_meet(other, self)
    }

    pub(super) fn has_ended(&self) -> bool {
        self.life.strong_count() == 0
    }

    pub(super) fn may_use(&self, bytes: &Range<u64>) -> bool {
        self.extent.iter().any(|own| overlap(own, bytes))
    }

    pub(super) fn touches(&self) -> Option<&[Touch]> {
        self.footprint.as_ref().map_or(Some(&self.reach), |it| it.get()).map(Vec::as_slice)
    }

    pub(super) fn filled(&self) -> Option<Arc<Loan>> {
        self.loan.clone().filter(|loan| loan.is_filled)
    }

    pub(super) fn claim(&self) {
        self.loan.as_deref().inspect(|loan| loan.claim());
    }

    pub(super) fn borrows(&self, bytes: &Range<u64>) -> bool {
        self.loan.as_ref().is_some_and(|loan| overlap(&loan.bytes, bytes))
    }

    pub(super) fn may_write(&self, bytes: &Range<u64>) -> bool {
        let writes = |touch: &Touch| touch.usage != Usage::Read && touch.overlaps(bytes);
        self.extent.contains(&EVERYWHERE) || self.reach.iter().any(writes)
    }

    pub(super) fn writes_to_loan(&self, other: &Deed) -> bool {
        other.loan.as_ref().is_some_and(|loan| self.may_write(&loan.bytes))
    }

    pub(super) fn finding(&self, kind: Kind, message: impl Into<String>) -> Finding {
        Finding::from(Report::new(kind, message)).with("enqueued", self.trace.as_ref())
    }

    fn describe(&self, touch: &Touch) -> String {
        let name = self.kernel.as_deref().map(ferrocl_abi::name::readable);
        let who = name.map_or(self.what.to_owned(), |name| format!("kernel `{name}`"));
        let verb = match touch.usage {
            Usage::Read => "reads",
            _ if self.frees => "frees",
            _ => "writes",
        };
        let through = touch.name.as_ref().map(|name| format!(" through `{name}`"));
        format!("{who} {verb}{}", through.unwrap_or_default())
    }
}

pub(super) fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start < other.end && other.start < one.end
}

pub(super) fn conflict<'a>(theirs: &'a [Touch], ours: &'a [Touch]) -> Option<[&'a Touch; 2]> {
    theirs.iter().find_map(|one| Some([one, ours.iter().find(|other| one.conflicts(other))?]))
}

pub(super) fn race([earlier, later]: [&Deed; 2], [theirs, ours]: [&Touch; 2]) -> Finding {
    let (first, second) = (earlier.describe(theirs), later.describe(ours));
    let message = format!("{second} memory that {first}, and no event or queue orders the two");
    let kernel = later.kernel.clone().or_else(|| earlier.kernel.clone());
    Finding::from(Report { kernel, ..Report::new(Kind::Race, message) })
        .with(if later.frees { "called" } else { "enqueued" }, later.trace.as_ref())
        .with("enqueued earlier", earlier.trace.as_ref())
}
