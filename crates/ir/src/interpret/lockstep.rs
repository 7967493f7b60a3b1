//! Decides which work-items of a sub-group reach a sub-group operation together, and carries it out.
//!
//! Work-items stop at every such operation and at the end of every pass of a loop. Those that have
//! come least far go on first, in an order of the blocks that has each loop before what follows it.
//! That is how lanes of a vector meet again.

use crate::cfg::Cfg;
use crate::{Binary, Block, Function, Op, Scalar, SubGroupOp, Table, eval};

/// The place of each block in that order.
pub(super) fn rank_blocks(func: &Function) -> Table<Block, u32> {
    let depths = loop_depths(func);
    // What the search finishes first comes last, so it takes the ways out of loops first.
    let targets = |block: Block| {
        let mut targets: Vec<Block> = func[block].term.edges().iter().map(|e| e.to).collect();
        targets.sort_by_key(|&to| std::cmp::Reverse(depths[to]));
        targets
    };
    let (mut ranks, mut next) = (func.blocks.side(0), u32::MAX);
    let mut seen = func.blocks.side(false);
    let mut stack = vec![(Block::ENTRY, targets(Block::ENTRY))];
    while let Some((block, rest)) = stack.last_mut() {
        match rest.pop() {
            Some(to) if std::mem::replace(&mut seen[to], true) => {}
            Some(to) => stack.push((to, targets(to))),
            None => {
                (ranks[*block], next) = (next, next - 1);
                stack.pop();
            }
        }
    }
    ranks
}

fn loop_depths(func: &Function) -> Table<Block, u32> {
    let cfg = Cfg::new(func);
    let (mut depths, mut last_loop) = (func.blocks.side(0), func.blocks.side(None));
    for &header in &cfg.order {
        let mut work = cfg.preds(header).to_vec();
        work.retain(|&pred| cfg.dominates(header, pred));
        while let Some(block) = work.pop() {
            if last_loop[block].replace(header) != Some(header) {
                depths[block] += 1;
                work.extend(cfg.preds(block).iter().filter(|_| block != header));
            }
        }
    }
    depths
}

/// A work-item that takes part in an operation.
pub(super) struct Member {
    /// Its id in the sub-group.
    pub lane: u64,
    /// The lanes of all its operands.
    pub operands: Vec<u64>,
}

/// The result for one of the members, which are in the order of their ids. The operation's value has
/// `count` elements of type `scalar`.
pub(super) fn result(
    op: SubGroupOp,
    (scalar, count): (Scalar, usize),
    width: u64,
    members: &[Member],
    own: &Member,
) -> Vec<u64> {
    let of_lane = |lane: u64| members.iter().find(|member| member.lane == lane);
    // Each step has every lane take in another. Their order is the vectoriser's, as the results of
    // floats depend on it.
    let combined = |binary: Binary, distances: Vec<u64>, partner: Partner, lane: Option<u64>| {
        let identity = binary.identity(scalar).unwrap_or(0);
        let element = |at: usize| {
            let start = |lane| of_lane(lane).map_or(identity, |member| member.operands[at]);
            let mut lanes: Vec<u64> = (0..width).map(start).collect();
            for &distance in &distances {
                let next = |(lane, &own): (u64, &u64)| {
                    let other = partner(lane, distance).map(|other| lanes[other as usize]);
                    other.map_or(own, |other| combine(binary, scalar, other, own))
                };
                lanes = (0..).zip(&lanes).map(next).collect();
            }
            lane.map_or(identity, |lane| lanes[lane as usize])
        };
        (0..count).map(element).collect()
    };
    let distances = |below: u64| (0..below.min(width).ilog2()).map(|step| 1 << step);
    let scanned =
        |binary, lane| combined(binary, distances(width).collect(), u64::checked_sub, lane);
    match op {
        SubGroupOp::Barrier => Vec::new(),
        SubGroupOp::Ballot => vec![members.iter().map(|m| m.operands[0] << m.lane).sum()],
        SubGroupOp::Shuffle => {
            of_lane(own.operands[count] % width).unwrap_or(own).operands[..count].to_vec()
        }
        SubGroupOp::Reduce(binary, cluster) => {
            let lane = if u64::from(cluster) < width { own.lane } else { 0 };
            let distances = distances(cluster.into()).rev().collect();
            combined(binary, distances, |lane, distance| Some(lane ^ distance), Some(lane))
        }
        SubGroupOp::Scan(binary) => scanned(binary, Some(own.lane)),
        SubGroupOp::ScanBefore(binary) => scanned(binary, own.lane.checked_sub(1)),
    }
}

/// The lane that another takes in, at some distance.
type Partner = fn(u64, u64) -> Option<u64>;

fn combine(binary: Binary, scalar: Scalar, a: u64, b: u64) -> u64 {
    eval::lane(Op::Binary(binary), scalar, scalar, &[a, b]).unwrap_or(b)
}
