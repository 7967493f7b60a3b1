//! Gives what is undefined a known value, so that a kernel's reliance on it shows.

use std::{iter, mem};

use ferrocl_ir::{Block, Builder, Function, Inst, Op, Space, Type};

use crate::for_each_index;

/// Takes out what only checks heed: each `Unset` and each `Promise`.
pub fn resolve_unset(func: &mut Function) {
    let is_hint = |inst: &Inst| matches!(inst.op, Op::Unset(_) | Op::Promise(_));
    let hints: Vec<_> = func.insts().filter(|&inst| is_hint(&func[inst])).collect();
    if hints.is_empty() {
        return;
    }
    let mut replaced = func.values.side(None);
    for value in hints {
        replaced[value] = Some(match func[value].op {
            Op::Promise(_) => func[value].args[0],
            _ => func.undef(func.ty(value)),
        });
    }
    let replacement = |value| replaced.get(value).copied().flatten();
    // One hint may be of another. Only code that nothing reaches can have a circle of them.
    let chain = |value| iter::successors(Some(value), |&it| replacement(it)).take(replaced.len());
    func.map_uses(|value| chain(value).last().unwrap_or(value));
    for block in func.blocks.values_mut() {
        block.insts.retain(|&inst| replacement(inst).is_none());
    }
}

/// Makes every byte of undefined values, and of private memory when the function starts, this one.
pub fn fill_undefined(func: &mut Function, byte: u8) {
    let pattern = u64::from_le_bytes([byte; 8]);
    let mut replaced = func.values.side(None);
    for value in replaced.ids() {
        if func[value].op == Op::Undef {
            replaced[value] = Some(func.constant(func.ty(value), pattern));
        }
    }
    func.map_uses(|value| replaced[value].unwrap_or(value));

    let entry = &mut func[Block::ENTRY];
    let (insts, term) = (mem::take(&mut entry.insts), mem::take(&mut entry.term));
    let mut b = Builder::new(func, Block::ENTRY);
    for slot in b.func.slots.ids() {
        let (size, byte) = (b.func.slots[slot].size, b.func.constant(Type::I8, pattern));
        let start = b.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]);
        for_each_index(&mut b, size, 0, |b, index| {
            let at = b.index(start, index, 1);
            b.store(at, byte);
        });
    }
    b.func[b.block].insts.extend(insts);
    b.terminate(term);
}
