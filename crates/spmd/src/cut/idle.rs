//! Turns a mask like that of `if (id < n)` into a bound on the loop over a row of the work-group.
//!
//! Once such a mask is empty, it is empty for all later vectors. If the region holds nothing else for
//! them to do, they need not run it.

use ferrocl_ir::{Binary, Block, Cast, Cond, Function, Op, Query, Terminator, Value};

use super::carried::Way;
use super::{Pieces, Region};
use crate::flow::Flow;
use crate::shape::{Shape, Shapes};

/// The blocks of a region whose second edge leaves the rest of the row with nothing to do. All the
/// vectors are at the region's one stop.
pub(super) fn find_bounds(
    pieces: &Pieces,
    region: &Region,
    (flow, shapes): (&Flow, &Shapes),
    dim: u8,
) -> Vec<Block> {
    let func = &pieces.body;
    let mut blocks = region.blocks.clone();
    blocks.sort_by_key(|&block| flow.position[block]);
    let is_inside = |block: Block| {
        blocks.binary_search_by_key(&flow.position[block], |&b| flow.position[b]).is_ok()
    };
    let is_quiet = |block: Block| !func[block].insts.iter().any(|&inst| func[inst].op.has_effect());
    let is_same_for_all = |block: Block| is_quiet(block) && !shapes.schedule.splits[block];
    let saves = |stop: usize| {
        pieces.stops[stop].live.iter().any(|&value| {
            matches!(pieces.carried.way(value), Some(Way::Saved(_)))
                && shapes.homes[value].is_some_and(is_inside)
        })
    };

    // A region may wrap around a loop's header, so these are searches and not sweeps.
    let ends_idly = |start: Block| {
        const FARTHEST: usize = 32;
        let mut work = vec![start];
        (0..FARTHEST).find_map(|_| {
            let Some(block) = work.pop() else { return Some(true) };
            match pieces.stop_at[block] {
                Some(stop) => saves(stop).then_some(false),
                None if is_same_for_all(block) => {
                    work.extend(func[block].term.edges().iter().map(|edge| edge.to));
                    None
                }
                None => Some(false),
            }
        })
    };
    let mut bounds = Vec::new();
    let mut work = vec![pieces.stops[region.stops[0]].block];
    while let Some(block) = work.pop() {
        let edges = func[block].term.edges();
        if is_same_for_all(block) {
            let only_from_here = |&to: &Block| {
                let mut preds = flow.cfg.preds(to).iter().filter(|&&pred| is_inside(pred));
                pieces.stop_at[to].is_none() && preds.all(|&pred| pred == block)
            };
            work.extend(edges.iter().map(|edge| edge.to).filter(only_from_here));
        } else if let Terminator::Branch(test, _) = func[block].term
            && is_quiet(block)
            && func[test].op == Op::Any
            && only_shrinks(func, shapes, func[test].args[0], dim)
            && ends_idly(edges[1].to) == Some(true)
        {
            bounds.push(block);
        }
    }
    bounds
}

/// Whether a mask that is empty stays so as the local id rises.
fn only_shrinks(func: &Function, shapes: &Shapes, mask: Value, dim: u8) -> bool {
    let is_fixed = |value: Value| {
        matches!(func[value].op, Op::Splat | Op::Const(_)) && shapes.of(value) == Shape::Uniform
    };
    match (func[mask].op, &func[mask].args[..]) {
        (Op::Cmp(Cond::LtS | Cond::LeS | Cond::LtU | Cond::LeU), &[ids, bound]) => {
            is_local_ids(func, ids, dim) && is_fixed(bound)
        }
        (Op::Cmp(Cond::Eq), &[ids, first]) => {
            is_local_ids(func, ids, dim) && func.as_const(first) == Some(0)
        }
        _ => false,
    }
}

fn is_local_ids(func: &Function, vector: Value, dim: u8) -> bool {
    let is_id = |mut value: Value| {
        while let Op::Splat | Op::Cast(Cast::Trunc) = func[value].op
            && func.ty(value).scalar.bits() >= 32
        {
            value = func[value].args[0];
        }
        func[value].op == Op::WorkItem(Query::LocalId, dim)
    };
    let counts =
        |value| func.constant_lanes(value).is_some_and(|all| all.zip(0..).all(|(a, b)| a == b));
    match (func[vector].op, &func[vector].args[..]) {
        (Op::Binary(Binary::Add), &[a, b]) => (is_id(a) && counts(b)) || (is_id(b) && counts(a)),
        (Op::Cast(Cast::Trunc), &[wide]) => {
            func.ty(vector).scalar.bits() == 32 && is_local_ids(func, wide, dim)
        }
        _ => false,
    }
}
