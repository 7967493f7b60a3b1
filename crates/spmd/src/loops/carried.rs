//! How the values that one pass hands to the next get through a round whose passes run together.

use ferrocl_ir::{Binary, Function, Op, Value};
use rustc_hash::FxHashSet;

use super::Counted;
use super::selection::Selection;

/// Every pass of a round repeats the instructions that stay in order.
const MAX_ORDERED: usize = 12;

/// The way of one of the header's parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// Each lane computes its own from the round's first.
    Induction,
    /// Each lane combines its own passes by this operation, for which order does not matter, and
    /// the lanes are combined at the end.
    Reduction(Binary),
    /// It is what the pass before computed from scratch, so each lane takes its neighbour's.
    Previous,
    /// It is part of a [`Selection`].
    Selected,
    /// It stays one value, which the passes update in order at the end of the round, as a sum of
    /// floats must be.
    Ordered,
}

#[derive(Clone)]
pub(super) struct Ways {
    /// One for each parameter.
    pub(super) ways: Vec<Way>,
    pub(super) selections: Vec<Selection>,
    /// The instructions that depend on the ordered parameters.
    pub(super) ordered: Vec<Value>,
}

impl Ways {
    /// Fails with a value that depends on an earlier pass in some other way.
    pub(super) fn of(func: &Function, counted: &Counted) -> Result<Ways, Value> {
        let others = || counted.params.iter().filter(|it| it.step.is_none()).map(|it| it.param);
        let from_any = dependents(func, counted, others());
        let is_previous = |param: Value| {
            let next = counted.carried(param).map_or(param, |it| it.next);
            !from_any.contains(&next) && comes_before_uses(func, counted, next, param)
        };
        let tainted = dependents(func, counted, others().filter(|&param| !is_previous(param)));
        let selections = Selection::all(func, counted, &tainted);
        let ways: Vec<Way> = (counted.params.iter().enumerate())
            .map(|(at, carried)| match carried.step {
                Some(_) => Way::Induction,
                None if is_previous(carried.param) => Way::Previous,
                None if selections.iter().any(|it| it.has(at)) => Way::Selected,
                None => reduction(func, counted, at, &tainted).map_or(Way::Ordered, Way::Reduction),
            })
            .collect();

        let with_ways = || counted.params.iter().zip(&ways);
        let in_order = with_ways().filter(|(_, way)| **way == Way::Ordered);
        let chain = dependents(func, counted, in_order.clone().map(|(it, _)| it.param));
        let is_known = |value: &Value| chain.contains(value) || !tainted.contains(value);
        let is_scalar = |&value: &Value| !func.ty(value).is_vector();
        let mut ordered = Vec::new();
        for &block in &counted.blocks {
            let is_certain = counted.certain.contains(&block);
            for &inst in func[block].insts.iter().filter(|&inst| chain.contains(inst)) {
                let args = &func[inst].args;
                let is_plain = func[inst].op.is_lanewise() || matches!(func[inst].op, Op::Index(_));
                let is_replayed = is_plain && args.iter().all(|it| is_known(it) && is_scalar(it));
                if !is_certain || !is_replayed || ordered.len() == MAX_ORDERED {
                    return Err(inst);
                }
                ordered.push(inst);
            }
            let edges = func[block].term.edges().iter().filter(|edge| edge.to != counted.header);
            let passed = edges.flat_map(|edge| edge.args.iter().copied());
            if let Some(used) =
                passed.chain(func[block].term.operand()).find(|it| chain.contains(it))
            {
                return Err(used);
            }
        }
        match in_order.map(|(it, _)| it.next).find(|next| !is_known(next) || !is_scalar(next)) {
            Some(next) => Err(next),
            None => Ok(Ways { ways, selections, ordered }),
        }
    }
}

/// Whether every pass computes the scalar `next` before it first uses `param`.
fn comes_before_uses(func: &Function, counted: &Counted, next: Value, param: Value) -> bool {
    // Outside inner loops, each block that comes later than a certain one is dominated by it.
    for &block in counted.nested.iter().chain(&counted.blocks) {
        for &inst in &func[block].insts {
            if inst == next {
                return counted.certain.contains(&block) && !func.ty(next).is_vector();
            }
            if func[inst].args.contains(&param) {
                return false;
            }
        }
        if func[block].term.uses().any(|used| used == param) {
            return false;
        }
    }
    false
}

/// These parameters, and all values of one pass that are computed from them.
pub(super) fn dependents(
    func: &Function,
    counted: &Counted,
    params: impl IntoIterator<Item = Value>,
) -> FxHashSet<Value> {
    let mut found: FxHashSet<Value> = params.into_iter().collect();
    loop {
        let before = found.len();
        for &block in &counted.blocks {
            for &inst in &func[block].insts {
                if func[inst].args.iter().any(|arg| found.contains(arg)) {
                    found.insert(inst);
                }
            }
            for edge in func[block].term.edges().iter().filter(|edge| edge.to != counted.header) {
                for (&param, arg) in func[edge.to].params.iter().zip(&edge.args) {
                    if found.contains(arg) && counted.has(param) {
                        found.insert(param);
                    }
                }
            }
        }
        if found.len() == before || counted.nested.is_empty() {
            return found;
        }
    }
}

/// Whether these values decide no branch, and go on to the next pass only in the named parameters.
pub(super) fn stays_within(
    func: &Function,
    counted: &Counted,
    values: &FxHashSet<Value>,
    params: &[usize],
) -> bool {
    let mut tested = counted.blocks.iter().filter_map(|&block| func[block].term.operand());
    let mut nexts = counted.params.iter().map(|it| it.next).enumerate();
    !tested.any(|it| values.contains(&it))
        && nexts.all(|(at, next)| params.contains(&at) || !values.contains(&next))
}

/// The one operation that, on every way through a pass, combines a parameter with other things.
/// `tainted` has all that depends on earlier passes.
fn reduction(
    func: &Function,
    counted: &Counted,
    at: usize,
    tainted: &FxHashSet<Value>,
) -> Option<Binary> {
    let carried = counted.params[at];
    let (ty, chain) = (func.ty(carried.param), dependents(func, counted, [carried.param]));
    let is_free = |value: &Value| !tainted.contains(value);
    let mut operation = None;
    for inst in counted.insts(func).filter(|inst| chain.contains(inst)).map(|inst| &func[inst]) {
        let op = match (inst.op, &inst.args[..]) {
            (Op::Select, [test, a, b])
                if is_free(test) && chain.contains(a) && chain.contains(b) =>
            {
                continue;
            }
            (Op::Binary(Binary::Sub), [_, b]) if is_free(b) => Binary::Add,
            (Op::Binary(op), [a, b]) if is_free(a) || is_free(b) => op,
            _ => return None,
        };
        if *operation.get_or_insert(op) != op {
            return None;
        }
    }
    // Where ways meet, each must bring the running value.
    let edges = counted.blocks.iter().flat_map(|&block| func[block].term.edges());
    let mut passed = (edges.filter(|edge| edge.to != counted.header))
        .flat_map(|edge| func[edge.to].params.iter().zip(&edge.args));
    let is_whole = passed.all(|(param, arg)| !chain.contains(param) || chain.contains(arg))
        && chain.contains(&carried.next)
        && stays_within(func, counted, &chain, &[at]);
    operation.filter(|op| {
        is_whole && !ty.is_vector() && !ty.scalar.is_float() && op.identity(ty.scalar).is_some()
    })
}
