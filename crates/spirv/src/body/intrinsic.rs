//! LLVM's intrinsic functions on numbers, and its hints.

use ferrocl_ir::{self as ir, Binary, Cast, Cond, Scalar, Unary, Value};

use super::builtin::Sign::{self, Signed, Unsigned};
use super::{Body, Operand};
use crate::error::{Problem, Result};
use crate::types::{Kind, Type};

/// Those that are a built-in of OpenCL C: its name, and the number and sign of its arguments. Any
/// further operands only permit something.
const BUILT_INS: &[(&str, &str, usize, Sign)] = &[
    ("abs", "abs", 1, Signed),
    ("bitreverse", "bit_reverse", 1, Unsigned),
    ("ctlz", "clz", 1, Unsigned),
    ("ctpop", "popcount", 1, Unsigned),
    ("cttz", "ctz", 1, Unsigned),
    ("fmuladd", "mad", 3, Signed),
    ("maximumnum", "fmax", 2, Signed),
    ("maxnum", "fmax", 2, Signed),
    ("minimumnum", "fmin", 2, Signed),
    ("minnum", "fmin", 2, Signed),
    ("nearbyint", "rint", 1, Signed),
    ("powi", "pown", 2, Signed),
    ("roundeven", "rint", 1, Signed),
    ("sadd.sat", "add_sat", 2, Signed),
    ("smax", "max", 2, Signed),
    ("smin", "min", 2, Signed),
    ("ssub.sat", "sub_sat", 2, Signed),
    ("uadd.sat", "add_sat", 2, Unsigned),
    ("umax", "max", 2, Unsigned),
    ("umin", "min", 2, Unsigned),
    ("usub.sat", "sub_sat", 2, Unsigned),
];

/// Those that have the same name and arguments in OpenCL C.
const MATHS: &[&str] = &[
    "acos", "asin", "atan", "atan2", "ceil", "copysign", "cos", "cosh", "exp", "exp10", "exp2",
    "fabs", "floor", "fma", "ldexp", "log", "log10", "log2", "pow", "rint", "round", "sin", "sinh",
    "sqrt", "tan", "tanh", "trunc",
];

/// Those that give their first operand, if anything.
const HINTS: &[&str] = &[
    "annotation",
    "arithmetic.fence",
    "assume",
    "canonicalize",
    "donothing",
    "expect",
    "expect.with.probability",
    "experimental.noalias.scope.decl",
    "invariant.end",
    "lifetime.end",
    "lifetime.start",
    "prefetch",
    "ptr.annotation",
    "sideeffect",
    "var.annotation",
];

pub(super) fn emit(
    body: &mut Body<'_, '_>,
    symbol: &str,
    operands: &[Operand],
    result: Type,
) -> Result<Value> {
    let lacking = || Problem::unsupported(format_args!("the function `{symbol}`"));
    let name = stem(symbol);
    if HINTS.contains(&name) {
        return match operands.first() {
            _ if result.kind == Kind::Void => body.nothing(),
            Some(first) if first.ty.is_like(result) => Ok(first.value),
            _ => Err(lacking()),
        };
    }
    if !operands.iter().all(|operand| matches!(operand.ty.kind, Kind::Number(..))) {
        return Err(lacking());
    }
    let values: Vec<Value> = operands.iter().map(|operand| operand.value).collect();
    if let (Some(operation), &[a, b]) = (name.strip_suffix(".with.overflow"), &values[..]) {
        let (value, overflows) = with_overflow(body, operation, a, b).ok_or_else(lacking)?;
        let flag = Operand { ty: body.unit.types.part(result, 1)?.0, value: overflows };
        return body.aggregate(result, &[Operand { value, ..operands[0] }, flag]);
    }
    let same_name = MATHS.contains(&name).then_some((name, name, values.len(), Signed));
    let value = match BUILT_INS.iter().copied().find(|entry| entry.0 == name).or(same_name) {
        Some((_, function, count, sign)) => call(body, function, values.iter().take(count), sign),
        None => in_place(body, name, &values, result.ir()),
    };
    value
        .filter(|&value| !result.is_aggregate() && body.ty(value) == result.ir())
        .ok_or_else(lacking)
}

