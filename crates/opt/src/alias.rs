//! Which memory accesses may touch the same bytes.

use ferrocl_ir::{Function, Op, Space, Value};

use crate::Facts;

/// Splits a pointer into another and a constant number of bytes.
pub fn constant_offset(func: &Function, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    while let Op::Index(scale) = func[pointer].op
        && let Some(count) = func.as_signed(func[pointer].args[1])
    {
        offset = offset.wrapping_add(count.wrapping_mul(scale));
        pointer = func[pointer].args[0];
    }
    (pointer, offset)
}

/// The pointer that a chain of `Index` starts from.
pub fn root(func: &Function, mut pointer: Value) -> Value {
    while let Op::Index(_) = func[pointer].op {
        pointer = func[pointer].args[0];
    }
    pointer
}

/// The bytes that a plain load or store touches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place {
    root: Value,
    pub(crate) base: Value,
    pub(crate) offset: i64,
    size: i64,
}

/// What an instruction does to memory.
#[derive(Clone, Copy)]
pub(crate) enum Effect {
    None,
    /// It is a hint, or a call that touches nothing of the caller's.
    Isolated,
    Reads(Place),
    Writes(Place),
    /// It may read or write anything, or orders other accesses.
    Unknown,
}

pub(crate) fn effect(func: &Function, facts: &Facts<'_>, value: Value) -> Effect {
    let inst = &func[value];
    let place = |data: Value| {
        let (base, offset) = constant_offset(func, inst.args[0]);
        Place { root: root(func, base), base, offset, size: func.ty(data).bytes() as i64 }
    };
    match (inst.op, inst.args.len()) {
        (Op::Load(mem), 1) if !mem.volatile => Effect::Reads(place(value)),
        (Op::Store(mem), 2) if !mem.volatile => Effect::Writes(place(inst.args[1])),
        (op, _) if op.is_pure() => Effect::None,
        (Op::Prefetch, _) => Effect::Isolated,
        (Op::Call(callee), _) if facts.isolated.is_some_and(|isolated| isolated[callee]) => {
            Effect::Isolated
        }
        _ => Effect::Unknown,
    }
}

impl Place {
    /// Whether nothing changes it during a launch.
    pub(crate) fn is_constant(self, func: &Function) -> bool {
        func.ty(self.base).scalar.space() == Some(Space::Constant)
    }

    pub(crate) fn may_overlap(self, other: Place, func: &Function, facts: &Facts<'_>) -> bool {
        if self.base == other.base {
            let gap = other.offset.wrapping_sub(self.offset);
            return gap < self.size && gap > -other.size;
        }
        may_share_object(func, facts, self.root, other.root)
    }
}

/// Whether two pointers may address the same object.
pub fn may_share_object(func: &Function, facts: &Facts<'_>, a: Value, b: Value) -> bool {
    let spaces = [a, b].map(|pointer| func.ty(pointer).scalar.space());
    if spaces[0] != spaces[1] {
        return spaces.contains(&Some(Space::Generic));
    }
    let (a, b) = (root(func, a), root(func, b));
    let is_object = |root: Value| match func[root].op {
        Op::Slot(_) | Op::Global(_) => true,
        Op::Param => facts.distinct_params && func.params().contains(&root),
        _ => false,
    };
    let same = a == b || (func[a].op == func[b].op && func[a].op != Op::Param);
    same || !is_object(a) || !is_object(b)
}
