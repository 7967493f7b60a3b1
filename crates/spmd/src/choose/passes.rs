//! Tries the passes of a work-item's own loops as lanes, and picks the loops that gain.

use std::cell::LazyCell;

use ferrocl_ir::{Block, Function};
use ferrocl_opt::{Facts, Loops, add_preheaders, clean, make_reducible};

use super::across::with_joins;
use super::{Candidate, Leeway, MARGIN};
use crate::Lanes;
use crate::loops::{Counted, Sieve, Strip};
use crate::reason::{Obstacle, Reason, Why};
use crate::survey::{Cost, Passes, Survey};

/// Each loop is tried on a copy of the kernel, so only so many are, the hottest first.
const MAX_TRIALS: usize = 8;
const MAX_VOLUME: usize = 20_000;

/// The most passes in a round.
const WIDEST: u16 = 32;

/// The passes from which on a loop counts as long.
const LONG: f32 = 128.0;

/// Loops that take less of the time are left alone.
const SLIGHT: f32 = 0.02;

/// The share of the passes that is taken to get through a sieve.
const CHOSEN: f32 = 0.25;

/// What of a loop's passes can run in lanes.
enum Part {
    Whole(Strip),
    Test(Sieve),
}

impl Part {
    fn counted(&self) -> &Counted {
        match self {
            Part::Whole(strip) => &strip.counted,
            Part::Test(sieve) => &sieve.counted,
        }
    }

    fn is_ordered(&self) -> bool {
        matches!(self, Part::Whole(strip) if strip.is_ordered())
    }
}

/// A loop that gains.
struct Gain {
    index: usize,
    part: Part,
    saved: f32,
    doubt: f32,
    /// The best number of passes in a round.
    passes: u16,
}

/// Gives the kernel with those loops prepared, if there are any, and says what holds up the others.
pub(super) fn try_it(
    scalar: &Candidate,
    facts: &Facts<'_>,
    leeway: &Leeway,
    obstacles: &mut Vec<Reason>,
) -> Option<Candidate> {
    let mut base = scalar.clone();
    make_reducible(&mut base.func);
    let (cfg, loops) = add_preheaders(&mut base.func);
    let func = &base.func;
    let time = |&block: &Block| {
        base.weights.of_block(func, &loops, block) * (1 + func[block].insts.len()) as f32
    };
    let times: Vec<f32> = loops.list.iter().map(|it| it.blocks.iter().map(time).sum()).collect();
    let is_warm = |&at: &usize| times[at] > SLIGHT * base.cost && !func[loops.list[at].header].cold;
    let mut order: Vec<usize> = (0..times.len()).filter(is_warm).collect();
    order.sort_by(|&a, &b| times[b].total_cmp(&times[a]));
    order.truncate(MAX_TRIALS.min(MAX_VOLUME / func.size()));

    let before =
        LazyCell::new(|| Survey::new(func, base.lanes).cost(&base.weights, facts.target).total);
    let (mut gains, mut refused) = (Vec::new(), Vec::new());
    for index in order {
        let header = loops.list[index].header;
        let test = func[header].term.operand().or(func[header].insts.first().copied());
        let loc = test.map(|it| func[it].loc).unwrap_or_default();
        // A short search would only lose the round that finds its end.
        let is_long = base.weights.get(header).count >= LONG;
        let counted = Counted::with_breaks(func, &cfg, &loops, index);
        let counted = counted.filter(|it| is_long || !it.has_breaks());
        let gain = |part| gain(&base, facts, leeway, index, part, [*before, times[index]]);
        let found = counted.ok_or((Obstacle::Uncounted, loc)).and_then(|counted| {
            let whole = Strip::new(func, facts, counted.clone(), WIDEST);
            let whole = whole.map_err(|(why, at)| (why, func[at].loc));
            let sieve = || Sieve::new(func, facts, counted).map(Part::Test).and_then(gain);
            (whole.and_then(|strip| gain(Part::Whole(strip)).ok_or((Obstacle::NoGain, loc))))
                .or_else(|obstacle| sieve().ok_or(obstacle))
        });
        match found {
            Ok(gain) => gains.push(gain),
            Err((why, loc)) => refused.push((index, Reason { loc, why: Why::Unstripped(why) })),
        }
    }
    gains.sort_by(|a, b| b.saved.total_cmp(&a.saved));
    let mut chosen: Vec<&Gain> = Vec::new();
    for gain in &gains {
        chosen.extend(is_clear(&loops, &chosen, gain.index).then_some(gain));
    }
    let matters =
        |&(index, _): &(usize, _)| loops.list[index].innermost && is_clear(&loops, &chosen, index);
    obstacles.extend(refused.into_iter().filter(matters).map(|(_, reason)| reason));

    let passes = chosen.first()?.passes;
    let parts: Vec<&Part> = chosen.iter().map(|gain| &gain.part).collect();
    let cost = base.cost - chosen.iter().map(|gain| gain.saved).sum::<f32>();
    let doubt = chosen.iter().map(|gain| gain.doubt).sum();
    Some(Candidate { cost, doubt, ..stripped(&base, facts, leeway, &parts, passes).0 })
}

