//! Relational functions, and shuffles.

use ferrocl_ir::{Binary, Cast, Cond, Scalar, Unary, Value};

use super::call::{Call, Emit};
use super::overload::Slot::{Gen, LikeFirst, Signed, Truth, Unsigned};
use super::overload::{Builtin, FLOATS, Form, INT, INTEGERS, NUMBERS, TERNARY};

pub(super) fn find(name: &str) -> Option<Builtin> {
    let of_one = |emit: Emit| Builtin::generic(FLOATS, &[&[Truth, Gen]], emit);
    let of_two = |emit: Emit| Builtin::generic(FLOATS, &[&[Truth, Gen, Gen]], emit);
    let shuffling =
        |forms: &'static [Form]| Builtin::generic(NUMBERS, forms, shuffle).widths(&[2, 4, 8, 16]);
    Some(match name {
        "isequal" => of_two(|c| compare(c, Cond::FEq, 0, 1)),
        "isnotequal" => of_two(|c| compare(c, Cond::FNe, 0, 1)),
        "isless" => of_two(|c| compare(c, Cond::FLt, 0, 1)),
        "islessequal" => of_two(|c| compare(c, Cond::FLe, 0, 1)),
        "isgreater" => of_two(|c| compare(c, Cond::FLt, 1, 0)),
        "isgreaterequal" => of_two(|c| compare(c, Cond::FLe, 1, 0)),
        "islessgreater" => of_two(|c| combine(c, Cond::FLt, Binary::Or, [(0, 1), (1, 0)])),
        "isordered" => of_two(|c| combine(c, Cond::FEq, Binary::And, [(0, 0), (1, 1)])),
        "isunordered" => of_two(|c| combine(c, Cond::FNe, Binary::Or, [(0, 0), (1, 1)])),
        "isnan" => of_one(|c| compare(c, Cond::FNe, 0, 0)),
        "isinf" => of_one(|c| {
            let infinite = magnitude_is(c, Cond::FEq, f64::INFINITY);
            truth(c, infinite)
        }),
        "isfinite" => of_one(|c| {
            let finite = magnitude_is(c, Cond::FLt, f64::INFINITY);
            truth(c, finite)
        }),
        "isnormal" => of_one(is_normal),
        "signbit" => of_one(|c| {
            let negative = c.sign_bit(c.args[0]);
            truth(c, negative)
        }),
        "any" => Builtin::generic(INTEGERS, &[&[INT, Gen]], |c| reduce(c, Binary::Or)),
        "all" => Builtin::generic(INTEGERS, &[&[INT, Gen]], |c| reduce(c, Binary::And)),
        "bitselect" => Builtin::generic(NUMBERS, TERNARY, bitselect),
        "select" => {
            const FORMS: &[Form] = &[&[Gen, Gen, Gen, Signed], &[Gen, Gen, Gen, Unsigned]];
            Builtin::generic(NUMBERS, FORMS, select)
        }
        "shuffle" => shuffling(&[&[Gen, LikeFirst, Unsigned]]),
        "shuffle2" => shuffling(&[&[Gen, LikeFirst, LikeFirst, Unsigned]]),
        _ => return None,
    })
}

/// True is 1 in a scalar and -1 in a vector.
fn truth(c: &mut Call, condition: Value) -> Value {
    let ty = c.result.ir();
    c.resize(condition, ty.scalar, ty.is_vector())
}

/// Compares the arguments at two positions.
fn compare(c: &mut Call, cond: Cond, a: usize, b: usize) -> Value {
    let condition = c.builder.cmp(cond, c.args[a], c.args[b]);
    truth(c, condition)
}

fn combine(c: &mut Call, cond: Cond, op: Binary, pairs: [(usize, usize); 2]) -> Value {
    let [first, second] = pairs.map(|(a, b)| c.builder.cmp(cond, c.args[a], c.args[b]));
    let condition = c.binary(op, first, second);
    truth(c, condition)
}

fn magnitude_is(c: &mut Call, cond: Cond, bound: f64) -> Value {
    let [x] = c.take();
    let (magnitude, bound) = (c.unary(Unary::FAbs, x), c.float_like(x, bound));
    c.cmp(cond, magnitude, bound)
}

fn is_normal(c: &mut Call) -> Value {
    let least = match c.element().bits() {
        16 => 1.0 / f64::from(1 << 14),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    let finite = magnitude_is(c, Cond::FLt, f64::INFINITY);
    let tiny = magnitude_is(c, Cond::FLt, least);
    let normal = c.binary(Binary::Xor, finite, tiny);
    truth(c, normal)
}

fn reduce(c: &mut Call, op: Binary) -> Value {
    let lanes = c.lanes_of(c.args[0]);
    let merged = lanes[1..].iter().fold(lanes[0], |merged, &lane| c.binary(op, merged, lane));
    let set = c.sign_bit(merged);
    c.cast(Cast::ZExt, set, Scalar::I32)
}

fn bitselect(c: &mut Call) -> Value {
    let ty = c.result.ir();
    let [a, b, mask] = c.take().map(|arg| c.int_bits(arg));
    let bits = c.merge_bits(a, b, mask);
    c.bits(bits, ty)
}

fn select(c: &mut Call) -> Value {
    let [a, b, mask] = c.take();
    let cond = if c.ty(mask).is_vector() { Cond::LtS } else { Cond::Ne };
    let chosen = c.cmp_imm(cond, mask, 0);
    c.select(chosen, b, a)
}

fn shuffle(c: &mut Call) -> Value {
    let (sources, mask) = (&c.args[..c.args.len() - 1], c.args[c.args.len() - 1]);
    let choices: Vec<Value> = sources.iter().flat_map(|&source| c.lanes_of(source)).collect();
    let indices = c.lanes_of(mask);
    let known = |&index| Some(choices[c.func.as_const(index)? as usize % choices.len()]);
    if let Some(lanes) = indices.iter().map(known).collect::<Option<Vec<Value>>>() {
        return c.build(&lanes);
    }
    // Each bit of the mask halves the choices.
    let mut choices: Vec<_> = choices.iter().map(|&x| c.splat(x, indices.len() as u16)).collect();
    for bit in 0..choices.len().ilog2() {
        let bit = c.binary_imm(Binary::And, mask, 1 << bit);
        let even = c.cmp_imm(Cond::Eq, bit, 0);
        choices = choices.chunks(2).map(|pair| c.select(even, pair[0], pair[1])).collect();
    }
    choices[0]
}
