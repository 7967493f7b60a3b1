//! Emits the control flow that vector code falls back on: a choice between two ways of computing a
//! value, and going through the lanes one at a time.

use ferrocl_ir::{
    Binary, Builder, Cond, Edge, Op, Scalar, SlotData, Space, Terminator, Type, Unary, Value,
};

/// A vector in a slot of its own, so that lanes can be picked at run time.
#[derive(Clone, Copy)]
pub struct LaneBuffer {
    address: Value,
    ty: Type,
}

impl LaneBuffer {
    /// Room for a vector.
    pub fn new(b: &mut Builder<'_>, ty: Type) -> LaneBuffer {
        let slot = b.func.slots.push(SlotData { size: ty.bytes(), align: 16 });
        LaneBuffer { address: b.emit(Op::Slot(slot), Type::ptr(Space::Private), &[]), ty }
    }

    /// A copy of a vector.
    pub fn holding(b: &mut Builder<'_>, vector: Value) -> LaneBuffer {
        let buffer = LaneBuffer::new(b, b.ty(vector));
        b.store(buffer.address, vector);
        buffer
    }

    /// The lane that an `i64` names.
    pub fn get(self, b: &mut Builder<'_>, lane: Value) -> Value {
        let at = b.index(self.address, lane, self.ty.scalar.bytes() as i64);
        b.load(self.ty.lane(), at)
    }

    /// Replaces the lane that an `i64` names.
    pub fn set(self, b: &mut Builder<'_>, lane: Value, value: Value) {
        let at = b.index(self.address, lane, self.ty.scalar.bytes() as i64);
        b.store(at, value);
    }

    /// The whole vector.
    pub fn vector(self, b: &mut Builder<'_>) -> Value {
        b.load(self.ty, self.address)
    }
}

/// Emits a loop that runs `body` with the number, as an `i64`, of each set bit of an `i32` that is not
/// zero, from the lowest up.
pub fn for_each_set_bit(
    b: &mut Builder<'_>,
    bits: Value,
    body: impl FnOnce(&mut Builder<'_>, Value),
) {
    let (head, after) = (b.func.add_block(), b.func.add_block());
    b.func[head].cold = b.func[b.block].cold;
    b.func[after].cold = b.func[b.block].cold;
    let left = b.func.add_param(head, Type::I32);
    b.jump(head, &[bits]);
    b.block = head;
    let lane = b.unary(Unary::Ctz, left);
    let lane = b.resize(lane, Scalar::I64, false);
    body(b, lane);
    let below = b.binary_imm(Binary::Add, left, -1);
    let rest = b.binary(Binary::And, left, below);
    let more = b.cmp_imm(Cond::Ne, rest, 0);
    let again = Edge { to: head, args: [rest].into_iter().collect() };
    b.terminate(Terminator::Branch(more, [again, after.into()]));
    b.block = after;
}

/// Emits a branch whose sides give one value, or nothing; the second side may be marked as cold.
pub fn if_else(
    b: &mut Builder<'_>,
    condition: Value,
    is_nearly_certain: bool,
    if_true: impl FnOnce(&mut Builder<'_>) -> Value,
    if_false: impl FnOnce(&mut Builder<'_>) -> Value,
) -> Value {
    let [first, second, after] = [(); 3].map(|()| b.func.add_block());
    let cold = b.func[b.block].cold;
    (b.func[first].cold, b.func[second].cold, b.func[after].cold) =
        (cold, cold || is_nearly_certain, cold);
    b.branch(condition, first, second);
    b.block = first;
    let first = if_true(b);
    let (ty, count) = (b.ty(first), usize::from(b.ty(first) != Type::VOID));
    b.jump(after, &[first][..count]);
    b.block = second;
    let second = if_false(b);
    b.jump(after, &[second][..count]);
    b.block = after;
    if count == 0 { first } else { b.func.add_param(after, ty) }
}
