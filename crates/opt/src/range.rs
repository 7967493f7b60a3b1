//! Bounds on integer values, from their operands' bounds alone.

use ferrocl_ir::cfg::{Cfg, reverse_postorder};
use ferrocl_ir::{Binary, Cast, Cond, Function, ImageField, Op, Scalar, Table, Unary, Value};

use crate::Facts;

/// The least and greatest value of every lane, read as a signed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The least.
    pub min: i64,
    /// The greatest.
    pub max: i64,
}

impl Range {
    /// Every value of a type.
    pub fn signed(ty: Scalar) -> Range {
        let max = (ty.ones() >> 1) as i64;
        Range { min: -max - 1, max }
    }

    /// Every value of a type narrower than 64 bits, zero-extended.
    pub fn unsigned(ty: Scalar) -> Range {
        Range { min: 0, max: ty.ones() as i64 }
    }

    /// Whether all its numbers are the other's.
    pub fn within(self, outer: Range) -> bool {
        outer.min <= self.min && self.max <= outer.max
    }

    /// Whether it has no negative number.
    pub fn is_natural(self) -> bool {
        self.min >= 0
    }

    /// The outcome of an integer comparison, if the bounds decide it.
    pub(crate) fn compare(self, cond: Cond, other: Range) -> Option<bool> {
        let natural = self.is_natural() && other.is_natural();
        let apart = self.max < other.min || other.max < self.min;
        match cond {
            Cond::Eq | Cond::Ne => apart.then_some(cond == Cond::Ne),
            Cond::LtU | Cond::LeU if !natural => None,
            Cond::LtS | Cond::LtU if self.max < other.min => Some(true),
            Cond::LtS | Cond::LtU if self.min >= other.max => Some(false),
            Cond::LeS | Cond::LeU if self.max <= other.min => Some(true),
            Cond::LeS | Cond::LeU if self.min > other.max => Some(false),
            _ => None,
        }
    }
}

/// The bounds found so far.
#[derive(Default)]
pub struct Ranges(Table<Value, Option<Range>>);

impl Ranges {
    /// Works out the bounds of all of a function's values.
    pub fn new(func: &Function, facts: &Facts<'_>) -> Ranges {
        let mut ranges = Ranges::default();
        for block in reverse_postorder(func) {
            func[block].insts.iter().for_each(|&inst| ranges.record(func, facts, inst));
        }
        ranges
    }

    /// The same, and a parameter has the bounds of its arguments. Those that come round a loop are
    /// first bounded with nothing known of the loop's parameters, so each round is right by itself.
    pub fn through_params(func: &Function, facts: &Facts<'_>) -> Ranges {
        let (cfg, mut ranges) = (Cfg::new(func), Ranges::default());
        for _ in 0..2 {
            for &block in &cfg.order {
                for (at, &param) in func[block].params.iter().enumerate() {
                    if !func.ty(param).scalar.is_int() {
                        continue;
                    }
                    let edges = cfg.preds(block).iter().flat_map(|&pred| func[pred].term.edges());
                    let args = edges.filter(|edge| edge.to == block).map(|edge| edge.args[at]);
                    let hull = (args.map(|arg| ranges.of(func, arg)))
                        .reduce(|a, b| Range { min: a.min.min(b.min), max: a.max.max(b.max) });
                    *ranges.0.entry(param) = hull;
                }
                func[block].insts.iter().for_each(|&inst| ranges.record(func, facts, inst));
            }
        }
        ranges
    }

    /// Gives a value the bounds of another that it is equal to, where those are tighter.
    pub fn equate(&mut self, func: &Function, value: Value, equal: Value) {
        if func.ty(value).scalar.is_int() {
            let (a, b) = (self.of(func, value), self.of(func, equal));
            *self.0.entry(value) = Some(Range { min: a.min.max(b.min), max: a.max.min(b.max) });
        }
    }

    /// The least and the greatest signed number that a value can be.
    pub fn bounds(&self, func: &Function, value: Value) -> [i64; 2] {
        let Range { min, max } = self.of(func, value);
        [min, max]
    }

    /// The bounds of a value.
    pub fn of(&self, func: &Function, value: Value) -> Range {
        match func.as_signed(value) {
            Some(only) => Range { min: only, max: only },
            None => (self.0.get(value).copied().flatten())
                .unwrap_or_else(|| Range::signed(func.ty(value).scalar)),
        }
    }

