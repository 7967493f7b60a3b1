//! Cuts a widened kernel at its barriers, and wraps the pieces in loops over the work-group.
//!
//! A *stop* is a place where a vector starts running: the kernel's entry, or just after a barrier. A
//! *region* is a copy of all code that can be reached from some stops without passing a barrier,
//! inside a loop over the group's vectors. When the loop ends, the group goes on in the region of the
//! barrier that its vectors reached. Each stop has a region of its own if the copies stay small;
//! otherwise all share one, which dispatches on where each vector stopped.

mod carried;
mod emit;
mod idle;

use std::mem;

use ferrocl_ir::{Block, Function, Op, Table, Terminator, Value};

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
}

/// Replaces the widened kernel with one that runs a row of work-groups. Says whether it has
/// barriers, so that each vector needs its own frame.
pub(crate) fn cut(func: &mut Function, plan: &Plan<'_>, frame: &mut Scratch) -> bool {
    let mut body = mem::replace(func, Function::new("", &[], func.result));
    let starts = split_at_barriers(&mut body);
    let mut stops: Vec<Stop> =
        starts.into_iter().map(|block| Stop { block, live: Vec::new() }).collect();
    let has_barriers = stops.len() > 1;

    let mut in_step = true;
    let mut carried = Carried::default();
    let mut analysis = None;
    if has_barriers {
        let flow = Flow::new(&mut body);
        let params = [Shape::Uniform, Shape::Uniform, Shape::Varying];
        let shapes = Shapes::new(&body, &flow, Among::Vectors, &params);
        in_step = stops.iter().all(|stop| shapes.schedule.pending[stop.block].is_empty());
        carried = Carried::new(&body, &flow, &shapes, &mut stops, frame);
        analysis = Some((flow, shapes));
    }

    let mut stop_at = body.blocks.side(None);
    for (index, stop) in stops.iter().enumerate() {
        stop_at[stop.block] = Some(index);
    }
    let regions = find_regions(&body, &stops, &stop_at);
    let state = (!in_step || regions.len() < stops.len()).then(|| frame.take(4, 4));
    let mut pieces = Pieces { body, stops, stop_at, regions, carried, state };
    if let (Some((flow, shapes)), None) = (&analysis, state) {
        for at in 0..pieces.regions.len() {
            pieces.regions[at].bounds =
                idle::find_bounds(&pieces, &pieces.regions[at], (flow, shapes), plan.lanes.dim);
        }
    }
    *func = emit::emit(&pieces, plan, if has_barriers { frame.size() } else { 0 });
    has_barriers
}

/// Turns each barrier into a jump to a new block, and gives those blocks after the entry.
fn split_at_barriers(func: &mut Function) -> Vec<Block> {
    let mut starts = vec![Block::ENTRY];
    for mut block in func.blocks.ids() {
        let term = mem::take(&mut func[block].term);
        for inst in mem::take(&mut func[block].insts) {
            if func[inst].op == Op::Barrier {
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
    starts
}

fn find_regions(
    func: &Function,
    stops: &[Stop],
    stop_at: &Table<Block, Option<usize>>,
) -> Vec<Region> {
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

    let mut room = 3 * func.size() + 1000;
    let separate = (0..stops.len()).map(|stop| {
        let own = region(stop, vec![stop]);
        room =
            room.checked_sub(own.blocks.iter().map(|&block| func[block].insts.len() + 1).sum())?;
        Some(own)
    });
    let separate: Option<Vec<Region>> = separate.collect();
    separate.unwrap_or_else(|| vec![region(stops.len(), (0..stops.len()).collect())])
}
