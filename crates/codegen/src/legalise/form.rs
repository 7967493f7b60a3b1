//! What legal IR is for a target. The back ends select instructions for all of this, and nothing else.
//!
//! - Values are `bool`, `i32`, `i64`, `f32`, `f64` and pointers, or whole registers of integers, `f32`
//!   or `f64`. A mask has as many lanes as some register, and their number tells their size. In a vector
//!   register, they are all ones or all zeros.
//! - Smaller types occur only next to memory or a register's making: an `i8` or `i16` scalar or short
//!   vector between a `Load` or `Trunc` and an extension, `Store`, `Splat` or `Build`; 16 or 32 bytes between
//!   a `Load` or `Slice` and a `Store` or `Concat`. Halves are held as `i32`s.
//!
//! The legaliser also promises what no walk can check: a vector's shift count is in range, no divisor
//! is zero, no quotient overflows, and a streaming store is aligned.

use ferrocl_ir::{
    Binary, Cast, Cond, Function, Inst, Op, Scalar, Shuffle, Type, Unary, VerifyError, verify_each,
};

use super::Target;

/// Checks that a function in [`ferrocl_ir::Form::Legal`] suits a target.
pub fn verify_legal(func: &Function, target: Target) -> Result<(), VerifyError> {
    verify_each(func, |inst| Legal(target).allows(func, inst))
}

#[derive(Clone, Copy)]
struct Legal(Target);

impl Legal {
    fn is_register(self, ty: Type) -> bool {
        (is_number(ty.scalar) || ty.scalar.is_int()) && ty.bytes() == self.0.register_bytes.into()
    }

    fn is_mask(self, ty: Type) -> bool {
        ty.scalar == Scalar::Bool && [1, 2, 4, 8].contains(&(self.0.register_bytes / ty.lanes))
    }

    /// Whether a value of this type can stay in a register.
    fn holds(self, ty: Type) -> bool {
        is_scalar(ty) || self.is_register(ty) || self.is_mask(ty)
    }

    /// Whether it is what a scalar or register of wider lanes is in memory, as 8- or 16-bit numbers.
    fn is_packed(self, ty: Type) -> bool {
        let widens = |wider: Scalar| ty.scalar != wider && self.holds(ty.of(wider));
        matches!(ty.scalar, Scalar::I8 | Scalar::I16)
            && (widens(Scalar::I16) || widens(Scalar::I32))
    }

    /// Whether it is 16 or 32 bytes of a larger register.
    fn is_block(self, ty: Type) -> bool {
        let count = u64::from(self.0.register_bytes) / ty.bytes().max(1);
        matches!(ty.bytes(), 16 | 32)
            && count > 1
            && self.is_register(ty.times(count as u16 * ty.lanes))
    }

    fn moves(self, data: Type, is_masked: bool) -> bool {
        match is_masked {
            true => {
                self.0.has_masked_moves(data.scalar.bits())
                    && (self.is_register(data) || (data.is_vector() && self.is_packed(data)))
            }
            false => self.holds(data) || self.is_packed(data) || self.is_block(data),
        }
    }

    fn allows(self, func: &Function, inst: &Inst) -> bool {
        let (ty, arg) = (inst.ty, |index: usize| func.ty(inst.args[index]));
        match inst.op {
            Op::Param => self.holds(ty),
            Op::Unary(op) => self.holds(ty) && unary(op, ty, self.0),
            Op::Binary(Binary::Scale) => self.holds(ty) && self.0.has_exponent_operations(),
            Op::Binary(op) => {
                let is_one_count = matches!(func[inst.args[1]].op, Op::Const(_) | Op::Splat);
                let shifts = is_one_count || self.0.has_lane_shifts(ty.scalar.bits());
                self.holds(ty) && (!ty.is_vector() || vector_binary(op, ty, shifts, self.0))
            }
            Op::Fma => self.holds(ty),
            Op::Cmp(cond) => {
                let has_vector_form = arg(0).scalar.is_float()
                    || self.0.has_every_comparison()
                    || matches!(cond, Cond::Eq | Cond::LtS);
                self.holds(arg(0))
                    && arg(0).scalar != Scalar::Bool
                    && (has_vector_form || !ty.is_vector())
            }
            Op::Select => self.holds(ty) && ty.scalar != Scalar::Bool && arg(0).lanes == ty.lanes,
            Op::Cast(cast) => self.casts(cast, arg(0), ty),
            Op::Widen(Cast::UnsignedToFloat, _)
            | Op::Narrow(Cast::SignedToFloat | Cast::UnsignedToFloat | Cast::FloatToUnsigned) => {
                self.is_register(ty) && self.0.has_every_conversion()
            }
            Op::Widen(cast, _) => {
                self.holds(ty)
                    && matches!(
                        cast,
                        Cast::ZExt | Cast::SExt | Cast::SignedToFloat | Cast::FloatResize
                    )
            }
            Op::Narrow(cast) => {
                self.holds(ty)
                    && match ty.scalar {
                        Scalar::I8 | Scalar::I16 => {
                            matches!(cast, Cast::SaturateS | Cast::SaturateU)
                        }
                        _ => matches!(cast, Cast::Trunc | Cast::FloatResize | Cast::FloatToSigned),
                    }
            }
            Op::Shuffle(Shuffle::Bytes) => self.is_register(ty) && self.0.picks_bytes(),
            Op::Splat | Op::Build | Op::Shuffle(_) => self.is_register(ty),
            Op::Extract(_) | Op::Insert(_) => self.is_register(arg(0)) && is_number(ty.scalar),
            Op::Permute => self.is_register(ty) && ty.scalar.bits() == 32,
            Op::LookUp => self.is_register(ty) && self.0.looks_up(ty.scalar.bits()),
            Op::Compress => self.is_register(ty) && ty.scalar == Scalar::I32 && self.0.compresses(),
            Op::Slice(first) => {
                self.is_register(arg(0)) && self.is_block(ty) && first % ty.lanes == 0
            }
            Op::Concat => self.is_register(ty) && self.is_block(arg(0)),
            Op::Any | Op::All | Op::MaskBits => self.is_mask(arg(0)),
            Op::Load(_) => self.moves(ty, inst.args.len() > 1),
            Op::Store(mem) if mem.streaming => {
                self.0.streams() && self.is_register(arg(1)) && inst.args.len() == 2
            }
            Op::Store(_) => self.moves(arg(1), inst.args.len() > 2),
            Op::Gather(scale, _) => {
                let has_one_size = self.is_register(ty) && arg(1) == ty.as_int();
                self.0.gathers && has_one_size && matches!(scale, 1 | 2 | 4 | 8)
            }
            Op::Scatter(scale, _) => {
                let has_one_size = self.is_register(arg(2)) && arg(1) == arg(2).as_int();
                self.0.scatters && has_one_size && matches!(scale, 1 | 2 | 4 | 8)
            }
            Op::Slot(_) | Op::Index(_) => !ty.is_vector(),
            Op::Packed(..) => false,
            Op::Atomic(..) | Op::Fence(..) | Op::Call(_) | Op::Host(_) => true,
            Op::Prefetch => self.0.prefetches(),
            Op::Const(_) | Op::Undef | Op::MulAdd | Op::Map(_) => false,
            Op::Copy(..)
            | Op::Zero(..)
            | Op::Barrier
            | Op::Yield
            | Op::Unset(_)
            | Op::Promise(_)
            | Op::SubGroup(_) => false,
            Op::Global(_) | Op::InSpace(_) | Op::WorkItem(..) | Op::ImageField(_) => false,
        }
    }

