//! Bounds the cost of compiling a function in which very many values live for very long.
//!
//! Register allocation takes time for each pair of a value and a block that it lives through, and
//! cutting a kernel for each pair of a value and a barrier. Values in memory cost neither.

use std::mem;

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{
    Builder, Cast, Cond, Function, Op, Scalar, Slot, SlotData, Space, Table, Type, Value,
};

use crate::Loops;

/// The pairs that any function may have, and how many more for each block or barrier.
const VOLUME: usize = 100_000;
const VOLUME_PER_STEP: usize = 24;

/// Moves the values that live longest into slots, until the rest are within the budget. Says whether
/// there was any.
pub fn spill_if_crowded(func: &mut Function) -> bool {
    let steps =
        func.blocks.len() + func.insts().filter(|&inst| func[inst].op == Op::Barrier).count();
    if steps * func.values.len() <= VOLUME {
        return false;
    }
    let cfg = Cfg::new(func);
    let mut lives = lengths_of_lives(func, &cfg);
    let volume: usize = lives.iter().map(|life| life.0).sum();
    let Some(mut excess) = volume.checked_sub(VOLUME + VOLUME_PER_STEP * steps) else {
        return false;
    };
    lives.sort_unstable();
    let mut slots: Table<Value, Option<Slot>> = func.values.side(None);
    while let Some((length, value)) = lives.pop().filter(|_| excess > 0) {
        let size = in_memory(func.ty(value)).bytes();
        slots[value] = Some(func.slots.push(SlotData { size, align: size.next_power_of_two() }));
        excess = excess.saturating_sub(length);
    }

    for &block in &cfg.order {
        let (insts, mut term) =
            (mem::take(&mut func[block].insts), mem::take(&mut func[block].term));
        let mut b = Builder::new(func, block);
        b.func[block].params.clone().into_iter().for_each(|param| save(&mut b, &slots, param));
        for inst in insts {
            b.loc = b.func[inst].loc;
            let args = b.func[inst].args.clone();
            b.func[inst].args = args.into_iter().map(|arg| restore(&mut b, &slots, arg)).collect();
            b.func[block].insts.push(inst);
            save(&mut b, &slots, inst);
        }
        term.map_uses(|used| restore(&mut b, &slots, used));
        b.terminate(term);
    }
    true
}

/// How many blocks and barriers lie between each value's definition and its last use, in the order
/// of the graph. A use in a loop lasts until the loop's end.
fn lengths_of_lives(func: &Function, cfg: &Cfg) -> Vec<(usize, Value)> {
    let loops = Loops::new(func, cfg);
    let (mut defined, mut ends) = (func.values.side(0), func.blocks.side(0));
    let mut step = 0;
    for &block in &cfg.order {
        for &value in func[block].params.iter().chain(&func[block].insts) {
            step += usize::from(func[value].op == Op::Barrier);
            defined[value] = step;
        }
        (ends[block], step) = (step, step + 1);
    }

    let (homes, mut last_use) = (func.homes(), defined.clone());
    for &block in &cfg.order {
        let operands = |&inst: &Value| func[inst].args.iter().map(move |&arg| (arg, Some(inst)));
        let uses = func[block].insts.iter().flat_map(operands);
        for (value, user) in uses.chain(func[block].term.uses().map(|used| (used, None))) {
            let Some(home) = homes[value] else { continue };
            let around =
                loops.around(block).take_while(|&index| !loops.contains(index, home)).last();
            let last = around.and_then(|index| loops.list[index].blocks.last());
            let own = user.map_or(ends[block], |user| defined[user]);
            last_use[value] = last_use[value].max(last.map_or(own, |&last| ends[last]));
        }
    }
    let is_spilled = |value: &Value| !matches!(func[*value].op, Op::Slot(_));
    last_use
        .ids()
        .filter(is_spilled)
        .map(|value| (last_use[value] - defined[value], value))
        .collect()
}

fn in_memory(ty: Type) -> Type {
    if ty.scalar == Scalar::Bool { ty.of(Scalar::I32) } else { ty }
}

fn save(b: &mut Builder<'_>, slots: &Table<Value, Option<Slot>>, value: Value) {
    if let Some(slot) = slots[value] {
        let at = b.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]);
        let stored = b.cast(Cast::SExt, value, in_memory(b.ty(value)).scalar);
        b.store(at, stored);
    }
}

fn restore(b: &mut Builder<'_>, slots: &Table<Value, Option<Slot>>, value: Value) -> Value {
    let Some(slot) = slots[value] else { return value };
    let (ty, at) = (b.ty(value), b.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]));
    let loaded = b.load(in_memory(ty), at);
    if ty.scalar == Scalar::Bool { b.cmp_imm(Cond::Ne, loaded, 0) } else { loaded }
}
