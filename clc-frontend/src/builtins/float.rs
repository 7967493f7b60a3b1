//! Math and common functions.
//!
//! Those on `half` that take more than one step are computed in `float`. Its 24 digits are
//! enough for the second rounding to keep a correctly rounded sum, product or root so.

use std::f64::consts::PI;

use ferrocl_ir::{Binary, Cond, Op, Promise, Scalar, Unary, Value, eval};
use smallvec::smallvec;

use super::call::{Call, Emit};
use super::overload::Slot::{self, Each, Fixed, Gen, To};
use super::overload::{
    BINARY, Builtin, FLOATS, Form, NUMBERS, Signature, TERNARY, UNARY, WRITABLE,
};
use super::{Dialect, Number, Ty, integer};

const WITH_INT: &[Form] = &[&[Gen, Gen, Each(Number::Int)]];
const TWO_RESULTS: &[Form] = &[&[Gen, Gen, To(&Gen, WRITABLE)]];
const INT_RESULT_TOO: &[Form] = &[&[Gen, Gen, To(&Each(Number::Int), WRITABLE)]];

pub(super) fn find(name: &str, dialect: Dialect) -> Option<Builtin> {
    if let Some(name) = name.strip_prefix("native_") {
        return approximate(name, true);
    }
    if let Some(name) = name.strip_prefix("half_") {
        return approximate(name, false);
    }
    let float = |forms, emit: Emit| Builtin::generic(FLOATS, forms, emit);
    Some(match name {
        "pow" | "powr" if dialect.relaxed_math => float(BINARY, |c| match c.element() {
            Number::Double => power(c),
            _ => c.in_float(quick_power),
        }),
        "pow" | "powr" => float(BINARY, |c| match c.element() {
            Number::Half => c.in_float(quick_power),
            _ => power(c),
        }),
        "pown" => float(WITH_INT, |c| c.in_float(power)),
        "acos" | "acosh" | "acospi" | "asin" | "asinh" | "asinpi" | "atan" | "atanh" | "atanpi"
        | "cbrt" | "cos" | "cosh" | "cospi" | "erf" | "erfc" | "exp" | "exp2" | "exp10"
        | "expm1" | "lgamma" | "log" | "log2" | "log10" | "log1p" | "logb" | "round" | "sign"
        | "sin" | "sinh" | "sinpi" | "tan" | "tanh" | "tanpi" | "tgamma" => float(UNARY, library),
        "atan2" | "atan2pi" | "fdim" | "fmod" | "hypot" | "maxmag" | "minmag" | "remainder" => {
            float(BINARY, library)
        }
        "nextafter" => float(BINARY, next_after),
        "ldexp" | "rootn" => float(WITH_INT, library),
        "ilogb" => float(&[&[Each(Number::Int), Gen]], library),
        "smoothstep" => float(TERNARY, |c| {
            c.promise(Promise::AtMostSigned, &c.args[..2]);
            library(c)
        }),

        "sincos" => float(TWO_RESULTS, |c| two_results(c, "sin", "cos")),
        "fract" => float(TWO_RESULTS, fract),
        "modf" => float(TWO_RESULTS, |c| rounded_too(c, Unary::Trunc)),
        "frexp" => float(INT_RESULT_TOO, |c| two_results(c, "frexp", "frexp_exponent")),
        "lgamma_r" => float(INT_RESULT_TOO, |c| two_results(c, "lgamma", "gamma_sign")),
        "remquo" => float(&[&[Gen, Gen, Gen, To(&Each(Number::Int), WRITABLE)]], |c| {
            two_results(c, "remainder", "quotient")
        }),

        "fabs" => float(UNARY, |c| c.op(Op::Unary(Unary::FAbs))),
        "sqrt" => float(UNARY, sqrt),
        "rsqrt" => float(UNARY, |c| c.in_float(rsqrt)),
        "floor" => float(UNARY, |c| c.op(Op::Unary(Unary::Floor))),
        "ceil" => float(UNARY, |c| c.op(Op::Unary(Unary::Ceil))),
        "trunc" => float(UNARY, |c| c.op(Op::Unary(Unary::Trunc))),
        "rint" => float(UNARY, |c| c.op(Op::Unary(Unary::Nearest))),
        "fma" => float(TERNARY, |c| c.op(Op::Fma)),
        "mad" => float(TERNARY, |c| c.in_float(|c| c.op(Op::MulAdd))),
        "copysign" => float(BINARY, copysign),
        "fmin" => {
            float(BINARY, |c| c.in_float(|c| ignoring_nan(c, Binary::FMin, c.args[0], c.args[1])))
        }
        "fmax" => {
            float(BINARY, |c| c.in_float(|c| ignoring_nan(c, Binary::FMax, c.args[0], c.args[1])))
        }
        "nan" if dialect.features.has("cl_khr_fp16") => {
            Builtin::computed(|_, args| nan_signature(args, 16), nan)
        }
        "nan" => Builtin::computed(|_, args| nan_signature(args, 32), nan),

        "min" => Builtin::generic(NUMBERS, BINARY, |c| extreme(c, Binary::FMin, integer::min)),
        "max" => Builtin::generic(NUMBERS, BINARY, |c| extreme(c, Binary::FMax, integer::max)),
        "clamp" => Builtin::generic(NUMBERS, TERNARY, |c| c.in_float(clamp)),
        "degrees" => float(UNARY, |c| c.in_float(|c| times(c, 180.0 / PI))),
        "radians" => float(UNARY, |c| c.in_float(|c| times(c, PI / 180.0))),
        "mix" => float(TERNARY, |c| c.in_float(mix)),
        "step" => float(BINARY, |c| {
            let [edge, x] = c.take();
            let below = c.cmp(Cond::FLt, x, edge);
            let (zero, one) = (c.float_like(x, 0.0), c.float_like(x, 1.0));
            c.select(below, zero, one)
        }),

        _ if !dialect.library => return None,
        "__ir_fmin" => float(BINARY, |c| c.op(Op::Binary(Binary::FMin))),
        "__ir_fmax" => float(BINARY, |c| c.op(Op::Binary(Binary::FMax))),
        "__ir_scale" => float(BINARY, |c| c.op(Op::Binary(Binary::Scale))),
        "__ir_exponent" => float(UNARY, |c| c.op(Op::Unary(Unary::Exponent))),
        "__ir_direct" => Builtin::generic(NUMBERS, BINARY, |c| c.promise(Promise::Direct, c.args)),
        "__ir_select" => {
            const BOOL: Slot = Fixed(Ty::Number(Number::Bool, 1));
            Builtin::generic(NUMBERS, &[&[Gen, BOOL, Gen, Gen]], |c| c.op(Op::Select))
        }
        _ => return None,
    })
}

