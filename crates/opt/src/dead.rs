//! Removes instructions, parameters and blocks that nothing needs.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function, Table, Value};

/// Keeps what effects, branches and the result depend on. Loops stay, even empty ones.
pub(crate) fn remove_dead_code(func: &mut Function) {
    let cfg = Cfg::new(func);
    cfg.clear_unreachable(func);
    let mut param_of: Table<Value, Option<(Block, u32)>> = func.values.side(None);
    let mut work: Vec<Value> = func.params().to_vec();
    for &block in &cfg.order {
        let data = &func[block];
        for (index, &param) in data.params.iter().enumerate() {
            param_of[param] = Some((block, index as u32));
        }
        work.extend(data.insts.iter().filter(|&&inst| func[inst].op.has_effect()));
        work.extend(data.term.operand());
    }

    let mut live = func.values.side(false);
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        work.extend(func[value].args.iter().filter(|&&arg| !live[arg]));
        if let Some((block, index)) = param_of[value] {
            for &pred in cfg.preds(block) {
                let edges = func[pred].term.edges().iter().filter(|edge| edge.to == block);
                work.extend(edges.map(|edge| edge.args[index as usize]));
            }
        }
    }

    for &block in &cfg.order {
        func[block].insts.retain(|&inst| live[inst]);
    }
    retain_params(func, &cfg, |param| live[param]);
}

/// Drops the parameters that `keep` refuses, and their arguments.
pub(crate) fn retain_params(func: &mut Function, cfg: &Cfg, keep: impl Fn(Value) -> bool) {
    for &block in &cfg.order {
        let mut term = std::mem::take(&mut func[block].term);
        for edge in term.edges_mut() {
            let mut params = func[edge.to].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        func[block].term = term;
    }
    for &block in &cfg.order[1..] {
        func[block].params.retain(|&param| keep(param));
    }
}
