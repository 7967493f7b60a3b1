//! Turns short branches into selects.
//!
//! Beside saving the branch, this keeps the vectoriser from testing a mask around a few operations.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Binary, Block, Builder, Edge, Function, Op, Table, Terminator, Unary, Value};

/// What one side of a branch may cost, in simple operations, to be run for all.
const BUDGET: usize = 12;

/// Runs cheap, pure blocks unconditionally where that removes a branch: in `if`, `if`-`else`, `&&`
/// and `||`. Says whether anything changed.
pub fn flatten(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let mut entries = func.blocks.side(0);
    for &block in &cfg.order {
        entries[block] = cfg.preds(block).len();
    }
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        while flatten_branch(func, &mut entries, block) {
            changed = true;
        }
    }
    changed
}

fn flatten_branch(func: &mut Function, entries: &mut Table<Block, usize>, block: Block) -> bool {
    let Terminator::Branch(condition, edges) = func[block].term.clone() else { return false };
    let arms = edges.each_ref().map(|edge| {
        let data = &func[edge.to];
        let speculable = entries[edge.to] == 1
            && edge.to != block
            && data.params.is_empty()
            && !data.cold
            && data.insts.len() <= BUDGET
            && data.insts.iter().map(|&inst| cost(func[inst].op)).sum::<usize>() <= BUDGET;
        speculable.then(|| data.term.clone())
    });

    // Both sides reach one block, each directly or through its arm.
    let ways = [0, 1].map(|side| match &arms[side] {
        Some(Terminator::Jump(next)) => next.clone(),
        _ => edges[side].clone(),
    });
    if ways[0].to == ways[1].to {
        for side in (0..2).filter(|&side| ways[side].to != edges[side].to) {
            absorb(func, block, edges[side].to);
        }
        entries[ways[0].to] -= 1;
        let edge = choose(&mut Builder::new(func, block), condition, &ways[0], &ways[1]);
        func[block].term = Terminator::Jump(edge);
        return true;
    }

    // One side branches again, and one of its targets is that of the other side.
    for side in 0..2 {
        let Some(Terminator::Branch(inner, mut onward)) = arms[side].clone() else { continue };
        let other = &edges[1 - side];
        let Some(shared) = onward.iter().position(|edge| edge.to == other.to) else { continue };
        absorb(func, block, edges[side].to);
        entries[other.to] -= 1;
        let mut b = Builder::new(func, block);
        b.loc = b.func[inner].loc;
        let in_arm = if side == 0 { condition } else { b.unary(Unary::Not, condition) };
        let goes_apart = if shared == 1 { inner } else { b.unary(Unary::Not, inner) };
        let both = b.binary(Binary::And, in_arm, goes_apart);
        onward[shared] = choose(&mut b, in_arm, &onward[shared], other);
        if shared == 0 {
            onward.swap(0, 1);
        }
        b.terminate(Terminator::Branch(both, onward));
        return true;
    }
    false
}

fn absorb(func: &mut Function, block: Block, arm: Block) {
    let arm = mem::take(&mut func[arm]);
    func[block].insts.extend(arm.insts);
}

fn choose(b: &mut Builder<'_>, condition: Value, if_true: &Edge, if_false: &Edge) -> Edge {
    b.loc = b.func[condition].loc;
    let pairs = if_true.args.iter().zip(&if_false.args);
    let args = pairs.map(|(&x, &y)| if x == y { x } else { b.select(condition, x, y) }).collect();
    Edge { to: if_true.to, args }
}

fn cost(op: Op) -> usize {
    match op {
        Op::Binary(Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU) => BUDGET + 1,
        Op::Binary(Binary::FDiv) | Op::Unary(Unary::Sqrt) => 5,
        _ if op.is_pure() => 1,
        _ => BUDGET + 1,
    }
}