/// The `native_` and `half_` functions. The latter must get special values right.
fn approximate(name: &str, is_native: bool) -> Option<Builtin> {
    let single = |forms, emit: Emit| Builtin::generic(&[Number::Float], forms, emit);
    Some(match name {
        "sin" | "cos" | "tan" if is_native => single(UNARY, native),
        "powr" if is_native => single(BINARY, native),
        "sin" | "cos" | "tan" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" => {
            single(UNARY, library)
        }
        "powr" => single(BINARY, library),
        "sqrt" => single(UNARY, sqrt),
        "rsqrt" => single(UNARY, rsqrt),
        "recip" => single(UNARY, |c| reciprocal(c, c.args[0])),
        "divide" => single(BINARY, |c| c.op(Op::Binary(Binary::FDiv))),
        _ => return None,
    })
}

fn base_name(name: &str) -> &str {
    name.trim_start_matches("native_").trim_start_matches("half_")
}

fn library(c: &mut Call) -> Value {
    c.map(base_name(c.name), c.result.ir(), c.args)
}

fn native(c: &mut Call) -> Value {
    c.map(&format!("native_{}", base_name(c.name)), c.result.ir(), c.args)
}

fn power(c: &mut Call) -> Value {
    small_power(c).unwrap_or_else(|| library(c))
}

/// A `float` power with about 16 good bits.
fn quick_power(c: &mut Call) -> Value {
    small_power(c).unwrap_or_else(|| native(c))
}

/// Multiplies out a small constant power, which is well within the 16 ULP allowed.
fn small_power(c: &mut Call) -> Option<Value> {
    let [x, exponent] = c.take();
    let exponent = match c.ty(exponent).scalar {
        _ if c.name == "powr" => return None,
        Scalar::I32 => c.func.as_signed(exponent)? as f64,
        scalar => eval::float(scalar, c.func.as_const(exponent)?),
    };
    let exponent = (1..=8u32).find(|&small| f64::from(small) == exponent)?;
    Some((0..exponent.ilog2()).rev().fold(x, |power, bit| {
        let square = c.binary(Binary::FMul, power, power);
        if exponent >> bit & 1 == 0 { square } else { c.binary(Binary::FMul, square, x) }
    }))
}

/// Returns one library function of the arguments, and stores another through the last argument.
/// What the two have in common is merged once they are inlined.
fn two_results(c: &mut Call, returned: &str, stored: &str) -> Value {
    let last = c.args.len() - 1;
    let (inputs, pointer, ty) = (&c.args[..last], c.args[last], c.result.ir());
    let scalar = c.params[last].shape().map_or(ty.scalar, |(number, _)| number.scalar());
    let first = c.map(returned, ty, inputs);
    let second = c.map(stored, ty.of(scalar), inputs);
    c.store(pointer, second);
    first
}

fn rounded_too(c: &mut Call, rounding: Unary) -> Value {
    let [x, pointer] = c.take();
    let whole = c.unary(rounding, x);
    c.store(pointer, whole);
    c.map(c.name, c.result.ir(), &[x])
}

fn fract(c: &mut Call) -> Value {
    let fraction = rounded_too(c, Unary::Floor);
    if c.element() != Number::Half {
        return fraction;
    }
    // Rounding may have taken it up to 1.
    let greatest = c.float_like(fraction, 2047.0 / 2048.0);
    c.binary(Binary::FMin, greatest, fraction)
}

