//! Chooses where a kernel's lanes come from, and prepares it for that.
//!
//! Each way is tried on a copy, and [`crate::survey`] says what it would cost: lanes of work-items
//! ([`across`]), lanes of its own loops' passes ([`passes`]), or none. Whether its [`own`] vectors stay
//! whole is asked earlier, since that decides how it is optimised. Its [`outline`] says which to try.

mod across;
mod copies;
mod outline;
mod own;
mod passes;

use ferrocl_ir::{FuncId, Function, Id, Kept, Loc, Op, Table};
use ferrocl_opt::Facts;

use self::outline::is_too_branchy;
pub use self::outline::{Keeping, OCTETS, QUADS, count_halves, other_ways, prefers_own_vectors};
use crate::Lanes;
use crate::reason::{Reason, Why};
use crate::survey::Weights;

/// Vector code must look this much better. Scalar addressing is nearly free, which the count of
/// instructions does not show.
const MARGIN: f32 = 0.8;

/// What the launches and the settings leave to be chosen.
#[derive(Clone, Copy)]
pub struct Leeway {
    /// The dimension, the rows and the kept vectors, which are not.
    pub lanes: Lanes,
    /// Whether the shortest of those vectors go in pairs. There is then no other function.
    pub pairs: bool,
    /// A width that must be used, and why.
    pub width: Option<(u16, Why)>,
    /// The widest vector that a work-group's rows fill more than half of, up to 8.
    pub widest: u16,
    /// A power of two that every work-group is a multiple of, in each dimension.
    pub multiples: [u16; 3],
    /// Whether the global offset along the lanes is a multiple of those.
    pub is_aligned: bool,
    /// Whether there are so few work-items that their loops are likely to be long.
    pub is_few: bool,
    /// Whether the work-groups' rows are so long that a ragged end hardly matters.
    pub has_long_rows: bool,
    /// Whether to spend time on the choice. None of the following is done otherwise.
    pub is_hot: bool,
    /// Whether passes of loops may be lanes.
    pub strips: bool,
    /// Whether ids may be split into rows.
    pub splits: bool,
    /// Whether neighbouring accesses may be joined.
    pub joins: bool,
    /// Whether vectors may be interleaved.
    pub interleaves: bool,
}

/// A kernel that is ready for some kind of lanes.
#[derive(Clone)]
struct Candidate {
    func: Function,
    weights: Weights,
    lanes: Lanes,
    /// For each work-item.
    cost: f32,
    /// What may come on top: far accesses miss the cache, and a loop of unknown length may be short.
    doubt: f32,
    /// What comes on top against the kernel's own vectors; see [`crate::survey::Survey::turning`].
    turning: f32,
    reasons: Vec<Reason>,
}

/// What has been chosen.
pub struct Choice {
    /// The kernel must be widened to just these.
    pub lanes: Lanes,
    /// Why, in the order of the choices.
    pub reasons: Vec<Reason>,
    /// What a work-item of hot code is estimated to cost, to compare with other kept vectors.
    pub cost: f32,
}

impl Candidate {
    fn new(func: Function, weights: Weights, lanes: Lanes) -> Candidate {
        Candidate { func, weights, lanes, cost: 0.0, doubt: 0.0, turning: 0.0, reasons: Vec::new() }
    }

    fn at_worst(&self) -> f32 {
        self.cost + self.doubt
    }

    fn note(&mut self, loc: Loc, why: Why) {
        if !self.reasons.contains(&Reason { loc, why }) {
            self.reasons.push(Reason { loc, why });
        }
    }
}

