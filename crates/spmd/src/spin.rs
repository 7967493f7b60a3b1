//! Finds loops in which a work-item may wait for another.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{AtomicOp, Block, FuncId, Function, Op, Table, Value};
use ferrocl_opt::{Loops, make_reducible};

/// Whether some loop may be left because of what an atomic or volatile read found. Such code must
/// run at width 1: a lane that took a lock would wait at the loop's exit for the lanes that wait for
/// the lock. Each function comes after those that it calls.
pub fn may_spin(functions: &Table<FuncId, Function>) -> bool {
    let mut polling = functions.side(false);
    functions.iter().any(|(id, func)| {
        let polls = |op: Op| match op {
            Op::Atomic(op, ..) => op != AtomicOp::Store,
            Op::Load(mem) => mem.volatile,
            op => op.callee().is_some_and(|callee| polling[callee]),
        };
        let has_poll = func.insts().any(|inst| polls(func[inst].op));
        let spins = has_poll && exit_depends_on(func.clone(), polls);
        polling[id] = has_poll;
        spins
    })
}

fn exit_depends_on(mut func: Function, polls: impl Fn(Op) -> bool) -> bool {
    make_reducible(&mut func);
    let (cfg, homes) = (Cfg::new(&func), func.homes());
    let loops = Loops::new(&func, &cfg);
    let mut seen_in = func.values.side(usize::MAX);
    let tested = |block: Block| func[block].term.operand();
    loops.list.iter().enumerate().any(|(index, found)| {
        let leaves =
            |&block: &Block| func[block].term.edges().iter().any(|e| !loops.contains(index, e.to));
        // A work-item that waits at a barrier in each pass is not spinning.
        let mut insts = found.blocks.iter().flat_map(|&block| &func[block].insts);
        if insts.any(|&inst| func[inst].op == Op::Barrier) {
            return false;
        }
        let mut work: Vec<Value> =
            found.blocks.iter().copied().filter(leaves).filter_map(tested).collect();
        while let Some(value) = work.pop() {
            let Some(home) = homes[value].filter(|&home| loops.contains(index, home)) else {
                continue;
            };
            if polls(func[value].op) {
                return true;
            }
            if std::mem::replace(&mut seen_in[value], index) == index {
                continue;
            }
            work.extend(&func[value].args);
            // A parameter depends on its arguments, and on the branches that choose among them.
            let Some(position) = func[home].params.iter().position(|&param| param == value) else {
                continue;
            };
            let top = cfg.idom(home).unwrap_or(home);
            for &pred in cfg.preds(home) {
                let edges = func[pred].term.edges().iter().filter(|edge| edge.to == home);
                work.extend(edges.map(|edge| edge.args[position]));
                if home != found.header || loops.latches(&cfg, index).count() > 1 {
                    let above = std::iter::successors(Some(pred), |&block| cfg.idom(block));
                    work.extend(
                        above.take_while(|&block| cfg.dominates(top, block)).filter_map(tested),
                    );
                }
            }
        }
        false
    })
}
