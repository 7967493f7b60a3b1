//! Finds the vectors of `i32`s of which only the total of all lanes matters, as in a kernel that sums
//! products in an `int16` and adds that up at the end. Neighbouring products are then taken together.
//!
//! A vector is *pooled* if each use adds it to make a pooled vector, passes it to a pooled parameter, or
//! takes a lane that goes into one sum with all its other lanes. Moving an amount from one of its lanes to
//! another then only does the same in other pooled vectors, and changes none of those sums.

use ferrocl_ir::{Binary, Builder, Cast, Function, Op, Scalar, Table, Type, Value};

use super::idioms::operands;
use crate::{Facts, rewrite};

/// The most additions between a lane and its total.
const MAX_STEPS: usize = 64;

/// Says whether it changed any.
pub(super) fn pool_products(func: &mut Function, facts: &Facts<'_>) -> bool {
    let least = 2 * facts.target.register_lanes();
    let is_candidate = |func: &Function, value: Value| {
        let ty = func.ty(value);
        (ty.scalar == Scalar::I32 && ty.lanes >= least)
            && operands(func, Binary::Mul, value)
                .is_some_and(|factors| factors.iter().all(|&it| fits_short(func, it)))
    };
    if !func.insts().any(|inst| is_candidate(func, inst)) {
        return false;
    }
    let (is_pooled, mut found) = (find_pooled(func), false);
    rewrite(func, |b, value| {
        (is_pooled[value] && is_candidate(b.func, value)).then(|| {
            found = true;
            in_pairs(b, value)
        })
    });
    found
}

fn fits_short(func: &Function, factor: Value) -> bool {
    let inst = &func[factor];
    let from = inst.args.first().map(|&narrow| func.ty(narrow).scalar);
    matches!(
        (inst.op, from),
        (Op::Cast(Cast::SExt), Some(Scalar::I8 | Scalar::I16))
            | (Op::Cast(Cast::ZExt), Some(Scalar::I8))
    )
}

/// The sums of each two products, and then zeros.
fn in_pairs(b: &mut Builder<'_>, product: Value) -> Value {
    let (ty, half) = (b.ty(product), Type::I32.times(b.ty(product).lanes / 2));
    let [x, y] = [0, 1].map(|side| {
        let factor = &b.func[b.func[product].args[side]];
        let (narrow, is_signed) = (factor.args[0], factor.op == Op::Cast(Cast::SExt));
        let shorts = b.resize(narrow, Scalar::I16, is_signed);
        b.bits(shorts, half)
    });
    let parts = [b.binary(Binary::DotPairs, x, y), b.int(half, 0)];
    b.emit(Op::Concat, ty, &parts)
}

/// The instruction or parameter at each use of a value. It is none for a branch or a return.
type Users = Table<Value, Vec<Option<Value>>>;

fn find_pooled(func: &Function) -> Table<Value, bool> {
    let mut users: Users = func.values.side(Vec::new());
    for block in func.blocks.values() {
        for &inst in &block.insts {
            func[inst].args.iter().for_each(|&arg| users[arg].push(Some(inst)));
        }
        for edge in block.term.edges() {
            let passed = edge.args.iter().zip(&func[edge.to].params);
            passed.for_each(|(&arg, &param)| users[arg].push(Some(param)));
        }
        block.term.operand().into_iter().for_each(|it| users[it].push(None));
    }

    let goes_on = |user: Value| matches!(func[user].op, Op::Param | Op::Binary(Binary::Add));
    let (mut is_pooled, mut sources) = (func.values.side(false), func.values.side(Vec::new()));
    let mut lost = Vec::new();
    for value in func.values.ids().filter(|&value| func.ty(value).is_vector()) {
        let (onward, others): (Vec<_>, Vec<_>) =
            users[value].iter().partition(|user| user.is_some_and(goes_on));
        onward.into_iter().flatten().for_each(|user: Value| sources[user].push(value));
        is_pooled[value] = others.is_empty() || make_one_total(func, &users, value, &others);
        lost.extend((!is_pooled[value]).then_some(value));
    }
    while let Some(value) = lost.pop() {
        for &source in &sources[value] {
            lost.extend(std::mem::take(&mut is_pooled[source]).then_some(source));
        }
    }
    is_pooled
}

/// Whether these uses take each lane of a vector once, and all of them end in one sum.
fn make_one_total(func: &Function, users: &Users, vector: Value, uses: &[Option<Value>]) -> bool {
    let total = |lane| total_of(func, users, taker(func, uses, lane)?);
    let lanes = func.ty(vector).lanes;
    uses.len() == usize::from(lanes)
        && total(0).is_some_and(|first| (1..lanes).all(|lane| total(lane) == Some(first)))
}

/// The one use that reads a lane, if all only take lanes.
fn taker(func: &Function, uses: &[Option<Value>], lane: u16) -> Option<Value> {
    let mut found = None;
    for &user in uses {
        let Op::Extract(taken) = func[user?].op else { return None };
        if taken == lane && found.replace(user?).is_some() {
            return None;
        }
    }
    found
}

/// The last scalar that a number is added into, with nothing else seeing it on the way.
fn total_of(func: &Function, users: &Users, start: Value) -> Option<Value> {
    let (mut value, mut lane) = (start, 0);
    for _ in 0..MAX_STEPS {
        let only = if let [only] = users[value][..] { only } else { None };
        value = match (only, only.map(|user| func[user].op), func.ty(value).is_vector()) {
            (Some(sum), Some(Op::Binary(Binary::Add)), _) => sum,
            (Some(vector), Some(Op::Build), false) => {
                lane = func[vector].args.iter().position(|&arg| arg == value)? as u16;
                vector
            }
            (.., true) => taker(func, &users[value], lane)?,
            (.., false) => return Some(value),
        };
    }
    None
}
