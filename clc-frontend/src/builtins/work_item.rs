//! Work-item functions, barriers and fences.

use ferrocl_ir::{Binary, Cond, Op, Order, Query, Scalar, Scope, Type, Value};

use super::call::{Call, Emit};
use super::overload::{Builtin, INT, SIZE, UINT, VOID};

const LOCAL_MEM_FENCE: u64 = 1;
/// The memory scopes of a work-item, a work-group and a sub-group.
const GROUP_SCOPES: [u64; 3] = [0, 1, 4];

pub(super) fn find(name: &str) -> Option<Builtin> {
    let by_dimension = |emit: Emit| Builtin::fixed(&[&[SIZE, UINT]], emit);
    let with_flags = |emit: Emit| Builtin::fixed(&[&[VOID, UINT]], emit);
    let linear = |emit: Emit| Builtin::fixed(&[&[SIZE]], emit).since(200);
    Some(match name {
        "get_global_id" => by_dimension(|c| query(c, Query::GlobalId, 0)),
        "get_local_id" => by_dimension(|c| query(c, Query::LocalId, 0)),
        "get_group_id" => by_dimension(|c| query(c, Query::GroupId, 0)),
        "get_global_offset" => by_dimension(|c| query(c, Query::GlobalOffset, 0)),
        "get_global_size" => by_dimension(|c| query(c, Query::GlobalSize, 1)),
        "get_local_size" => by_dimension(|c| query(c, Query::LocalSize, 1)),
        "get_num_groups" => by_dimension(|c| query(c, Query::NumGroups, 1)),
        "get_enqueued_local_size" => {
            by_dimension(|c| query(c, Query::EnqueuedLocalSize, 1)).since(200)
        }
        "get_work_dim" => Builtin::fixed(&[&[UINT]], |c| {
            let dimensions = ask(c, Query::WorkDim, 0);
            c.resize(dimensions, Scalar::I32, false)
        }),
        "get_local_linear_id" => {
            linear(|c| linear_id(c, Query::LocalSize, |c, d| ask(c, Query::LocalId, d)))
        }
        "get_global_linear_id" => linear(|c| {
            linear_id(c, Query::GlobalSize, |c, dimension| {
                let id = ask(c, Query::GlobalId, dimension);
                let offset = ask(c, Query::GlobalOffset, dimension);
                c.binary(Binary::Sub, id, offset)
            })
        }),
        "barrier" => with_flags(flagged_barrier),
        "work_group_barrier" => Builtin::fixed(&[&[VOID, UINT], &[VOID, UINT, INT]], |c| {
            fence_beyond_group(c, flagged_barrier)
        })
        .since(200),
        "mem_fence" => with_flags(|c| fence(c, Order::AcquireRelease)),
        "read_mem_fence" => with_flags(|c| fence(c, Order::Acquire)),
        "write_mem_fence" => with_flags(|c| fence(c, Order::Release)),
        _ => return None,
    })
}

pub(super) fn barrier(c: &mut Call) -> Value {
    c.emit(Op::Barrier, Type::VOID, &[])
}

/// The flags matter only to checked mode, as every barrier orders all memory.
fn flagged_barrier(c: &mut Call) -> Value {
    let [flags] = c.take();
    c.emit(Op::Barrier, Type::VOID, &[flags])
}

/// A barrier orders memory among those who wait at it. A wider scope, as the call's second argument,
/// also takes a fence on each side.
pub(super) fn fence_beyond_group(c: &mut Call, barrier: Emit) -> Value {
    let within = |&scope: &Value| c.func.as_const(scope).is_some_and(|s| GROUP_SCOPES.contains(&s));
    if c.args.get(1).is_none_or(within) {
        return barrier(c);
    }
    c.emit(Op::Fence(Order::Release, Scope::System), Type::VOID, &[]);
    barrier(c);
    c.emit(Op::Fence(Order::Acquire, Scope::System), Type::VOID, &[])
}

/// OpenCL 1.x promises order only within a group, but programs rely on these between groups too.
fn fence(c: &mut Call, order: Order) -> Value {
    let local = c.func.as_const(c.args[0]) == Some(LOCAL_MEM_FENCE);
    let scope = if local { Scope::WorkGroup } else { Scope::Device };
    c.emit(Op::Fence(order, scope), Type::VOID, &[])
}

pub(super) fn ask(c: &mut Call, query: Query, dimension: u8) -> Value {
    c.emit(Op::WorkItem(query, dimension), Type::I64, &[])
}

/// The work-items in a group with these sides, as an `i32`.
pub(super) fn group_size(c: &mut Call, sides: Query) -> Value {
    let [x, y, z] = [0, 1, 2].map(|dimension| ask(c, sides, dimension));
    let area = c.binary(Binary::Mul, x, y);
    let volume = c.binary(Binary::Mul, area, z);
    c.resize(volume, Scalar::I32, false)
}

/// Asks in the dimension that the argument names; the answer past the third is `beyond`.
fn query(c: &mut Call, query: Query, beyond: i64) -> Value {
    let [dimension] = c.take();
    let beyond = c.int(Type::I64, beyond);
    match c.func.as_const(dimension) {
        Some(known @ 0..3) => ask(c, query, known as u8),
        Some(_) => beyond,
        None => (0..3).fold(beyond, |otherwise, candidate| {
            let chosen = c.cmp_imm(Cond::Eq, dimension, candidate.into());
            let answer = ask(c, query, candidate);
            c.select(chosen, answer, otherwise)
        }),
    }
}

fn linear_id(c: &mut Call, size: Query, id: fn(&mut Call, u8) -> Value) -> Value {
    let outermost = id(c, 2);
    [1, 0].into_iter().fold(outermost, |outer, dimension| {
        let size = ask(c, size, dimension);
        let start = c.binary(Binary::Mul, outer, size);
        let id = id(c, dimension);
        c.binary(Binary::Add, start, id)
    })
}
