//! Integer functions.

mod bit_field;
pub(super) mod dot_product;

use ferrocl_ir::{Binary, Cast, Op, Promise, Scalar, Type, Unary, Value};

use super::Number;
use super::call::{Call, Emit};
use super::overload::Slot::{Doubled, Gen, Unsigned};
use super::overload::{BINARY, Builtin, INTEGERS, TERNARY, UNARY};

pub(super) fn find(name: &str) -> Option<Builtin> {
    let integer = |forms, emit: Emit| Builtin::generic(INTEGERS, forms, emit);
    let word = |forms, emit: Emit| Builtin::generic(&[Number::Int, Number::UInt], forms, emit);
    Some(match name {
        "abs" => integer(&[&[Unsigned, Gen]], |c| {
            if c.element().is_signed() { c.op(Op::Unary(Unary::Abs)) } else { c.args[0] }
        }),
        "abs_diff" => integer(&[&[Unsigned, Gen, Gen]], |c| {
            let [a, b] = c.take();
            let (high, low) = (max(c, a, b), min(c, a, b));
            c.binary(Binary::Sub, high, low)
        }),
        "add_sat" => integer(BINARY, |c| add_sat(c, c.args[0], c.args[1], c.element().is_signed())),
        "sub_sat" => integer(BINARY, sub_sat),
        "hadd" => integer(BINARY, |c| mean(c, Binary::And, Binary::Add)),
        "rhadd" => integer(BINARY, |c| match c.element() {
            Number::UChar | Number::UShort => c.op(Op::Binary(Binary::AvgU)),
            _ => mean(c, Binary::Or, Binary::Sub),
        }),
        "clz" => integer(UNARY, |c| c.op(Op::Unary(Unary::Clz))),
        "ctz" => integer(UNARY, |c| c.op(Op::Unary(Unary::Ctz))).since(200),
        "popcount" => integer(UNARY, |c| c.op(Op::Unary(Unary::Popcount))),
        "rotate" => integer(BINARY, |c| c.op(Op::Binary(Binary::Rotl))),
        "mul_hi" => integer(BINARY, mul_hi),
        "mad_hi" => integer(TERNARY, |c| {
            let (high, addend) = (mul_hi(c), c.args[2]);
            c.binary(Binary::Add, high, addend)
        }),
        "mad_sat" => integer(TERNARY, mad_sat),
        "mul24" => word(BINARY, mul24),
        "mad24" => word(TERNARY, |c| {
            let (product, addend) = (mul24(c), c.args[2]);
            like_operator(c, Binary::Add, product, addend)
        }),
        "upsample" => Builtin::generic(&INTEGERS[..6], &[&[Doubled, Gen, Unsigned]], upsample),
        _ => return bit_field::find(name).or_else(|| dot_product::find(name)),
    })
}

pub(super) fn min(c: &mut Call, a: Value, b: Value) -> Value {
    let op = c.by_sign(Binary::MinS, Binary::MinU);
    c.binary(op, a, b)
}

pub(super) fn max(c: &mut Call, a: Value, b: Value) -> Value {
    let op = c.by_sign(Binary::MaxS, Binary::MaxU);
    c.binary(op, a, b)
}

/// Clamps `a`, of a type with this sign, to the range of `to`.
pub(super) fn saturate(c: &mut Call, mut a: Value, signed: bool, to: Number) -> Value {
    let from = Number::integer(c.ty(a).scalar.bits(), signed);
    let (have, want) = (range(from), range(to));
    if have.0 < want.0 {
        a = c.binary_imm(Binary::MaxS, a, want.0 as i64);
    }
    if have.1 > want.1 {
        a = c.binary_imm(if signed { Binary::MinS } else { Binary::MinU }, a, want.1 as i64);
    }
    a
}

/// The least and greatest values of an integer type.
pub(super) fn range(number: Number) -> (i128, i128) {
    let least = if number.is_signed() { -1 << (number.bits() - 1) } else { 0 };
    (least, least + (1 << number.bits()) - 1)
}

