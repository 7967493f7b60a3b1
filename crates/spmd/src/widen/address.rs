//! Finds where the lanes of an access go.
//!
//! Gathers are quickest with one base and 32-bit indices. Those are used where their bounds prove that
//! they fit, or where the base is an *anchor*: a place inside the small object that all live lanes
//! address. The distance from there fits 32 bits, however far the source has strayed on its way, and
//! so can be computed modulo 2^32.

use ferrocl_ir::{Binary, Cast, Op, Scalar, Type, Value};

use super::{Widener, is_scratch};
use crate::shape::Shape;

/// Where the lanes of an access go.
#[derive(Clone, Copy)]
pub(super) enum Address {
    /// All to one place.
    Uniform(Value),
    /// To consecutive places from this one on.
    Consecutive(Value),
    /// To `base + index * scale`.
    Indexed { base: Value, index: Value, scale: i64 },
}

/// An `i64` and the bytes that it counts.
type Term = (Value, i64);

/// A pointer of the source, as a sum.
struct Sum {
    /// A pointer that is uniform or affine, and its stride.
    start: Value,
    stride: i64,
    /// A constant that is within the margin of small objects.
    displacement: i64,
    uniform: Vec<Term>,
    varying: Vec<Term>,
}

impl Widener<'_> {
    /// Classifies a pointer of the source. Lanes count as consecutive if they are `size` bytes apart.
    pub(super) fn address(&mut self, pointer: Value, size: Option<i64>) -> Address {
        let stride = match self.shape(pointer) {
            Shape::Uniform => return Address::Uniform(self.scalar(pointer)),
            Shape::Affine(stride) => stride,
            Shape::Extended(stride, _) if self.facts.is_small(self.source, pointer) => stride,
            Shape::Extended(..) | Shape::Varying => {
                let indexed = self.as_sum(pointer).and_then(|sum| self.with_common_base(&sum));
                return indexed.unwrap_or_else(|| self.absolute(pointer));
            }
        };
        let base = self.first_lane(pointer);
        if Some(stride) == size {
            return Address::Consecutive(base);
        }
        let fits = stride.unsigned_abs() < 1 << 25;
        let index = self.steps(if fits { Scalar::I32 } else { Scalar::I64 }, stride);
        Address::Indexed { base, index, scale: 1 }
    }

    /// Any address as a base, indices and a scale; consecutive places are `size` bytes apart.
    pub(super) fn indexed(&mut self, address: Address, size: i64) -> (Value, Value, i64) {
        match address {
            Address::Uniform(base) => (base, self.b.int(Type::I32.times(self.width), 0), 1),
            Address::Consecutive(base) => (base, self.steps(Scalar::I32, 1), size),
            Address::Indexed { base, index, scale } => (base, index, scale),
        }
    }

    fn as_sum(&self, pointer: Value) -> Option<Sum> {
        const MAX_TERMS: usize = 16;
        const NEAR: u64 = 1 << 20;
        let (uniform, varying) = Default::default();
        let mut sum = Sum { start: pointer, stride: 0, displacement: 0, uniform, varying };
        for _ in 0..MAX_TERMS {
            let inst = &self.source[sum.start];
            let (Op::Index(scale), false) = (inst.op, self.is_after_loop_of(sum.start)) else {
                break;
            };
            let index = inst.args[1];
            let bytes = self.source.as_signed(index).map(|count| count.wrapping_mul(scale));
            match bytes.map(|bytes| bytes.wrapping_add(sum.displacement)) {
                Some(total) if total.unsigned_abs() < NEAR => sum.displacement = total,
                _ if self.shape(index) == Shape::Uniform => sum.uniform.push((index, scale)),
                _ => sum.varying.push((index, scale)),
            }
            sum.start = inst.args[0];
        }
        match self.shape(sum.start) {
            Shape::Uniform => Some(sum),
            Shape::Affine(stride) => Some(Sum { stride, ..sum }),
            Shape::Extended(..) | Shape::Varying => None,
        }
    }

    fn with_common_base(&mut self, sum: &Sum) -> Option<Address> {
        let scale = largest_scale(sum.stride, &sum.varying);
        if self.fits(sum.stride, &sum.varying, scale) {
            let (base, index) = (self.base_of(sum), self.narrow_sum(sum, scale));
            return Some(Address::Indexed { base, index, scale });
        }
        let only = match sum.varying[..] {
            [only] if sum.stride == 0 => Some(only),
            _ => None,
        };
        // Both ways then cost one addition, and the exact one assumes nothing.
        let is_as_cheap = !sum.uniform.is_empty()
            && only.is_some_and(|(index, own)| own == scale && self.is_unsigned(index));
        let anchored = if is_as_cheap { None } else { self.anchored(sum) };
        anchored.or_else(|| Some(self.exact(sum, only?)))
    }

    /// Whether the lanes' offsets, in units of `scale`, are sure to fit an `i32`.
    fn fits(&self, stride: i64, terms: &[Term], scale: i64) -> bool {
        let (mut least, mut greatest) = (0i128, 0i128);
        let lanes = ([0, i64::from(self.width) - 1], stride);
        let bounded =
            terms.iter().map(|&(index, own)| (self.ranges.bounds(self.source, index), own));
        for (bounds, factor) in bounded.chain([lanes]) {
            let [a, b] = bounds.map(|bound| i128::from(bound) * i128::from(factor / scale));
            (least, greatest) = (least.saturating_add(a.min(b)), greatest.saturating_add(a.max(b)));
        }
        i32::try_from(least).is_ok() && i32::try_from(greatest).is_ok()
    }

    fn is_unsigned(&self, index: Value) -> bool {
        let bounds = self.ranges.bounds(self.source, index);
        bounds.iter().all(|&bound| u32::try_from(bound).is_ok())
    }

    /// All that the lanes share.
    fn base_of(&mut self, sum: &Sum) -> Value {
        let mut base = self.scalar(sum.start);
        for &(index, scale) in sum.uniform.iter().rev() {
            let index = self.scalar(index);
            base = self.b.index(base, index, scale);
        }
        self.b.offset(base, sum.displacement)
    }

    /// All that they do not, modulo 2^32 and in units of `scale`.
    fn narrow_sum(&mut self, sum: &Sum, scale: i64) -> Value {
        let mut total = self.steps(Scalar::I32, sum.stride / scale);
        for &(index, factor) in &sum.varying {
            let index = self.vector(index);
            total = self.add_term(total, (index, factor), scale);
        }
        total
    }

    fn add_term(&mut self, total: Value, (index, factor): Term, scale: i64) -> Value {
        let index = self.b.cast(Cast::Trunc, index, Scalar::I32);
        let term = self.b.binary_imm(Binary::Mul, index, factor / scale);
        self.b.binary(Binary::Add, total, term)
    }

    fn anchored(&mut self, sum: &Sum) -> Option<Address> {
        let ty = self.source.ty(sum.start);
        let is_anchor = self.is_anchor(sum.start, 2) && self.facts.is_small(self.source, sum.start);
        if !is_anchor && !is_scratch(ty) {
            return None;
        }
        let mut anchor = self.scalar(sum.start);
        let mut shared: Vec<Term> = Vec::new();
        if !is_anchor {
            // All of the scratch memory is one small object.
            let scratch = self.b.func.params()[1];
            let [from, to] = [scratch, anchor].map(|pointer| self.b.bits(pointer, Type::I64));
            shared.push((self.b.binary(Binary::Sub, to, from), 1));
            anchor = self.b.bits(scratch, ty);
        }
        for &(index, scale) in &sum.uniform {
            shared.push(match self.source.as_signed(index) {
                Some(count) => (self.b.int(Type::I64, 1), count.wrapping_mul(scale)),
                None => (self.scalar(index), scale),
            });
        }

        let scale = largest_scale(sum.stride, &sum.varying).min(largest_scale(0, &shared));
        let zero = self.b.int(Type::I32, 0);
        let offset = shared.into_iter().fold(zero, |total, term| self.add_term(total, term, scale));
        let (own, offset) = (self.narrow_sum(sum, scale), self.b.splat(offset, self.width));
        let index = self.b.binary(Binary::Add, own, offset);
        Some(Address::Indexed { base: self.b.offset(anchor, sum.displacement), index, scale })
    }

    /// Whether a pointer lies in its object because no code has moved it.
    fn is_anchor(&self, pointer: Value, depth: u32) -> bool {
        let inst = &self.source[pointer];
        match inst.op {
            Op::Slot(_) | Op::Global(_) | Op::ImageField(_) => true,
            Op::Param => self.frame.is_some() && self.source.params().contains(&pointer),
            Op::Select if depth > 0 => {
                inst.args[1..].iter().all(|&it| self.is_anchor(it, depth - 1))
            }
            _ => false,
        }
    }

    /// The address of a sum with one varying term, which stays as wide as it must be.
    fn exact(&mut self, sum: &Sum, (term, scale): Term) -> Address {
        let (mut base, mut index) = (self.base_of(sum), self.vector(term));
        if self.fits(0, &[(term, 1)], 1) {
            index = self.b.cast(Cast::Trunc, index, Scalar::I32);
        } else if self.is_unsigned(term) {
            // An unsigned index is a signed one, counted from the middle of its range.
            base = self.b.offset(base, scale.wrapping_mul(1 << 31));
            index = self.b.cast(Cast::Trunc, index, Scalar::I32);
            index = self.b.binary_imm(Binary::Add, index, 1 << 31);
        }
        Address::Indexed { base, index, scale }
    }

    fn absolute(&mut self, pointer: Value) -> Address {
        let lanes = self.vector(pointer);
        let base = self.b.int(self.source.ty(pointer), 0);
        Address::Indexed { base, index: self.b.bits(lanes, Type::I64.times(self.width)), scale: 1 }
    }
}

/// The largest scale of a gather instruction that divides a stride and the factors of some terms.
fn largest_scale(stride: i64, terms: &[Term]) -> i64 {
    1 << terms.iter().fold(8 | stride, |all, &(_, factor)| all | factor).trailing_zeros()
}
