//! Makes one function do the work of several neighbouring work-items, instruction by instruction.
//!
//! What does not depend on the id that tells them apart is done once, so neighbouring rows of a matrix
//! product share their loads, and their dependent chains overlap. The work-items must take the same
//! branches. Where they might not but nothing has happened yet, as in the usual test of the id
//! against a bound, they are checked, and run one after another if they disagree.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Args, Binary, Block, Builder, Cond, Edge, Function, Op, Query, Table, Terminator, Type, Value,
};
use ferrocl_opt::{Copier, rewrite};
use smallvec::smallvec;

/// Which work-items are interleaved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Copies {
    /// How many; 1 for no interleaving.
    pub count: u16,
    /// The dimension in which their ids differ.
    pub dim: u8,
}

impl Copies {
    /// No interleaving.
    pub const ONE: Copies = Copies { count: 1, dim: 0 };
}

/// Which values depend on the id in `dim`, if the kernel can be interleaved along it.
pub(crate) fn differing_values(func: &Function, cfg: &Cfg, dim: u8) -> Option<Table<Value, bool>> {
    let mut differs = func.values.side(false);
    let mut changed = true;
    while mem::take(&mut changed) {
        for &block in &cfg.order {
            for &inst in &func[block].insts {
                differs[inst] = match func[inst].op {
                    Op::Slot(_) | Op::Call(_) | Op::Host(_) | Op::Atomic(..) => return None,
                    op => is_id(op, dim) || func[inst].args.iter().any(|&arg| differs[arg]),
                };
            }
            for edge in func[block].term.edges() {
                for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                    changed |= differs[arg] && !mem::replace(&mut differs[param], true);
                }
            }
        }
    }

    let has_barrier = func.insts().any(|inst| func[inst].op == Op::Barrier);
    let mut is_fresh = func.blocks.side(false);
    for &block in &cfg.order {
        is_fresh[block] = !has_barrier
            && cfg.preds(block).iter().all(|&pred| is_fresh[pred])
            && !func[block].insts.iter().any(|&inst| func[inst].op.has_effect());
        if !is_fresh[block] && func[block].term.operand().is_some_and(|tested| differs[tested]) {
            return None;
        }
    }
    Some(differs)
}

fn is_id(op: Op, dim: u8) -> bool {
    matches!(op, Op::WorkItem(Query::GlobalId | Query::LocalId, own) if own == dim)
}

/// Interleaves a kernel with no `Switch`, given its [`differing_values`]. The copies' ids are
/// `distance` apart.
pub(crate) fn interleave(
    source: &Function,
    differs: &Table<Value, bool>,
    copies: Copies,
    distance: u16,
) -> Function {
    let (order, count) = (Cfg::new(source).order, usize::from(copies.count));
    let mut func = source.clone();
    let apart = one_after_another(&mut func, source, &order, copies, distance);

    let mut all: Table<Value, Args> = source.values.side(Args::new());
    let copy_of = |all: &Table<Value, Args>, value: Value, copy: usize| {
        all[value].get(copy).copied().unwrap_or(value)
    };
    for &block in &order {
        for &param in source[block].params.iter().filter(|&&param| differs[param]) {
            all[param] = smallvec![param];
            all[param].extend((1..count).map(|_| func.add_param(block, source.ty(param))));
        }
    }
    for &block in &order {
        func[block].insts.clear();
        let mut b = Builder::new(&mut func, block);
        for &value in &source[block].insts {
            let inst = &source[value];
            b.func[block].insts.push(value);
            b.loc = inst.loc;
            let another = |copy: usize| match is_id(inst.op, copies.dim) {
                true => b.binary_imm(Binary::Add, value, copy as i64 * i64::from(distance)),
                false => b.emit(
                    inst.op,
                    inst.ty,
                    &inst.args.iter().map(|&arg| copy_of(&all, arg, copy)).collect::<Args>(),
                ),
            };
            if differs[value] {
                all[value] = [value].into_iter().chain((1..count).map(another)).collect();
            }
        }

        let mut term = source[block].term.clone();
        for edge in term.edges_mut() {
            let passed = source[edge.to]
                .params
                .iter()
                .zip(edge.args.clone())
                .filter(|(param, _)| differs[**param]);
            edge.args.extend(
                passed
                    .flat_map(|(_, arg)| (1..count).map(move |copy| (arg, copy)))
                    .map(|(arg, copy)| copy_of(&all, arg, copy)),
            );
        }
        if let Terminator::Branch(condition, [if_all, if_none]) = &term
            && differs[*condition]
        {
            let [every, some] = [Binary::And, Binary::Or]
                .map(|op| all[*condition][1..].iter().fold(*condition, |x, &y| b.binary(op, x, y)));
            let not_all = b.func.add_block();
            b.func[not_all].term = Terminator::Branch(some, [apart.clone(), if_none.clone()]);
            term = Terminator::Branch(every, [if_all.clone(), not_all.into()]);
        }
        b.terminate(term);
    }
    func
}

/// Adds a loop that runs the whole kernel for each of the work-items, and gives the way into it.
fn one_after_another(
    func: &mut Function,
    source: &Function,
    order: &[Block],
    copies: Copies,
    distance: u16,
) -> Edge {
    let mut shifted = source.clone();
    let offset = shifted.add_param(Block::ENTRY, Type::I64);
    rewrite(&mut shifted, |b, value| {
        let op = b.func[value].op;
        is_id(op, copies.dim).then(|| {
            let first = b.emit(op, Type::I64, &[]);
            b.binary(Binary::Add, first, offset)
        })
    });
    let mut copier = Copier::default();
    copier.copy(func, Some(&shifted), order);

    let (head, next, done) = (copier.blocks[&Block::ENTRY], func.add_block(), func.add_block());
    for block in order.iter().map(|block| copier.blocks[block]) {
        func[block].cold = true;
        if let Terminator::Return(_) = func[block].term {
            func[block].term = Terminator::Jump(next.into());
        }
    }
    let enter =
        |offset| Edge { to: head, args: source.params().iter().copied().chain([offset]).collect() };
    let mut b = Builder::new(func, next);
    let further = b.binary_imm(Binary::Add, copier.values[&offset], distance.into());
    let more = b.cmp_imm(Cond::Ne, further, (copies.count * distance).into());
    b.terminate(Terminator::Branch(more, [enter(further), done.into()]));
    func[done].term = Terminator::Return(None);
    enter(func.constant(Type::I64, 0))
}
