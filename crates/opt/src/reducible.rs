//! Gives every cycle a single entry.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Args, Block, Edge, Function, Table, Terminator, Type};

/// Where a cycle can be entered at several blocks, sends all edges to those through one new block
/// that switches on where each was going. The result has `Switch`es.
pub fn make_reducible(func: &mut Function) {
    loop {
        let cfg = Cfg::new(func);
        let enters_sideways = |block: Block| {
            let mut preds = cfg.preds(block).iter();
            preds.any(|&p| cfg.position(p) >= cfg.position(block) && !cfg.dominates(block, p))
        };
        // The first such block is in an outermost tangle, and is the first of it.
        let Some(&first) = cfg.order.iter().find(|&&block| enters_sideways(block)) else { return };
        let inside = cycle_through(func, &cfg, first);
        let is_entry =
            |&block: &Block| inside[block] && cfg.preds(block).iter().any(|&p| !inside[p]);
        let entries: Vec<Block> = cfg.order.iter().copied().filter(is_entry).collect();
        add_dispatch(func, &cfg, &entries);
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
    let mut starts = Vec::new();
    let mut edges = Vec::new();
    for &to in entries {
        starts.push(blank.len());
        let types: Vec<Type> = func[to].params.iter().map(|&param| func.ty(param)).collect();
        blank.extend(types.iter().map(|&ty| func.undef(ty)));
        edges.push(Edge {
            to,
            args: types.iter().map(|&ty| func.add_param(dispatch, ty)).collect(),
        });
    }
    func[dispatch].term =
        Terminator::Switch(selector, (0..entries.len() as u64 - 1).collect(), edges);

    for (index, &entry) in entries.iter().enumerate() {
        blank[0] = func.constant(Type::I32, index as u64);
        for &pred in cfg.preds(entry) {
            for edge in func[pred].term.edges_mut().iter_mut().filter(|edge| edge.to == entry) {
                let mut args = blank.clone();
                args[starts[index]..][..edge.args.len()].copy_from_slice(&edge.args);
                *edge = Edge { to: dispatch, args };
            }
        }
    }
}