    /// Works out the bounds of an instruction whose operands have theirs.
    pub fn record(&mut self, func: &Function, facts: &Facts<'_>, value: Value) {
        let ty = func.ty(value).scalar;
        if !ty.is_int() {
            return;
        }
        let all = Range::signed(ty);
        if let Some((min, max)) = self.compute(func, facts, value)
            && min >= all.min.into()
            && max <= all.max.into()
        {
            *self.0.entry(value) = Some(Range { min: min as i64, max: max as i64 });
        }
    }

    fn compute(&self, func: &Function, facts: &Facts<'_>, value: Value) -> Option<(i128, i128)> {
        let inst = &func[value];
        let arg = |index: usize| {
            let range = self.of(func, inst.args[index]);
            (i128::from(range.min), i128::from(range.max))
        };
        let bits = inst.ty.scalar.bits();
        Some(match inst.op {
            Op::WorkItem(query, dim) => {
                facts.bounds(query, dim).map(|(min, max)| (min.into(), max.into()))?
            }
            Op::ImageField(ImageField::Width | ImageField::Height | ImageField::Depth) => {
                (1, i32::MAX.into())
            }
            Op::Binary(op) => binary(op, bits, arg(0), arg(1))?,
            Op::Unary(Unary::Clz | Unary::Ctz | Unary::Popcount) => (0, bits.into()),
            Op::Select => (arg(1).0.min(arg(2).0), arg(1).1.max(arg(2).1)),
            Op::Cast(Cast::Trunc | Cast::SExt) | Op::Splat | Op::Extract(_) => arg(0),
            Op::Widen(Cast::SExt, _) => arg(0),
            Op::Unary(Unary::Abs) => (0, arg(0).1.max(-arg(0).0)),
            Op::Narrow(Cast::Trunc | Cast::SaturateS) => {
                (arg(0).0.min(arg(1).0), arg(0).1.max(arg(1).1))
            }
            Op::Narrow(Cast::SaturateU) => (0, arg(0).1.max(arg(1).1).max(0)),
            Op::Cast(Cast::ZExt) | Op::Widen(Cast::ZExt, _) => match arg(0) {
                natural @ (0.., _) => natural,
                _ => (0, func.ty(inst.args[0]).scalar.ones().into()),
            },
            Op::Build => {
                (0..inst.args.len()).map(arg).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?
            }
            _ => return None,
        })
    }
}

/// The bounds of the exact result; the caller drops them if that may wrap.
fn binary(op: Binary, bits: u32, a: (i128, i128), b: (i128, i128)) -> Option<(i128, i128)> {
    let hull = |corners: [i128; 4]| Some((*corners.iter().min()?, *corners.iter().max()?));
    let count = (b.0 == b.1).then(|| b.0.rem_euclid(bits.into()) as u32);
    let natural = a.0 >= 0 && b.0 >= 0;
    Some(match op {
        Binary::Add => (a.0 + b.0, a.1 + b.1),
        Binary::Sub => (a.0 - b.1, a.1 - b.0),
        Binary::Mul => hull([a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1])?,
        Binary::Shl => (a.0 << count?, a.1 << count?),
        Binary::ShrS | Binary::ShrU if a.0 >= 0 => count.map_or((0, a.1), |n| (a.0 >> n, a.1 >> n)),
        Binary::ShrS => (a.0 >> count?, a.1 >> count?),
        Binary::ShrU => (0, ((1 << bits) - 1) >> count?),
        Binary::DivU if natural && b.0 > 0 => (0, a.1 / b.0),
        Binary::DivU if a.0 >= 0 => (-1, a.1),
        Binary::DivS if b.0 > 0 => ((a.0 / b.0).min(0), (a.1 / b.0).max(0)),
        Binary::RemU if b.0 > 0 => (0, b.1 - 1),
        Binary::RemS if b.0 > 0 => (1 - b.1, b.1 - 1),
        Binary::And | Binary::MinU if natural => (0, a.1.min(b.1)),
        Binary::And | Binary::MinU | Binary::RemU if a.0 >= 0 => (0, a.1),
        Binary::And | Binary::MinU if b.0 >= 0 => (0, b.1),
        Binary::Or | Binary::Xor if natural => {
            (0, ((a.1.max(b.1) + 1) as u128).next_power_of_two() as i128 - 1)
        }
        Binary::MinS => (a.0.min(b.0), a.1.min(b.1)),
        Binary::MaxS => (a.0.max(b.0), a.1.max(b.1)),
        Binary::MaxU if natural => (a.0.max(b.0), a.1.max(b.1)),
        _ => return None,
    })
}
