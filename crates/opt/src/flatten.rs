//! Turns short branches into selects.
//!
//! Beside saving the branch, this keeps the vectoriser from testing a mask around a few operations.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Binary, Block, Builder, Edge, Form, Function, Op, Table, Terminator, Unary, Value,
};

use crate::scalarise::scalarise;
use crate::{Facts, map_block_uses};

/// What one side of a branch may cost, in simple operations, to be run for all.
const BUDGET: usize = 12;

/// Runs cheap, pure blocks unconditionally where that removes a branch: in `if`, `if`-`else`, `&&`
/// and `||`. Says whether anything changed.
pub(crate) fn flatten(func: &mut Function, facts: &Facts<'_>) -> bool {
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
    // What two arms store or pass on may be a whole vector, and is now chosen by a select.
    let is_split = |inst: Value| func[inst].op == Op::Select && facts.kept.splits(func.ty(inst));
    if changed && facts.form == Form::Scalarised && func.insts().any(is_split) {
        scalarise(func, facts.kept);
    }
    changed
}

fn flatten_branch(func: &mut Function, entries: &mut Table<Block, usize>, block: Block) -> bool {
    let Terminator::Branch(condition, edges) = func[block].term.clone() else { return false };
    let is_short = |func: &Function, edge: &Edge| {
        let data = &func[edge.to];
        entries[edge.to] == 1
            && edge.to != block
            && data.params.is_empty()
            && !data.cold
            && data.insts.len() <= BUDGET
    };
    if edges.iter().all(|edge| is_short(func, edge)) {
        share_accesses(func, block, condition, [edges[0].to, edges[1].to]);
    }
    let arms = edges.each_ref().map(|edge| {
        let data = &func[edge.to];
        let speculable = is_short(func, edge)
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

/// Empties two arms that meet again and access the same places in the same order. Each pair of stores
/// becomes one, of a select.
fn share_accesses(func: &mut Function, block: Block, condition: Value, arms: [Block; 2]) {
    let [Terminator::Jump(first), Terminator::Jump(second)] = arms.map(|arm| &func[arm].term)
    else {
        return;
    };
    let [ours, theirs] = arms.map(|arm| {
        func[arm]
            .insts
            .iter()
            .copied()
            .filter(|&inst| cost(func[inst].op) > BUDGET)
            .collect::<Vec<_>>()
    });
    let pairs = || ours.iter().copied().zip(theirs.iter().copied());
    let are_alike = !ours.is_empty()
        && ours.len() == theirs.len()
        && pairs().all(|(a, b)| is_same_access(func, a, b));
    if first.to != second.to || !are_alike {
        return;
    }

    let shared = |value: Value| pairs().find(|pair| pair.1 == value).map_or(value, |pair| pair.0);
    map_block_uses(func, arms[1], |_, value| shared(value));
    let mut rests = arms.map(|arm| mem::take(&mut func[arm].insts).into_iter());
    for (a, b) in pairs() {
        for (rest, end) in rests.iter_mut().zip([a, b]) {
            func[block].insts.extend(rest.take_while(|&inst| inst != end));
        }
        if let (&[_, x], &[_, y]) = (&func[a].args[..], &func[b].args[..]) {
            let mut builder = Builder::new(func, block);
            builder.loc = builder.func[a].loc;
            func[a].args[1] = builder.select(condition, x, y);
        }
        func[block].insts.push(a);
    }
    func[block].insts.extend(rests.into_iter().flatten());
}

fn is_same_access(func: &Function, a: Value, b: Value) -> bool {
    const DEPTH: u32 = 4;
    let (a, b) = (&func[a], &func[b]);
    let same_types = match (a.op, &a.args[..], &b.args[..]) {
        (Op::Load(mem), [_], [_]) => !mem.volatile && a.ty == b.ty,
        (Op::Store(mem), &[_, x], &[_, y]) => !mem.volatile && func.ty(x) == func.ty(y),
        _ => false,
    };
    same_types && a.op == b.op && are_equal(func, a.args[0], b.args[0], DEPTH)
}

/// Whether two values are computed alike.
fn are_equal(func: &Function, a: Value, b: Value, depth: u32) -> bool {
    let (x, y) = (&func[a], &func[b]);
    a == b
        || (depth > 0
            && x.op != Op::Param
            && x.op.is_pure()
            && (x.op, x.ty, x.args.len()) == (y.op, y.ty, y.args.len())
            && x.args.iter().zip(&y.args).all(|(&a, &b)| are_equal(func, a, b, depth - 1)))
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
