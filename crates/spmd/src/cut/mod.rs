//! Cuts a widened kernel at its barriers, and wraps the pieces in loops over the work-group.
//!
//! A *stop* is a place where a vector starts running: the kernel's entry, or just after a barrier. A
//! *region* is a copy of all code that can be reached from some stops without passing a barrier,
//! inside a loop over the group's vectors. When the loop ends, the group goes on in the region of the
//! barrier that its vectors reached. Each stop has a region of its own if the copies stay small;
//! otherwise all share one, which dispatches on where each vector stopped.
//!
//! A yield is a stop too, at which a vector waits for nobody. The vectors then run *apart*: in each
//! round of the shared region, those that have yielded go on, or if there are none, those at a barrier.
//! Most never yield, so the entry keeps a region of its own.

mod carried;
mod emit;
mod idle;
mod racing;

use std::mem;

use ferrocl_ir::{Block, FuncId, Function, Id, Op, Table, Terminator, Value};

use self::carried::Carried;
use crate::Plan;
use crate::flow::Flow;
use crate::scratch::Scratch;
use crate::shape::{Among, Shape, Shapes};

/// A place where a vector starts running. The first is the kernel's entry.
struct Stop {
    block: Block,
    /// The values that are needed from here on.
    live: Vec<Value>,
}

/// Code that runs for all vectors before the group goes on.
struct Region {
    stops: Vec<usize>,
    blocks: Vec<Block>,
    /// See [`idle::find_bounds`].
    bounds: Vec<Block>,
}

/// The kernel, cut.
struct Pieces {
    body: Function,
    stops: Vec<Stop>,
    stop_at: Table<Block, Option<usize>>,
    regions: Vec<Region>,
    carried: Carried,
    /// Where in its frame a vector notes its stop, if the vectors may not all be at the same one.
    state: Option<u64>,
    /// If the vectors run apart: the first stop that follows a yield. Those of barriers come before.
    first_yield: Option<usize>,
}

/// Replaces the widened kernel, which is the first function, with one that runs a row of work-groups.
/// Says whether it has stops beside its entry, so that each vector needs its own frame.
pub(crate) fn cut(
    functions: &mut Table<FuncId, Function>,
    plan: &Plan<'_>,
    frame: &mut Scratch,
) -> bool {
    let calls_race = functions.values().skip(1).any(racing::has_synchronisation);
    let func = &mut functions[FuncId::new(0)];
    let mut body = mem::replace(func, Function::new("", &[], func.result));
    let mut starts = vec![Block::ENTRY];
    split_at(&mut body, Op::Barrier, &mut starts);
    let first_yield = starts.len();
    split_at(&mut body, Op::Yield, &mut starts);
    let has_stops = starts.len() > 1;
    let is_apart = has_stops && (plan.apart || starts.len() > first_yield);
    let flow = has_stops.then(|| Flow::new(&mut body));

    let mut stop_at = body.blocks.side(None);
    for (index, &block) in starts.iter().enumerate() {
        stop_at[block] = Some(index);
    }
    let mut stops: Vec<Stop> =
        starts.into_iter().map(|block| Stop { block, live: Vec::new() }).collect();
    let shapes = flow.as_ref().filter(|_| !is_apart).map(|flow| {
        let sees_others = racing::find_racing_loads(&body, flow, &stop_at, calls_race);
        let params = [Shape::Uniform, Shape::Uniform, Shape::Varying];
        Shapes::new(&body, flow, Among::Vectors(&sees_others), &params)
    });
    let regions = find_regions(&body, &stops, &stop_at, is_apart, plan.apart);
    // In a region of all stops, each value that the group keeps would be passed along from every stop.
    let sharing = shapes.as_ref().filter(|_| regions.len() == stops.len());
    let carried = flow.as_ref().map_or_else(Carried::default, |flow| {
        Carried::new(&body, flow, sharing, &mut stops, &stop_at, frame)
    });

    let waits =
        |shapes: &Shapes| stops.iter().any(|it| !shapes.schedule.pending[it.block].is_empty());
    let has_state = is_apart || regions.len() < stops.len() || shapes.as_ref().is_some_and(waits);
    let (state, first_yield) =
        (has_state.then(|| frame.take(4, 4)), is_apart.then_some(first_yield));
    let mut pieces = Pieces { body, stops, stop_at, regions, carried, state, first_yield };
    if let (Some(flow), Some(shapes), None) = (&flow, &shapes, state) {
        for at in 0..pieces.regions.len() {
            pieces.regions[at].bounds =
                idle::find_bounds(&pieces, &pieces.regions[at], (flow, shapes), plan.lanes.dim);
        }
    }
    *func = emit::emit(&pieces, plan, if has_stops { frame.size() } else { 0 });
    has_stops
}

/// Turns each such instruction into a jump to a new block, and adds those blocks to `starts`.
fn split_at(func: &mut Function, op: Op, starts: &mut Vec<Block>) {
    for mut block in func.blocks.ids() {
        let term = mem::take(&mut func[block].term);
        for inst in mem::take(&mut func[block].insts) {
            if func[inst].op == op {
                let after = func.add_block();
                func[block].term = Terminator::Jump(after.into());
                starts.push(after);
                block = after;
            } else {
                func[block].insts.push(inst);
            }
        }
        func[block].term = term;
    }
}

fn find_regions(
    func: &Function,
    stops: &[Stop],
    stop_at: &Table<Block, Option<usize>>,
    is_apart: bool,
    is_plain: bool,
) -> Vec<Region> {
    const SMALL: usize = 1000;
    let mut seen_by = func.blocks.side(usize::MAX);
    let mut region = |number: usize, members: Vec<usize>| {
        let mut blocks: Vec<Block> = members.iter().map(|&stop| stops[stop].block).collect();
        let mut next = 0;
        while let Some(&block) = blocks.get(next) {
            next += 1;
            let targets = func[block].term.edges().iter().map(|edge| edge.to);
            blocks.extend(targets.filter(|&to| {
                stop_at[to].is_none() && mem::replace(&mut seen_by[to], number) != number
            }));
        }
        Region { stops: members, blocks, bounds: Vec::new() }
    };

    if is_apart && !is_plain && func.size() <= SMALL {
        return vec![region(0, vec![0]), region(1, (1..stops.len()).collect())];
    }
    let mut room = if is_apart { 0 } else { 3 * func.size() + 1000 };
    let separate = (0..stops.len()).map(|stop| {
        let own = region(stop, vec![stop]);
        room =
            room.checked_sub(own.blocks.iter().map(|&block| func[block].insts.len() + 1).sum())?;
        Some(own)
    });
    let separate: Option<Vec<Region>> = separate.collect();
    separate.unwrap_or_else(|| vec![region(stops.len(), (0..stops.len()).collect())])
}
