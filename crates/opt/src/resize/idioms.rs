//! Finds the spellings of saturating sums, means, distances and high products, which 8- and 16-bit
//! lanes have instructions for.

use ferrocl_ir::{Binary, Builder, Cast, Function, Op, Scalar, Unary, Value};

use super::Step;
use crate::{Facts, Range, Ranges, rewrite};

/// Says whether it found any in the wider lanes of a step.
pub(super) fn replace_idioms(
    func: &mut Function,
    facts: &Facts<'_>,
    ranges: &Ranges,
    step: Step,
) -> bool {
    let mut found = false;
    if step.to.bits() > 16 {
        return false;
    }
    rewrite(func, |b, value| {
        let finder = Finder { func: b.func, ranges, to: step.to };
        let idiom = step.takes(b.ty(value), facts).then(|| finder.idiom(value))??;
        found = true;
        Some(idiom.emit(b, step))
    });
    found
}

/// An operation on two values that fit narrow lanes.
struct Idiom {
    op: Binary,
    operands: [Value; 2],
    /// Whether the second is a constant that is to be negated.
    negates: bool,
    is_signed: bool,
}

impl Idiom {
    fn emit(self, b: &mut Builder<'_>, step: Step) -> Value {
        let [x, mut y] = self.operands.map(|it| b.cast(Cast::Trunc, it, step.to));
        if self.negates {
            y = b.binary_imm(Binary::Mul, y, -1);
        }
        let mut result = b.binary(self.op, x, y);
        // Of a distance, this is the greater operand.
        if let Binary::MaxU | Binary::MaxS = self.op {
            let least =
                b.binary(if self.op == Binary::MaxU { Binary::MinU } else { Binary::MinS }, x, y);
            result = b.binary(Binary::Sub, result, least);
        }
        b.resize(result, step.from, self.is_signed)
    }
}

struct Finder<'a> {
    func: &'a Function,
    ranges: &'a Ranges,
    to: Scalar,
}

impl Finder<'_> {
    fn limits(&self, signed: bool) -> Range {
        if signed { Range::signed(self.to) } else { Range::unsigned(self.to) }
    }

    /// Whether a value fits the narrow lanes, and is there for nothing.
    fn is_narrow(&self, value: Value, signed: bool) -> bool {
        let inst = &self.func[value];
        matches!(inst.op, Op::Const(_) | Op::Splat | Op::Cast(Cast::ZExt | Cast::SExt))
            && self.ranges.of(self.func, value).within(self.limits(signed))
    }

    fn on(&self, op: Binary, operands: [Value; 2], is_signed: bool) -> Option<Idiom> {
        let fit = operands.iter().all(|&it| self.is_narrow(it, is_signed));
        fit.then_some(Idiom { op, operands, negates: false, is_signed })
    }

    /// The wide lanes have twice the bits, so no sum or product of narrow numbers wraps in them.
    fn idiom(&self, value: Value) -> Option<Idiom> {
        let (func, inst) = (self.func, &self.func[value]);
        let (&x, constant) =
            (inst.args.first()?, inst.args.get(1).and_then(|&it| func.as_signed(it)));
        let (unsigned, signed) = (self.limits(false), self.limits(true));
        match (inst.op, constant) {
            (Op::Unary(Unary::Abs), _) => {
                let pair = operands(func, Binary::Sub, x)?;
                let idiom =
                    self.on(Binary::MaxU, pair, false).or(self.on(Binary::MaxS, pair, true));
                idiom.map(|idiom| Idiom { is_signed: false, ..idiom })
            }
            (Op::Binary(Binary::MinS | Binary::MinU), Some(limit)) if limit == unsigned.max => {
                self.on(Binary::AddSatU, operands(func, Binary::Add, x)?, false)
            }
            (Op::Binary(Binary::MaxS), Some(0)) => match operands(func, Binary::Add, x) {
                Some([a, b]) => {
                    let is_taken =
                        func.as_signed(b).is_some_and(|it| (-unsigned.max..0).contains(&it));
                    let idiom = Idiom {
                        op: Binary::SubSatU,
                        operands: [a, b],
                        negates: true,
                        is_signed: false,
                    };
                    (is_taken && self.is_narrow(a, false)).then_some(idiom)
                }
                None => self.on(Binary::SubSatU, operands(func, Binary::Sub, x)?, false),
            },
            (Op::Binary(op @ (Binary::MinS | Binary::MaxS)), Some(limit)) => {
                let exact = match op {
                    Binary::MinS if limit == signed.max => {
                        with_constant(func, Binary::MaxS, x, signed.min)
                    }
                    Binary::MaxS if limit == signed.min => {
                        with_constant(func, Binary::MinS, x, signed.max)
                    }
                    _ => None,
                }?;
                match operands(func, Binary::Add, exact) {
                    Some(pair) => self.on(Binary::AddSatS, pair, true),
                    None => self.on(Binary::SubSatS, operands(func, Binary::Sub, exact)?, true),
                }
            }
            (Op::Binary(Binary::ShrU), Some(1)) => {
                let sum = with_constant(func, Binary::Add, x, 1)?;
                self.on(Binary::AvgU, operands(func, Binary::Add, sum)?, false)
            }
            (Op::Binary(op @ (Binary::ShrU | Binary::ShrS)), Some(16))
                if self.to == Scalar::I16 =>
            {
                let high = if op == Binary::ShrS { Binary::MulHiS } else { Binary::MulHiU };
                self.on(high, operands(func, Binary::Mul, x)?, op == Binary::ShrS)
            }
            _ => None,
        }
    }
}

pub(super) fn operands(func: &Function, op: Binary, value: Value) -> Option<[Value; 2]> {
    let inst = &func[value];
    (inst.op == Op::Binary(op)).then(|| [inst.args[0], inst.args[1]])
}

/// `x`, if the value is `x op constant`.
fn with_constant(func: &Function, op: Binary, value: Value, constant: i64) -> Option<Value> {
    operands(func, op, value).filter(|it| func.as_signed(it[1]) == Some(constant)).map(|it| it[0])
}