fn add_sat(c: &mut Call, a: Value, b: Value, signed: bool) -> Value {
    if c.ty(a).scalar.bits() < 32 {
        return c.binary(if signed { Binary::AddSatS } else { Binary::AddSatU }, a, b);
    }
    if signed {
        let sum = c.binary(Binary::Add, a, b);
        return unless_overflowed(c, a, sum, [b, sum]);
    }
    let room = c.unary(Unary::Not, a);
    let step = c.binary(Binary::MinU, b, room);
    c.binary(Binary::Add, a, step)
}

fn sub_sat(c: &mut Call) -> Value {
    let [a, b] = c.take();
    if c.element().bits() < 32 {
        let op = c.by_sign(Binary::SubSatS, Binary::SubSatU);
        return c.binary(op, a, b);
    }
    if c.element().is_signed() {
        let difference = c.binary(Binary::Sub, a, b);
        return unless_overflowed(c, a, difference, [a, b]);
    }
    let high = max(c, a, b);
    c.binary(Binary::Sub, high, b)
}

/// `result`, or the limit on the side of `a` if its sign is not that of `result` and the signs of
/// `pair` differ too.
fn unless_overflowed(c: &mut Call, a: Value, result: Value, pair: [Value; 2]) -> Value {
    let flipped = c.binary(Binary::Xor, a, result);
    let differ = c.binary(Binary::Xor, pair[0], pair[1]);
    let both = c.binary(Binary::And, flipped, differ);
    let overflowed = c.sign_bit(both);
    let (least, greatest) = range(Number::integer(c.ty(a).scalar.bits(), true));
    let (least, greatest) = (c.int_like(a, least as i64), c.int_like(a, greatest as i64));
    let negative = c.sign_bit(a);
    let limit = c.select(negative, least, greatest);
    c.select(overflowed, limit, result)
}

/// `a + b` is `2 (a & b) + (a ^ b)`, and also `2 (a | b) - (a ^ b)`.
fn mean(c: &mut Call, merge: Binary, correct: Binary) -> Value {
    let [a, b] = c.take();
    let merged = c.binary(merge, a, b);
    let odd = c.binary(Binary::Xor, a, b);
    let shift = c.by_sign(Binary::ShrS, Binary::ShrU);
    let half = c.binary_imm(shift, odd, 1);
    c.binary(correct, merged, half)
}

fn mul_hi(c: &mut Call) -> Value {
    let [a, b] = c.take();
    let op = c.by_sign(Binary::MulHiS, Binary::MulHiU);
    c.binary(op, a, b)
}

fn mad_sat(c: &mut Call) -> Value {
    let element = c.element();
    if element.bits() == 64 {
        return c.map("mad_sat", c.result.ir(), c.args);
    }
    let (wide, signed) = (Scalar::int((2 * element.bits()).max(32)), element.is_signed());
    let [a, b, addend] = c.take().map(|arg| c.resize(arg, wide, signed));
    let product = c.binary(Binary::Mul, a, b);
    let sum = c.binary(Binary::Add, product, addend);
    let clamped = saturate(c, sum, signed, element);
    c.cast(Cast::Trunc, clamped, element.scalar())
}

fn mul24(c: &mut Call) -> Value {
    let ([a, b], bits) = (c.take(), c.int(Type::I32, 24));
    for factor in [a, b] {
        c.promise(c.by_sign(Promise::FitsSigned, Promise::FitsUnsigned), &[factor, bits]);
    }
    like_operator(c, Binary::Mul, a, b)
}

/// Programs compute indices with `mul24` and `mad24`, so these promise what `*` and `+` do.
fn like_operator(c: &mut Call, op: Binary, a: Value, b: Value) -> Value {
    let result = c.binary(op, a, b);
    c.func[result].no_wrap = c.element().is_signed();
    result
}

fn upsample(c: &mut Call) -> Value {
    let (wide, bits) = (c.result.ir().scalar, c.element().bits());
    let [high, low] = c.take().map(|arg| c.cast(Cast::ZExt, arg, wide));
    let high = c.binary_imm(Binary::Shl, high, bits.into());
    c.binary(Binary::Or, high, low)
}
