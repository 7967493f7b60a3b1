//! Lays out a thread's scratch memory, and the frame of a vector of work-items.

use ferrocl_abi::launch::SCRATCH_MARGIN;
use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_ir::{Builder, Cast, Cond, Scalar, Type, Value};

/// Hands out consecutive ranges of bytes.
pub(crate) struct Scratch {
    end: u64,
    /// What its start and its size are multiples of.
    align: u64,
}

impl Default for Scratch {
    fn default() -> Scratch {
        Scratch { end: SCRATCH_MARGIN, align: ALIGNMENT }
    }
}

impl Scratch {
    /// A frame, which has no margin of its own, and lies as close to the next as its contents allow.
    pub(crate) fn frame() -> Scratch {
        Scratch { end: 0, align: 1 }
    }

    /// The offset of a new range. Large ones start on a cache line, so that vectors span none.
    pub(crate) fn take(&mut self, size: u64, align: u64) -> u64 {
        let align = align.max(size.next_power_of_two().min(64));
        let offset = self.end.next_multiple_of(align);
        (self.end, self.align) = (offset + size, self.align.max(align.min(ALIGNMENT)));
        offset
    }

    /// The offset of room for [`put`] to keep a value in.
    pub(crate) fn take_for(&mut self, ty: Type) -> u64 {
        self.take(in_memory(ty).bytes(), 1)
    }

    pub(crate) fn size(&self) -> u64 {
        self.end.next_multiple_of(self.align)
    }
}

/// Stores a value of any type, masks included.
pub(crate) fn put(b: &mut Builder<'_>, base: Value, offset: u64, value: Value) {
    let value = b.cast(Cast::SExt, value, in_memory(b.ty(value)).scalar);
    let at = b.offset(base, offset as i64);
    b.store(at, value);
}

/// Loads what [`put`] stored.
pub(crate) fn get(b: &mut Builder<'_>, base: Value, offset: u64, ty: Type) -> Value {
    let at = b.offset(base, offset as i64);
    let value = b.load(in_memory(ty), at);
    if ty.scalar == Scalar::Bool { b.cmp_imm(Cond::LtS, value, 0) } else { value }
}

fn in_memory(ty: Type) -> Type {
    if ty.scalar == Scalar::Bool { ty.of(Scalar::I32) } else { ty }
}