/// The name without `llvm.` and without the types at its end, such as `.v4i32` or `.p1`.
fn stem(symbol: &str) -> &str {
    let is_type = |word: &str| {
        let rest = word.strip_prefix(['i', 'f', 'v', 'p']);
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut name = symbol.trim_start_matches("llvm.");
    while let Some((start, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = start;
    }
    name
}

fn call<'v>(
    body: &mut Body<'_, '_>,
    function: &str,
    values: impl IntoIterator<Item = &'v Value>,
    sign: Sign,
) -> Option<Value> {
    let args: Vec<_> = values.into_iter().map(|&value| body.numeric(value, sign)).collect();
    body.call_builtin(function, &args).ok()?
}

fn in_place(body: &mut Body<'_, '_>, name: &str, values: &[Value], ty: ir::Type) -> Option<Value> {
    Some(match (name, values) {
        ("bswap", &[a]) if ty.scalar.is_int() => {
            let last = i64::from(ty.scalar.bits()) - 8;
            (0..=last).step_by(8).fold(body.int(ty, 0), |swapped, shift| {
                let moved = body.binary_imm(Binary::ShrU, a, shift);
                let byte = body.binary_imm(Binary::And, moved, 0xff);
                let placed = body.binary_imm(Binary::Shl, byte, last - shift);
                body.binary(Binary::Or, swapped, placed)
            })
        }
        ("fshl", &[high, low, by]) => funnel(body, [(Binary::Shl, high), (Binary::ShrU, low)], by),
        ("fshr", &[high, low, by]) => funnel(body, [(Binary::ShrU, low), (Binary::Shl, high)], by),
        ("scmp" | "ucmp", &[a, b]) => {
            let less = if name == "scmp" { Cond::LtS } else { Cond::LtU };
            let [above, below] = [(b, a), (a, b)].map(|(a, b)| {
                let holds = body.cmp(less, a, b);
                body.resize(holds, ty.scalar, false)
            });
            body.binary(Binary::Sub, above, below)
        }
        ("fptosi.sat", &[a]) => body.cast(Cast::FloatToSigned, a, ty.scalar),
        ("fptoui.sat", &[a]) => body.cast(Cast::FloatToUnsigned, a, ty.scalar),
        ("minimum", &[a, b]) => extreme(body, Binary::FMin, Binary::Or, a, b),
        ("maximum", &[a, b]) => extreme(body, Binary::FMax, Binary::And, a, b),
        ("is.fpclass", &[a, classes]) => is_in_classes(body, a, classes)?,
        _ => reduce(body, name.strip_prefix("vector.reduce.")?, values)?,
    })
}

/// Shifts one half, and fills the gap from the other. Shifts count modulo the width.
fn funnel(body: &mut Body<'_, '_>, [kept, other]: [(Binary, Value); 2], by: Value) -> Value {
    let main = body.binary(kept.0, kept.1, by);
    // In two steps, so that a shift by 0 takes nothing of the other half.
    let (started, rest) = (body.binary_imm(other.0, other.1, 1), body.unary(Unary::Not, by));
    let filling = body.binary(other.0, started, rest);
    body.binary(Binary::Or, main, filling)
}

/// A NaN prevails, and -0 is less than +0.
fn extreme(body: &mut Body<'_, '_>, choose: Binary, merge: Binary, a: Value, b: Value) -> Value {
    let ty = body.ty(a);
    let [a_bits, b_bits] = [a, b].map(|value| body.bits(value, ty.as_int()));
    let merged = body.binary(merge, a_bits, b_bits);
    let (merged, chosen) = (body.bits(merged, ty), body.binary(choose, a, b));
    let (is_tied, is_nan) = (body.cmp(Cond::FEq, a, b), body.cmp(Cond::FNe, a, a));
    let chosen = body.select(is_tied, merged, chosen);
    body.select(is_nan, a, chosen)
}

/// The classes are bits: signalling and quiet NaNs, then from negative to positive infinity.
fn is_in_classes(body: &mut Body<'_, '_>, a: Value, classes: Value) -> Option<Value> {
    let ty = body.ty(a).as_int();
    let fraction = match body.ty(a).scalar {
        Scalar::F16 => 10,
        Scalar::F32 => 23,
        Scalar::F64 => 52,
        _ => return None,
    };
    let (bits, all) = (body.bits(a, ty), (ty.scalar.ones() >> 1) as i64);
    let (size, infinity) = (body.binary_imm(Binary::And, bits, all), all >> fraction << fraction);
    let is_negative = body.cmp_imm(Cond::LtS, bits, 0);
    // The sizes below each bound, with their bits when negative and when positive.
    let ranges = [
        (infinity | 1 << (fraction - 1), [0, 0]),
        (infinity + 1, [2, 9]),
        (infinity, [3, 8]),
        (1 << fraction, [4, 7]),
        (1, [5, 6]),
    ];
    let flags = ty.of(Scalar::I32);
    let class = ranges.into_iter().fold(body.int(flags, 1 << 1), |larger, (bound, by_sign)| {
        let [negative, positive] = by_sign.map(|bit| body.int(flags, 1 << bit));
        let (own, is_below) =
            (body.select(is_negative, negative, positive), body.cmp_imm(Cond::LtU, size, bound));
        body.select(is_below, own, larger)
    });
    let classes = body.splat(classes, ty.lanes);
    let found = body.binary(Binary::And, class, classes);
    Some(body.cmp_imm(Cond::Ne, found, 0))
}

/// The sums and products of floats start with a scalar, and go in order.
fn reduce(body: &mut Body<'_, '_>, operation: &str, values: &[Value]) -> Option<Value> {
    let lanes: Vec<Value> = values.iter().flat_map(|&value| body.lanes_of(value)).collect();
    lanes.get(1..)?.iter().try_fold(lanes[0], |total, &lane| {
        let op = match operation {
            "add" => Binary::Add,
            "mul" => Binary::Mul,
            "and" => Binary::And,
            "or" => Binary::Or,
            "xor" => Binary::Xor,
            "smin" => Binary::MinS,
            "smax" => Binary::MaxS,
            "umin" => Binary::MinU,
            "umax" => Binary::MaxU,
            "fadd" => Binary::FAdd,
            "fmul" => Binary::FMul,
            "fmin" | "fmax" => return call(body, operation, &[total, lane], Signed),
            _ => return None,
        };
        Some(body.binary(op, total, lane))
    })
}

/// The wrapped result, and whether it differs from the true one.
fn with_overflow(
    body: &mut Body<'_, '_>,
    operation: &str,
    a: Value,
    b: Value,
) -> Option<(Value, Value)> {
    let (is_signed, operation) = match operation.split_at_checked(1)? {
        (sign @ ("s" | "u"), operation) => (sign == "s", operation),
        _ => return None,
    };
    let (op, saturating) = match operation {
        "add" => (Binary::Add, "add_sat"),
        "sub" => (Binary::Sub, "sub_sat"),
        "mul" => {
            let low = body.binary(Binary::Mul, a, b);
            let high = body.binary(if is_signed { Binary::MulHiS } else { Binary::MulHiU }, a, b);
            let sign = match is_signed {
                true => body.binary_imm(Binary::ShrS, low, -1),
                false => body.builder.int(body.builder.ty(low), 0),
            };
            return Some((low, body.cmp(Cond::Ne, high, sign)));
        }
        _ => return None,
    };
    let wrapped = body.binary(op, a, b);
    let saturated = call(body, saturating, &[a, b], if is_signed { Signed } else { Unsigned })?;
    Some((wrapped, body.cmp(Cond::Ne, wrapped, saturated)))
}
