//! Addresses and indices as sums of a loop's inductions and of what it does not change.
//!
//! The sums are modulo 2^32, where extensions change nothing and wrapping does not show. Two places
//! that are far apart modulo 2^32 are far apart, so that is enough to tell accesses from each other.

use ferrocl_ir::{Binary, Builder, Cast, Function, Op, Query, Scalar, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::Counted;

/// Deeper operands stay whole, or leave the sum unknown if they are in the loop.
const MAX_DEPTH: u32 = 8;

/// Values with their factors, none of which is zero, and a constant.
#[derive(Clone, Default)]
pub(super) struct Linear {
    terms: SmallVec<[(Value, i32); 4]>,
    constant: i32,
}

impl Linear {
    /// An integer of 32 or 64 bits, or a pointer.
    pub(super) fn of(func: &Function, counted: &Counted, value: Value) -> Option<Linear> {
        Linear::within(func, counted, value, MAX_DEPTH)
    }

    /// The same, in the first pass.
    pub(super) fn at_start(func: &Function, counted: &Counted, value: Value) -> Option<Linear> {
        let Linear { terms, constant } = Linear::of(func, counted, value)?;
        terms.iter().try_fold(Linear { constant, ..Linear::default() }, |sum, &(term, factor)| {
            let start = counted.carried(term).map_or(term, |carried| carried.start);
            Some(sum.plus(&Linear::of(func, counted, start)?, factor))
        })
    }

    fn within(func: &Function, counted: &Counted, value: Value, depth: u32) -> Option<Linear> {
        if let Some(bits) = func.as_const(value) {
            return Some(Linear { constant: bits as i32, ..Linear::default() });
        }
        let inst = &func[value];
        let arg = |at: usize| Linear::within(func, counted, inst.args[at], depth.checked_sub(1)?);
        let times = |factor: u64| Some(Linear::default().plus(&arg(0)?, factor as i32));
        let parts = || match inst.op {
            Op::Binary(Binary::Add) => Some(arg(0)?.plus(&arg(1)?, 1)),
            Op::Binary(Binary::Sub) => Some(arg(0)?.minus(&arg(1)?)),
            Op::Index(scale) => Some(arg(0)?.plus(&arg(1)?, scale as i32)),
            Op::Binary(Binary::Mul) => times(func.as_const(inst.args[1])?),
            Op::Binary(Binary::Shl) => {
                times(1 << (func.as_const(inst.args[1])? % u64::from(inst.ty.scalar.bits())))
            }
            Op::Cast(Cast::SExt | Cast::ZExt | Cast::Trunc | Cast::Bits) => {
                is_word(func.ty(inst.args[0])).then(|| arg(0))?
            }
            _ => None,
        };
        let is_term =
            !counted.has(value) || counted.carried(value).is_some_and(|it| it.step.is_some());
        let whole = || is_term.then(|| Linear { terms: smallvec![(value, 1)], constant: 0 });
        is_word(inst.ty).then(|| parts().or_else(whole))?
    }

    fn plus(mut self, other: &Linear, factor: i32) -> Linear {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        for &(value, own) in &other.terms {
            match self.terms.iter_mut().find(|(known, _)| *known == value) {
                Some((_, sum)) => *sum = sum.wrapping_add(own.wrapping_mul(factor)),
                None => self.terms.push((value, own.wrapping_mul(factor))),
            }
        }
        self.terms.retain(|(_, factor)| *factor != 0);
        self
    }

    pub(super) fn minus(self, other: &Linear) -> Linear {
        self.plus(other, -1)
    }

    /// Leaves out the ids that it subtracts, as from where each work-item starts.
    pub(super) fn for_first_item(mut self, func: &Function) -> Linear {
        let is_id = |op| matches!(op, Op::WorkItem(Query::LocalId | Query::GlobalId, _));
        self.terms.retain(|&mut (value, factor)| !(is_id(func[value].op) && factor == -1));
        self
    }

    pub(super) fn as_constant(&self) -> Option<i32> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// What each pass adds.
    pub(super) fn stride(&self, func: &Function, counted: &Counted) -> Option<i32> {
        let mut inductions = self.terms.iter().filter(|(value, _)| counted.has(*value));
        inductions.try_fold(0i32, |sum, &(value, factor)| {
            let step = counted.constant_step(func, value)? as i32;
            Some(sum.wrapping_add(step.wrapping_mul(factor)))
        })
    }

    /// Emits it as an `i32`, with `current` giving what stands for each of its values.
    pub(super) fn emit(&self, b: &mut Builder<'_>, current: impl Fn(Value) -> Value) -> Value {
        let constant = b.int(Type::I32, self.constant.into());
        self.terms.iter().fold(constant, |sum, &(value, factor)| {
            let number = b.bits(current(value), b.ty(value).as_int());
            let number = b.resize(number, Scalar::I32, false);
            let term = b.binary_imm(Binary::Mul, number, factor.into());
            b.binary(Binary::Add, sum, term)
        })
    }
}

fn is_word(ty: Type) -> bool {
    !ty.is_vector() && matches!(ty.scalar, Scalar::I32 | Scalar::I64 | Scalar::Ptr(_))
}
