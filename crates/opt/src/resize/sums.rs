//! Regroups sums of `i32`s, which wrap, so that their terms can be taken in any order.
//!
//! Two products whose four factors fit 16 bits are one [`Binary::DotPairs`] of two words. Such a word is
//! there for little if its halves are the two 16-bit fields of a loaded word, or every other byte of
//! one, or are the same in all lanes.
//!
//! Four products of bytes are one [`Binary::DotQuads`], where the target has that.
//!
//! Small terms are added among themselves first, as many as fit 16 bits, so that this can be narrowed.

use ferrocl_abi::target::Target;
use ferrocl_ir::{Binary, Builder, Cast, Function, Op, Scalar, Table, Type, Value};

use super::idioms::operands;
use super::quads::{Quad, take_quad};
use crate::{Facts, Range, Ranges, rewrite};

/// The most terms of one sum that are looked at together.
const MAX_TERMS: usize = 128;

/// The most that a small term spans, with zero.
const SMALL: i64 = 1 << 13;

/// Where a factor comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Factor {
    /// So many bits of an `i32`, from this one on.
    Field { word: Value, first: u32, bits: u32, signed: bool },
    /// A vector whose lanes are the same, and fit an `i16`.
    Uniform(Value),
}

/// Says whether it changed any. Small terms are left alone unless there are `lanes_to_narrow`.
pub(super) fn regroup_sums(func: &mut Function, facts: &Facts<'_>, lanes_to_narrow: bool) -> bool {
    let is_words = |ty: Type| ty.is_vector() && ty.scalar == Scalar::I32;
    let has_field = |inst: Value| {
        operands(func, Binary::Mul, inst).is_some_and(|factors| {
            is_words(func.ty(inst)) && factors.iter().any(|&it| as_field(func, it).is_some())
        })
    };
    if !lanes_to_narrow && !func.insts().any(has_field) {
        return false;
    }
    let (ranges, use_counts) = (Ranges::new(func, facts), func.use_counts());
    let homes = func.homes();
    // Terms that only their sum needs. They are in its block, so that no work moves into a loop.
    let mut is_term = func.values.side(false);
    for sum in func.insts().filter(|&inst| is_words(func.ty(inst))) {
        for term in operands(func, Binary::Add, sum).into_iter().flatten() {
            is_term[term] = use_counts[term] == 1 && homes[term] == homes[sum];
        }
    }
    let mut found = false;
    rewrite(func, |b, value| {
        let is_sum = is_words(b.ty(value)) && b.func[value].op == Op::Binary(Binary::Add);
        let new = (is_sum && !is_term[value])
            .then(|| regroup(b, value, &is_term, &ranges, lanes_to_narrow, facts.target))??;
        found = true;
        Some(new)
    });
    found
}

fn regroup(
    b: &mut Builder<'_>,
    sum: Value,
    is_term: &Table<Value, bool>,
    ranges: &Ranges,
    narrows: bool,
    target: Target,
) -> Option<Value> {
    let is_own = |value: Value| is_term.get(value) == Some(&true);
    let (mut work, mut terms) = (b.func[sum].args.to_vec(), Vec::new());
    while let Some(term) = work.pop() {
        match operands(b.func, Binary::Add, term) {
            Some(parts) if is_own(term) && terms.len() + work.len() < MAX_TERMS => {
                work.extend(parts)
            }
            _ => terms.push(term),
        }
    }
    let factor = |value: Value| match b.func[value].op {
        Op::Splat | Op::Const(_) => {
            let fits = ranges.of(b.func, value).within(Range::signed(Scalar::I16));
            fits.then_some(Factor::Uniform(value))
        }
        _ => as_field(b.func, value),
    };
    let product = |term: Value| {
        let [x, y] = operands(b.func, Binary::Mul, term).filter(|_| is_own(term))?;
        Some([factor(x)?, factor(y)?])
    };
    let mut left: Vec<_> = terms.iter().rev().map(|&term| (term, product(term))).collect();
    let mut quads = Vec::new();
    while let Some(quad) =
        target.has_dot_products().then(|| take_quad(b.func, ranges, &mut left)).flatten()
    {
        quads.push(quad);
    }
    let (mut pairs, mut others) = (Vec::new(), Vec::new());
    while !left.is_empty() {
        let (term, own) = left.remove(0);
        let partner = |(at, &(_, other)): (usize, &(Value, Option<[Factor; 2]>))| {
            let (own, [x, y]) = (own?, other?);
            let mut ways = [[x, y], [y, x]].into_iter().flat_map(|it| [[own, it], [it, own]]);
            Some((
                at,
                ways.find(|[low, high]| (0..2).all(|side| go_together(low[side], high[side])))?,
            ))
        };
        match left.iter().enumerate().find_map(partner) {
            Some((at, pair)) => {
                left.remove(at);
                pairs.push(pair);
            }
            None => others.push(term),
        }
    }
    let span = |b: &Builder<'_>, term: Value| {
        let Range { min, max } = ranges.of(b.func, term);
        max.max(0) - min.min(0)
    };
    let is_small = |&term: &Value| span(b, term) <= SMALL && !b.func.is_floating(term);
    let (mut small, mut others): (Vec<_>, Vec<_>) = others.into_iter().partition(is_small);
    let gains = narrows && small.len() > 2 && span(b, sum) > i16::MAX.into();
    if quads.is_empty() && pairs.is_empty() && !gains {
        return None;
    }
    while let Some(mut group) = small.pop() {
        let mut total = span(b, group);
        while let Some(next) = small.pop_if(|next| total + span(b, *next) <= i16::MAX.into()) {
            total += span(b, next);
            group = b.binary(Binary::Add, group, next);
        }
        others.push(group);
    }
    let dots: Vec<Value> = (pairs.iter())
        .map(|[low, high]| {
            let [x, y] = [0, 1].map(|side| side_by_side(b, low[side], high[side]));
            b.binary(Binary::DotPairs, x, y)
        })
        .collect();
    // What comes round a loop is among the others, and should wait for as little as possible.
    let terms = Quad::sum(b, &quads).into_iter().chain(dots).chain(others.into_iter().rev());
    terms.reduce(|sum, term| b.binary(Binary::Add, sum, term))
}

