//! Runs a launch of one dimension as the two that its kernel takes the id apart into.
//!
//! A kernel that cannot tell its groups may have its work-items in any order. If it divides its id by
//! an argument or a constant, the launch is *folded* into rows of that length, so that the quotient
//! and the remainder are ids themselves. It then gets tiles, and rows that share their loads.
//!
//! The folded launch has a third dimension of one work-item, whose id is the size of the original.

use ferrocl_ir::{Binary, Builder, Cast, Cond, Function, Op, Query, Scalar, Type, Value};
use ferrocl_opt::rewrite;

use crate::sub_group::ask;

/// What a kernel divides its id by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowLength {
    /// The integer argument at this position.
    Argument(usize),
    /// This number.
    Constant(u64),
}

impl RowLength {
    /// That of the kernel's own code, if it takes both the quotient and the remainder by it.
    pub fn of(kernel: &Function) -> Option<RowLength> {
        let parts: Vec<_> = kernel.insts().filter_map(|inst| part(kernel, inst)).take(32).collect();
        let has_quotient = |length| parts.contains(&(length, Part::Row));
        parts.iter().find(|it| it.1 == Part::Column && has_quotient(it.0)).map(|it| it.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Row,
    Column,
}

/// A value before casts that keep numbers below 2^31 as they are.
fn before_casts(func: &Function, mut value: Value) -> Option<Value> {
    while let Op::Cast(Cast::Trunc | Cast::SExt | Cast::ZExt) = func[value].op
        && func.ty(value).scalar.bits() >= 32
    {
        value = func[value].args[0];
    }
    matches!(func.ty(value), Type::I32 | Type::I64).then_some(value)
}

fn length_of(func: &Function, value: Value) -> Option<RowLength> {
    let value = before_casts(func, value)?;
    let argument = || func.params().iter().position(|&it| it == value).map(RowLength::Argument);
    func.as_const(value).map(RowLength::Constant).or_else(argument)
}

fn part(func: &Function, value: Value) -> Option<(RowLength, Part)> {
    let (Op::Binary(op), &[a, b]) = (func[value].op, &func[value].args[..]) else { return None };
    if func[before_casts(func, a)?].op != Op::WorkItem(Query::GlobalId, 0) {
        return None;
    }
    match (op, func[b].op, &func[b].args[..]) {
        (Binary::DivS | Binary::DivU, ..) => Some((length_of(func, b)?, Part::Row)),
        (Binary::RemS | Binary::RemU, ..) => Some((length_of(func, b)?, Part::Column)),
        (Binary::Sub, Op::Binary(Binary::Mul), &[x, y]) => {
            [(x, y), (y, x)].into_iter().find_map(|(row, length)| {
                let length = length_of(func, length)?;
                let row = before_casts(func, row).filter(|&it| func[it].op != func[value].op)?;
                (part(func, row)? == (length, Part::Row)).then_some((length, Part::Column))
            })
        }
        _ => None,
    }
}

/// Rewrites a function for folded launches, whose ids are all below 2^30. Only the kernel has a `length`.
pub fn fold_launch(func: &mut Function, length: Option<RowLength>) {
    let mut parts = func.values.side(None);
    for inst in func.insts() {
        parts[inst] = part(func, inst).filter(|it| Some(it.0) == length).map(|it| it.1);
    }
    rewrite(func, |b, value| {
        let (query, dim) = match (parts[value], b.func[value].op) {
            (Some(part), _) => {
                let id = ask(b, Query::GlobalId, u8::from(part == Part::Row));
                return Some(b.resize(id, b.ty(value).scalar, false));
            }
            (None, Op::WorkItem(query, dim)) => (query, dim),
            _ => return None,
        };
        Some(match (query, dim) {
            (Query::GlobalId, 0) => flat_id(b),
            (Query::GlobalSize, 0) => ask(b, Query::GlobalOffset, 2),
            (Query::GlobalId | Query::GlobalOffset, _) => b.int(Type::I64, 0),
            (Query::GlobalSize | Query::WorkDim, _) => b.int(Type::I64, 1),
            _ => unreachable!("a kernel that asks for its {query:?} is not folded"),
        })
    });
    if length.is_some() {
        // The last row may be short.
        crate::guard(func, |b| {
            let ids = [flat_id(b), ask(b, Query::GlobalOffset, 2)];
            let [id, size] = ids.map(|wide| b.resize(wide, Scalar::I32, false));
            b.cmp(Cond::LtS, id, size)
        });
    }
}

fn flat_id(b: &mut Builder<'_>) -> Value {
    let (row, length) = (ask(b, Query::GlobalId, 1), ask(b, Query::GlobalSize, 0));
    let (start, column) = (b.binary(Binary::Mul, row, length), ask(b, Query::GlobalId, 0));
    b.binary(Binary::Add, start, column)
}
