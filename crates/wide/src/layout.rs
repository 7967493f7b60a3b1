//! The order of a function's blocks.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Block, Function};
use ferrocl_opt::Loops;

/// Reverse postorder, changed so that each loop's blocks are together.
pub(crate) fn block_order(func: &Function, cfg: &Cfg, loops: &Loops) -> Vec<Block> {
    let mut placed = func.blocks.side(false);
    let mut order = Vec::with_capacity(cfg.order.len());
    let mut stack = vec![cfg.order.iter()];
    while let Some(blocks) = stack.last_mut() {
        let Some(&block) = blocks.find(|&&block| !placed[block]) else {
            stack.pop();
            continue;
        };
        placed[block] = true;
        order.push(block);
        stack.extend(loops.headed_by(block).map(|index| loops.list[index].blocks.iter()));
    }
    order
}
