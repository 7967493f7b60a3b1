//! Tests of arithmetic. Each gives the lanes of an instruction that are at fault, if any can be.

use ferrocl_ir::{Binary, Builder, Cast, Cond, Inst, Op, Scalar, Unary, Value};

pub(super) fn divides_by_zero(b: &mut Builder<'_>, value: Value) -> Option<Value> {
    use Binary::{DivS, DivU, RemS, RemU};
    let (Op::Binary(DivS | DivU | RemS | RemU), &[_, divisor]) =
        (b.func[value].op, &b.func[value].args[..])
    else {
        return None;
    };
    let may_be_zero = b.func.as_const(divisor).is_none_or(|divisor| divisor == 0);
    may_be_zero.then(|| b.cmp_imm(Cond::Eq, divisor, 0))
}

pub(super) fn overflows(b: &mut Builder<'_>, result: Value) -> Option<Value> {
    let Inst { op, ty, ref args, no_wrap, .. } = b.func[result];
    let (Op::Binary(op), &[x, y]) = (op, &args[..]) else { return None };
    let top = i64::from(ty.scalar.bits()) - 1;
    // Whether the signs differ within both pairs.
    let both_differ = |b: &mut Builder<'_>, pairs: [[Value; 2]; 2]| {
        let [first, second] = pairs.map(|[one, other]| b.binary(Binary::Xor, one, other));
        let both = b.binary(Binary::And, first, second);
        b.cmp_imm(Cond::LtS, both, 0)
    };
    Some(match op {
        Binary::Add if no_wrap => both_differ(b, [[x, result], [y, result]]),
        Binary::Sub if no_wrap => both_differ(b, [[x, result], [x, y]]),
        Binary::Mul if no_wrap => {
            let (high, sign) =
                (b.binary(Binary::MulHiS, x, y), b.binary_imm(Binary::ShrS, result, top));
            b.cmp(Cond::Ne, high, sign)
        }
        Binary::DivS | Binary::RemS if top >= 31 => {
            let (is_least, negates) =
                (b.cmp_imm(Cond::Eq, x, -1 << top), b.cmp_imm(Cond::Eq, y, -1));
            b.binary(Binary::And, is_least, negates)
        }
        _ => return None,
    })
}

pub(super) fn is_out_of_range(
    b: &mut Builder<'_>,
    number: Value,
    is_signed: bool,
    bits: u64,
) -> Value {
    let size = (1u128 << bits.min(64)) as f64;
    let bounds = if is_signed { [-size / 2.0, size / 2.0] } else { [0.0, size] };
    let number = b.cast(Cast::FloatResize, number, Scalar::F64);
    let whole = b.unary(Unary::Trunc, number);
    let [least, end] = bounds.map(|bound| b.float(b.ty(whole), bound));
    let (above, below) = (b.cmp(Cond::FLe, least, whole), b.cmp(Cond::FLt, whole, end));
    let fits = b.binary(Binary::And, above, below);
    b.unary(Unary::Not, fits)
}

pub(super) fn is_too_wide(b: &mut Builder<'_>, number: Value, is_signed: bool, bits: u64) -> Value {
    let bits = bits.clamp(1, 31) as i64;
    let raised = b.binary_imm(Binary::Add, number, i64::from(is_signed) << (bits - 1));
    let excess = b.binary_imm(Binary::ShrU, raised, bits);
    b.cmp_imm(Cond::Ne, excess, 0)
}

pub(super) fn is_greater(b: &mut Builder<'_>, one: Value, other: Value, is_signed: bool) -> Value {
    let less = match b.ty(one).scalar.is_float() {
        true => Cond::FLt,
        false if is_signed => Cond::LtS,
        false => Cond::LtU,
    };
    b.cmp(less, other, one)
}

/// A function of no floats, such as `nan`, is meant to.
pub(super) fn makes_nan(b: &mut Builder<'_>, result: Value) -> Option<Value> {
    let mut floats = b.func[result].args.to_vec();
    floats.retain(|&arg| b.ty(arg).scalar.is_float());
    if floats.is_empty() || !b.ty(result).scalar.is_float() {
        return None;
    }
    let mut is_new = b.cmp(Cond::FNe, result, result);
    for arg in floats {
        let mut is_nan = b.cmp(Cond::FNe, arg, arg);
        if b.ty(is_nan) != b.ty(is_new) {
            let any = any_lane(b, is_nan);
            is_nan = b.splat(any, b.ty(is_new).lanes);
        }
        let is_number = b.unary(Unary::Not, is_nan);
        is_new = b.binary(Binary::And, is_new, is_number);
    }
    Some(is_new)
}

pub(super) fn any_lane(b: &mut Builder<'_>, mask: Value) -> Value {
    (1..b.ty(mask).lanes).fold(b.extract(mask, 0), |any, lane| {
        let lane = b.extract(mask, lane);
        b.binary(Binary::Or, any, lane)
    })
}
