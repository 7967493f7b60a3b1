//! Gives every cycle a single entry.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Args, Block, Edge, Function, Table, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use crate::repair_uses;

/// A tangle of more blocks is a state machine, in which giving each cycle an entry of its own would
/// nest as many loops as there are states.
const LARGE: usize = 64;

/// Where a cycle can be entered at several blocks, sends all edges to those through one new block
/// that switches on where each was going. The result has `Switch`es.
pub fn make_reducible(func: &mut Function) {
    loop {
        let cfg = Cfg::new(func);
        // The first such block is in an outermost tangle, and is the first of it.
        let Some(&first) = cfg.order.iter().find(|&&block| cfg.is_entered_sideways(block)) else {
            return;
        };
        let inside = cycle_through(func, &cfg, first);
        let is_large = inside.values().filter(|&&is_inside| is_inside).count() > LARGE;
        let is_entry = |&block: &Block| {
            let goes_back = |pred: Block| is_large && cfg.position(pred) >= cfg.position(block);
            inside[block] && cfg.preds(block).iter().any(|&pred| !inside[pred] || goes_back(pred))
        };
        let entries: Vec<Block> = cfg.order.iter().copied().filter(is_entry).collect();
        add_dispatch(func, &cfg, &entries);
        if is_large {
            repair_uses(func);
        }
    }
}

/// The blocks on a cycle through `first` that passes no earlier block.
fn cycle_through(func: &Function, cfg: &Cfg, first: Block) -> Table<Block, bool> {
    let mut reached = func.blocks.side(false);
    let mut work = vec![first];
    while let Some(block) = work.pop() {
        if cfg.position(block) >= cfg.position(first)
            && !std::mem::replace(&mut reached[block], true)
        {
            work.extend(func[block].term.edges().iter().map(|edge| edge.to));
        }
    }
    let mut inside = func.blocks.side(false);
    work.push(first);
    while let Some(block) = work.pop() {
        if reached[block] && !std::mem::replace(&mut inside[block], true) {
            work.extend(cfg.preds(block));
        }
    }
    inside
}

fn add_dispatch(func: &mut Function, cfg: &Cfg, entries: &[Block]) {
    let dispatch = func.add_block();
    let selector = func.add_param(dispatch, Type::I32);
    let mut blank = Args::from_slice(&[selector]);
    // The entries share the parameters of each type, so that there are no more than one of them needs.
    let mut shared: FxHashMap<(Type, usize), (usize, Value)> = FxHashMap::default();
    let (mut places, mut edges) = (Vec::new(), Vec::new());
    for &to in entries {
        let (params, mut counts) = (func[to].params.clone(), FxHashMap::<Type, usize>::default());
        let place = |param: Value| {
            let (ty, count) = (func.ty(param), counts.entry(func.ty(param)).or_default());
            *count += 1;
            *shared.entry((ty, *count)).or_insert_with(|| {
                blank.push(func.undef(ty));
                (blank.len() - 1, func.add_param(dispatch, ty))
            })
        };
        let (own, args): (Vec<usize>, Args) = params.into_iter().map(place).unzip();
        places.push(own);
        edges.push(Edge { to, args });
    }
    func[dispatch].term =
        Terminator::Switch(selector, (0..entries.len() as u64 - 1).collect(), edges);

    for (index, &entry) in entries.iter().enumerate() {
        blank[0] = func.constant(Type::I32, index as u64);
        for &pred in cfg.preds(entry) {
            for edge in func[pred].term.edges_mut().iter_mut().filter(|edge| edge.to == entry) {
                let mut args = blank.clone();
                places[index].iter().zip(&edge.args).for_each(|(&at, &arg)| args[at] = arg);
                *edge = Edge { to: dispatch, args };
            }
        }
    }
}
