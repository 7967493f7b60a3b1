//! Tries lanes of work-items, and what can be done about their gathers.

use ferrocl_ir::{Space, Value};
use ferrocl_opt::{Facts, add_preheaders, clean};

use super::{Candidate, Leeway};
use crate::Lanes;
use crate::join::{LONGEST, join_accesses};
use crate::loops::{Counted, unroll_rows};
use crate::reason::{Reason, Why};
use crate::rows::{find_divisions, split_ids};
use crate::survey::{Cost, Survey, Weights};
use crate::widen::Source;

/// A candidate with what is known of it.
struct Trial {
    candidate: Candidate,
    survey: Survey,
    cost: Cost,
    /// The most lanes that its changes allow.
    widest: u16,
}

impl Trial {
    fn new(candidate: Candidate, facts: &Facts<'_>, widest: u16) -> Trial {
        let survey = Survey::new(&candidate.func, candidate.lanes);
        let cost = survey.cost(&candidate.weights, facts.target);
        Trial { candidate, survey, cost, widest }
    }

    /// Goes on with a changed candidate if it costs at most this share.
    fn or(self, changed: Option<(Candidate, u16)>, facts: &Facts<'_>, share: f32) -> Trial {
        let Some((candidate, widest)) = changed else { return self };
        let other = Trial::new(candidate, facts, widest.min(self.widest));
        if other.cost.total <= share * self.cost.total { other } else { self }
    }

    fn with_rows(&self, facts: &Facts<'_>, leeway: &Leeway) -> Option<(Candidate, u16)> {
        let multiple = leeway.multiples[usize::from(leeway.lanes.dim)];
        let aligned = if leeway.is_aligned { multiple } else { 1 };
        let divisions = find_divisions(&self.candidate.func, &self.survey, aligned);
        let mut candidate = (!divisions.is_empty()).then(|| self.candidate.clone())?;
        let done = split_ids(&mut candidate.func, divisions);
        for division in &done {
            let why = Why::SplitId { is_proved: division.is_proved };
            candidate.note(candidate.func[division.inst].loc, why);
        }
        clean(&mut candidate.func, facts);
        // The copies of loops have no weights yet.
        candidate.weights = Weights::of(&mut candidate.func, leeway.is_few);
        Some((candidate, done.iter().map(|division| division.widest).min()?))
    }

    fn with_unrolled_rows(&self, facts: &Facts<'_>) -> Option<(Candidate, u16)> {
        let mut candidate = self.candidate.clone();
        let (cfg, loops) = add_preheaders(&mut candidate.func);
        let innermost = (0..loops.list.len()).filter(|&index| loops.list[index].innermost);
        let warm = innermost.filter(|&index| !candidate.func[loops.list[index].header].cold);
        let counted: Vec<_> =
            warm.filter_map(|index| Counted::of(&candidate.func, &cfg, &loops, index)).collect();
        let is_scattered = |pointer| longest(&self.survey, pointer) == LONGEST;
        let mut has_changed = false;
        // Rows whose lengths are data leave most lanes waiting for the longest.
        let is_even =
            |it: &&Counted| !it.tests(&self.candidate.func).any(|it| self.survey.from_data[it]);
        for counted in counted.iter().filter(is_even) {
            let loc = counted.loc(&candidate.func);
            if let Some((front, each)) = unroll_rows(&mut candidate.func, counted, is_scattered) {
                candidate.weights.share(counted.header, front.header, each);
                candidate.note(loc, Why::Unrolled(each));
                has_changed = true;
            }
        }
        has_changed.then(|| clean(&mut candidate.func, facts))?;
        let survey = Survey::new(&candidate.func, candidate.lanes);
        with_joins(candidate, &survey, facts)
    }
}

/// The most bytes that are worth moving at once at a pointer: no more than lie between two lanes.
fn longest(survey: &Survey, pointer: Value) -> u64 {
    match survey.stride(pointer) {
        // The lanes' copies may be interleaved.
        _ if survey.source.func.ty(pointer).scalar.space() == Some(Space::Private) => 0,
        Some(stride) => stride.unsigned_abs().min(LONGEST),
        None => LONGEST,
    }
}

pub(super) fn with_joins(
    mut candidate: Candidate,
    survey: &Survey,
    facts: &Facts<'_>,
) -> Option<(Candidate, u16)> {
    join_accesses(&mut candidate.func, facts, |pointer| longest(survey, pointer)).then(|| {
        clean(&mut candidate.func, facts);
        (candidate, u16::MAX)
    })
}

/// Gives the best that it finds, at the best width unless one is named, and what most of its time
/// goes on.
pub(super) fn try_it(
    scalar: &Candidate,
    facts: &Facts<'_>,
    leeway: &Leeway,
    width: Option<u16>,
) -> (Candidate, Reason) {
    /// A copy of the code must gain this much.
    const FOR_A_COPY: f32 = 0.85;

    let each = width.unwrap_or(facts.target.register_lanes());
    let mut candidate =
        Candidate { lanes: Lanes { width: each, ..leeway.lanes }, ..scalar.clone() };
    Source::normalise(&mut candidate.func, candidate.lanes);
    let mut trial = Trial::new(candidate, facts, u16::MAX);
    if leeway.splits {
        let changed = trial.with_rows(facts, leeway);
        trial = trial.or(changed, facts, FOR_A_COPY);
    }
    if leeway.joins && trial.cost.apart {
        let joined = with_joins(trial.candidate.clone(), &trial.survey, facts);
        let unrolled = trial.with_unrolled_rows(facts);
        trial = trial.or(joined, facts, 1.0).or(unrolled, facts, FOR_A_COPY);
    }

    let Trial { mut candidate, survey, cost, widest } = trial;
    // Narrower vectors that are all full beat wider ones with a ragged end.
    let multiple = leeway.multiples[usize::from(leeway.lanes.dim)];
    let full = if multiple < each && leeway.has_long_rows { widest } else { multiple.min(widest) };
    let best =
        || (each * survey.registers_per_value(&cost, facts.target)).min(full.min(32).max(each));
    candidate.lanes.width = width.unwrap_or_else(best);
    let live = f32::from(if leeway.widest < 8 { leeway.widest } else { each });
    let own = cost.per_register(candidate.lanes.width / each) / live;
    candidate.cost = own * scalar.cost / (scalar.cost + cost.hidden);
    candidate.doubt = cost.scattered.total / live;
    candidate.turning = survey.turning(&candidate.weights, &cost, facts.target) / live;
    (candidate, cost.culprit())
}
