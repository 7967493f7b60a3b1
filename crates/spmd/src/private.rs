//! Lays out the lanes' copies of private memory.

use ferrocl_ir::{Args, Function, Mem, Op, Slot, Table, Type};
use ferrocl_opt::{SlotUses, rewrite};

/// Interleaves the copies of each slot whose address goes nowhere and whose elements have one size,
/// so that the lanes find an element side by side. Other slots get one copy after another. Gives the
/// distance between two lanes' copies of each slot.
pub(crate) fn lay_out_slots(func: &mut Function, width: u16) -> Table<Slot, u64> {
    let apart = func.slots.values().map(|slot| slot.size.max(1).next_multiple_of(slot.align));
    let mut strides: Table<Slot, u64> = apart.collect();
    if width == 1 || !func.insts().any(|inst| matches!(func[inst].op, Op::Slot(_))) {
        return strides;
    }

    let uses = SlotUses::new(func);
    let mut elements: Table<Slot, Option<u64>> = (uses.accesses.values())
        .map(|accesses| {
            let mut sizes =
                accesses.as_ref()?.iter().map(|access| Some(access.ty(func)?.scalar.bytes()));
            let first = sizes.next()??;
            sizes.all(|size| size == Some(first)).then_some(first)
        })
        .collect();
    for inst in func.insts() {
        if let (Op::Index(scale), Some((slot, _))) = (func[inst].op, uses.pointers[inst]) {
            let step = scale.wrapping_mul(func.as_signed(func[inst].args[1]).unwrap_or(1));
            elements[slot] = elements[slot].filter(|&size| step % size as i64 == 0);
        }
    }

    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        let (slot, _) = uses.pointers.get(*inst.args.first()?).copied()??;
        let gap = (elements[slot]? * u64::from(width)) as i64;
        let lane_mem = |mem: Mem| Mem { align: (gap / i64::from(width)) as u16, ..mem };
        match inst.op {
            Op::Index(scale) => {
                b.func[value].op = Op::Index(scale.wrapping_mul(width.into()));
                None
            }
            Op::Load(mem) if inst.ty.is_vector() => {
                let lanes: Args = (0..inst.ty.lanes)
                    .map(|lane| {
                        let at = b.offset(inst.args[0], i64::from(lane) * gap);
                        b.emit(Op::Load(lane_mem(mem)), inst.ty.lane(), &[at])
                    })
                    .collect();
                Some(b.build(&lanes))
            }
            Op::Store(mem) if b.ty(inst.args[1]).is_vector() => {
                for lane in 0..b.ty(inst.args[1]).lanes {
                    let at = b.offset(inst.args[0], i64::from(lane) * gap);
                    let part = b.extract(inst.args[1], lane);
                    b.emit(Op::Store(lane_mem(mem)), Type::VOID, &[at, part]);
                }
                Some(value)
            }
            _ => None,
        }
    });
    for (slot, element) in elements.iter() {
        strides[slot] = element.unwrap_or(strides[slot]);
    }
    strides
}
