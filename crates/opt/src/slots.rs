//! Finds how each slot of private memory is used.

use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Function, Op, Slot, Table, Value};

/// An instruction that reads or writes a slot.
#[derive(Clone, Copy)]
pub struct SlotAccess {
    /// A `Load`, `Store`, `Copy` or `Zero`.
    pub inst: Value,
    /// Which of its operands points into the slot.
    pub operand: usize,
    /// Where in the slot, if that is constant.
    pub offset: Option<i64>,
}

/// The uses of all slots of a function.
pub struct SlotUses {
    /// The accesses to each slot; none for one whose address is used in any other way.
    pub accesses: Table<Slot, Option<Vec<SlotAccess>>>,
    /// For `Slot` instructions and each `Index` of one: the slot, and the offset if it is constant.
    pub pointers: Table<Value, Option<(Slot, Option<i64>)>>,
}

impl SlotUses {
    /// Analyses a function that has not been vectorised.
    pub fn new(func: &Function) -> SlotUses {
        let mut accesses = func.slots.side(Some(Vec::new()));
        let mut pointers: Table<Value, Option<(Slot, Option<i64>)>> = func.values.side(None);
        for block in Cfg::new(func).order {
            for &inst in &func[block].insts {
                let (op, args) = (func[inst].op, &func[inst].args);
                if let Op::Slot(slot) = op {
                    pointers[inst] = Some((slot, Some(0)));
                }
                for (operand, &arg) in args.iter().enumerate() {
                    let Some((slot, offset)) = pointers[arg] else { continue };
                    match (op, operand) {
                        (Op::Index(scale), 0) => {
                            let step = func.as_signed(args[1]).and_then(|n| n.checked_mul(scale));
                            let moved =
                                offset.zip(step).and_then(|(at, step)| at.checked_add(step));
                            pointers[inst] = Some((slot, moved));
                        }
                        (Op::Load(_) | Op::Store(_) | Op::Zero(..), 0) | (Op::Copy(..), _) => {
                            if let Some(list) = &mut accesses[slot] {
                                list.push(SlotAccess { inst, operand, offset });
                            }
                        }
                        _ => accesses[slot] = None,
                    }
                }
            }
            for (slot, _) in func[block].term.uses().filter_map(|used| pointers[used]) {
                accesses[slot] = None;
            }
        }
        SlotUses { accesses, pointers }
    }
}

impl SlotAccess {
    /// The number of bytes touched.
    pub fn size(self, func: &Function) -> u64 {
        match func[self.inst].op {
            Op::Copy(size, _) | Op::Zero(size, _) => size,
            _ => self.ty(func).map_or(0, |ty| ty.bytes()),
        }
    }

    /// The type that a load or store moves.
    pub fn ty(self, func: &Function) -> Option<ferrocl_ir::Type> {
        match func[self.inst].op {
            Op::Load(_) => Some(func.ty(self.inst)),
            Op::Store(_) => Some(func.ty(func[self.inst].args[1])),
            _ => None,
        }
    }

    /// Whether the slot is written.
    pub fn writes(self, func: &Function) -> bool {
        self.operand == 0 && !matches!(func[self.inst].op, Op::Load(_))
    }
}
