//! The value of each lane-wise operation on one lane, for the interpreter and for constant folding.
//!
//! Lanes are zero-extended bit patterns.

use crate::{Binary, Cast, Cond, Op, Scalar, Unary};

/// One lane of a lane-wise `op` whose first operand is a `from` and whose result is a `to`.
/// [`Op::MulAdd`] is fused. Other operations have no value here.
pub fn lane(op: Op, from: Scalar, to: Scalar, args: &[u64]) -> Option<u64> {
    let bits = match (op, args) {
        (Op::Unary(op), &[a]) => unary(op, to, a),
        (Op::Binary(op), &[a, b]) => binary(op, to, a, b),
        (Op::Packed(op, part), &[a, b]) => {
            (0..32).step_by(part.bits() as usize).fold(0, |all, at| {
                let [a, b] = [a, b].map(|word| word >> at & part.ones());
                all | (binary(op, part, a, b) & part.ones()) << at
            })
        }
        (Op::Fma | Op::MulAdd, &[a, b, c]) => match to {
            Scalar::F32 => libm::fmaf(single(a), single(b), single(c)).to_bits().into(),
            // Halves have too little range for the sum to be inexact near a tie.
            _ => round(to, libm::fma(float(to, a), float(to, b), float(to, c))),
        },
        (Op::Cmp(cond), &[a, b]) => compare(cond, from, a, b).into(),
        (Op::Select, &[condition, a, b]) => [b, a][usize::from(condition != 0)],
        (Op::Cast(op), &[a]) => cast(op, from, to, a),
        _ => return None,
    };
    Some(bits & to.ones())
}

