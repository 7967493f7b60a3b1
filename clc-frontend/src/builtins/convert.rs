//! The `convert_` and `as_` functions.

use ferrocl_ir::{Binary, Cast, Cond, Scalar, Type, Unary, Value};
use smallvec::smallvec;

use super::call::Call;
use super::integer::{range, saturate};
use super::overload::{Builtin, NUMBERS, Signature, UNARY};
use super::types::{padded, strip_lanes};
use super::{Number, Ty};

pub(super) fn find(name: &str) -> Option<Builtin> {
    if reinterpreted(name).is_some() {
        return Some(Builtin::computed(reinterpret_signature, reinterpret));
    }
    let Conversion { to, lanes, .. } = Conversion::parse(name)?;
    Some(
        Builtin::generic(NUMBERS, UNARY, convert).widths(&[lanes]).returning(Ty::Number(to, lanes)),
    )
}

/// The rounding that a name's suffix asks for, as the operation that rounds so to an integer.
pub(super) fn rounding(suffix: &str) -> Option<Unary> {
    match suffix {
        "_rte" => Some(Unary::Nearest),
        "_rtz" => Some(Unary::Trunc),
        "_rtp" => Some(Unary::Ceil),
        "_rtn" => Some(Unary::Floor),
        _ => None,
    }
}

/// What the name of a `convert_` function says.
struct Conversion {
    to: Number,
    lanes: u16,
    saturated: bool,
    rounding: Unary,
}

impl Conversion {
    fn parse(name: &str) -> Option<Conversion> {
        let (to, rest) = Number::strip(name.strip_prefix("convert_")?)?;
        let (lanes, rest) = strip_lanes(rest);
        let saturated = rest.strip_prefix("_sat").filter(|_| !to.is_float());
        let rounding = match saturated.unwrap_or(rest) {
            "" if to.is_float() => Unary::Nearest,
            "" => Unary::Trunc,
            suffix => rounding(suffix)?,
        };
        Some(Conversion { to, lanes, saturated: saturated.is_some(), rounding })
    }
}

fn convert(c: &mut Call) -> Value {
    let Conversion { to, saturated, rounding, .. } =
        Conversion::parse(c.name).expect("the name was parsed when the call was resolved");
    let ([mut x], mut from) = (c.take(), c.element());
    // Every `half` is a `float`, and so is every integer within the range of `half`.
    if from != to && (from == Number::Half || to == Number::Half && !from.is_float()) {
        (x, from) = (cast(c, x, from, Number::Float), Number::Float);
    }
    if from.is_float() && !to.is_float() && !saturated {
        let whole = if rounding == Unary::Trunc { x } else { c.unary(rounding, x) };
        let bits = c.int(Type::I32, to.bits().into());
        c.promise(to.fits(), &[whole, bits]);
    }
    match (from.is_float(), to.is_float()) {
        (false, false) => {
            let x = if saturated { saturate(c, x, from.is_signed(), to) } else { x };
            c.resize(x, to.scalar(), from.is_signed())
        }
        (true, false) if from == Number::Float && matches!(to, Number::UChar | Number::UShort) => {
            to_small_unsigned(c, x, to, rounding)
        }
        (true, false) => {
            let x = if rounding == Unary::Trunc { x } else { c.unary(rounding, x) };
            cast(c, x, from, to)
        }
        _ if to == Number::Half => to_half(c, x, rounding),
        (_, true) => to_float(c, x, from, to, rounding),
    }
}

/// The IR's own conversion to or from a float.
fn cast(c: &mut Call, x: Value, from: Number, to: Number) -> Value {
    let cast = from.cast_with_floats(to).expect("one of the types is a float");
    c.cast(cast, x, to.scalar())
}

/// Rounds floats of any width to `half`s.
pub(super) fn to_half(c: &mut Call, x: Value, rounding: Unary) -> Value {
    let ty = c.ty(x);
    let suffix = match rounding {
        _ if ty.scalar == Scalar::F16 => return x,
        Unary::Trunc => "rtz",
        Unary::Ceil => "rtp",
        Unary::Floor => "rtn",
        _ => return c.cast(Cast::FloatResize, x, Scalar::F16),
    };
    let from = if ty.scalar == Scalar::F32 { "float" } else { "double" };
    let bits = c.map_symbol(&format!("__to_half_{suffix}_{from}"), ty.of(Scalar::I16), &[x]);
    c.bits(bits, ty.of(Scalar::F16))
}

