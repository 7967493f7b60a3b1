//! Lines up the sub-groups of a work-group with its vectors.
//!
//! A sub-group is one vector. That needs nothing more if the work-group has one row, or its rows
//! are whole vectors. Any other is run as one long row, and its ids are worked out from that.

use ferrocl_ir::{Binary, Builder, Cast, Function, Op, Query, Scalar, Type, Value};
use ferrocl_opt::rewrite;

use crate::bind::global_id;

/// Tells a function the width of its sub-groups, and whether the work-group is run as one row.
pub fn resolve_sub_groups(func: &mut Function, width: u16, as_one_row: bool) {
    rewrite(func, |b, value| match b.func[value].op {
        Op::WorkItem(Query::SubGroupWidth, _) => Some(b.int(Type::I64, width.into())),
        Op::WorkItem(Query::LocalId, dim) if as_one_row => Some(local_id(b, width, dim)),
        Op::WorkItem(Query::GlobalId, dim) if as_one_row => {
            Some(global_id(b, |b, query| match query {
                Query::LocalId => local_id(b, width, dim),
                _ => ask(b, query, dim),
            }))
        }
        _ => None,
    });
}

pub(crate) fn ask(b: &mut Builder<'_>, query: Query, dim: u8) -> Value {
    b.emit(Op::WorkItem(query, dim), Type::I64, &[])
}

/// The work-item's place in the one row.
pub(crate) fn place_in_row(b: &mut Builder<'_>, width: u16) -> Value {
    let [group, lane] = [Query::SubGroupId, Query::SubGroupLocalId].map(|query| ask(b, query, 0));
    let start = b.binary_imm(Binary::Mul, group, width.into());
    b.binary(Binary::Add, start, lane)
}

/// The length of that row.
pub(crate) fn row_length(b: &mut Builder<'_>) -> Value {
    let [x, y, z] = [0, 1, 2].map(|dim| ask(b, Query::LocalSize, dim));
    let area = b.binary(Binary::Mul, x, y);
    b.binary(Binary::Mul, area, z)
}

fn local_id(b: &mut Builder<'_>, width: u16, dim: u8) -> Value {
    let place = place_in_row(b, width);
    let mut id = b.cast(Cast::Trunc, place, Scalar::I32);
    for at in 0..=dim {
        let size = ask(b, Query::LocalSize, at);
        let size = b.cast(Cast::Trunc, size, Scalar::I32);
        id = b.binary(if at == dim { Binary::RemU } else { Binary::DivU }, id, size);
    }
    b.cast(Cast::ZExt, id, Scalar::I64)
}