/// Chooses the lanes of the last function, which is a scalarised kernel, and may change it for them.
pub fn choose(
    functions: &mut Table<FuncId, Function>,
    facts: &Facts<'_>,
    leeway: &Leeway,
) -> Choice {
    let root = FuncId::new(functions.len() - 1);
    let fixed = leeway.width.or_else(|| match () {
        _ if leeway.widest < 4 => Some((1, Why::NarrowGroups)),
        _ if leeway.lanes.kept.0.is_some() => Some((1, Why::OwnVectors)),
        _ => functions.values().any(is_too_branchy).then_some((1, Why::Branchy)),
    });
    let mut reasons: Vec<Reason> = fixed.map(|(_, why)| whole(why)).into_iter().collect();
    let width = fixed.map(|(width, _)| width);
    let mut lanes = Lanes { width: width.unwrap_or(facts.target.register_lanes()), ..leeway.lanes };
    let mut cost = 0.0;
    if leeway.is_hot || leeway.pairs {
        let callable = facts.isolated.map(|it| callable_by_passes(functions, it, facts.kept));
        let facts = &Facts { supervisor: None, isolated: callable.as_ref(), ..*facts };
        (functions[root], lanes) = if leeway.pairs {
            own::in_pairs(&functions[root], facts, leeway)
        } else {
            let best = cheapest(&mut functions[root], facts, leeway, width, &mut reasons);
            cost = best.cost + best.turning;
            reasons.extend(best.reasons);
            (best.func, best.lanes)
        };
        if leeway.is_hot && leeway.interleaves && lanes.passes == 1 {
            lanes =
                copies::interleave_if_better(&mut functions[root], facts, lanes, leeway.multiples);
        }
        if lanes.kept.0.is_some() && lanes.passes == 1 {
            let weights = Weights::of(&mut functions[root], leeway.is_few);
            let items = lanes.neighbours * lanes.copies.count;
            cost = own::cost(&functions[root], &weights, facts) / f32::from(items);
        }
    }
    lanes.ragged = leeway.multiples[usize::from(lanes.dim)] < lanes.width;
    Choice { lanes, reasons, cost }
}

/// The isolated functions that can be widened: those that keep no vector whole, nor call one that does.
fn callable_by_passes(
    functions: &Table<FuncId, Function>,
    isolated: &Table<FuncId, bool>,
    kept: Kept,
) -> Table<FuncId, bool> {
    let mut callable = functions.side(false);
    for (id, func) in functions.iter().filter(|&(id, _)| isolated[id]) {
        callable[id] = func.insts().all(|value| {
            let inst = &func[value];
            let mut types = inst.args.iter().map(|&arg| func.ty(arg)).chain([inst.ty]);
            !types.any(|ty| kept.has(ty)) && !matches!(inst.op, Op::Call(it) if !callable[it])
        });
    }
    callable
}

fn whole(why: Why) -> Reason {
    Reason { loc: Loc::default(), why }
}

fn cheapest(
    func: &mut Function,
    facts: &Facts<'_>,
    leeway: &Leeway,
    width: Option<u16>,
    reasons: &mut Vec<Reason>,
) -> Candidate {
    /// Work-items that gain this much leave nothing for passes to do better.
    const IDEAL: f32 = 1.6;

    let weights = Weights::of(func, leeway.is_few);
    let cost = weights.scalar_cost(func, facts.target);
    let func = std::mem::replace(func, Function::new("", &[], func.result));
    let scalar = Candidate { cost, ..Candidate::new(func, weights, leeway.lanes) };
    let (across, culprit) =
        (width != Some(1)).then(|| across::try_it(&scalar, facts, leeway, width)).unzip();
    if width.is_some_and(|width| width > 1) {
        return across.unwrap_or(scalar);
    }
    let ideal = IDEAL * cost / f32::from(facts.target.register_lanes());
    let mut obstacles = Vec::new();
    let passes = (leeway.strips
        && across.as_ref().is_none_or(|it| it.cost > ideal || it.doubt > it.cost / 8.0))
    .then(|| passes::try_it(&scalar, facts, leeway, &mut obstacles))
    .flatten();
    let [first, second] = [&across, &passes].map(|it| it.as_ref().map(|it| it.cost / cost));
    reasons.extend(first.or(second).map(|_| whole(Why::Estimates(first, second))));

    // Each loop has been seen to gain, so passes need no margin.
    let across = across.filter(|it| it.cost <= MARGIN * cost);
    match (across, passes) {
        (Some(across), passes)
            if passes.as_ref().is_none_or(|it| across.at_worst() <= it.at_worst()) =>
        {
            across
        }
        (_, passes) => {
            reasons.extend(culprit.into_iter().chain(obstacles));
            passes.unwrap_or(scalar)
        }
    }
}
