//! Gives what is undefined a known value, so that a kernel's reliance on it shows.

use std::mem;

use ferrocl_ir::{Binary, Block, Builder, Cond, Edge, Function, Op, Space, Terminator, Type};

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
        let size = b.func.slots[slot].size as i64;
        if size == 0 {
            continue;
        }
        let start = b.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]);
        let (body, after) = (b.func.add_block(), b.func.add_block());
        let (index, zero) = (b.func.add_param(body, Type::I64), b.int(Type::I64, 0));
        b.jump(body, &[zero]);
        b.block = body;
        let (at, byte) = (b.index(start, index, 1), b.func.constant(Type::I8, pattern));
        b.store(at, byte);
        let next = b.binary_imm(Binary::Add, index, 1);
        let (more, again) = (b.cmp_imm(Cond::Ne, next, size), [next].into_iter().collect());
        b.terminate(Terminator::Branch(more, [Edge { to: body, args: again }, after.into()]));
        b.block = after;
    }
    b.func[b.block].insts.extend(insts);
    b.terminate(term);
}