    fn casts(self, cast: Cast, from: Type, to: Type) -> bool {
        let is_held = self.holds(from) && self.holds(to);
        match cast {
            Cast::Bits => is_held && from.is_vector() == to.is_vector(),
            Cast::Trunc => {
                is_held || (self.holds(from) && from.scalar.bits() <= 32 && self.is_packed(to))
            }
            Cast::ZExt if self.is_mask(from) => false,
            Cast::ZExt | Cast::SExt => {
                is_held || (self.is_packed(from) && self.holds(to) && to.scalar.bits() <= 32)
            }
            Cast::FloatToSigned | Cast::SignedToFloat => {
                is_held
                    && (!to.is_vector() || to.scalar.bits() == 32 || self.0.has_every_conversion())
            }
            Cast::FloatResize => is_held,
            Cast::FromHalf | Cast::ToHalf => is_held && self.0.converts_halves(),
            Cast::FloatToUnsigned | Cast::UnsignedToFloat => {
                is_held && to.is_vector() && self.0.has_every_conversion()
            }
            Cast::SaturateS | Cast::SaturateU => false,
        }
    }
}

fn is_number(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::I32 | Scalar::I64 | Scalar::F32 | Scalar::F64)
}

fn is_scalar(ty: Type) -> bool {
    !ty.is_vector() && (is_number(ty.scalar) || matches!(ty.scalar, Scalar::Bool | Scalar::Ptr(_)))
}

fn unary(op: Unary, ty: Type, target: Target) -> bool {
    match op {
        Unary::Abs => ty.is_vector() && (ty.scalar != Scalar::I64 || target.has_long_arithmetic()),
        Unary::Clz if ty.is_vector() => ty.scalar.bits() >= 32 && target.has_bit_operations(),
        Unary::Popcount if ty.is_vector() => target.counts_bits(ty.scalar.bits()),
        Unary::Clz | Unary::Ctz | Unary::Popcount => !ty.is_vector(),
        Unary::Exponent => target.has_exponent_operations(),
        Unary::Not | Unary::FNeg | Unary::FAbs | Unary::Sqrt => true,
        Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Nearest => true,
    }
}

fn vector_binary(op: Binary, ty: Type, shifts: bool, target: Target) -> bool {
    let bits = ty.scalar.bits();
    match op {
        Binary::Mul | Binary::ShrS | Binary::MinS | Binary::MinU | Binary::MaxS | Binary::MaxU
            if bits == 64 && target.has_long_arithmetic() =>
        {
            true
        }
        Binary::Rotl => bits >= 32 && target.has_bit_operations(),
        Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor => true,
        Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv => true,
        Binary::FMin | Binary::FMax => true,
        Binary::AddSatS | Binary::AddSatU | Binary::SubSatS | Binary::SubSatU => true,
        Binary::AvgU | Binary::DotPairs => true,
        Binary::DotQuads => target.has_dot_products(),
        Binary::MulLow52 | Binary::MulHigh52 => target.multiplies_52_bits(),
        Binary::Scale => target.has_exponent_operations(),
        Binary::Mul => bits > 8 && (bits < 64 || !target.multiplies_halves()),
        Binary::MulHalvesS | Binary::MulHalvesU => target.multiplies_halves(),
        Binary::MulHiS | Binary::MulHiU => bits == 16,
        Binary::Shl | Binary::ShrU => shifts && bits > 8,
        Binary::ShrS => shifts && matches!(bits, 16 | 32),
        Binary::MinS | Binary::MinU | Binary::MaxS | Binary::MaxU => bits < 64,
        Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU => false,
    }
}