fn next_after(c: &mut Call) -> Value {
    let ([x, y], ty) = (c.take(), c.result.ir());
    let (zero, bits) = (c.float_like(x, 0.0), c.int_bits(x));
    let (rises, is_positive) = (c.cmp(Cond::FLt, x, y), c.cmp(Cond::FLt, zero, x));
    let inward = c.binary(Binary::Xor, rises, is_positive);
    let [less, more] = [-1, 1].map(|step| c.binary_imm(Binary::Add, bits, step));
    let stepped = c.select(inward, less, more);
    let y_bits = c.int_bits(y);
    let sign = c.binary_imm(Binary::And, y_bits, 1 << (ty.scalar.bits() - 1));
    let (least, is_zero) = (c.binary_imm(Binary::Or, sign, 1), c.cmp(Cond::FEq, x, zero));
    let next = c.select(is_zero, least, stepped);
    let (next, falls) = (c.bits(next, ty), c.cmp(Cond::FLt, y, x));
    let (moves, x_is_nan) = (c.binary(Binary::Or, rises, falls), c.cmp(Cond::FNe, x, x));
    let unmoved = c.select(x_is_nan, x, y);
    c.select(moves, next, unmoved)
}

fn times(c: &mut Call, factor: f64) -> Value {
    c.binary_float(Binary::FMul, c.args[0], factor)
}

fn mix(c: &mut Call) -> Value {
    let [from, to, weight] = c.take();
    let span = c.binary(Binary::FSub, to, from);
    c.mul_add(span, weight, from)
}

fn sqrt(c: &mut Call) -> Value {
    c.op(Op::Unary(Unary::Sqrt))
}

/// The CPUs' own estimates differ from one another, so this takes two exact steps.
fn rsqrt(c: &mut Call) -> Value {
    let root = sqrt(c);
    reciprocal(c, root)
}

fn reciprocal(c: &mut Call, x: Value) -> Value {
    let one = c.float_like(x, 1.0);
    c.binary(Binary::FDiv, one, x)
}

fn copysign(c: &mut Call) -> Value {
    let ty = c.result.ir();
    let sign = 1 << (ty.scalar.bits() - 1);
    let [x, y] = c.take().map(|arg| c.int_bits(arg));
    let magnitude = c.binary_imm(Binary::And, x, !sign);
    let sign = c.binary_imm(Binary::And, y, sign);
    let bits = c.binary(Binary::Or, magnitude, sign);
    c.bits(bits, ty)
}

/// `fmin` or `fmax`. The IR's give their second operand if either is a NaN.
fn ignoring_nan(c: &mut Call, op: Binary, a: Value, b: Value) -> Value {
    let scalar = c.ty(a).scalar;
    let is_number = |x| c.func.as_const(x).is_some_and(|bits| !eval::float(scalar, bits).is_nan());
    if is_number(b) {
        return c.binary(op, a, b);
    }
    if is_number(a) {
        return c.binary(op, b, a);
    }
    let extreme = c.binary(op, a, b);
    let b_is_nan = c.cmp(Cond::FNe, b, b);
    c.select(b_is_nan, a, extreme)
}

fn extreme(c: &mut Call, float: Binary, integer: fn(&mut Call, Value, Value) -> Value) -> Value {
    let [x, y] = c.take();
    match c.element().is_float() {
        // The result for a NaN is undefined. A constant bound replaces it, as on GPUs.
        true if c.func.as_const(y).is_some() => c.binary(float, x, y),
        true => c.binary(float, y, x),
        false => integer(c, x, y),
    }
}

fn clamp(c: &mut Call) -> Value {
    let [x, low, high] = c.take();
    if c.element().is_float() {
        c.promise(Promise::AtMostSigned, &[low, high]);
        let raised = ignoring_nan(c, Binary::FMax, x, low);
        ignoring_nan(c, Binary::FMin, raised, high)
    } else {
        c.promise(c.by_sign(Promise::AtMostSigned, Promise::AtMostUnsigned), &[low, high]);
        let raised = integer::max(c, x, low);
        integer::min(c, raised, high)
    }
}

/// The code is as wide as the result, which has at least `least_bits`.
fn nan_signature(args: &[Ty], least_bits: u32) -> Option<Signature> {
    let (code, lanes) = args.first()?.shape()?;
    let (result, code) = match code.bits() {
        64 => (Number::Double, Number::ULong),
        16 if least_bits == 16 => (Number::Half, Number::UShort),
        _ => (Number::Float, Number::UInt),
    };
    Some((Ty::Number(result, lanes), smallvec![Ty::Number(code, lanes)]))
}

fn nan(c: &mut Call) -> Value {
    let ([code], ty) = (c.take(), c.result.ir());
    let quiet = match ty.scalar {
        Scalar::F16 => 0x7e00,
        Scalar::F32 => 0x7fc0 << 16,
        _ => 0x7ff8 << 48,
    };
    let bits = c.binary_imm(Binary::Or, code, quiet);
    c.bits(bits, ty)
}