/// Pixels are made this way. Adding 2^23 leaves the nearest integer in the lowest bits.
fn to_small_unsigned(c: &mut Call, x: Value, to: Number, rounding: Unary) -> Value {
    let x = c.binary_float(Binary::FMax, x, 0.0);
    let x = c.binary_float(Binary::FMin, x, range(to).1 as f64);
    let x = if rounding == Unary::Nearest { x } else { c.unary(rounding, x) };
    let shifted = c.binary_float(Binary::FAdd, x, f64::from(1 << 23));
    let bits = c.int_bits(shifted);
    c.cast(Cast::Trunc, bits, to.scalar())
}

/// Rounds to nearest, converts back to see which way that went, and steps if it was the wrong one.
fn to_float(c: &mut Call, x: Value, from: Number, to: Number, rounding: Unary) -> Value {
    let less = match from {
        _ if from.is_float() => Cond::FLt,
        _ if from.is_signed() => Cond::LtS,
        _ => Cond::LtU,
    };
    let nearest = cast(c, x, from, to);
    if rounding == Unary::Nearest || from == to || from.bits() < to.bits() {
        return nearest;
    }
    let back = cast(c, nearest, to, from);
    let too_low = c.cmp(less, back, x);
    let mut too_high = c.cmp(less, x, back);
    if !from.is_float() {
        // The way back saturates, which hides a step past the greatest integer.
        let limit = c.float_like(nearest, (range(from).1 + 1) as f64);
        let past = c.cmp(Cond::FLe, limit, nearest);
        too_high = c.binary(Binary::Or, too_high, past);
    }
    let (ty, bits, negative) = (c.ty(nearest), c.int_bits(nearest), c.sign_bit(nearest));
    let (inward, outward) =
        (c.binary_imm(Binary::Sub, bits, 1), c.binary_imm(Binary::Add, bits, 1));
    let (wrong, stepped) = match rounding {
        Unary::Ceil => (too_low, c.select(negative, inward, outward)),
        Unary::Floor => (too_high, c.select(negative, outward, inward)),
        _ => (c.select(negative, too_low, too_high), inward),
    };
    let bits = c.select(wrong, stepped, bits);
    c.bits(bits, ty)
}

/// The type that the name of an `as_` function gives.
fn reinterpreted(name: &str) -> Option<(Number, u16)> {
    match name.strip_prefix("as_")? {
        "size_t" | "uintptr_t" => Some((Number::ULong, 1)),
        "ptrdiff_t" | "intptr_t" => Some((Number::Long, 1)),
        name => {
            let (number, rest) = Number::strip(name)?;
            let (lanes, rest) = strip_lanes(rest);
            rest.is_empty().then_some((number, lanes))
        }
    }
}

fn reinterpret_signature(name: &str, args: &[Ty]) -> Option<Signature> {
    let (number, lanes) = reinterpreted(name)?;
    let (to, from) = (Ty::Number(number, lanes), *args.first()?);
    let size = |ty: Ty| ty.ir().times(padded(ty.ir().lanes)).bytes();
    let fits = matches!(from, Ty::Number(..) | Ty::Pointer(_)) && size(from) == size(to);
    fits.then(|| (to, smallvec![from]))
}

fn reinterpret(c: &mut Call) -> Value {
    let ([mut x], to) = (c.take(), c.result.ir());
    let from = c.ty(x);
    if from.scalar.space().is_some() {
        x = c.cast(Cast::Bits, x, Scalar::I64);
    }
    if from.lanes == to.lanes {
        return c.bits(x, to);
    }
    let whole = c.with_lanes(x, padded(from.lanes));
    let whole = c.bits(whole, to.times(padded(to.lanes)));
    c.with_lanes(whole, to.lanes)
}
