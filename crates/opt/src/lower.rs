//! Spells out switches and block copies in simpler instructions.

use std::mem;

use ferrocl_ir::{Binary, Builder, Cond, Edge, Function, Mem, Op, Scalar, Terminator, Type, Value};

use crate::rewrite;

/// Replaces every `Switch` with a binary search.
pub fn expand_switches(func: &mut Function) {
    for block in func.blocks.ids() {
        let Terminator::Switch(value, cases, edges) = &mut func[block].term else { continue };
        let (value, mut edges) = (*value, mem::take(edges));
        let Some(default) = edges.pop() else { continue };
        let mut cases: Vec<(u64, Edge)> = mem::take(cases).into_iter().zip(edges).collect();
        cases.sort_by_key(|&(case, _)| case);
        let mut b = Builder::new(func, block);
        b.loc = b.func[value].loc;
        search(&mut b, value, &cases, &default);
    }
}

fn search(b: &mut Builder<'_>, value: Value, cases: &[(u64, Edge)], default: &Edge) {
    const LINEAR: usize = 3;
    if cases.len() > LINEAR {
        let (low, high) = cases.split_at(cases.len() / 2);
        let is_low = b.cmp_imm(Cond::LtU, value, high[0].0 as i64);
        let halves = [low, high].map(|half| (half, b.func.add_block()));
        b.branch(is_low, halves[0].1, halves[1].1);
        for (half, block) in halves {
            b.block = block;
            search(b, value, half, default);
        }
        return;
    }
    for (case, edge) in cases {
        let found = b.cmp_imm(Cond::Eq, value, *case as i64);
        let next = b.func.add_block();
        b.terminate(Terminator::Branch(found, [edge.clone(), next.into()]));
        b.block = next;
    }
    b.terminate(Terminator::Jump(default.clone()));
}

/// Replaces every `Copy` and `Zero` with loads and stores, in a loop if they are many.
pub fn expand_copies(func: &mut Function) {
    const STRAIGHT: u64 = 32;
    if !func.insts().any(|inst| matches!(func[inst].op, Op::Copy(..) | Op::Zero(..))) {
        return;
    }
    rewrite(func, |b, value| {
        let (Op::Copy(size, mem) | Op::Zero(size, mem)) = b.func[value].op else { return None };
        let (to, from) = (b.func[value].args[0], b.func[value].args.get(1).copied());
        // The unit is a guess at the size of the elements, so that accesses to an array are alike.
        let unit = if mem.align == 8 { 8 } else { mem.align.clamp(1, 4) };
        let unit = 1u16 << unit.trailing_zeros().min(size.trailing_zeros());
        let (ty, count) = (Type::from(Scalar::int(u32::from(unit) * 8)), size / u64::from(unit));
        let mem = Mem { align: unit, ..mem };
        for_each_index(b, count, STRAIGHT, |b, index| {
            let data = match from {
                Some(from) => {
                    let from = b.index(from, index, unit.into());
                    b.emit(Op::Load(mem), ty, &[from])
                }
                None => b.int(ty, 0),
            };
            let to = b.index(to, index, unit.into());
            b.emit(Op::Store(mem), Type::VOID, &[to, data]);
        });
        Some(to)
    });
}

/// Emits `body` for each `i64` below `count`: in a loop, if there are more than `straight`.
pub fn for_each_index(
    b: &mut Builder<'_>,
    count: u64,
    straight: u64,
    mut body: impl FnMut(&mut Builder<'_>, Value),
) {
    if count <= straight {
        for index in 0..count {
            let index = b.int(Type::I64, index as i64);
            body(b, index);
        }
        return;
    }
    let (head, after) = (b.func.add_block(), b.func.add_block());
    let (index, zero) = (b.func.add_param(head, Type::I64), b.int(Type::I64, 0));
    b.jump(head, &[zero]);
    b.block = head;
    body(b, index);
    let next = b.binary_imm(Binary::Add, index, 1);
    let more = b.cmp_imm(Cond::Ne, next, count as i64);
    let again = Edge { to: head, args: [next].into_iter().collect() };
    b.terminate(Terminator::Branch(more, [again, after.into()]));
    b.block = after;
}