/// The field of a word that a value is, if every such number fits an `i16`.
pub(super) fn as_field(func: &Function, value: Value) -> Option<Factor> {
    let shifted = |op: Binary, value: Value| {
        let [x, count] = operands(func, op, value)?;
        Some((x, func.as_const(count).filter(|&count| count < 32)? as u32))
    };
    let lowered = |value: Value| {
        shifted(Binary::ShrU, value).or_else(|| shifted(Binary::ShrS, value)).unwrap_or((value, 0))
    };
    let inst = &func[value];
    let ((word, first), bits, signed) = match inst.op {
        Op::Binary(Binary::And) if func.as_const(inst.args[1]) == Some(0xff) => {
            (lowered(inst.args[0]), 8, false)
        }
        Op::Binary(op @ (Binary::ShrS | Binary::ShrU)) => {
            let (raised, down) = shifted(op, value)?;
            let (word, up) = shifted(Binary::Shl, raised).unwrap_or((raised, 0));
            ((word, down.checked_sub(up)?), 32 - down, op == Binary::ShrS)
        }
        Op::Cast(cast @ (Cast::SExt | Cast::ZExt))
            if func[inst.args[0]].op == Op::Cast(Cast::Trunc) =>
        {
            let narrow = &func[inst.args[0]];
            (lowered(narrow.args[0]), narrow.ty.scalar.bits(), cast == Cast::SExt)
        }
        _ => return None,
    };
    let is_whole = (bits == 8 || (bits == 16 && signed)) && first % bits == 0 && first + bits <= 32;
    (is_whole && func.ty(word) == inst.ty).then_some(Factor::Field { word, first, bits, signed })
}

fn go_together(low: Factor, high: Factor) -> bool {
    match (low, high) {
        (Factor::Field { word, first, bits, signed }, _) => {
            high == Factor::Field { word, first: first + 16, bits, signed }
        }
        (Factor::Uniform(_), _) => matches!(high, Factor::Uniform(_)),
    }
}

/// The words whose halves are two factors that go together.
fn side_by_side(b: &mut Builder<'_>, low: Factor, high: Factor) -> Value {
    match (low, high) {
        (Factor::Uniform(low), Factor::Uniform(high)) => {
            let (low, high) =
                (b.binary_imm(Binary::And, low, 0xffff), b.binary_imm(Binary::Shl, high, 16));
            b.binary(Binary::Or, low, high)
        }
        (Factor::Field { word, bits: 16, .. }, _) => word,
        (Factor::Field { word, first, signed, .. }, _) => {
            let ty = b.ty(word);
            let halves = b.bits(word, Type::new(Scalar::I16, 2 * ty.lanes));
            let extended = if first == 0 && !signed {
                b.binary_imm(Binary::And, halves, 0xff)
            } else {
                let raised = b.binary_imm(Binary::Shl, halves, 8 - i64::from(first));
                b.binary_imm(if signed { Binary::ShrS } else { Binary::ShrU }, raised, 8)
            };
            b.bits(extended, ty)
        }
        (Factor::Uniform(_), Factor::Field { .. }) => unreachable!("they do not go together"),
    }
}
