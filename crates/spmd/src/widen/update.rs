//! The atomic operations that no back end has an instruction for: those on floats, and on 16 bits.
//!
//! They become loops of compare-and-exchange only now, so that [`crate::wait`] need not look at them
//! at all. Sixteen bits are changed through the aligned word that holds them, which lies in
//! the same page, and whose other half is written back only if it has not changed.

use ferrocl_ir::{
    Args, AtomicOp, Binary, Builder, Cond, Edge, Mem, Op, Order, Scalar, Scope, Terminator, Type,
    Value,
};

use super::is_scratch;

/// An atomic operation on one scalar of type `ty`.
#[derive(Clone, Copy)]
pub(super) struct Update {
    pub op: AtomicOp,
    pub order: Order,
    pub scope: Scope,
    pub ty: Type,
}

impl Update {
    /// Whether the back ends need this module for it.
    pub fn is_needed(self) -> bool {
        self.ty.scalar.is_float() || self.ty == Type::I16
    }

    /// Performs it for one work-item, and gives the old value.
    pub fn once(self, b: &mut Builder<'_>, at: Value, operands: &[Value]) -> Value {
        match *operands {
            [operand] => self.replace(b, at, |b, old| self.combine(b, old, operand)),
            _ if is_scratch(b.ty(at)) => read_unshared(b, self.ty, at),
            _ => {
                let word = Word::around(b, at, self.ty);
                let load = Op::Atomic(AtomicOp::Load, self.order, self.scope);
                let bits = b.emit(load, word.ty, &[word.at]);
                word.part(b, bits, self.ty)
            }
        }
    }

    /// Performs an operation on floats for the live lanes in turn, but with a single access to
    /// memory. It gives the old value that each lane saw.
    pub fn for_all_lanes(
        self,
        b: &mut Builder<'_>,
        at: Value,
        mut operands: Value,
        mask: Option<Value>,
    ) -> Value {
        let ty = b.ty(operands);
        if let Some(mask) = mask {
            let neutral = b.float(ty, if self.op == AtomicOp::FAdd { -0.0 } else { f64::NAN });
            operands = b.select(mask, operands, neutral);
        }
        let mut seen = Args::new();
        self.replace(b, at, |b, old| {
            (0..ty.lanes).fold(old, |old, lane| {
                seen.push(old);
                let operand = b.extract(operands, lane);
                self.combine(b, old, operand)
            })
        });
        b.build(&seen)
    }

    fn combine(self, b: &mut Builder<'_>, old: Value, operand: Value) -> Value {
        match self.op.arithmetic() {
            Some(extreme @ (Binary::FMin | Binary::FMax)) => {
                let new = b.binary(extreme, old, operand);
                let is_nan = b.cmp(Cond::FNe, operand, operand);
                b.select(is_nan, old, new)
            }
            Some(arithmetic) => b.binary(arithmetic, old, operand),
            None => operand,
        }
    }

    /// Replaces the value in memory with a function of it, and gives the old value.
    fn replace(
        self,
        b: &mut Builder<'_>,
        at: Value,
        change: impl FnOnce(&mut Builder<'_>, Value) -> Value,
    ) -> Value {
        if is_scratch(b.ty(at)) {
            let old = read_unshared(b, self.ty, at);
            let new = change(b, old);
            b.store(at, new);
            return old;
        }
        let word = Word::around(b, at, self.ty);
        let load = Op::Atomic(AtomicOp::Load, Order::Relaxed, self.scope);
        let first = b.emit(load, word.ty, &[word.at]);
        let [head, after] = [(); 2].map(|()| b.func.add_block());
        let cold = b.func[b.block].cold;
        (b.func[head].cold, b.func[after].cold) = (cold, cold);
        let expected = b.func.add_param(head, word.ty);
        b.jump(head, &[first]);

        b.block = head;
        let old = word.part(b, expected, self.ty);
        let new = change(b, old);
        let desired = word.with_part(b, expected, new);
        let exchange = Op::Atomic(AtomicOp::CompareExchange, self.order, self.scope);
        let found = b.emit(exchange, word.ty, &[word.at, expected, desired]);
        let failed = b.cmp(Cond::Ne, found, expected);
        let again = Edge { to: head, args: Args::from_slice(&[found]) };
        b.terminate(Terminator::Branch(failed, [again, after.into()]));
        b.block = after;
        old
    }
}

/// The read of an atomic operation on the scratch memory. It is volatile, since the group's vectors
/// find different values there.
pub(super) fn read_unshared(b: &mut Builder<'_>, ty: Type, at: Value) -> Value {
    b.emit(Op::Load(Mem { volatile: true, ..Mem::aligned(ty.bytes() as u16) }), ty, &[at])
}

/// The `i32` or `i64` in memory that holds a scalar.
#[derive(Clone, Copy)]
struct Word {
    at: Value,
    ty: Type,
    /// The bits below the scalar, if that is only half of the word.
    shift: Option<Value>,
}

impl Word {
    fn around(b: &mut Builder<'_>, at: Value, scalar: Type) -> Word {
        if scalar.scalar.bits() > 16 {
            return Word { at, ty: scalar.as_int(), shift: None };
        }
        let address = b.bits(at, Type::I64);
        let bytes = b.binary_imm(Binary::And, address, 2);
        let bits = b.binary_imm(Binary::Shl, bytes, 3);
        let shift = Some(b.resize(bits, Scalar::I32, false));
        Word { at: b.index(at, bytes, -1), ty: Type::I32, shift }
    }

    fn part(self, b: &mut Builder<'_>, word: Value, ty: Type) -> Value {
        let lowered = self.shift.map_or(word, |shift| b.binary(Binary::ShrU, word, shift));
        let bits = b.resize(lowered, ty.as_int().scalar, false);
        b.bits(bits, ty)
    }

    fn with_part(self, b: &mut Builder<'_>, word: Value, part: Value) -> Value {
        let bits = b.bits(part, b.ty(part).as_int());
        let Some(shift) = self.shift else { return bits };
        let old = self.part(b, word, Type::I16);
        let flips = b.binary(Binary::Xor, old, bits);
        let flips = b.resize(flips, Scalar::I32, false);
        let flips = b.binary(Binary::Shl, flips, shift);
        b.binary(Binary::Xor, word, flips)
    }
}
