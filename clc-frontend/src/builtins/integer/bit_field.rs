//! The functions of `cl_khr_extended_bit_ops`.

use ferrocl_ir::{Binary, Cond, Value};

use crate::builtins::call::{Call, Emit};
use crate::builtins::overload::Slot::{Gen, Signed, Unsigned};
use crate::builtins::overload::{Builtin, Form, INTEGERS, UINT, UNARY};

pub(super) fn find(name: &str) -> Option<Builtin> {
    let (forms, emit): (&[Form], Emit) = match name {
        "bitfield_insert" => (&[&[Gen, Gen, Gen, UINT, UINT]], insert),
        "bitfield_extract_signed" => (&[&[Signed, Gen, UINT, UINT]], |c| extract(c, Binary::ShrS)),
        "bitfield_extract_unsigned" => {
            (&[&[Unsigned, Gen, UINT, UINT]], |c| extract(c, Binary::ShrU))
        }
        "bit_reverse" => (UNARY, reverse),
        _ => return None,
    };
    Some(Builtin::generic(INTEGERS, forms, emit).needs("cl_khr_extended_bit_ops"))
}

/// An offset or a count, in each lane of the result's type.
fn in_each_lane(c: &mut Call, amount: Value) -> Value {
    let ty = c.result.ir();
    let amount = c.resize(amount, ty.scalar, false);
    c.splat(amount, ty.lanes)
}

/// The highest `count` bits of `x`, moved to the lowest by `shift`.
fn highest_bits(c: &mut Call, x: Value, count: Value, shift: Binary) -> Value {
    let (zero, amount) = (c.int_like(x, 0), in_each_lane(c, count));
    // Shifts count modulo the width, so an empty field needs a case of its own.
    let others = c.binary(Binary::Sub, zero, amount);
    let (field, is_empty) = (c.binary(shift, x, others), c.cmp_imm(Cond::Eq, count, 0));
    c.select(is_empty, zero, field)
}

fn extract(c: &mut Call, shift: Binary) -> Value {
    let [base, offset, count] = c.take();
    let (end, zero) = (c.binary(Binary::Add, offset, count), c.int_like(count, 0));
    let above = c.binary(Binary::Sub, zero, end);
    let above = in_each_lane(c, above);
    let raised = c.binary(Binary::Shl, base, above);
    highest_bits(c, raised, count, shift)
}

fn insert(c: &mut Call) -> Value {
    let [base, field, offset, count] = c.take();
    let (ones, offset) = (c.int_like(base, -1), in_each_lane(c, offset));
    let mask = highest_bits(c, ones, count, Binary::ShrU);
    let [field, mask] = [field, mask].map(|bits| c.binary(Binary::Shl, bits, offset));
    c.merge_bits(base, field, mask)
}

/// Exchanges neighbouring bits, then pairs, and so on up to the two halves.
fn reverse(c: &mut Call) -> Value {
    let ([mut x], half) = (c.take(), i64::from(c.element().bits() / 2));
    for step in (0..half.ilog2()).map(|power| 1 << power) {
        let lower_of_each = (u64::MAX / ((1 << step) + 1)) as i64;
        let low = c.binary_imm(Binary::And, x, lower_of_each);
        let raised = c.binary_imm(Binary::Shl, low, step);
        let high = c.binary_imm(Binary::ShrU, x, step);
        let lowered = c.binary_imm(Binary::And, high, lower_of_each);
        x = c.binary(Binary::Or, raised, lowered);
    }
    c.binary_imm(Binary::Rotl, x, half)
}
