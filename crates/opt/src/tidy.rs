//! Cleans up the graph: parameters with one value, blocks that only jump, and chains of blocks.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Edge, Function, Op, Table, Terminator, Value};

use crate::dead::retain_params;

/// Says whether it replaced any value, which may leave more to fold.
pub(crate) fn tidy(func: &mut Function) -> bool {
    let replaced = remove_trivial_params(func);
    skip_empty_blocks(func);
    merge_chains(func);
    replaced
}

/// Replaces each parameter that is only ever given one other value. Starting from the hope that
/// all are so also clears cycles of parameters that only pass one value around.
fn remove_trivial_params(func: &mut Function) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    enum Given {
        Nothing,
        Only(Value),
        Several,
    }

    let cfg = Cfg::new(func);
    cfg.clear_unreachable(func);
    let mut given = func.values.side(Given::Several);
    let joins: Vec<Block> =
        cfg.order[1..].iter().copied().filter(|&block| !func[block].params.is_empty()).collect();
    for &param in joins.iter().flat_map(|&block| &func[block].params) {
        given[param] = Given::Nothing;
    }
    let mut changed = true;
    while mem::take(&mut changed) {
        for &block in &joins {
            for (index, &param) in func[block].params.iter().enumerate() {
                if given[param] == Given::Several {
                    continue;
                }
                let edges = cfg.preds(block).iter().flat_map(|&pred| func[pred].term.edges());
                let mut merged = Given::Nothing;
                for arg in edges.filter(|edge| edge.to == block).map(|edge| edge.args[index]) {
                    let arg = match given[arg] {
                        Given::Nothing => continue,
                        // A later parameter's entry may stem from an outdated hope about this one.
                        Given::Only(_) if arg == param => continue,
                        Given::Only(value) => value,
                        Given::Several => arg,
                    };
                    merged = match merged {
                        Given::Nothing => Given::Only(arg),
                        Given::Only(earlier) if earlier == arg => merged,
                        _ => Given::Several,
                    };
                }
                changed |= mem::replace(&mut given[param], merged) != merged;
            }
        }
    }

    let mut params = joins.iter().flat_map(|&block| &func[block].params);
    if params.all(|&param| given[param] == Given::Several) {
        return false;
    }
    retain_params(func, &cfg, |param| given[param] == Given::Several);
    func.map_uses(|value| if let Given::Only(only) = given[value] { only } else { value });
    true
}

/// Leads edges past blocks that only jump on, or that only test a constant that the edge supplies.
fn skip_empty_blocks(func: &mut Function) {
    let cfg = Cfg::new(func);
    // A block can be skipped only if nothing after it uses its parameters.
    let mut outside_uses = func.use_counts();
    for &block in &cfg.order {
        for used in func[block].term.uses() {
            if func[used].op == Op::Param && func[block].params.contains(&used) {
                outside_uses[used] -= 1;
            }
        }
    }
    let mut skippable = func.blocks.side(false);
    for &block in &cfg.order {
        let data = &func[block];
        let is_header = cfg.preds(block).iter().any(|&p| cfg.position(p) >= cfg.position(block));
        // Skipping a join would mix the paths that it joins with others, and if those were chosen by
        // different branches, make a value seem to depend on both.
        let is_plain_join = cfg.preds(block).len() > 1
            && data.params.is_empty()
            && data.term.uses().next().is_some();
        skippable[block] = data.insts.is_empty()
            && !is_plain_join
            && !is_header
            && data.params.iter().all(|&param| outside_uses[param] == 0);
    }

    for &block in cfg.order.iter().rev() {
        let mut term = mem::take(&mut func[block].term);
        for edge in term.edges_mut() {
            while let Some(next) = skippable[edge.to].then(|| onward(func, edge)).flatten() {
                *edge = next;
            }
        }
        func[block].term = match term {
            Terminator::Branch(_, [first, second]) if first == second => Terminator::Jump(first),
            term => term,
        };
    }
}

/// The edge by which an empty block is left, when it is entered by `edge`.
fn onward(func: &Function, edge: &Edge) -> Option<Edge> {
    let data = &func[edge.to];
    let supplied = |value: Value| {
        data.params.iter().position(|&param| param == value).map_or(value, |at| edge.args[at])
    };
    let next = match &data.term {
        Terminator::Jump(next) => next,
        Terminator::Branch(condition, edges) => {
            &edges[usize::from(func.as_const(supplied(*condition))? == 0)]
        }
        _ => return None,
    };
    Some(Edge { to: next.to, args: next.args.iter().map(|&arg| supplied(arg)).collect() })
}

/// Appends each block with one predecessor to that predecessor, if it has no other successor.
fn merge_chains(func: &mut Function) {
    let cfg = Cfg::new(func);
    cfg.clear_unreachable(func);
    let mut replaced: Table<Value, Option<Value>> = Table::default();
    for &block in &cfg.order {
        while let Terminator::Jump(edge) = &func[block].term
            && cfg.preds(edge.to).len() == 1
        {
            let edge = edge.clone();
            let next = mem::take(&mut func[edge.to]);
            for (&param, &arg) in next.params.iter().zip(&edge.args) {
                *replaced.entry(param) = Some(replaced.get(arg).copied().flatten().unwrap_or(arg));
            }
            let data = &mut func[block];
            data.insts.extend(next.insts);
            data.term = next.term;
            data.cold |= next.cold;
        }
    }
    if !replaced.is_empty() {
        func.map_uses(|value| replaced.get(value).copied().flatten().unwrap_or(value));
    }
}
