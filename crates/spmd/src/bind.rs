//! Replaces work-item queries, variables and image fields with reads of the launch's records.

use std::mem::offset_of;

use ferrocl_abi::image::Image;
use ferrocl_abi::launch::{Context, Cursor};
use ferrocl_ir::{
    Binary, Builder, FuncId, Function, GlobalId, ImageField, Op, Query, Space, Table, Type, Value,
};
use ferrocl_opt::rewrite;
use rustc_hash::FxHashMap;

use crate::Plan;
use crate::scratch::{Scratch, get};

/// Local variables get their place in the scratch memory here.
pub(crate) fn bind(
    functions: &mut Table<FuncId, Function>,
    plan: &Plan<'_>,
    scratch: &mut Scratch,
) {
    let mut locals: FxHashMap<GlobalId, u64> = FxHashMap::default();
    for func in functions.values_mut() {
        rewrite(func, |b, value| {
            let (context, memory, ty) = (b.func.params()[0], b.func.params()[1], b.ty(value));
            Some(match b.func[value].op {
                Op::WorkItem(query, dim) => {
                    let read = |b: &mut Builder<'_>, field: usize| {
                        get(b, memory, field as u64 + 8 * u64::from(dim), Type::I64)
                    };
                    answer(b, plan, query, dim, &mut |b, query| match query {
                        Query::GroupId => read(b, offset_of!(Cursor, group)),
                        _ => read(b, offset_of!(Cursor, local_id)),
                    })
                }
                Op::Global(id) if plan.globals[id].space == Space::Local => {
                    let global = &plan.globals[id];
                    let offset = *locals
                        .entry(id)
                        .or_insert_with(|| scratch.take(global.size, global.align));
                    let start = b.bits(memory, ty);
                    b.offset(start, offset as i64)
                }
                Op::Global(id) => {
                    let start = get(b, context, offset_of!(Context, constants) as u64, ty);
                    b.offset(start, plan.constant_offsets[id] as i64)
                }
                Op::ImageField(field) => {
                    let image = b.bits(b.func[value].args[0], Type::ptr(Space::Constant));
                    get(b, image, field_offset(field) as u64, ty)
                }
                _ => return None,
            })
        });
    }
}

/// Emits the answer to a work-item query, given a source of group and local ids.
pub(crate) fn answer(
    b: &mut Builder<'_>,
    plan: &Plan<'_>,
    query: Query,
    dim: u8,
    id: &mut dyn FnMut(&mut Builder<'_>, Query) -> Value,
) -> Value {
    let known = plan.facts.local_size[usize::from(dim)];
    let field = match (query, known) {
        (Query::LocalSize | Query::EnqueuedLocalSize, Some(size)) => {
            return b.int(Type::I64, size as i64);
        }
        (Query::LocalId | Query::GroupId, _) => return id(b, query),
        (Query::GlobalId, _) => {
            let [offset, group, size, local] =
                [Query::GlobalOffset, Query::GroupId, Query::EnqueuedLocalSize, Query::LocalId]
                    .map(|query| answer(b, plan, query, dim, id));
            let start = b.binary(Binary::Mul, group, size);
            let start = b.binary(Binary::Add, offset, start);
            return b.binary(Binary::Add, start, local);
        }
        (Query::GlobalSize, _) => offset_of!(Context, global_size),
        (Query::LocalSize, None) => offset_of!(Context, local_size),
        (Query::EnqueuedLocalSize, _) => offset_of!(Context, enqueued_local_size),
        (Query::NumGroups, _) => offset_of!(Context, num_groups),
        (Query::GlobalOffset, _) => offset_of!(Context, global_offset),
        (Query::WorkDim, _) => offset_of!(Context, work_dim),
        (Query::SubGroupId | Query::SubGroupLocalId | Query::SubGroupWidth, _) => {
            unreachable!("{query:?} is resolved before vectorising")
        }
    };
    get(b, b.func.params()[0], field as u64 + 8 * u64::from(dim), Type::I64)
}

fn field_offset(field: ImageField) -> usize {
    match field {
        ImageField::Data => offset_of!(Image, data),
        ImageField::RowPitch => offset_of!(Image, row_pitch),
        ImageField::SlicePitch => offset_of!(Image, slice_pitch),
        ImageField::Width => offset_of!(Image, width),
        ImageField::Height => offset_of!(Image, height),
        ImageField::Depth => offset_of!(Image, depth),
        ImageField::ChannelOrder => offset_of!(Image, channel_order),
        ImageField::ChannelType => offset_of!(Image, channel_type),
    }
}
