//! Moves instructions down into the branch that needs them.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function, Op, Table, Value};

use crate::Loops;

/// What moves keeps its operands alive on the way. Without a limit, all the terms of a long sum would
/// wait for its last block, and register allocation takes time for each pair of a value and a block.
const MAX_DISTANCE: usize = 256;

/// Pure instructions go to the latest block that dominates their uses, but into no other loop.
/// Loads go as far as a successor with no other predecessor, if they pass no effect on the way.
pub(crate) fn sink(func: &mut Function) {
    let cfg = Cfg::new(func);
    let loops = Loops::new(func, &cfg);
    let mut needed_in: Table<Value, Option<Block>> = func.values.side(None);
    let mut arrived: Table<Block, Vec<Value>> = func.blocks.side(Vec::new());
    let need = |needed_in: &mut Table<Value, Option<Block>>, value: Value, block: Block| {
        let earlier = needed_in[value].unwrap_or(block);
        needed_in[value] = Some(cfg.common_dominator(earlier, block));
    };

    for &block in cfg.order.iter().rev() {
        for used in func[block].term.uses().filter(|&used| !func.is_floating(used)) {
            need(&mut needed_in, used, block);
        }
        let mut effect_follows = false;
        for inst in mem::take(&mut func[block].insts).into_iter().rev() {
            let op = func[inst].op;
            effect_follows |= op.has_effect();
            let is_load = matches!(op, Op::Load(_) | Op::Gather(..));
            let mut home = match needed_in[inst] {
                Some(latest) if op.is_pure() || (is_load && !effect_follows) => latest,
                _ => block,
            };
            if cfg.position(home) > cfg.position(block) + MAX_DISTANCE {
                home = block;
            }
            while home != block
                && (loops.of(home) != loops.of(block) || (is_load && cfg.preds(home) != [block]))
            {
                home = cfg.idom(home).unwrap_or(block);
            }
            arrived[home].push(inst);
            for &arg in func[inst].args.iter().filter(|&&arg| !func.is_floating(arg)) {
                need(&mut needed_in, arg, home);
            }
        }
    }
    for &block in &cfg.order {
        arrived[block].reverse();
        func[block].insts = mem::take(&mut arrived[block]);
    }
}
