//! Replaces work-item queries, variables, image fields and tests of spaces with reads of the launch's records.

use std::mem::offset_of;

use ferrocl_abi::image::Image;
use ferrocl_abi::launch::{Context, Cursor};
use ferrocl_ir::{
    Binary, Builder, Cond, FuncId, Function, GlobalId, ImageField, Op, Query, Space, Table, Type,
    Unary, Value,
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
    let locals_start = scratch.take(0, 1);
    for func in functions.values_mut() {
        rewrite(func, |b, value| {
            let (context, memory, ty) = (b.func.params()[0], b.func.params()[1], b.ty(value));
            Some(match b.func[value].op {
                Op::WorkItem(query, dim) => answer(b, plan, query, dim, &mut |b, query, dim| {
                    let field = match query {
                        Query::GroupId => offset_of!(Cursor, group),
                        _ => offset_of!(Cursor, local_id),
                    };
                    get(b, memory, field as u64 + 8 * u64::from(dim), Type::I64)
                }),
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
                Op::InSpace(space) => in_space(b, space, b.func[value].args[0], locals_start),
                Op::ImageField(field) => {
                    let image = b.bits(b.func[value].args[0], Type::ptr(Space::Constant));
                    get(b, image, field_offset(field) as u64, ty)
                }
                _ => return None,
            })
        });
    }
}

/// Emits the first lane's answer to a work-item query, given a source of group and local ids.
pub(crate) fn answer(
    b: &mut Builder<'_>,
    plan: &Plan<'_>,
    query: Query,
    dim: u8,
    id: &mut dyn FnMut(&mut Builder<'_>, Query, u8) -> Value,
) -> Value {
    let known = plan.facts.local_size[usize::from(dim)];
    let field = match (query, known) {
        (Query::LocalSize | Query::EnqueuedLocalSize, Some(size)) => {
            return b.int(Type::I64, size as i64);
        }
        (Query::LocalId | Query::GroupId, _) => return id(b, query, dim),
        (Query::GlobalId, _) => return global_id(b, |b, query| answer(b, plan, query, dim, id)),
        (Query::GlobalSize, _) => offset_of!(Context, global_size),
        (Query::LocalSize, None) => offset_of!(Context, local_size),
        (Query::EnqueuedLocalSize, _) => offset_of!(Context, enqueued_local_size),
        (Query::NumGroups, _) => offset_of!(Context, num_groups),
        (Query::GlobalOffset, _) => offset_of!(Context, global_offset),
        (Query::WorkDim, _) => offset_of!(Context, work_dim),
        (Query::SubGroupLocalId, _) => return b.int(Type::I64, 0),
        (Query::SubGroupWidth, _) => return b.int(Type::I64, plan.lanes.width.into()),
        (Query::SubGroupId, _) => {
            let linear = (0..3).rev().fold(b.int(Type::I64, 0), |outer, dim| {
                let size = answer(b, plan, Query::LocalSize, dim, id);
                let (start, local) =
                    (b.binary(Binary::Mul, outer, size), id(b, Query::LocalId, dim));
                b.binary(Binary::Add, start, local)
            });
            return b.binary_imm(Binary::DivU, linear, plan.lanes.width.into());
        }
    };
    get(b, b.func.params()[0], field as u64 + 8 * u64::from(dim), Type::I64)
}

/// A global id, from the answers to other queries in its dimension.
pub(crate) fn global_id(
    b: &mut Builder<'_>,
    mut ask: impl FnMut(&mut Builder<'_>, Query) -> Value,
) -> Value {
    let [offset, group, size, local] =
        [Query::GlobalOffset, Query::GroupId, Query::EnqueuedLocalSize, Query::LocalId]
            .map(|query| ask(b, query));
    let start = b.binary(Binary::Mul, group, size);
    let start = b.binary(Binary::Add, offset, start);
    b.binary(Binary::Add, start, local)
}

/// The scratch memory holds, in this order: the private memory of called functions, local variables,
/// the frames with the kernel's private memory, and local arguments.
fn in_space(b: &mut Builder<'_>, space: Space, pointer: Value, locals_start: u64) -> Value {
    let (context, memory, ty) = (b.func.params()[0], b.func.params()[1], b.ty(pointer).as_int());
    let (address, start) = (b.bits(pointer, ty), b.bits(memory, Type::I64));
    let start = b.splat(start, ty.lanes);
    let offset = b.binary(Binary::Sub, address, start);
    let ends = [
        offset_of!(Context, frames),
        offset_of!(Context, frames_end),
        offset_of!(Context, scratch_size),
    ];
    let [before_frames, before_arguments, is_inside] = ends.map(|field| {
        let end = get(b, context, field as u64, Type::I64);
        let end = b.splat(end, ty.lanes);
        b.cmp(Cond::LtU, offset, end)
    });
    let before_locals = b.cmp_imm(Cond::LtU, offset, locals_start as i64);
    let in_frames = b.binary(Binary::Xor, before_frames, before_arguments);
    let is_private = b.binary(Binary::Or, before_locals, in_frames);
    match space {
        Space::Private => is_private,
        Space::Local => b.binary(Binary::Xor, is_inside, is_private),
        _ => b.unary(Unary::Not, is_inside),
    }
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