/// The number that the bits of a float stand for.
pub fn float(ty: Scalar, bits: u64) -> f64 {
    match ty {
        Scalar::F16 => from_half(bits),
        Scalar::F32 => single(bits).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the nearest float of this type.
///
/// Rounding through `f64` is harmless for `+ - * / sqrt`: it has over twice the digits of `f32`.
pub fn round(ty: Scalar, value: f64) -> u64 {
    match ty {
        Scalar::F16 => to_half(value),
        Scalar::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

const HALF_INFINITY: u64 = 0x7c00;

/// The distance between the halves whose exponent field, at least 1, is this.
fn half_step(exponent: u64) -> f64 {
    f64::from_bits((exponent + 1023 - 25) << 52)
}

fn from_half(bits: u64) -> f64 {
    let (sign, magnitude) = ((bits >> 15 & 1) << 63, bits & 0x7fff);
    let exponent = (magnitude >> 10).max(1);
    let value = match magnitude {
        HALF_INFINITY => f64::INFINITY,
        ..HALF_INFINITY => (magnitude - ((exponent - 1) << 10)) as f64 * half_step(exponent),
        _ => f64::from_bits(f64::NAN.to_bits() | (magnitude & 0x3ff) << 42),
    };
    f64::from_bits(sign | value.to_bits())
}

fn to_half(value: f64) -> u64 {
    let sign = value.to_bits() >> 63 << 15;
    if value.is_nan() {
        return sign | HALF_INFINITY | 0x200 | value.to_bits() >> 42 & 0x3ff;
    }
    let exponent = (value.abs().to_bits() >> 52).clamp(1023 - 14, 1023 + 16) - (1023 - 15);
    let steps = (value.abs() / half_step(exponent)).round_ties_even() as u64;
    sign | steps.saturating_add((exponent - 1) << 10).min(HALF_INFINITY)
}

fn unary(op: Unary, ty: Scalar, a: u64) -> u64 {
    let sign = 1 << (ty.bits() - 1);
    let through = |function: fn(f64) -> f64| round(ty, function(float(ty, a)));
    match op {
        Unary::Not => !a,
        Unary::Abs => ty.signed(a).unsigned_abs(),
        Unary::Clz => (a.leading_zeros() - (64 - ty.bits())).into(),
        Unary::Ctz => a.trailing_zeros().min(ty.bits()).into(),
        Unary::Popcount => a.count_ones().into(),
        Unary::FNeg => a ^ sign,
        Unary::FAbs => a & !sign,
        Unary::Sqrt => through(f64::sqrt),
        Unary::Floor => through(f64::floor),
        Unary::Ceil => through(f64::ceil),
        Unary::Trunc => through(f64::trunc),
        Unary::Nearest => through(f64::round_ties_even),
        Unary::Exponent => through(|x| match x == 0.0 || !x.is_finite() {
            true => x.abs().log2(),
            false => libm::ilogb(x).into(),
        }),
    }
}

fn binary(op: Binary, ty: Scalar, a: u64, b: u64) -> u64 {
    let (bits, sa, sb) = (ty.bits(), ty.signed(a), ty.signed(b));
    let (x, y) = (float(ty, a), float(ty, b));
    let count = (b % u64::from(bits)) as u32;
    match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::MulHiS => ((i128::from(sa) * i128::from(sb)) >> bits) as u64,
        Binary::MulHiU => ((u128::from(a) * u128::from(b)) >> bits) as u64,
        Binary::DivS | Binary::DivU if b == 0 => u64::MAX,
        Binary::RemS | Binary::RemU if b == 0 => a,
        Binary::DivS => sa.wrapping_div(sb) as u64,
        Binary::DivU => a / b,
        Binary::RemS => sa.wrapping_rem(sb) as u64,
        Binary::RemU => a % b,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::ShrS => (sa >> count) as u64,
        Binary::ShrU => a >> count,
        Binary::Rotl => a << count | a >> ((bits - count) % bits),
        Binary::MinS => sa.min(sb) as u64,
        Binary::MinU => a.min(b),
        Binary::MaxS => sa.max(sb) as u64,
        Binary::MaxU => a.max(b),
        Binary::FAdd => round(ty, x + y),
        Binary::FSub => round(ty, x - y),
        Binary::FMul => round(ty, x * y),
        Binary::FDiv => round(ty, x / y),
        Binary::FMin => [b, a][usize::from(x < y)],
        Binary::FMax => [b, a][usize::from(x > y)],
        Binary::AddSatS => saturate(ty, sa.saturating_add(sb)),
        Binary::AddSatU => a.saturating_add(b).min(ty.ones()),
        Binary::SubSatS => saturate(ty, sa.saturating_sub(sb)),
        Binary::SubSatU => a.saturating_sub(b),
        Binary::AvgU => (a | b) - ((a ^ b) >> 1),
        Binary::MulHalvesS => (Scalar::I32.signed(a) * Scalar::I32.signed(b)) as u64,
        Binary::MulHalvesU => u64::from(a as u32) * u64::from(b as u32),
        Binary::DotPairs => {
            let product = |low: u32| Scalar::I16.signed(a >> low) * Scalar::I16.signed(b >> low);
            (product(0) + product(16)) as u64
        }
        Binary::DotQuads => {
            let product = |low: u32| (a >> low & 0xff) as i64 * Scalar::I8.signed(b >> low);
            [0, 8, 16, 24].map(product).iter().sum::<i64>() as u64
        }
        Binary::MulLow52 | Binary::MulHigh52 => {
            const KEPT: u64 = (1 << 52) - 1;
            let product = u128::from(a & KEPT) * u128::from(b & KEPT);
            (product >> if op == Binary::MulLow52 { 0 } else { 52 }) as u64 & KEPT
        }
        Binary::Scale if y.is_nan() => round(ty, x + y),
        Binary::Scale => round(ty, libm::scalbn(x, y.floor() as i32)),
    }
}

/// The nearest signed number of a type.
fn saturate(ty: Scalar, number: i64) -> u64 {
    let max = (ty.ones() >> 1) as i64;
    number.clamp(-max - 1, max) as u64
}

fn compare(cond: Cond, ty: Scalar, a: u64, b: u64) -> bool {
    match cond {
        Cond::Eq => a == b,
        Cond::Ne => a != b,
        Cond::LtS => ty.signed(a) < ty.signed(b),
        Cond::LeS => ty.signed(a) <= ty.signed(b),
        Cond::LtU => a < b,
        Cond::LeU => a <= b,
        Cond::FEq => float(ty, a) == float(ty, b),
        Cond::FNe => float(ty, a) != float(ty, b),
        Cond::FLt => float(ty, a) < float(ty, b),
        Cond::FLe => float(ty, a) <= float(ty, b),
    }
}

fn cast(op: Cast, from: Scalar, to: Scalar, a: u64) -> u64 {
    match op {
        Cast::Trunc | Cast::ZExt | Cast::Bits => a,
        Cast::SExt => from.signed(a) as u64,
        Cast::SaturateS => saturate(to, from.signed(a)),
        Cast::SaturateU => (from.signed(a).max(0) as u64).min(to.ones()),
        Cast::FloatToSigned => saturate(to, float(from, a) as i64),
        Cast::FloatToUnsigned => (float(from, a) as u64).min(to.ones()),
        // Going through `f64` would round a 64-bit integer twice.
        Cast::SignedToFloat if to == Scalar::F32 => (from.signed(a) as f32).to_bits().into(),
        Cast::UnsignedToFloat if to == Scalar::F32 => (a as f32).to_bits().into(),
        Cast::SignedToFloat => round(to, from.signed(a) as f64),
        Cast::UnsignedToFloat => round(to, a as f64),
        Cast::FloatResize => round(to, float(from, a)),
        Cast::FromHalf => round(to, from_half(a & 0xffff)),
        Cast::ToHalf => to_half(float(from, a)),
    }
}