/// Whether a loop neither holds nor lies in a chosen one.
fn is_clear(loops: &Loops, chosen: &[&Gain], index: usize) -> bool {
    let holds = |outer: usize, inner: usize| loops.contains(outer, loops.list[inner].header);
    !chosen.iter().any(|it| holds(it.index, index) || holds(index, it.index))
}

/// `before` is what the kernel costs as it is, and `time` what the loop does.
fn gain(
    base: &Candidate,
    facts: &Facts<'_>,
    leeway: &Leeway,
    index: usize,
    part: Part,
    [before, time]: [f32; 2],
) -> Option<Gain> {
    let each = facts.target.register_lanes();
    let (trial, survey) = stripped(base, facts, leeway, &[&part], each);
    let cost = survey.cost(&trial.weights, facts.target);
    let expected = base.weights.get(part.counted().header);
    // What is left after the last round runs a pass at a time.
    let fills = |passes: &u16| match expected.is_known {
        true => expected.count % f32::from(*passes) <= expected.count / 16.0,
        false => f32::from(*passes) <= expected.count / 2.0,
    };
    let most = (each * survey.registers_per_value(&cost, facts.target)).min(WIDEST);
    let most = match part {
        // The end of each round is mispredicted.
        Part::Test(_) => WIDEST,
        Part::Whole(_) if part.is_ordered() => each,
        Part::Whole(_) => most,
    };
    let passes = [most, most / 2].into_iter().find(fills).unwrap_or(each).max(each);
    // What lies outside the loop is the same in both, but its shared part shrinks in neither.
    let outside = (before - time).clamp(0.0, cost.shared);
    let saved = before - Cost { shared: cost.shared - outside, ..cost }.per_register(passes / each);
    let may_be_short = !expected.is_known && expected.count < LONG;
    let doubt = cost.scattered.total + if may_be_short { saved / 4.0 } else { 0.0 };
    // Scalar code overlaps much of its other work with a chain of additions.
    let margin = if part.is_ordered() { MARGIN / 2.0 } else { MARGIN };
    (saved > (1.0 - margin) * time).then_some(Gain { index, part, saved, doubt, passes })
}

fn stripped(
    base: &Candidate,
    facts: &Facts<'_>,
    leeway: &Leeway,
    parts: &[&Part],
    passes: u16,
) -> (Candidate, Survey) {
    let mut candidate = Candidate { lanes: Lanes { passes, ..base.lanes }, ..base.clone() };
    for part in parts {
        let (counted, func): (_, &mut Function) = (part.counted(), &mut candidate.func);
        let (header, loc) = (counted.header, counted.loc(func));
        let ((front, copies), why) = match part {
            Part::Whole(strip) => {
                (strip.apply(func, passes), Why::Stripped { is_ordered: strip.is_ordered() })
            }
            Part::Test(sieve) => (sieve.apply(func, passes), Why::Sifted),
        };
        if let Part::Test(_) = part {
            let count = CHOSEN * f32::from(passes);
            candidate.weights.set(copies[&header], Passes { count, is_known: false });
        }
        candidate.weights.share(header, front.header, passes);
        for (&block, &copy) in copies.iter().filter(|(block, _)| **block != header) {
            candidate.weights.set(copy, base.weights.get(block));
        }
        if counted.has_breaks() {
            candidate.weights.set(front.preheader, Passes { count: 1.0, is_known: false });
        }
        candidate.note(loc, why);
    }
    clean(&mut candidate.func, facts);
    let survey = Survey::new(&candidate.func, candidate.lanes);
    match leeway.joins.then(|| with_joins(candidate.clone(), &survey, facts)).flatten() {
        Some((joined, _)) => {
            let survey = Survey::new(&joined.func, joined.lanes);
            (joined, survey)
        }
        None => (candidate, survey),
    }
}
